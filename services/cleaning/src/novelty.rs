//! Notices where a new file holds values unlike any that the model learnt from.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::cleaning::Seen;
use assay_contracts::profile::ColumnType;
use assay_table::{Frame, Result, counted};

const MOST_CATEGORIES: usize = 1000;
/// A number is far out when it lies this share of the range's width beyond it.
const FAR: f64 = 0.5;

pub(crate) fn seen(labelled: &Frame, columns: &[String], kinds: &BTreeMap<String, ColumnType>) -> Result<Seen> {
    let mut seen = Seen::default();
    for name in columns {
        if kinds[name].is_number() {
            let ends = labelled.numbers(name)?.into_iter().flatten().map(|value| [value, value]);
            let range = ends.reduce(|[least, greatest], [value, _]| [least.min(value), greatest.max(value)]);
            seen.ranges.extend(range.map(|range| (name.clone(), range)));
        } else if kinds[name] == ColumnType::Category {
            let column = labelled.column(name)?;
            let values = BTreeSet::from_iter(column.take(&column.coded()?.firsts)?.texts()?.into_iter().flatten());
            seen.categories.extend((values.len() <= MOST_CATEGORIES).then(|| (name.clone(), values)));
        }
    }
    Ok(seen)
}

pub(crate) fn warnings(seen: &Seen, cleaned: &Frame, needed: &[String]) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for name in needed {
        let (cells, fault) = if let Some(known) = seen.categories.get(name) {
            let unseen = cleaned.texts(name)?.into_iter().flatten().filter(|value| !known.contains(value));
            (unseen.count(), "with a category that the model never saw".to_owned())
        } else if let Some([least, greatest]) = seen.ranges.get(name) {
            let margin = FAR * (greatest - least);
            let near = least - margin..=greatest + margin;
            let far = cleaned.numbers(name)?.into_iter().flatten().filter(|value| !near.contains(value));
            (far.count(), format!("far outside the range that the model saw, {least} to {greatest}"))
        } else {
            continue;
        };
        if cells > 0 {
            let cells = counted(cells as u64, "cell");
            warnings.push(format!("\"{name}\" has {cells} {fault}. Predictions for such rows are less reliable."));
        }
    }
    Ok(warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unseen_categories_and_far_numbers_are_counted() {
        let table =
            |tiers: Vec<&str>, fees: Vec<f64>| Frame::new().with("tier", tiers).unwrap().with("fee", fees).unwrap();
        let names = ["tier", "fee"].map(String::from);
        let kinds = names.clone().into_iter().zip([ColumnType::Category, ColumnType::Float]).collect();
        let seen = seen(&table(vec!["gold", "tin"], vec![10.0, 20.0]), &names, &kinds).unwrap();
        assert!(warnings(&seen, &table(vec!["tin"], vec![22.0]), &names).unwrap().is_empty());
        let given = warnings(&seen, &table(vec!["tin", "zinc", "zinc"], vec![9.0, 15.0, 900.0]), &names).unwrap();
        assert!(given[0].contains("2 cells with a category") && given[1].contains("1 cell far outside"), "{given:?}");
    }
}
