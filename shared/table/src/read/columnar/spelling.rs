//! Spells an Arrow array of any type as text.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, StringArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::read::spelling::{clock, number};

type Result<T> = std::result::Result<T, ArrowError>;

pub(super) fn is_binary(kind: &DataType) -> bool {
    matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_))
}

pub(super) fn texts(array: &dyn Array) -> Result<StringArray> {
    Ok(match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().clone(),
        DataType::Dictionary(_, values) => texts(&cast(array, values)?)?,
        DataType::Float16 => texts(&cast(array, &DataType::Float32)?)?,
        DataType::Float32 => array.as_primitive::<Float32Type>().iter().map(|cell| number(cell?)).collect(),
        DataType::Float64 => array.as_primitive::<Float64Type>().iter().map(|cell| number(cell?)).collect(),
        // The values are in UTC already, and naming a zone would need a database of them.
        DataType::Timestamp(unit, Some(_)) => {
            texts(&cast(&cast(array, &DataType::Int64)?, &DataType::Timestamp(*unit, None))?)?
        }
        DataType::Duration(unit) => {
            let per_second = match unit {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            };
            let counts = cast(array, &DataType::Int64)?;
            counts.as_primitive::<Int64Type>().iter().map(|count| Some(clock(count? as f64 / per_second))).collect()
        }
        kind if is_binary(kind) => {
            cast(array, &DataType::Binary)?.as_binary::<i32>().iter().map(|bytes| bytes.map(readable)).collect()
        }
        DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            texts(&cast(array, &DataType::List(item.clone()))?)?
        }
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            joined(array, list.value_offsets(), &json(list.values())?, ['[', ']'])
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let (keys, values) = (texts(map.keys())?, json(map.values())?);
            let entry = |(key, value): (Option<&str>, String)| format!("{}:{value}", quoted(key.unwrap_or_default()));
            joined(array, map.value_offsets(), &keys.iter().zip(values).map(entry).collect::<Vec<_>>(), ['{', '}'])
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().map(|column| json(column)).collect::<Result<Vec<_>>>()?;
            let object = |row: usize| {
                let entries = fields.iter().zip(&columns);
                let entries = entries.map(|(field, cells)| format!("{}:{}", quoted(field.name()), cells[row]));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
            };
            (0..array.len()).map(|row| array.is_valid(row).then(|| object(row))).collect()
        }
        _ => formatted(array)?,
    })
}

fn formatted(array: &dyn Array) -> Result<StringArray> {
    const MOMENT: Option<&str> = Some("%Y-%m-%d %H:%M:%S%.f");
    let options = FormatOptions::new().with_timestamp_format(MOMENT).with_datetime_format(MOMENT);
    let (formatter, nulls) = (ArrayFormatter::try_new(array, &options)?, array.logical_nulls());
    let mut texts = StringBuilder::new();
    for row in 0..array.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            texts.append_null();
        } else {
            formatter.value(row).write(&mut texts)?;
            texts.append_value("");
        }
    }
    Ok(texts.finish())
}

/// Each value as it is written inside a list or an object.
fn json(array: &dyn Array) -> Result<Vec<String>> {
    let kind = array.data_type();
    let is_bare = kind.is_numeric() || kind.is_nested() || *kind == DataType::Boolean;
    let spell = |text: &str| if is_bare { text.to_owned() } else { quoted(text) };
    Ok(texts(array)?.iter().map(|cell| cell.map_or("null".to_owned(), spell)).collect())
}

fn joined(array: &dyn Array, offsets: &[i32], items: &[String], [open, close]: [char; 2]) -> StringArray {
    let span = |row: usize| Range { start: offsets[row] as usize, end: offsets[row + 1] as usize };
    (0..array.len())
        .map(|row| array.is_valid(row).then(|| format!("{open}{}{close}", items[span(row)].join(","))))
        .collect()
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Old writers store text as bytes. The prefix keeps hexadecimal from being read as a number.
fn readable(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(|character: char| character.is_control() && !character.is_whitespace()) => {
            text.to_owned()
        }
        _ => bytes.iter().fold("0x".to_owned(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        }),
    }
}
