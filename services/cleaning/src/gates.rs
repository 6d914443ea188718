//! What every recipe must satisfy. A reason names columns and counts, never a cell, because a model reads it.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::profile::{ColumnType, ROW_ID};
use assay_table::{CellChange, Coded, Column, Frame, changed_rows, diff, plain_form, ungarbled};

use crate::changes::Rule;

/// The share of a column's values that may be blanked or rewritten, beyond spacing, case and placeholders.
const LOSS_SHARE: f64 = 0.1;
/// Numbers outside a column's range that may be blanked however often they occur.
const MAX_PLACEHOLDERS: usize = 3;

/// `after` in the types and order of `before`, if it has the same rows and columns.
pub(crate) fn same_shape(before: &Frame, after: &Frame) -> Result<Frame, String> {
    if after.row_ids().ok() != before.row_ids().ok() {
        return Err(format!(
            "the rows must stay the same and in order: {} went in, {} came out",
            before.len(),
            after.len()
        ));
    }
    if after.names().len() > before.names().len() {
        return Err("a column was added".to_owned());
    }
    let mut restored = Frame::new();
    for name in before.names() {
        let (Ok(old), Ok(new)) = (before.column(name), after.column(name)) else {
            return Err(format!("column {name:?} was dropped"));
        };
        let column = new.restored_to(old).ok_or_else(|| format!("column {name:?} changed its type"))?;
        if column.numbers().is_some_and(|numbers| numbers.iter().flatten().any(|value| value.is_infinite())) {
            return Err(format!("column {name:?} still holds an infinity"));
        }
        restored = restored.with(name, column).map_err(|error| error.to_string())?;
    }
    Ok(restored)
}

/// For each column, the values whose change has been accepted already.
pub(crate) type Accepted = BTreeMap<String, BTreeSet<String>>;

/// Fails a recipe that fills gaps or destroys information. Changes to a value in `accepted` are not counted again, and
/// `slack` cells always may be. Returns the values that it blanked or rewrote.
pub(crate) fn bounded_loss(
    before: &Frame,
    after: &Frame,
    kinds: &BTreeMap<String, ColumnType>,
    accepted: &Accepted,
    slack: usize,
) -> assay_table::Result<Result<Accepted, String>> {
    let mut changed = Accepted::new();
    for name in before.names().into_iter().filter(|name| *name != ROW_ID) {
        let (old, new) = (before.column(name)?, after.column(name)?);
        let name_change = |old: Option<&str>, new: Option<&str>| Rule::of(old, new, kinds[name]);
        let mut sorted = Rule::sort(&changed_rows(old, new)?, old, new, name_change)?;
        sorted.retain(|rule, _| !matches!(rule, Rule::Spacing | Rule::Variant));
        let rows: Vec<usize> = sorted.into_values().flatten().collect();
        let changes = diff(&old.take(&rows)?, &new.take(&rows)?)?;
        let rule = |change: &CellChange| name_change(change.before.as_deref(), change.after.as_deref());
        if changes.iter().any(|change| rule(change) == Rule::Filled) {
            return Ok(Err(format!("missing cells in {name:?} were filled; modeling does that inside its folds")));
        }
        let placeholders = placeholders(changes.iter().filter(|change| rule(change) == Rule::Blanked), new);
        let is_loss = |change: &&CellChange| {
            let value = change.before.as_deref().unwrap_or_default();
            let known = accepted.get(name).is_some_and(|values| values.contains(value));
            !known
                && (rule(change) == Rule::Corrected || (rule(change) == Rule::Blanked && !placeholders.contains(value)))
        };
        let (lost, values) = (changes.iter().filter(is_loss).count(), old.len() - old.missing());
        if lost > slack && lost as f64 > LOSS_SHARE * values as f64 {
            return Ok(Err(format!(
                "{lost} of the {values} values in {name:?} were blanked or rewritten; at most a tenth may be"
            )));
        }
        changed.insert(name.to_owned(), changes.into_iter().filter_map(|change| change.before).collect());
    }
    Ok(Ok(changed))
}

/// The blanked values, if they are a few numbers outside the range of those that remain.
fn placeholders<'a>(blanked: impl Iterator<Item = &'a CellChange>, after: &Column) -> BTreeSet<&'a str> {
    let values: BTreeSet<&str> = blanked.filter_map(|change| change.before.as_deref()).collect();
    if values.is_empty() || values.len() > MAX_PLACEHOLDERS {
        return BTreeSet::new();
    }
    let remaining = after.numbers().into_iter().flatten().flatten();
    let (least, greatest) =
        remaining.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    let is_outside = |value: &&str| value.parse::<f64>().is_ok_and(|value| value < least || value > greatest);
    values.into_iter().filter(|value| least < greatest && is_outside(value)).collect()
}

/// The same training rows, cleaned among different companions, must come out the same.
pub(crate) fn row_wise(among_training: &Frame, among_others: &Frame) -> assay_table::Result<Result<(), String>> {
    for name in among_training.names() {
        if !diff(among_training.column(name)?, among_others.column(name)?)?.is_empty() {
            return Ok(Err(format!(
                "a row's result in {name:?} depends on the other rows, or on chance; learn in `fit`"
            )));
        }
    }
    Ok(Ok(()))
}

/// Fails a recipe that writes a value of its own, or treats equal values unequally. Each of `runs` is a table before
/// and after the recipe.
pub(crate) fn value_wise(training: &Frame, runs: &[(&Frame, &Frame)]) -> assay_table::Result<Result<(), String>> {
    for name in training.names() {
        if runs.iter().all(|(before, after)| before.column(name).ok() == after.column(name).ok()) {
            continue;
        }
        let own = training.column(name)?;
        let values = own.take(&own.coded()?.firsts)?.texts()?;
        let known: BTreeSet<String> = values.iter().flatten().flat_map(|value| forms(value)).collect();
        let mut results = BTreeMap::new();
        for (before, after) in runs {
            let (before, after) = (before.column(name)?, after.column(name)?);
            let rows = Coded::of(before.coded()?.codes.into_iter().zip(after.coded()?.codes).map(Some)).firsts;
            for (old, new) in before.take(&rows)?.texts()?.into_iter().zip(after.take(&rows)?.texts()?) {
                let is_own = |value: String| {
                    known.contains(&value) || old.as_deref().is_some_and(|old| forms(old).contains(&value))
                };
                if old != new && new.as_deref().is_some_and(|value| !is_own(loosely(value))) {
                    return Ok(Err(format!("a value was written to {name:?} that its training rows do not hold")));
                }
                if *results.entry(old).or_insert_with(|| new.clone()) != new {
                    return Ok(Err(format!(
                        "equal values in {name:?} were cleaned differently; a result may not depend on another column, \
                         on the row or on chance"
                    )));
                }
            }
        }
    }
    Ok(Ok(()))
}

/// As it is, and with garbled encoding undone.
fn forms(value: &str) -> [String; 2] {
    [loosely(value), loosely(&ungarbled(value))]
}

/// Up to case and whitespace.
fn loosely(value: &str) -> String {
    let plain = plain_form(value).to_lowercase();
    let words = plain.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

/// Each column with the same values, moved to other rows than their neighbours'. The first, the row id, stays.
pub(crate) fn misaligned(table: &Frame) -> assay_table::Result<Frame> {
    let (names, rows) = (table.names(), table.len());
    let mut moved = Frame::new();
    for (position, name) in names.iter().enumerate() {
        let shift = position * (rows / names.len()).max(1);
        moved =
            moved.with(name, table.column(name)?.take(&Vec::from_iter((0..rows).map(|row| (row + shift) % rows)))?)?;
    }
    Ok(moved)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(column: impl Into<Column>) -> Frame {
        let column = column.into();
        Frame::new().with(ROW_ID, (0..column.len() as i64).collect::<Vec<_>>()).unwrap().with("x", column).unwrap()
    }

    /// Half of the rows hold -999, and one has no value.
    fn readings(change: impl Fn(Option<f64>) -> Option<f64>) -> Frame {
        let value = |row: i32| (row != 1).then_some(if row % 2 == 0 { -999.0 } else { f64::from(row) });
        table((0..100).map(value).map(change).collect::<Vec<_>>())
    }

    fn loss(after: &Frame) -> Result<Accepted, String> {
        let kinds = [("x".to_owned(), ColumnType::Float)].into();
        bounded_loss(&readings(|cell| cell), after, &kinds, &Accepted::new(), 0).unwrap()
    }

    #[test]
    fn rows_columns_and_types_must_stay() {
        let before = table(vec![1_i64, 2, 3]);
        assert_eq!(same_shape(&before, &table(vec![1.0, 2.0, 3.0])), Ok(before.clone()));
        let faults = [
            (before.take(&[0, 1]).unwrap(), "rows must stay"),
            (before.take(&[2, 1, 0]).unwrap(), "rows must stay"),
            (before.select(&["x"]).unwrap(), "rows must stay"),
            (before.select(&[ROW_ID]).unwrap(), "dropped"),
            (before.clone().with("y", vec![true; 3]).unwrap(), "added"),
            (table(vec!["1", "2", "3"]), "type"),
            (table(vec![0.1, 0.2, 0.3]), "type"),
        ];
        for (after, expected) in faults {
            assert!(same_shape(&before, &after).unwrap_err().contains(expected), "{expected}");
        }
        let infinite = table(vec![f64::INFINITY]);
        assert!(same_shape(&infinite, &infinite).unwrap_err().contains("infinity"));
    }

    #[test]
    fn a_placeholder_may_be_common_and_a_few_cells_may_be_corrected() {
        assert!(loss(&readings(|cell| cell.filter(|value| *value != -999.0))).unwrap()["x"].contains("-999"));
        assert!(loss(&readings(|cell| cell.map(|value| value.min(95.0)))).is_ok());
    }

    #[test]
    fn wiping_rescaling_and_filling_fail() {
        assert!(loss(&readings(|_| None)).unwrap_err().contains("99 of the 99"));
        assert!(loss(&readings(|cell| cell.map(|value| value / 2.0))).is_err());
        assert!(loss(&readings(|cell| cell.or(Some(0.0)))).unwrap_err().contains("filled"));
    }

    #[test]
    fn a_result_that_depends_on_other_rows_fails() {
        assert!(row_wise(&table(vec![1.0]), &table(vec![1.0])).unwrap().is_ok());
        assert!(row_wise(&table(vec![1.0]), &table(vec![2.0])).unwrap().is_err());
    }

    #[test]
    fn a_recipe_writes_only_known_values_and_treats_equal_ones_alike() {
        let before = table(vec!["Gold", "Glod", " tin", " tin"]);
        let check = |after: [Option<&str>; 4]| value_wise(&before, &[(&before, &table(after.to_vec()))]).unwrap();
        assert_eq!(check(["Gold", "gold", "Tin", "Tin"].map(Some)), Ok(()));
        assert!(check(["Gold", "Gold (97% stay)", "tin", "tin"].map(Some)).unwrap_err().contains("do not hold"));
        assert!(check([Some("Gold"), Some("Gold"), Some("tin"), None]).unwrap_err().contains("differently"));
        let numbers = table(vec![1.0, 2.0]);
        assert!(value_wise(&numbers, &[(&numbers, &table(vec![1.0, 2400.0]))]).unwrap().is_err());
    }
}
