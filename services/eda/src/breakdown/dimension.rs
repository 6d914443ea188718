//! A column as a small number of levels: categories, bands of a number, or periods.

use std::collections::BTreeSet;
use std::ops::Range;

use assay_contracts::condition::Test;
use assay_table::{Coded, Column, round_edges};

/// A number with no more values than this keeps each of them.
const FEW_VALUES: usize = 16;
const BANDS: usize = 10;

pub struct Dimension {
    pub name: String,
    /// Each row's position in `levels`.
    pub codes: Vec<u32>,
    /// `Missing`, if any row is, comes last.
    pub levels: Vec<Test>,
    /// How many of the levels are bands of a number, which may be joined.
    pub bands: usize,
}

impl Dimension {
    fn new(name: &str, mut codes: Vec<u32>, mut levels: Vec<Test>, bands: usize) -> Self {
        if codes.contains(&Coded::GAP) {
            codes.iter_mut().filter(|code| **code == Coded::GAP).for_each(|code| *code = levels.len() as u32);
            levels.push(Test::Missing);
        }
        Self { name: name.to_owned(), codes, levels, bands }
    }

    pub fn of_categories(name: &str, column: &Column) -> assay_table::Result<Self> {
        let Coded { codes, firsts } = column.coded()?;
        let labels = column.take(&firsts)?.texts()?.into_iter();
        Ok(Self::new(name, codes, labels.map(|label| Test::Is { value: label.unwrap_or_default() }).collect(), 0))
    }

    pub fn of_numbers(name: &str, values: &[Option<f64>]) -> Self {
        let finite = |cell: &Option<f64>| cell.filter(|value| value.is_finite()).map(|value| value + 0.0);
        let mut sorted = Vec::from_iter(values.iter().filter_map(finite));
        sorted.sort_unstable_by(f64::total_cmp);
        let distinct = Vec::from_iter(sorted.chunk_by(f64::eq).map(|same| same[0]).take(FEW_VALUES + 1));
        let (edges, levels): (Vec<f64>, Vec<Test>) = if distinct.len() <= FEW_VALUES {
            (distinct.iter().skip(1).copied().collect(), distinct.iter().map(|&value| Test::Equals { value }).collect())
        } else {
            let edges = round_edges(&sorted, BANDS);
            let band = |at: usize| match (at.checked_sub(1).map(|below| edges[below]), edges.get(at).copied()) {
                (Some(from), Some(under)) => Test::Between { from, under },
                (None, Some(value)) => Test::Under { value },
                (from, None) => Test::AtLeast { value: from.unwrap_or(sorted[0]) },
            };
            let levels = (0..=edges.len()).map(band).collect();
            (edges, levels)
        };
        let code = |value: f64| edges.partition_point(|edge| *edge <= value) as u32;
        let bands = levels.len();
        Self::new(name, values.iter().map(|cell| finite(cell).map_or(Coded::GAP, code)).collect(), levels, bands)
    }

    pub fn of_periods<P: Copy + Ord + ToString>(name: &str, periods: &[Option<P>]) -> Self {
        let distinct = Vec::from_iter(BTreeSet::from_iter(periods.iter().flatten().copied()));
        let code = |period: P| distinct.partition_point(|other| *other < period) as u32;
        let levels = distinct.iter().map(|period| Test::During { period: period.to_string() }).collect();
        Self::new(name, periods.iter().map(|period| period.map_or(Coded::GAP, code)).collect(), levels, 0)
    }

    pub fn is_ordered(&self) -> bool {
        self.bands > 0 || matches!(self.levels.first(), Some(Test::During { .. }))
    }

    /// The simple segments: each level, and for a number all bands up to one or from one.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let lower = (2..self.bands).map(|end| 0..end);
        let upper = (1..self.bands.saturating_sub(1)).map(|start| start..self.bands);
        (0..self.levels.len()).map(|level| level..level + 1).chain(lower).chain(upper).collect()
    }

    pub fn test(&self, span: &Range<usize>) -> Test {
        match (span.len(), span.start, &self.levels[span.start], &self.levels[span.end - 1]) {
            (2.., 0, _, &Test::Equals { value }) => Test::AtMost { value },
            (2.., 0, _, &Test::Between { under, .. }) => Test::Under { value: under },
            (2.., _, &(Test::Equals { value } | Test::Between { from: value, .. }), _) => Test::AtLeast { value },
            (_, _, level, _) => level.clone(),
        }
    }

    /// Whether its level nearly always tells `other`'s, as a town tells its region.
    pub fn determines(&self, other: &Self) -> bool {
        let (mut first, mut sizes) = (vec![None; self.levels.len()], vec![0.0_f64; other.levels.len()]);
        let (mut repeats, mut agreeing) = (0.0, 0.0);
        for (own, its) in self.codes.iter().zip(&other.codes) {
            sizes[*its as usize] += 1.0 / self.codes.len() as f64;
            // Against the level's first row, since neighbours agree in any sorted table.
            match first[*own as usize] {
                Some(earlier) => (repeats, agreeing) = (repeats + 1.0, agreeing + f64::from(earlier == *its)),
                None => first[*own as usize] = Some(*its),
            }
        }
        let by_chance: f64 = sizes.iter().map(|share| share * share).sum();
        repeats > 0.0 && 1.0 - agreeing / repeats <= 0.2 * (1.0 - by_chance)
    }
}
