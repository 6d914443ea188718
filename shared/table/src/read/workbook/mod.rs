//! Spreadsheets. A sheet is written out as delimited text, row for row, so that its titles, headers and totals are
//! found by the same rules as in any other table.

mod excel;
mod grid;
mod ods;
mod package;
mod ranking;
mod sheet;
mod value;

use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::Path;

use assay_contracts::reading::{Escape, FileFormat, ReadOptions};

use self::sheet::Sheet;
use self::value::Value;
use super::derived::Derived;
use super::guard::guarded;
use super::packed::Allowance;
use super::text::Delimited;
use super::{about, choice, unusable};
use crate::{Error, Result};

/// A table that starts lower than this is out of sight of the search for a header.
const FAR_DOWN_ROWS: u64 = 40;

/// A row and a column, from 0.
type Place = (u32, u32);
type Visit<'a> = &'a mut dyn FnMut(Place, Value) -> Result<ControlFlow<()>>;

struct Tab {
    name: String,
    hidden: bool,
    /// Not a chart, a dialog or a macro.
    has_cells: bool,
}

/// What a sheet holds beside its values.
#[derive(Default)]
struct Extras {
    /// The first and the last cell of each merged range.
    merged: Vec<(Place, Place)>,
    formulas: u64,
    without_result: u64,
    with_zero: u64,
}

trait Book {
    fn tabs(&self) -> Vec<Tab>;

    /// Visits the filled cells row by row, and returns the number of rows that the sheet claims to have.
    fn cells(&mut self, tab: usize, visit: Visit) -> Result<u32>;

    /// To be called after `cells` has gone through the same sheet.
    fn extras(&mut self, tab: usize) -> Result<Extras>;
}

fn book(path: &Path, format: FileFormat, allowance: Allowance) -> Result<Box<dyn Book>> {
    Ok(match format {
        FileFormat::Ods => Box::new(ods::Ods::open(path, allowance)?),
        _ => Box::new(excel::Excel::open(path, format, allowance)?),
    })
}

/// The sheets that hold a table, the likeliest first.
pub(super) fn tables(path: &Path, format: FileFormat, allowance: Allowance) -> Result<Vec<String>> {
    if format == FileFormat::Xlsx && package::has_one_sheet(path)? {
        return Ok(Vec::new());
    }
    guarded(damaged, || {
        let mut book = book(path, format, allowance)?;
        let tabs = book.tabs();
        Ok(ranking::tables(&mut *book)?.into_iter().map(|tab| tabs[tab].name.clone()).collect())
    })
}

pub(super) fn open(path: &Path, format: FileFormat, options: &ReadOptions, allowance: Allowance) -> Result<Derived> {
    let (names, chosen, sheet) = guarded(damaged, || {
        let mut book = book(path, format, allowance)?;
        let names: Vec<String> = book.tabs().into_iter().map(|tab| tab.name).collect();
        let chosen = match &options.sheet {
            Some(wanted) => choice::find(&names, wanted).ok_or_else(|| choice::not_found("sheet", &names, wanted))?,
            None => *ranking::tables(&mut *book)?.first().ok_or_else(empty)?,
        };
        Ok((names, chosen, Sheet::read(&mut *book, chosen)?))
    })?;
    let (name, others) = (&names[chosen], choice::others(&names, chosen));
    let Some(first_row) = sheet.first_row else {
        let no_cells =
            format!("has no values in the sheet \"{name}\". Give --sheet one of {}.", choice::listed(&others));
        return Err(if others.is_empty() || sheet.extras.without_result > 0 { empty() } else { unusable(no_cells) });
    };
    let mut grid = grid::write(&sheet)?;
    let as_text = ReadOptions {
        sheet: None,
        delimiter: Some(",".to_owned()),
        quote: Some("\"".to_owned()),
        escape: Some(Escape::Doubled),
        encoding: Some("utf-8".to_owned()),
        skip_lines: options.skip_lines.or((first_row > FAR_DOWN_ROWS).then_some(first_row as u32)),
        ..options.clone()
    };
    let text = Delimited::open_sheet(&grid.file.finish()?, &as_text);
    let text = text.map_err(|error| about(&format!("has a sheet \"{name}\" that"), error))?;

    let (name, note) = (name.clone(), choice::note("sheet", name, &others));
    let mut source = Derived::new(Box::new(text), Some(grid.file), move |dialect| {
        (dialect.format, dialect.sheet, dialect.other_sheets) = (format, Some(name.clone()), others.clone());
        (dialect.delimiter, dialect.quote, dialect.escape) = Default::default();
    });
    source.declared = grid.columns.iter().map(|column| sheet.cells.declared(*column)).collect();
    source.notes.extend(note);
    let takes = ["--sheet", "--skip-lines", "--header-lines", "--footer-lines"];
    source.notes.extend(choice::unused(options, "a workbook", &takes));
    source.notes.extend(grid.notes.into_iter().chain(sheet.notes()));
    Ok(source)
}

/// As a spreadsheet names a cell: `C5`.
fn address(row: u64, column: usize) -> String {
    let (mut letters, mut left) = (String::new(), column + 1);
    while left > 0 {
        letters.insert(0, char::from(b'A' + ((left - 1) % 26) as u8));
        left = (left - 1) / 26;
    }
    format!("{letters}{}", row + 1)
}

fn damaged(cause: impl Display) -> Error {
    unusable(format!("cannot be read as a workbook ({cause}). Open it in a spreadsheet, and save it as xlsx or CSV."))
}

fn encrypted() -> Error {
    unusable("is protected by a password. Open it in a spreadsheet, and save a copy without one.")
}

fn empty() -> Error {
    unusable("is empty: it has no saved values. If it holds formulas, open it in a spreadsheet and save it again.")
}

fn too_big(what: impl Display) -> Error {
    unusable(format!("is a workbook with {what}. Save the sheet as CSV."))
}
