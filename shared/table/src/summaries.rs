//! What a language model is told about each column of the rows that it may see.

use std::collections::BTreeMap;

use assay_contracts::profile::ColumnType;
use serde_json::{Value, json};

use crate::{Column, Frame, Result};

const SHOWN_CATEGORIES: usize = 25;
const SHOWN_ENDS: usize = 3;
const SHOWN_TEXTS: usize = 3;
const SHOWN_CHARACTERS: usize = 60;

/// Free text may hold anything, so it is shown only with `shows_text`.
pub fn summarise(table: &Frame, columns: &[(String, ColumnType)], shows_text: bool) -> Result<Vec<Value>> {
    columns.iter().map(|(name, kind)| summary(name, table.column(name)?, *kind, shows_text)).collect()
}

fn summary(name: &str, column: &Column, kind: ColumnType, shows_text: bool) -> Result<Value> {
    let positions = column.positions();
    let mut counts: BTreeMap<String, (usize, f64)> = BTreeMap::new();
    for (row, value) in column.texts()?.into_iter().enumerate() {
        let position = positions.as_ref().and_then(|positions| positions[row]).unwrap_or_default();
        value.into_iter().for_each(|value| counts.entry(value).or_insert((0, position)).0 += 1);
    }
    let mut summary = json!({"name": name, "type": kind, "missing": column.missing(), "distinct": counts.len()});
    let mut values: Vec<_> = counts.into_iter().collect();
    let short = |value: &str| value.chars().take(SHOWN_CHARACTERS).collect::<String>();
    let pairs = |values: &[(String, (usize, f64))]| -> Value {
        values.iter().map(|(value, (rows, _))| json!([short(value), rows])).collect()
    };
    if positions.is_none() {
        values.sort_by_key(|(_, (rows, _))| std::cmp::Reverse(*rows));
        let shown = if kind == ColumnType::Text { SHOWN_TEXTS * usize::from(shows_text) } else { SHOWN_CATEGORIES };
        if shown > 0 {
            summary["commonest_with_rows"] = pairs(&values[..shown.min(values.len())]);
        }
        return Ok(summary);
    }
    values.sort_by(|left, right| left.1.1.total_cmp(&right.1.1));
    if values.len() <= 3 * SHOWN_ENDS {
        summary["values_with_rows"] = pairs(&values);
        return Ok(summary);
    }
    let (present, mut below) = (column.len() - column.missing(), 0);
    let median = values.iter().find(|(_, (rows, _))| {
        below += rows;
        2 * below >= present
    });
    summary["median"] = json!(median.map(|(value, _)| short(value)));
    summary["least_with_rows"] = pairs(&values[..SHOWN_ENDS]);
    values.reverse();
    summary["greatest_with_rows"] = pairs(&values[..SHOWN_ENDS]);
    Ok(summary)
}
