//! 90% prediction intervals from out-of-fold errors.
//!
//! Each end follows its own percentile of the errors along the predictions, so skew and a growing spread both show. It
//! is then stretched until one error in twenty lies beyond it, as in conformal prediction.

use assay_contracts::exploration::Interval;
use assay_contracts::modeling::Margin;

use crate::scores::{Scores, Truth};

const MOST_BANDS: usize = 8;
const ROWS_A_BAND: usize = 100;
const MOST_ROWS: usize = 20_000;
/// One row in this many lies beyond each end.
const TAIL: usize = 20;
const MOST_STRETCH: f64 = 4.0;
const HALVINGS: usize = 14;

/// Empty for classification.
pub fn from_residuals(scores: &Scores, truth: &Truth) -> Vec<Margin> {
    let Truth::Numbers(actual) = truth else { return Vec::new() };
    let mut rows: Vec<(f64, f64)> = scores.values.iter().zip(actual).map(|(is, was)| (*is, was - is)).collect();
    rows.sort_by(|left, right| left.0.total_cmp(&right.0));
    let extremes = [rows[0].0, rows[rows.len() - 1].0];
    let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS)));
    let shape = shape(&rows, extremes);
    let is_never_negative = actual.iter().all(|value| *value >= 0.0);
    let stretched = |[down, up]: [f64; 2]| {
        Vec::from_iter(shape.iter().map(|&Margin { from, offsets: [below, above] }| {
            let floor = if is_never_negative { (-from).min(0.0) } else { f64::MIN };
            Margin { from, offsets: [(below * down).max(floor), above * up] }
        }))
    };
    let least_stretch = |end: usize| {
        let (mut short, mut enough) = (0.0, MOST_STRETCH);
        for _ in 0..HALVINGS {
            let middle = (short + enough) / 2.0;
            let (margins, sign) = (stretched([middle; 2]), [-1.0, 1.0][end]);
            let beyond = rows.iter().filter(|(at, error)| sign * (error - offsets(&margins, *at)[end]) > slack(*at));
            if beyond.count() > allowed_beyond(rows.len()) { short = middle } else { enough = middle }
        }
        enough
    };
    stretched([0, 1].map(least_stretch))
}

/// A value of exactly zero must not fall outside an end that rounding put just above it.
fn slack(predicted: f64) -> f64 {
    predicted.abs() * 1e-12
}

fn allowed_beyond(rows: usize) -> usize {
    ((rows + 1) / TAIL).saturating_sub(1)
}

/// A margin in the middle of each band of `rows`, and one at each extreme that carries on any widening.
fn shape(rows: &[(f64, f64)], [least, greatest]: [f64; 2]) -> Vec<Margin> {
    let bands = (rows.len() / ROWS_A_BAND).clamp(1, MOST_BANDS);
    let margin = |band: &[(f64, f64)]| {
        let mut errors: Vec<f64> = band.iter().map(|(_, error)| *error).collect();
        errors.sort_by(f64::total_cmp);
        let outside = allowed_beyond(errors.len());
        let offsets = [errors[outside].min(0.0), errors[errors.len() - 1 - outside].max(0.0)];
        Margin { from: band[band.len() / 2].0, offsets }
    };
    let inner: Vec<Margin> = rows.chunks(rows.len().div_ceil(bands)).map(margin).collect();
    let (first, last) = (inner[0], inner[inner.len() - 1]);
    let width = |margin: Margin| margin.offsets[1] - margin.offsets[0];
    let slope = (width(last) - width(first)) / (last.from - first.from);
    let beyond = |outer: Margin, from: f64| {
        let growth = 1.0 + slope * (from - outer.from) / width(outer);
        Margin {
            from,
            offsets: outer.offsets.map(|offset| if growth.is_finite() { offset * growth.max(1.0) } else { offset }),
        }
    };
    [vec![beyond(first, least)], inner, vec![beyond(last, greatest)]].concat()
}

fn offsets(margins: &[Margin], predicted: f64) -> Interval {
    let (below, above) = margins.split_at(margins.partition_point(|margin| margin.from <= predicted));
    match (below.last(), above.first()) {
        (Some(low), Some(high)) => {
            let way = (predicted - low.from) / (high.from - low.from);
            [0, 1].map(|end| low.offsets[end] + way * (high.offsets[end] - low.offsets[end]))
        }
        (Some(outer), None) | (None, Some(outer)) => outer.offsets,
        (None, None) => [0.0; 2],
    }
}

pub fn interval(margins: &[Margin], predicted: f64) -> Interval {
    let ends = offsets(margins, predicted).map(|offset| predicted + offset);
    ends.map(|end| if end.abs() <= slack(predicted) { 0.0 } else { end })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Predictions over three orders of magnitude, in rising order, and values that are that times skewed noise.
    fn skewed(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let predicted = Vec::from_iter((0..rows).map(|row| 1000_f64.powf(row as f64 / rows as f64)));
        let actual = predicted.iter().map(|mean| -mean * rng.random_range(1e-9..1.0_f64).ln()).collect();
        (predicted, actual)
    }

    #[test]
    fn intervals_hold_nine_in_ten_at_every_level_under_skew_and_a_growing_spread() {
        let (predicted, actual) = skewed(3000, 1);
        let margins = from_residuals(&Scores { width: 1, values: predicted }, &Truth::Numbers(actual));
        let (predicted, actual) = skewed(10_000, 2);
        let held = Vec::from_iter(predicted.iter().zip(&actual).map(|(is, was)| {
            let [lower, upper] = interval(&margins, *is);
            assert!(lower >= 0.0);
            f64::from((lower..=upper).contains(was))
        }));
        assert!((0.88..0.92).contains(&crate::scores::mean(&held)));
        let fifths = Vec::from_iter(held.chunks(2000).map(crate::scores::mean));
        assert!(fifths.iter().all(|share| (0.84..0.96).contains(share)), "{fifths:?}");
    }

    #[test]
    fn one_prediction_for_every_row_gets_the_plain_percentiles() {
        let actual = Vec::from_iter((-49..=49).map(f64::from));
        let margins = from_residuals(&Scores { width: 1, values: vec![0.0; 99] }, &Truth::Numbers(actual));
        assert_eq!(interval(&margins, 0.0).map(f64::round), [-45.0, 45.0]);
    }
}
