//! One column of an in-memory table.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray, UInt64Array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::DataType;

use crate::Result;

/// Cheap to clone. Build one with `into()` from a `Vec` of `i64`, `f64`, `bool` or strings, optional or not.
#[derive(Clone, Debug)]
pub struct Column(pub(crate) ArrayRef);

impl Column {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn missing(&self) -> usize {
        self.0.logical_null_count()
    }

    /// Integers, floats and booleans.
    pub fn is_numeric(&self) -> bool {
        self.0.data_type().is_numeric() || matches!(self.0.data_type(), DataType::Boolean | DataType::Null)
    }

    /// Booleans count as 0 and 1, and NaN as missing. None when the column is not numeric.
    pub fn numbers(&self) -> Option<Vec<Option<f64>>> {
        let floats = self.is_numeric().then(|| arrow_cast::cast(&self.0, &DataType::Float64).ok())??;
        Some(floats.as_primitive::<Float64Type>().iter().map(|cell| cell.filter(|value| !value.is_nan())).collect())
    }

    /// Any column as text: ISO dates, `true` and `false`, and numbers in their shortest exact spelling (`3`, not `3.0`).
    pub fn texts(&self) -> Result<Vec<Option<String>>> {
        Ok(match self.0.data_type() {
            DataType::Utf8 => self.0.as_string::<i32>().iter().map(|cell| cell.map(str::to_owned)).collect(),
            DataType::Float64 => self.0.as_primitive::<Float64Type>().iter().map(|cell| spell(cell?)).collect(),
            DataType::Float32 => self.0.as_primitive::<Float32Type>().iter().map(|cell| spell(cell?)).collect(),
            // The values are in UTC already, and naming a zone would need a database of them.
            DataType::Timestamp(unit, Some(_)) => {
                let instants = arrow_cast::cast(&self.0, &DataType::Int64)?;
                Self(arrow_cast::cast(&instants, &DataType::Timestamp(*unit, None))?).texts()?
            }
            _ => {
                const MOMENT: Option<&str> = Some("%Y-%m-%d %H:%M:%S%.f");
                let options = FormatOptions::new().with_timestamp_format(MOMENT).with_datetime_format(MOMENT);
                let formatter = ArrayFormatter::try_new(&self.0, &options)?;
                let nulls = self.0.logical_nulls();
                let present = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                (0..self.len())
                    .map(|row| present(row).then(|| formatter.value(row).try_to_string()).transpose())
                    .collect::<std::result::Result<_, _>>()?
            }
        })
    }

    /// Numbers as they are, and dates and times as counts of their unit. None for text.
    pub fn positions(&self) -> Option<Vec<Option<f64>>> {
        if self.0.data_type().is_temporal() {
            return Self(arrow_cast::cast(&self.0, &DataType::Int64).ok()?).numbers();
        }
        self.numbers()
    }

    /// These cells, then those of `other`, which has the same type.
    pub fn chain(&self, other: &Self) -> Result<Self> {
        Ok(Self(arrow_select::concat::concat(&[self.0.as_ref(), other.0.as_ref()])?))
    }

    /// The cells at these positions, in this order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let indices = UInt64Array::from_iter_values(rows.iter().map(|row| *row as u64));
        let checked = arrow_select::take::TakeOptions { check_bounds: true };
        Ok(Self(arrow_select::take::take(&self.0, &indices, Some(checked))?))
    }
}

pub(crate) fn spell<F: Copy + Into<f64> + std::fmt::Display + std::fmt::LowerExp>(value: F) -> Option<String> {
    let size = value.into().abs();
    if size.is_nan() {
        None
    } else if size != 0.0 && !(1e-7..1e15).contains(&size) {
        Some(format!("{value:e}"))
    } else {
        Some(value.to_string())
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref() == other.0.as_ref()
    }
}

macro_rules! column_from {
    ($($cell:ty => $array:ty),+ $(,)?) => {$(
        impl From<Vec<$cell>> for Column {
            fn from(cells: Vec<$cell>) -> Self {
                Self(Arc::new(<$array>::from(cells)))
            }
        }

        impl From<Vec<Option<$cell>>> for Column {
            fn from(cells: Vec<Option<$cell>>) -> Self {
                Self(Arc::new(<$array>::from(cells)))
            }
        }
    )+};
}

column_from!(i64 => Int64Array, f64 => Float64Array, bool => BooleanArray, String => StringArray, &str => StringArray);
