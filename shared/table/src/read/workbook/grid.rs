//! Writes a sheet as CSV: a line for each row, the columns that are in use, and merged cells filled in.

use std::collections::HashMap;

use super::sheet::{Odd, Sheet};
use crate::read::scratch::Scratch;
use crate::read::{MAX_COLUMNS, too_wide};
use crate::{Result, counted};

pub(super) struct Grid {
    pub file: Scratch,
    /// The sheet's column for each column of the file.
    pub columns: Vec<usize>,
    pub notes: Vec<String>,
}

/// A merged range that starts in the row in hand.
struct Span {
    first: usize,
    /// One past its last column.
    end: usize,
    last_row: u64,
}

struct Writer {
    file: Scratch,
    /// The row in hand: its number, and each cell as it will be written.
    row: u64,
    cells: Vec<String>,
    spans: Vec<Span>,
    lines: u64,
    /// For each column, the value of a merged range above, and its last row.
    carried: Vec<Option<(String, u64)>>,
    /// No row so far was a plain, well-filled one.
    in_heading: bool,
    filled: u64,
}

pub(super) fn write(sheet: &Sheet) -> Result<Grid> {
    let (columns, end_row) = (sheet.used_columns(), sheet.end_row());
    if columns.len() > MAX_COLUMNS {
        return Err(too_wide());
    }
    let merged: HashMap<_, _> = sheet.extras.merged.iter().copied().collect();
    let mut writer = Writer {
        file: Scratch::new()?,
        row: 0,
        cells: vec![String::new(); columns.len()],
        spans: Vec::new(),
        lines: 0,
        carried: vec![None; columns.len()],
        in_heading: true,
        filled: 0,
    };
    let mut strays = Odd::default();
    sheet.cells.replay(|cell| {
        let Some(at) = columns.binary_search(&cell.column).ok().filter(|_| cell.row < end_row) else {
            strays.count(cell.row, cell.column);
            return Ok(());
        };
        if cell.row != writer.row {
            writer.end_row(cell.row == writer.row + 1)?;
            writer.row = cell.row;
        }
        let (text, slot) = (sheet.cells.spelling(cell), &mut writer.cells[at]);
        slot.clear();
        if cell.is_number {
            slot.push_str(&text);
        } else {
            slot.extend(["\"", &text.replace('"', "\"\""), "\""]);
        }
        if let Some((last_row, last_column)) = merged.get(&(cell.row as u32, cell.column as u32)) {
            let end = columns.partition_point(|column| *column <= *last_column as usize);
            writer.spans.push(Span { first: at, end: end.max(at + 1), last_row: u64::from(*last_row) });
        }
        Ok(())
    })?;
    writer.end_row(false)?;
    let mut notes = Vec::from_iter(strays.sentence("lay far outside the table", "such cells were left out"));
    if writer.filled > 0 {
        notes.push(format!("Filled {} from the merged cells that cover them.", counted(writer.filled, "cell")));
    }
    Ok(Grid { file: writer.file, columns, notes })
}

impl Writer {
    /// A row with no cell of its own stays blank, also under a merged cell.
    fn end_row(&mut self, row_follows: bool) -> Result<()> {
        let own = self.cells.iter().filter(|cell| !cell.is_empty()).count();
        if own == 0 {
            return Ok(());
        }
        self.fill_merged(own, row_follows);
        for _ in self.lines..self.row {
            self.file.write(b"\n")?;
        }
        self.lines = self.row + 1;
        let last = self.cells.len() - 1;
        for (at, cell) in self.cells.iter_mut().enumerate() {
            cell.push(if at == last { '\n' } else { ',' });
            self.file.write(cell.as_bytes())?;
            cell.clear();
        }
        Ok(())
    }

    /// Values are repeated down their range. Only a heading is repeated across it: a title or a "Total" is not.
    fn fill_merged(&mut self, own: usize, row_follows: bool) {
        for (cell, carried) in self.cells.iter_mut().zip(&self.carried) {
            if let Some((text, _)) = carried.as_ref().filter(|(_, last)| self.row <= *last && cell.is_empty()) {
                cell.push_str(text);
                self.filled += 1;
            }
        }
        let filled = self.cells.iter().filter(|cell| !cell.is_empty()).count();
        self.in_heading &= filled * 2 <= self.cells.len() || self.spans.iter().any(|span| span.end > span.first + 1);
        for span in std::mem::take(&mut self.spans) {
            let is_title = filled == 1 && own == 1 && (span.first == 0 || !row_follows);
            if self.in_heading && is_title && span.end > span.first + 1 {
                continue;
            }
            let text = self.cells[span.first].clone();
            for at in span.first..if self.in_heading { span.end } else { span.first + 1 } {
                if self.cells[at].is_empty() {
                    self.cells[at].clone_from(&text);
                    self.filled += 1;
                }
                self.carried[at] = (span.last_row > self.row).then(|| (text.clone(), span.last_row));
            }
        }
    }
}
