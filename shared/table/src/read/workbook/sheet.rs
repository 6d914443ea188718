//! One sheet's cells, kept on disk, and what was odd about them.

use std::ops::ControlFlow;

use super::value::{self, Value};
use super::{Book, Extras, address, damaged};
use crate::read::spool::Spool;
use crate::{Result, counted};

/// No spreadsheet has more.
const LAST_ROW: u32 = 1 << 24;
const LAST_COLUMN: u32 = 1 << 14;
/// Up to this many cells, beyond this many blank rows or columns, are no part of the table.
const MAX_STRAYS: u64 = 3;
const GAP_ROWS: u64 = 100;
const GAP_COLUMNS: usize = 20;

/// Cells with one kind of oddity.
#[derive(Default)]
pub(super) struct Odd {
    cells: u64,
    first: String,
}

impl Odd {
    pub fn count(&mut self, row: u64, column: usize) {
        if self.cells == 0 {
            self.first = address(row, column);
        }
        self.cells += 1;
    }

    pub fn sentence(&self, what: &str, outcome: &str) -> Option<String> {
        (self.cells > 0)
            .then(|| format!("{} {what} (first at {}); {outcome}.", counted(self.cells, "cell"), self.first))
    }
}

pub(super) struct Sheet {
    pub cells: Spool,
    pub extras: Extras,
    /// None when the sheet is empty.
    pub first_row: Option<u64>,
    /// The first row after each long run of blank ones, and the number of cells before it.
    gaps: Vec<(u64, u64)>,
    count: u64,
    errors: Odd,
    long_numbers: Odd,
}

impl Sheet {
    pub fn read(book: &mut dyn Book, tab: usize) -> Result<Self> {
        let (extras, gaps, errors, long_numbers) = Default::default();
        let mut sheet = Self { cells: Spool::new()?, extras, first_row: None, gaps, count: 0, errors, long_numbers };
        if !book.tabs()[tab].has_cells {
            return Ok(sheet);
        }
        let mut last_row = 0;
        book.cells(tab, &mut |(row, column), value| {
            if u64::from(row) < last_row || row >= LAST_ROW || column >= LAST_COLUMN {
                return Err(damaged("a cell is out of place"));
            }
            if u64::from(row) > last_row + GAP_ROWS {
                sheet.gaps.push((row.into(), sheet.count));
            }
            last_row = row.into();
            sheet.push(last_row, column as usize, value).map(ControlFlow::Continue)
        })?;
        sheet.cells.finish()?;
        sheet.extras = book.extras(tab)?;
        Ok(sheet)
    }

    fn push(&mut self, row: u64, column: usize, value: Value) -> Result<()> {
        self.first_row.get_or_insert(row);
        self.count += 1;
        match value {
            Value::Text(text) => self.cells.push(row, column, false, &text),
            Value::Number(number) => {
                if (1e15..1e19).contains(&number.abs()) {
                    self.long_numbers.count(row, column);
                }
                self.cells.push(row, column, true, &value::spell(number))
            }
            Value::Error => {
                self.errors.count(row, column);
                // One marker, which every type of column takes for missing. A blank might hide the row.
                self.cells.push(row, column, false, "#N/A")
            }
        }
    }

    fn are_strays(&self, cells: u64) -> bool {
        cells <= MAX_STRAYS && cells * 3 < self.count
    }

    /// The row from which there are only stray cells.
    pub fn end_row(&self) -> u64 {
        self.gaps.iter().find(|(_, before)| self.are_strays(self.count - before)).map_or(u64::MAX, |(row, _)| *row)
    }

    /// The columns that hold something, up to where there are only stray cells.
    pub fn used_columns(&self) -> Vec<usize> {
        let (mut used, mut left) = (Vec::new(), self.count);
        for (column, tally) in self.cells.columns.iter().enumerate().filter(|(_, tally)| tally.cells > 0) {
            if used.last().is_some_and(|last| column > last + GAP_COLUMNS) && self.are_strays(left) {
                break;
            }
            used.push(column);
            left -= tally.cells;
        }
        used
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        const RECALCULATE: &str = "Open the workbook in a spreadsheet, recalculate it and save it.";
        let Extras { formulas, without_result, with_zero, .. } = self.extras;
        let unsaved = counted(without_result, "formula");
        [
            self.errors.sentence("held an error, such as #DIV/0!", "errors count as missing"),
            self.long_numbers.sentence("held a number of over 15 digits", "a spreadsheet rounds those past the 15th"),
            (without_result > 0).then(|| format!("{unsaved} had no saved result, and read as missing. {RECALCULATE}")),
            // Programs that write formulas without calculating them store a zero.
            (formulas > 1 && with_zero == formulas)
                .then(|| format!("Every formula has the saved result 0, so it may never have run. {RECALCULATE}")),
        ]
        .into_iter()
        .flatten()
    }
}
