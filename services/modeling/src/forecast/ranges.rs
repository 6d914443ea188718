//! 90% ranges: a fitted model's standard errors, stretched by how far earlier forecasts really missed.

use assay_contracts::forecasting::Estimate;

use super::origin::Origin;
use super::paired::{mean, student};

const NORMAL_90: f64 = 1.645;
/// Before any backtest, errors are taken to be this much larger than the model says, since it ignores its own doubt.
const PRIOR_STRETCH: f64 = 1.1;
/// What that belief is worth, in independent errors.
const PRIOR_WEIGHT: f64 = 4.0;
/// So that a miss after a perfectly regular stretch does not decide everything.
const MOST_STANDARD_ERRORS: f64 = 10.0;

pub struct Ranges {
    pub points: Vec<Estimate>,
    pub sum: Estimate,
}

/// `known` holds the line's values before `origin`, so no range is set by an error that it is later tested on.
pub fn around(origin: &Origin, earlier: &[Origin], line: usize, method: &str, known: &[Option<f64>]) -> Ranges {
    let (mut singles, mut sums, mut reach) = (Vec::new(), Vec::new(), 1);
    let standardised =
        |error: f64, spread: f64| (spread > 0.0).then(|| (error / spread).abs().min(MOST_STANDARD_ERRORS));
    let mut periods = std::collections::BTreeSet::new();
    for before in earlier {
        let (errors, fitted) = (before.errors(line, method, known), &before.lines[line]);
        singles.extend(errors.iter().filter_map(|(step, error)| standardised(*error, fitted.spread[*step])));
        periods.extend(errors.iter().map(|(step, _)| before.at + step));
        reach = fitted.spread.len();
        if errors.len() == reach {
            sums.extend(standardised(errors.iter().map(|(_, error)| error).sum(), fitted.sum_spread));
        }
    }
    // The errors of one forecast move together, so a window counts as the root of its length.
    let windows = periods.len() as f64 / reach as f64;
    let weight = (windows * (reach as f64).sqrt()).min(singles.len() as f64);
    singles.sort_by(f64::total_cmp);
    let ninth_decile = singles.get(singles.len() * 9 / 10).copied().unwrap_or_default();
    let stretch = pooled(PRIOR_STRETCH, (ninth_decile / NORMAL_90).powi(2), weight);
    let sum_weight = windows.min(sums.len() as f64);
    let sum_stretch = pooled(stretch, mean(sums.iter().map(|sum| sum * sum)), sum_weight);

    let floor = if known.iter().flatten().all(|value| *value >= 0.0) { 0.0 } else { f64::MIN };
    let estimate = |value: f64, spread: f64, weight: f64| {
        let margin = student(NORMAL_90, 2.0 * PRIOR_WEIGHT + weight) * spread;
        Estimate { value, range: [(value - margin).max(floor).min(value), value + margin] }
    };
    let (values, fitted) = (origin.forecast(line, method), &origin.lines[line]);
    let points = values.iter().zip(&fitted.spread).map(|(value, spread)| estimate(*value, stretch * spread, weight));
    Ranges { points: points.collect(), sum: estimate(values.iter().sum(), sum_stretch * fitted.sum_spread, sum_weight) }
}

fn pooled(prior: f64, measured_square: f64, weight: f64) -> f64 {
    ((PRIOR_WEIGHT * prior * prior + weight * measured_square) / (PRIOR_WEIGHT + weight)).sqrt()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::origin::COMBINATION;
    use super::*;

    #[test]
    fn an_overconfident_model_is_stretched_to_cover_about_nine_in_ten() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        let origins: Vec<Origin> = (0..13).map(|at| Origin::flat(at * 9, 9, &[(COMBINATION, 0.0)])).collect();
        let (mut points, mut sums) = (0, 0);
        for _ in 0..300 {
            let mut noise = || (0..12).map(|_| random.random_range(-1.5..1.5)).sum::<f64>();
            let values: Vec<Option<f64>> = (0..117).map(|_| Some(noise())).collect();
            let ranges = around(&origins[12], &origins[..12], 0, COMBINATION, &values[..108]);
            let holds = |estimate: &Estimate, value: f64| (estimate.range[0]..=estimate.range[1]).contains(&value);
            let ahead = || values[108..].iter().flatten();
            points += ranges.points.iter().zip(ahead()).filter(|(point, value)| holds(point, **value)).count();
            sums += usize::from(holds(&ranges.sum, ahead().sum()));
            assert!(ranges.sum.range[1] < ranges.points.iter().map(|point| point.range[1]).sum());
        }
        assert!((2320..2540).contains(&points) && (250..290).contains(&sums), "{points} of 2700, {sums} of 300");
    }
}
