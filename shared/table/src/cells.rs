//! Works on a column's cells in place, without a string for each.

use std::hash::Hash;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, StringArray};
use arrow_schema::DataType;
use foldhash::{HashMap, HashMapExt};

use crate::{Column, Result};

const BATCH_ROWS: usize = 65_536;

/// A column's distinct values, numbered in order of first appearance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coded {
    /// For each row; [`Coded::GAP`] where it has no value.
    pub codes: Vec<u32>,
    /// For each code, the first row that has it.
    pub firsts: Vec<usize>,
}

impl Coded {
    pub const GAP: u32 = u32::MAX;

    pub fn of<K: Hash + Eq>(cells: impl Iterator<Item = Option<K>>) -> Self {
        let (mut seen, mut firsts) = (HashMap::new(), Vec::new());
        let code = |(row, cell): (usize, Option<K>)| {
            let Some(key) = cell else { return Self::GAP };
            *seen.entry(key).or_insert_with(|| {
                firsts.push(row);
                firsts.len() as u32 - 1
            })
        };
        Self { codes: cells.enumerate().map(code).collect(), firsts }
    }
}

impl Column {
    pub fn coded(&self) -> Result<Coded> {
        let kind = self.0.data_type();
        Ok(if let Some(cells) = self.strs() {
            Coded::of(cells)
        } else if let Some(floats) = self.0.as_primitive_opt::<Float64Type>() {
            // Adding zero turns -0 into 0.
            Coded::of(floats.iter().map(|cell| cell.filter(|value| !value.is_nan()).map(|x| (x + 0.0).to_bits())))
        } else if kind.is_integer() || kind.is_temporal() || *kind == DataType::Boolean {
            Coded::of(arrow_cast::cast(&self.0, &DataType::Int64)?.as_primitive::<Int64Type>().iter())
        } else {
            Coded::of(self.texts()?.into_iter())
        })
    }

    /// None unless the column is text.
    pub fn strs(&self) -> Option<impl Iterator<Item = Option<&str>>> {
        Some(self.0.as_string_opt::<i32>()?.iter())
    }

    pub fn has_value(&self, row: usize) -> bool {
        self.0.is_valid(row)
    }

    /// The cells at these positions as a text column, spelled as [`Column::texts`] does.
    pub fn spelled(&self, rows: &[usize]) -> Result<Self> {
        if self.strs().is_some() {
            return self.take(rows);
        }
        let batches = rows.chunks(BATCH_ROWS).map(|rows| Ok(Self::from(self.take(rows)?.texts()?)));
        Self::of_texts(&batches.collect::<Result<Vec<_>>>()?)
    }

    /// These text columns, end to end.
    pub fn of_texts(parts: &[Self]) -> Result<Self> {
        let empty = StringArray::new_null(0);
        let parts: Vec<&dyn Array> = parts.iter().map(|part| part.0.as_ref()).chain([&empty as &dyn Array]).collect();
        Ok(Self(arrow_select::concat::concat(&parts)?))
    }

    /// With `values[n]` in each `(row, n)` of `cells`. Values are spelled as [`Column::texts`] does.
    pub fn patched(&self, cells: &[(usize, usize)], values: &[Option<&str>]) -> Result<Self> {
        let strict = arrow_cast::CastOptions { safe: false, ..Default::default() };
        let values = arrow_cast::cast_with_options(&StringArray::from(values.to_vec()), self.0.data_type(), &strict)?;
        let mut sources: Vec<usize> = (0..self.len()).collect();
        cells.iter().for_each(|(row, value)| sources[*row] = self.len() + value);
        self.chain(&Self(values))?.take(&sources)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_a_code() {
        let coded = Column::from(vec![Some(0.0), None, Some(2.5), Some(-0.0), Some(f64::NAN)]).coded().unwrap();
        assert_eq!(coded, Coded { codes: vec![0, Coded::GAP, 1, 0, Coded::GAP], firsts: vec![0, 2] });
    }

    #[test]
    fn a_patch_keeps_the_type_and_refuses_what_does_not_fit() {
        let column = Column::from(vec![Some(1_i64), None, Some(3)]);
        let patched = column.patched(&[(0, 0), (1, 1)], &[None, Some("9007199254740993")]).unwrap();
        assert_eq!(patched, Column::from(vec![None, Some(9_007_199_254_740_993_i64), Some(3)]));
        assert!(column.patched(&[(0, 0)], &[Some("x")]).is_err());
    }
}
