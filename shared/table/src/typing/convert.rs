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
use foldhash::HashMap;

use super::cell::{Absence, Reader, Value};
use crate::{Column, Result};

/// Each spelling is read once, until there are this many.
const REMEMBERED: usize = 1 << 14;

#[derive(Clone, Debug)]
pub struct Converted {
    pub column: Column,
    /// The type asked for, except that integers with a fraction among them become floats.
    pub kind: ColumnType,
    /// The position of each cell that held something and is now missing.
    pub blanked: Vec<(usize, Absence)>,
    /// The position of each number that was brought to the column's unit, or that lost a remark after its unit.
    pub altered: Vec<usize>,
}

pub fn convert(raw: &Column, kind: ColumnType, format: &Format) -> Result<Converted> {
    let text = arrow_cast::cast(&raw.0, &DataType::Utf8)?;
    let reader = Reader::new(kind, format);
    // Text and bare numbers are read faster than they are looked up.
    let remembers = !kind.is_text() && (!kind.is_number() || format.unit.is_some() || format.decimal_comma);
    let mut remembered = HashMap::default();
    let (mut blanked, mut altered) = (Vec::new(), Vec::new());
    let mut values = Vec::with_capacity(raw.len());
    for (row, cell) in text.as_string::<i32>().iter().enumerate() {
        let value = cell.map(|cell| match remembers && remembered.len() < REMEMBERED {
            true => *remembered.entry(cell).or_insert_with(|| reader.read(cell)),
            false => reader.read(cell),
        });
        match value {
            Some(Err(absence)) => blanked.push((row, absence)),
            Some(Ok(Value::Number { altered: true, .. })) => altered.push(row),
            _ => {}
        }
        values.push(value.and_then(|value| value.ok()));
    }
    let all_whole = || values.iter().flatten().all(|value| whole(*value).is_some());
    let kind = if kind == ColumnType::Integer && !all_whole() { ColumnType::Float } else { kind };
    let unchanged = kind.is_text() && blanked.is_empty() && !format.numeric_codes;
    let column = Column(if unchanged { text.clone() } else { array(&values, kind) });
    Ok(Converted { column, kind, blanked, altered })
}

/// Beyond this size, a float may not be the whole number that was written.
#[inline]
pub(super) fn is_whole(value: f64) -> bool {
    value.abs() < 1e15 && value as i64 as f64 == value
}

fn whole(value: Value) -> Option<i64> {
    let Value::Number { value, whole, .. } = value else { return None };
    whole.or(is_whole(value).then_some(value as i64))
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
    let mut counts = HashMap::default();
    for cell in cells.iter().flatten() {
        *counts.entry(cell.trim()).or_insert(0) += 1;
    }
    let reader = Reader::new(kind, format);
    let mut labels = HashMap::default();
    for spellings in group_spellings(counts, &reader) {
        let label = label(spellings[0].0, &reader);
        labels.extend(spellings.iter().map(|(spelling, _)| (*spelling, label)));
    }
    Ok(cells.iter().map(|cell| Some((*labels.get(cell.as_deref()?.trim())?).to_owned())).collect())
}

/// A spelling as the converted column has it, if that is text.
pub(crate) fn label<'a>(spelling: &'a str, reader: &Reader) -> &'a str {
    if let Ok(Value::Text(text)) = reader.read(spelling) { text } else { spelling }
}

/// The readable spellings of each value with their counts, commonest first.
pub(crate) fn group_spellings<'a>(
    counts: impl IntoIterator<Item = (&'a str, u64)>,
    reader: &Reader,
) -> Vec<Vec<(&'a str, u64)>> {
    let mut by_value: BTreeMap<String, Vec<(&str, u64)>> = BTreeMap::new();
    for (spelling, count) in counts {
        if let Ok(value) = reader.read(spelling) {
            by_value.entry(value.key()).or_default().push((spelling, count));
        }
    }
    let mut groups: Vec<_> = by_value.into_values().collect();
    groups.iter_mut().for_each(|group| group.sort_by_key(|(spelling, count)| (std::cmp::Reverse(*count), *spelling)));
    groups
}
