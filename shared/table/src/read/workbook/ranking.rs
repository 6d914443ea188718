//! Tells the sheets that hold a table from covers, notes and leftovers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::Book;
use super::value::Value;
use crate::Result;

/// Past this many cells, a sheet is taken at its word about its length.
const SAMPLE_CELLS: u64 = 50_000;
/// Text of this length is a sentence rather than a value.
const PROSE_BYTES: usize = 30;
/// A sheet of this many rows is data, whatever it holds.
const LONG_ROWS: u64 = 200;

#[derive(Default)]
struct Shape {
    /// The number of filled cells in each row that has any.
    rows: BTreeMap<u32, u64>,
    cells: u64,
    prose: u64,
    numbers: u64,
    /// How many times longer the sheet is than the sample.
    scale: f64,
}

impl Shape {
    fn of(book: &mut dyn Book, tab: usize) -> Result<Self> {
        let mut shape = Self::default();
        let claimed = book.cells(tab, &mut |(row, _), value| {
            *shape.rows.entry(row).or_default() += 1;
            shape.cells += 1;
            match value {
                Value::Text(text) => shape.prose += u64::from(text.len() >= PROSE_BYTES && text.contains(' ')),
                _ => shape.numbers += 1,
            }
            Ok(if shape.cells < SAMPLE_CELLS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let seen = shape.rows.keys().next_back().map_or(1.0, |last| f64::from(*last) + 1.0);
        shape.scale = if shape.cells < SAMPLE_CELLS { 1.0 } else { ((f64::from(claimed) + 1.0) / seen).max(1.0) };
        Ok(shape)
    }

    /// Several rows of several cells, or a long column, and not sentences above all.
    fn is_table(&self) -> bool {
        let (rows, wide) = (self.rows.len() as u64, self.rows.values().filter(|cells| **cells > 1).count() as u64);
        let is_prose = self.prose * 4 > self.cells && self.numbers * 10 < self.cells;
        let is_grid = wide >= 2 && wide * 2 > rows;
        let is_series = wide == 0 && ((rows > 5 && self.numbers + 2 >= rows) || (rows > 20 && !is_prose));
        rows >= LONG_ROWS || is_series || (is_grid && !is_prose)
    }

    fn size(&self) -> u64 {
        (self.cells as f64 * self.scale) as u64
    }
}

/// The visible tables, the largest first; failing that, the one best sheet. Empty if no sheet has a value.
pub(super) fn tables(book: &mut dyn Book) -> Result<Vec<usize>> {
    let tabs = book.tabs();
    let with_cells: Vec<usize> = (0..tabs.len()).filter(|tab| tabs[*tab].has_cells).collect();
    if with_cells.len() < 2 {
        return Ok(with_cells);
    }
    let mut ranked = Vec::new();
    for tab in with_cells {
        let shape = Shape::of(book, tab)?;
        if shape.cells > 0 {
            ranked.push((!shape.is_table(), tabs[tab].hidden, Reverse(shape.size()), tab));
        }
    }
    ranked.sort_unstable();
    let visible_tables = ranked.iter().filter(|(other, hidden, ..)| !other && !hidden).count();
    Ok(ranked.into_iter().take(visible_tables.max(1)).map(|(.., tab)| tab).collect())
}
