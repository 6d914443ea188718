//! 90% prediction intervals from out-of-fold errors.

use assay_contracts::exploration::Interval;
use assay_contracts::modeling::Margin;

use crate::scores::{Scores, Truth};

/// Errors often grow with the prediction, so each band of predictions has its own margin.
const MOST_BANDS: usize = 5;
const ROWS_A_BAND: usize = 200;
/// One row in this many lies beyond each end.
const TAIL: usize = 20;

/// Empty for classification.
pub fn from_residuals(scores: &Scores, truth: &Truth) -> Vec<Margin> {
    let Truth::Numbers(actual) = truth else { return Vec::new() };
    let mut rows: Vec<(f64, f64)> = scores.values.iter().zip(actual).map(|(is, was)| (*is, was - is)).collect();
    rows.sort_by(|left, right| left.0.total_cmp(&right.0));
    let bands = (rows.len() / ROWS_A_BAND).clamp(1, MOST_BANDS);
    let margin = |band: &[(f64, f64)]| {
        let mut errors: Vec<f64> = band.iter().map(|(_, error)| *error).collect();
        errors.sort_by(f64::total_cmp);
        let outside = ((errors.len() + 1) / TAIL).saturating_sub(1);
        Margin { from: band[0].0, offsets: [errors[outside].min(0.0), errors[errors.len() - 1 - outside].max(0.0)] }
    };
    rows.chunks(rows.len().div_ceil(bands)).map(margin).collect()
}

pub fn interval(margins: &[Margin], predicted: f64) -> Interval {
    let margin = margins.iter().rfind(|margin| margin.from <= predicted).or(margins.first());
    margin.map_or([0.0; 2], |margin| margin.offsets).map(|offset| predicted + offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_widen_where_the_errors_do_and_cover_nine_in_ten() {
        let predicted: Vec<f64> = (0..1000).map(f64::from).collect();
        let error = |row: usize| ((row * 37 % 100) as f64 - 49.5) * if row < 600 { 1.0 } else { 10.0 };
        let actual: Vec<f64> = predicted.iter().enumerate().map(|(row, value)| value + error(row)).collect();
        let margins = from_residuals(&Scores { width: 1, values: predicted.clone() }, &Truth::Numbers(actual.clone()));
        assert_eq!(interval(&margins, -100.0), [-145.5, -54.5]);
        assert_eq!(interval(&margins, 2000.0), [1545.0, 2455.0]);
        let covered = |(value, actual): &(&f64, &f64)| {
            let [lower, upper] = interval(&margins, **value);
            (lower..=upper).contains(actual)
        };
        assert_eq!(predicted.iter().zip(&actual).filter(covered).count(), 920);
    }
}
