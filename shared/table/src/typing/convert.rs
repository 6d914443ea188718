//! Turns a column of text into a typed one.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Date32Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, StringArray, Time64MicrosecondArray,
    TimestampMicrosecondArray,
};
use arrow_schema::DataType;
use assay_contracts::profile::{ColumnType, Format};
use chrono::NaiveTime;

use super::cell::{self, Absence, Value};
use crate::{Column, Result};

#[derive(Clone, Debug)]
pub struct Converted {
    pub column: Column,
    /// The type asked for, except that integers with a fraction among them become floats.
    pub kind: ColumnType,
    /// The position of each cell that held something and is now missing.
    pub blanked: Vec<(usize, Absence)>,
}

pub fn convert(raw: &Column, kind: ColumnType, format: &Format) -> Result<Converted> {
    let text = arrow_cast::cast(&raw.0, &DataType::Utf8)?;
    let mut blanked = Vec::new();
    let mut values = Vec::with_capacity(raw.len());
    for (row, cell) in text.as_string::<i32>().iter().enumerate() {
        let value = cell::read(cell.unwrap_or_default(), kind, format);
        blanked.extend(value.err().filter(|_| cell.is_some()).map(|absence| (row, absence)));
        values.push(value.ok());
    }
    let all_whole = || values.iter().flatten().all(|value| whole(*value).is_some());
    let kind = if kind == ColumnType::Integer && !all_whole() { ColumnType::Float } else { kind };
    Ok(Converted { column: Column(array(&values, kind)), kind, blanked })
}

fn whole(value: Value) -> Option<i64> {
    let Value::Number { value, whole } = value else { return None };
    whole.or((value.fract() == 0.0 && value.abs() < 1e15).then_some(value as i64))
}

fn array(values: &[Option<Value>], kind: ColumnType) -> ArrayRef {
    macro_rules! collect {
        ($array:ty, $pattern:pat => $cell:expr) => {
            Arc::new(
                values.iter().map(|value| if let Some($pattern) = *value { $cell } else { None }).collect::<$array>(),
            )
        };
    }
    match kind {
        ColumnType::Integer => collect!(Int64Array, value => whole(value)),
        ColumnType::Float => collect!(Float64Array, Value::Number { value, .. } => Some(value)),
        ColumnType::Boolean => collect!(BooleanArray, Value::Boolean(value) => Some(value)),
        ColumnType::Category | ColumnType::Text => collect!(StringArray, Value::Text(text) => Some(text)),
        ColumnType::Date => collect!(Date32Array, Value::Date(date) => Some(Date32Type::from_naive_date(date))),
        ColumnType::Datetime => {
            collect!(TimestampMicrosecondArray, Value::Datetime(moment) => Some(moment.and_utc().timestamp_micros()))
        }
        ColumnType::Time => {
            collect!(Time64MicrosecondArray, Value::Time(time) => (time - NaiveTime::MIN).num_microseconds())
        }
    }
}

/// Each cell as a label: the commonest spelling of its value, as in the profile's levels.
pub fn labels(raw: &Column, kind: ColumnType, format: &Format) -> Result<Vec<Option<String>>> {
    let cells = raw.texts()?;
    let mut counts = BTreeMap::new();
    for cell in cells.iter().flatten() {
        *counts.entry(cell.trim()).or_insert(0) += 1;
    }
    let spellings = merge_spellings(counts, kind, format);
    Ok(cells.iter().map(|cell| Some((*spellings.get(cell.as_deref()?.trim())?).to_owned())).collect())
}

/// Maps each readable spelling to the commonest one with the same value.
pub(crate) fn merge_spellings<'a>(
    counts: BTreeMap<&'a str, u64>,
    kind: ColumnType,
    format: &Format,
) -> BTreeMap<&'a str, &'a str> {
    let mut by_value: BTreeMap<String, Vec<(&str, u64)>> = BTreeMap::new();
    for (spelling, count) in counts {
        if let Ok(value) = cell::read(spelling, kind, format) {
            by_value.entry(value.key()).or_default().push((spelling, count));
        }
    }
    let mut merged = BTreeMap::new();
    for mut spellings in by_value.into_values() {
        spellings.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        merged.extend(spellings.iter().map(|(spelling, _)| (*spelling, spellings[0].0)));
    }
    merged
}
