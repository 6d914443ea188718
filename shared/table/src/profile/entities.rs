//! Finds a column of plain whole numbers that names entities, from how the other columns behave within each value.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};

use crate::read::Batch;

const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_COLUMNS: usize = 100;
/// Fewer entities, or fewer rows that repeat one, show nothing.
const TELLING: usize = 20;
/// The share of repeating rows in which an entity's own attribute must be unchanged.
const CONSTANT: f64 = 0.98;
/// From one entity to the next, an attribute must rise in this share of the steps, and fall in as many.
const UNORDERED: f64 = 0.15;

/// The first rows, by column. Text is hashed to a number.
pub(super) struct Sample(Vec<(usize, Vec<Option<f64>>)>);

impl Sample {
    /// `positions` are where the profile's columns stand in a row.
    pub fn new(positions: impl Iterator<Item = usize>) -> Self {
        Self(positions.take(SAMPLE_COLUMNS).map(|position| (position, Vec::new())).collect())
    }

    pub fn observe(&mut self, batch: &Batch) {
        for (position, values) in &mut self.0 {
            values.extend(batch.column(*position).take(SAMPLE_ROWS - values.len()).map(as_number));
        }
    }

    /// Gives the hint to the finest such column, unless one as fine has it already.
    pub fn mark_entity(&self, columns: &mut [ColumnProfile], rows: u64) {
        let known = columns.iter().filter(|column| column.has(Hint::Entity)).map(|column| column.distinct).max();
        let found = (0..self.0.len())
            .filter(|at| Some(columns[*at].distinct) > known && looks_like_codes(&columns[*at], rows))
            .filter(|at| self.names_entities(*at, columns))
            .rev()
            .max_by_key(|at| columns[*at].distinct);
        if let Some(at) = found {
            columns[at].hints.push(Hint::Entity);
            columns[at].hints.sort();
        }
    }

    fn names_entities(&self, key: usize, columns: &[ColumnProfile]) -> bool {
        let (mut firsts, mut repeats) = (BTreeMap::new(), Vec::new());
        for (row, value) in self.0[key].1.iter().enumerate() {
            let first = value.map_or(row, |value| *firsts.entry(value as i64).or_insert(row));
            repeats.extend((first != row).then_some((first, row)));
        }
        let firsts: Vec<usize> = firsts.into_values().collect();
        let agreement = |values: &[Option<f64>]| {
            repeats.iter().filter(|(first, row)| values[*first] == values[*row]).count() as f64 / repeats.len() as f64
        };
        // A band or a recoding of an amount is constant within its values too, but follows their order.
        let is_unordered = |values: &[Option<f64>]| {
            let steps = || firsts.windows(2).filter_map(|pair| values[pair[0]].zip(values[pair[1]]));
            let (rises, falls) = (steps().filter(|(a, b)| a < b).count(), steps().filter(|(a, b)| a > b).count());
            rises.min(falls) as f64 >= UNORDERED * firsts.len() as f64
        };
        let others = || {
            let others = (0..self.0.len()).filter(|at| *at != key && !columns[*at].has(Hint::Identifier));
            others.map(|at| &self.0[at].1[..])
        };
        firsts.len().min(repeats.len()) >= TELLING
            && others().any(|values| is_unordered(values) && agreement(values) >= CONSTANT)
            // Otherwise the rows are copies.
            && others().any(|values| agreement(values) < CONSTANT)
    }
}

/// Whole numbers that recur, and are either numbered closely or long and all of one length.
fn looks_like_codes(column: &ColumnProfile, rows: u64) -> bool {
    let ends = column.range.as_ref().and_then(|range| range.min.parse::<u64>().ok().zip(range.max.parse::<u64>().ok()));
    let is_numbering = ends.is_some_and(|(least, greatest)| {
        greatest - least < 2 * column.distinct || (least >= 1000 && least.ilog10() == greatest.ilog10())
    });
    column.kind == ColumnType::Integer && is_numbering && column.distinct * 3 <= (rows - column.missing) * 2
}

fn as_number(cell: &str) -> Option<f64> {
    let text = cell.trim();
    let hashed = || {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        hasher.finish() as f64
    };
    (!text.is_empty()).then(|| text.parse().ok().filter(|value: &f64| value.is_finite()).unwrap_or_else(hashed))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sixty values with five rows each, beside a column that `other` makes from the value and one that varies.
    fn is_entity(name: &str, other: impl Fn(usize, usize) -> usize) -> bool {
        let rows = (0..300).map(|row| format!("{},{},{row}.5\n", 100 + row % 60, other(row % 60, row)));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{name},other,reading\n{}", String::from_iter(rows))).unwrap();
        crate::profile_file(file.path(), &Default::default()).unwrap().columns[0].has(Hint::Entity)
    }

    #[test]
    fn an_entity_is_told_by_its_own_attribute_or_by_its_noun() {
        assert!(is_entity("who", |value, _| value * value % 37));
        assert!(is_entity("Patient No", |_, row| row % 7));
        assert!(!is_entity("who", |_, row| row % 7));
        assert!(!is_entity("weight", |value, _| value / 10));
        assert!(!is_entity("patient age", |value, _| 2000 - value));
    }
}
