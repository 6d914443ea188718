//! How a column's numbers are spread, and which lie far out.

use assay_contracts::cleaning::Doubt;
use assay_table::Result;
use rayon::prelude::*;

use crate::repair::doubt;
use crate::typed::Typed;

/// Fewer different values are counts or codes.
const CONTINUOUS: usize = 20;
/// An outlier lies this many times further beyond the outer tenth than that lies from the median: for a normal
/// distribution, over five standard deviations out.
const FENCE: f64 = 3.0;

pub(crate) struct Spread {
    /// Each finite value, rising, with its rows.
    pub counts: Vec<(f64, usize)>,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        // Adding zero turns -0 into 0.
        let mut sorted: Vec<f64> = values.filter(|value| value.is_finite()).map(|value| value + 0.0).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        Self { counts: sorted.chunk_by(|left, right| left == right).map(|run| (run[0], run.len())).collect() }
    }

    pub fn without(&self, values: &[f64]) -> Self {
        Self { counts: self.counts.iter().copied().filter(|(value, _)| !values.contains(value)).collect() }
    }

    pub fn rows(&self) -> usize {
        self.counts.iter().map(|(_, rows)| rows).sum()
    }

    pub fn rows_of(&self, value: f64) -> usize {
        self.counts.iter().find(|(held, _)| *held == value).map_or(0, |(_, rows)| *rows)
    }

    /// Always values that occur; NaN when there are none.
    pub fn quantiles<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let all = self.rows() as f64;
        shares.map(|share| {
            let mut passed = 0;
            let reached = self.counts.iter().find(|(_, rows)| {
                passed += rows;
                passed as f64 >= share * all
            });
            reached.map_or(f64::NAN, |(value, _)| *value)
        })
    }

    /// Each tail has its own fence, on a scale that is logarithmic far from zero, so that skew alone flags nothing.
    /// Zeros are left out: they are often "none", and would hide the spread of the amounts.
    fn outliers(&self) -> Vec<(f64, usize)> {
        let amounts = self.without(&[0.0]);
        let [low, median, high] = amounts.quantiles([0.1, 0.5, 0.9]);
        if amounts.counts.len() < CONTINUOUS || low == median || median == high {
            return Vec::new();
        }
        let unit = median.abs().max((high - median).min(median - low));
        let place = |value: f64| (value / unit).asinh();
        let fence = |tail: f64| place(tail) + FENCE * (place(tail) - place(median));
        let usual = fence(low)..=fence(high);
        amounts.counts.into_iter().filter(|(value, _)| !usual.contains(&place(*value))).collect()
    }
}

/// `names` must hold no personal data. Cells that are `doubted` already are not reported again.
pub(crate) fn outliers(typed: &Typed, names: &[&String], doubted: &[Doubt]) -> Result<Vec<Doubt>> {
    let flag = |name: &&String| {
        let found = Spread::of(typed.frame.numbers(name)?.into_iter().flatten()).outliers();
        let furthest = found.iter().map(|(value, _)| *value).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        let shown = if furthest.abs() < 1e15 { furthest.to_string() } else { format!("{furthest:e}") };
        let reason = format!("outlier: far from the other values, such as {shown}");
        let outliers = doubt(name, found.iter().map(|(_, rows)| rows).sum(), reason);
        Ok(outliers.filter(|new| !doubted.iter().any(|old| (&old.column, old.cells) == (&new.column, new.cells))))
    };
    names.par_iter().filter(|name| typed.kinds[**name].is_number()).filter_map(|name| flag(name).transpose()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skew_and_zeros_are_no_outliers_and_one_enormous_value_is() {
        let skewed = || (1..2000).map(|n| f64::from(n) / 2000.0).map(|p| (p / (1.0 - p)).powf(0.6));
        assert_eq!(Spread::of(skewed().chain([0.0; 5000])).outliers(), []);
        assert_eq!(Spread::of(skewed().chain([1e300])).outliers(), [(1e300, 1)]);
        assert_eq!(Spread::of((150..200).map(f64::from).chain([1.8])).outliers(), [(1.8, 1)]);
    }
}
