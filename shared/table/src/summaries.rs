//! What a language model is told about the columns of the training rows. Free text is never shown.

use std::collections::BTreeMap;

use assay_contracts::profile::ColumnType;
use serde_json::{Value, json};

use crate::{Column, Frame, Result};

/// Values shown to a model, shared among the columns.
const SHOWN_VALUES: usize = 1200;
const SHOWN_CHARACTERS: usize = 40;

/// `columns` must hold no personal data.
pub fn summarise(table: &Frame, columns: &[(&str, ColumnType)]) -> Result<Value> {
    let shown = (SHOWN_VALUES / columns.len().max(1)).clamp(2, 40);
    columns.iter().map(|(name, kind)| summary(name, table.column(name)?, *kind, shown)).collect()
}

fn summary(name: &str, column: &Column, kind: ColumnType, shown: usize) -> Result<Value> {
    let positions = column.positions();
    let mut counts: BTreeMap<String, (u64, f64)> = BTreeMap::new();
    for (row, value) in column.texts()?.into_iter().enumerate() {
        let position = positions.as_ref().and_then(|positions| positions[row]).unwrap_or_default();
        value.into_iter().for_each(|value| counts.entry(value).or_insert((0, position)).0 += 1);
    }
    let mut summary = json!({"name": name, "type": kind, "missing": column.missing(), "distinct": counts.len()});
    let mut values: Vec<_> = counts.into_iter().collect();
    let pairs = |values: &[(String, (u64, f64))]| -> Value {
        values
            .iter()
            .map(|(value, (rows, _))| json!([value.chars().take(SHOWN_CHARACTERS).collect::<String>(), rows]))
            .collect()
    };
    if positions.is_some() {
        values.sort_by(|left, right| left.1.1.total_cmp(&right.1.1));
        let (least, rest) = values.split_at((shown / 2).min(3).min(values.len()));
        summary["least_with_rows"] = pairs(least);
        summary["greatest_with_rows"] = pairs(&rest[rest.len().saturating_sub(least.len())..]);
    } else if kind == ColumnType::Category {
        values.sort_by_key(|(_, (rows, _))| std::cmp::Reverse(*rows));
        summary["commonest_with_rows"] = pairs(&values[..shown.min(values.len())]);
    }
    Ok(summary)
}
