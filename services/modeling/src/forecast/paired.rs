//! Intervals for the mean of a few numbers that follow each other in time.

use assay_contracts::exploration::Interval;

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if count > 0.0 { sum / count } else { 0.0 }
}

/// The Student quantile that matches the normal quantile `z`, by Fisher's expansion. Within 1% from 3 degrees on.
pub fn student(z: f64, degrees: f64) -> f64 {
    let terms = [
        (z.powi(3) + z) / 4.0,
        (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0,
        (3.0 * z.powi(7) + 19.0 * z.powi(5) + 17.0 * z.powi(3) - 15.0 * z) / 384.0,
        (79.0 * z.powi(9) + 776.0 * z.powi(7) + 1482.0 * z.powi(5) - 1920.0 * z.powi(3) - 945.0 * z) / 92160.0,
    ];
    z + terms.iter().zip(1..).map(|(term, power)| term / degrees.powi(power)).sum::<f64>()
}

/// The 95% interval of the mean. Autocorrelation shrinks the count, which is never above `most_independent`.
/// None when that leaves fewer than three.
pub fn interval(values: &[f64], most_independent: f64) -> Option<Interval> {
    let (count, centre) = (values.len() as f64, mean(values.iter().copied()));
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    let products: f64 = values.windows(2).map(|pair| (pair[0] - centre) * (pair[1] - centre)).sum();
    // A sample's autocorrelation r is too low by about (1 + 4r) / n.
    let observed = products / squares;
    let correlation = if squares > 0.0 { (observed + (1.0 + 4.0 * observed) / count).clamp(0.0, 1.0) } else { 0.0 };
    if count.min(most_independent) < 3.0 {
        return None;
    }
    let independent = (count * (1.0 - correlation) / (1.0 + correlation)).min(most_independent).max(2.0);
    // Their own mean takes up one of the independent values, not one of all.
    let margin = student(1.96, independent - 1.0) * (squares / count / (independent - 1.0)).sqrt();
    Some([centre - margin, centre + margin])
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn quantiles_match_the_tables() {
        for (z, degrees, tabled) in [(1.96, 3.0, 3.182), (1.96, 11.0, 2.201), (1.645, 6.0, 1.943)] {
            assert!((student(z, degrees) / tabled - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn autocorrelated_noise_is_seldom_a_gain() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut is_gain = || {
            let mut level = 0.0;
            let mut next = || {
                level = 0.7 * level + random.random_range(-1.0..1.0);
                level
            };
            let values: Vec<f64> = (0..44).map(|_| next()).skip(20).collect();
            interval(&values, 24.0).is_some_and(|[low, _]| low > 0.0)
        };
        assert!((0..1000).filter(|_| is_gain()).count() < 50);
        assert_eq!(interval(&[1.0, 1.1], 2.0), None);
        assert!(interval(&[1.0, 1.2, 0.9, 1.1, 0.8], 5.0).unwrap()[0] > 0.5);
    }
}
