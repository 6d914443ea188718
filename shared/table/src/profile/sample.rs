//! The first rows of the first columns, for questions that take two columns at once.

use super::distinct::hash;
use crate::parse_number;
use crate::read::Batch;

const ROWS: usize = 10_000;
const COLUMNS: usize = 128;

/// By position in a row. Blanks are None, and text is hashed to a number.
#[derive(Default)]
pub(super) struct Sample(Vec<Vec<Option<f64>>>);

impl Sample {
    pub fn observe(&mut self, batch: &Batch) {
        let rows = self.0.first().map_or(0, Vec::len);
        if rows < ROWS {
            self.0.resize_with(batch.width().min(COLUMNS).max(self.0.len()), || vec![None; rows]);
            for (position, values) in self.0.iter_mut().enumerate() {
                values.extend(batch.column(position).take(ROWS - rows).map(Self::code));
            }
        }
    }

    pub fn column(&self, position: usize) -> Option<&[Option<f64>]> {
        self.0.get(position).map(Vec::as_slice)
    }

    pub fn code(cell: &str) -> Option<f64> {
        let text = cell.trim();
        (!text.is_empty()).then(|| parse_number(text).unwrap_or_else(|| hash(text) as f64))
    }
}
