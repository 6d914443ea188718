//! 95% intervals for rows that may not be independent.

use std::collections::BTreeMap;

use assay_contracts::appraisal::Estimate;
use assay_contracts::exploration::Interval;

use crate::scores::mean;

const Z: f64 = 1.959_963_984_540_054;

/// Ways of putting the same rows into units that are independent: copies, entities, periods. The widest interval wins.
#[derive(Clone, Debug, Default)]
pub struct Units(pub Vec<Vec<i64>>);

impl Units {
    pub fn take(&self, rows: &[usize]) -> Self {
        Self(self.0.iter().map(|units| rows.iter().map(|row| units[*row]).collect()).collect())
    }

    /// The half-width of the mean's cluster-robust interval. None when all the rows are in one unit.
    pub fn half_width(&self, values: &[f64]) -> Option<f64> {
        let centre = mean(values);
        let by_unit = self.0.iter().map(|units| {
            let mut totals = BTreeMap::new();
            units.iter().zip(values).for_each(|(unit, value)| *totals.entry(unit).or_insert(0.0) += value - centre);
            Vec::from_iter(totals.into_values())
        });
        let by_row = Vec::from_iter(values.iter().map(|value| value - centre));
        by_unit.chain([by_row]).try_fold(0.0_f64, |widest, totals| {
            let freedom = totals.len().checked_sub(1).filter(|freedom| *freedom > 0)?;
            let spread = totals.iter().fold(0.0, |length: f64, total| length.hypot(*total));
            let error = spread * (totals.len() as f64 / freedom as f64).sqrt() / values.len() as f64;
            Some(widest.max(student(freedom) * error))
        })
    }

    /// The mean of `values` at `rows`, if there are any. With `shares`, each value is zero or one.
    pub fn estimate(&self, values: &[f64], rows: &[usize], shares: bool) -> Option<Estimate> {
        let (values, units) = (pick(values, rows), self.take(rows));
        (!rows.is_empty()).then(|| Estimate {
            value: mean(&values),
            interval: if shares { units.share_interval(&values) } else { units.mean_interval(&values) },
        })
    }

    /// The mean of the rows marked `inside` less that of the others. None unless each side spans two units.
    pub fn contrast(&self, values: &[f64], inside: &[bool]) -> Option<Estimate> {
        let side = |wanted: bool| {
            let rows = Vec::from_iter((0..values.len()).filter(|row| inside[*row] == wanted));
            let values = pick(values, &rows);
            Some((mean(&values), self.take(&rows).half_width(&values)?))
        };
        let ((within, within_half), (outside, outside_half)) = (side(true)?, side(false)?);
        let (value, half) = (within - outside, within_half.hypot(outside_half));
        Some(Estimate { value, interval: [value - half, value + half] })
    }

    /// With one unit nothing is known about the spread, so the interval is the range of the values.
    pub fn mean_interval(&self, values: &[f64]) -> Interval {
        match self.half_width(values) {
            Some(half) => [mean(values) - half, mean(values) + half],
            None => [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or_default()),
        }
    }

    /// Wilson's interval for values of zero and one, at the number of independent rows that they are worth.
    pub fn share_interval(&self, values: &[f64]) -> Interval {
        let share = mean(values);
        let rows = match (self.half_width(values), Self::default().half_width(values)) {
            (Some(robust), Some(plain)) if plain > 0.0 => values.len() as f64 * (plain / robust).powi(2),
            _ => self.0.iter().map(|units| distinct(units)).min().unwrap_or(values.len()) as f64,
        };
        let pull = Z * Z / rows;
        let centre = (share + pull / 2.0) / (1.0 + pull);
        let half = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        [(centre - half).clamp(0.0, share), (centre + half).clamp(share, 1.0)]
    }
}

pub fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|row| values[*row]).collect()
}

/// Whether `expected` lies outside the interval once that is widened to hold 95% over `looks` such comparisons.
pub fn is_beyond_chance(found: Estimate, expected: f64, looks: usize) -> bool {
    // A close fit to the normal quantile at 1 - 0.025 / looks.
    let tail = 2.0 * (20.0 * looks.max(1) as f64).ln();
    let widening = ((tail - (tail * std::f64::consts::FRAC_PI_2).ln()).sqrt() / Z).max(1.0);
    let reach = found.interval[usize::from(expected > found.value)] - found.value;
    (expected - found.value).abs() > widening * reach.abs()
}

fn distinct(units: &[i64]) -> usize {
    units.iter().collect::<std::collections::BTreeSet<_>>().len()
}

/// The 97.5% point of Student's t, to three decimals: a table, then the Cornish-Fisher expansion.
fn student(freedom: usize) -> f64 {
    const FIRST: [f64; 7] = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646];
    FIRST.get(freedom - 1).copied().unwrap_or_else(|| {
        let inverse = 1.0 / freedom as f64;
        Z + inverse * (2.372_272 + inverse * (2.822_499 + inverse * (2.555_852 + inverse * 1.589_534)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: Interval, expected: Interval) {
        assert!((found[0] - expected[0]).abs() < 1e-3 && (found[1] - expected[1]).abs() < 1e-3, "{found:?}");
    }

    #[test]
    fn student_matches_the_tables() {
        assert_near([student(8), student(19)], [2.3060, 2.0930]);
        assert_near([student(100), student(1_000_000)], [1.9840, 1.9600]);
    }

    #[test]
    fn independent_rows_get_the_textbook_intervals() {
        assert_near(Units::default().mean_interval(&[1.0, 2.0, 3.0, 4.0, 5.0]), [1.0368, 4.9632]);
        let eight_of_ten = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0];
        assert_near(Units::default().share_interval(&eight_of_ten), [0.4902, 0.9433]);
        assert_near(Units::default().share_interval(&[0.0; 10]), [0.0, 0.2775]);
    }

    #[test]
    fn copying_rows_adds_no_certainty() {
        let units = Units(vec![[0, 1, 2, 3, 4].repeat(4)]);
        assert_near(units.mean_interval(&[1.0, 2.0, 3.0, 4.0, 5.0].repeat(4)), [1.0368, 4.9632]);
        assert_near(units.share_interval(&[0.0; 20]), Units::default().share_interval(&[0.0; 5]));
    }

    #[test]
    fn more_looks_need_a_larger_gap() {
        let found = Estimate { value: 0.0, interval: [-Z, Z] };
        // Bonferroni's bounds are 1.96, 2.81 and 4.06.
        for (looks, bound) in [(1, 1.96), (10, 2.81), (1000, 4.06)] {
            assert!(is_beyond_chance(found, bound + 0.05, looks) && !is_beyond_chance(found, 0.05 - bound, looks));
        }
    }

    #[test]
    fn one_unit_has_no_interval() {
        assert_eq!(Units(vec![vec![7, 7, 7]]).half_width(&[1.0, 2.0, 3.0]), None);
        assert_eq!(Units::default().half_width(&[1.0]), None);
    }
}
