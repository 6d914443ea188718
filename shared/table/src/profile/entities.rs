//! Finds a column of plain whole numbers that names entities, from how the other columns behave within each value.

use std::collections::BTreeMap;

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};

/// Fewer entities, or fewer rows that repeat one, show nothing.
const TELLING: usize = 20;
/// The share of repeating rows in which an entity's own attribute must be unchanged.
const CONSTANT: f64 = 0.98;
/// From one entity to the next, an attribute must rise in this share of the steps, and fall in as many.
const UNORDERED: f64 = 0.15;

/// Gives the hint to the finest such column, unless one as fine has it already. `sample` has the first columns.
pub(super) fn mark(sample: &[&[Option<f64>]], columns: &mut [ColumnProfile], rows: u64) {
    let known = columns.iter().filter(|column| column.has(Hint::Entity)).map(|column| column.distinct).max();
    let found = (0..sample.len())
        .filter(|at| Some(columns[*at].distinct) > known && looks_like_codes(&columns[*at], rows))
        .filter(|at| names_entities(sample, *at, columns))
        .rev()
        .max_by_key(|at| columns[*at].distinct);
    if let Some(at) = found {
        columns[at].hints.push(Hint::Entity);
        columns[at].hints.sort();
    }
}

fn names_entities(sample: &[&[Option<f64>]], key: usize, columns: &[ColumnProfile]) -> bool {
    let (mut firsts, mut repeats) = (BTreeMap::new(), Vec::new());
    for (row, value) in sample[key].iter().enumerate() {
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
        let others = (0..sample.len()).filter(|at| *at != key && !columns[*at].has(Hint::Identifier));
        others.map(|at| sample[at])
    };
    firsts.len().min(repeats.len()) >= TELLING
            && others().any(|values| is_unordered(values) && agreement(values) >= CONSTANT)
            // Otherwise the rows are copies.
            && others().any(|values| agreement(values) < CONSTANT)
}

/// Whole numbers that recur, and are either numbered closely or long and all of one length.
fn looks_like_codes(column: &ColumnProfile, rows: u64) -> bool {
    let ends = column.range.as_ref().and_then(|range| range.min.parse::<u64>().ok().zip(range.max.parse::<u64>().ok()));
    let is_numbering = ends.is_some_and(|(least, greatest)| {
        greatest - least < 2 * column.distinct || (least >= 1000 && least.ilog10() == greatest.ilog10())
    });
    column.kind == ColumnType::Integer
        && column.unit.is_none()
        && !column.has(Hint::Identifier)
        && is_numbering
        && column.distinct * 3 <= (rows - column.missing) * 2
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
