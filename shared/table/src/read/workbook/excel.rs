//! Excel's three formats. The cells of xlsx and xlsb are streamed; an xls file is loaded whole.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use assay_contracts::reading::FileFormat;
use calamine::{
    Data, DataRef, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError,
};

use super::package::{self, Features};
use super::value::{Look, Value};
use super::{Book, Extras, Tab, Visit, damaged, encrypted, too_big};
use crate::read::packed::Allowance;
use crate::{Result, thousands};

const MAX_XLS_BYTES: u64 = 500_000_000;
/// Blank cells between filled ones count. One whole sheet has 16.8 million.
const MAX_XLS_CELLS: usize = 20_000_000;

pub(super) struct Excel {
    sheets: Sheets<BufReader<File>>,
    features: Features,
}

impl Excel {
    pub fn open(path: &Path, format: FileFormat, allowance: Allowance) -> Result<Self> {
        if format == FileFormat::Xls {
            return Ok(Self { sheets: Sheets::Xls(open_xls(path)?), features: Features::default() });
        }
        let (features, file) = (package::inspect(path, allowance)?, BufReader::new(File::open(path)?));
        let sheets = match format {
            FileFormat::Xlsb => Sheets::Xlsb(Xlsb::new(file).map_err(damaged)?),
            _ => Sheets::Xlsx(Xlsx::new(file).map_err(damaged)?),
        };
        Ok(Self { sheets, features })
    }

    fn name(&self, tab: usize) -> String {
        self.sheets.sheets_metadata()[tab].name.clone()
    }
}

fn open_xls(path: &Path) -> Result<Xls<BufReader<File>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_XLS_BYTES {
        return Err(too_big(format!("more than {} MB in the xls format", MAX_XLS_BYTES / 1_000_000)));
    }
    let mut options = XlsOptions::default();
    options.max_cells = MAX_XLS_CELLS;
    match Xls::new_with_options(BufReader::new(file), options) {
        Ok(book) => Ok(book),
        Err(XlsError::Password) => Err(encrypted()),
        Err(XlsError::CellLimitExceeded { .. }) => {
            Err(too_big(format!("more than {} cells in the xls format", thousands(MAX_XLS_CELLS as u64))))
        }
        // An encrypted xlsx file comes in the same container as xls.
        Err(cause) => match Xlsx::new(BufReader::new(File::open(path)?)) {
            Err(XlsxError::Password) => Err(encrypted()),
            _ => Err(damaged(cause)),
        },
    }
}

impl Book for Excel {
    fn tabs(&self) -> Vec<Tab> {
        let tab = |sheet: &calamine::Sheet| Tab {
            name: sheet.name.clone(),
            hidden: sheet.visible != SheetVisible::Visible,
            has_cells: sheet.typ == SheetType::WorkSheet,
        };
        self.sheets.sheets_metadata().iter().map(tab).collect()
    }

    fn cells(&mut self, tab: usize, visit: Visit) -> Result<u32> {
        let name = self.name(tab);
        let mut goes_on = |place, data: &DataRef, look: &Look| {
            Value::of(data, look).map_or(Ok(true), |value| visit(place, value).map(|flow| flow.is_continue()))
        };
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(&name).map_err(damaged)?;
                let formats = reader.styles().iter().map(|style| style.number_format.as_ref());
                let looks: Vec<Look> =
                    formats.map(|format| format.map_or(Look::Plain, |format| Look::of(&format.format_code))).collect();
                while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)?
                    && goes_on(cell.get_position(), cell.get_value(), looks.get(style).unwrap_or(&Look::Plain))?
                {
                }
                Ok(reader.dimensions().end.0)
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(&name).map_err(damaged)?;
                while let Some(cell) = reader.next_cell().map_err(damaged)?
                    && goes_on(cell.get_position(), cell.get_value(), &Look::Plain)?
                {}
                Ok(reader.dimensions().end.0)
            }
            whole => {
                let range = whole.worksheet_range(&name).map_err(damaged)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, data) in range.used_cells() {
                    if !goes_on((top + row as u32, left + column as u32), &borrowed(data), &Look::Plain)? {
                        break;
                    }
                }
                Ok(range.end().unwrap_or_default().0)
            }
        }
    }

    fn extras(&mut self, tab: usize) -> Result<Extras> {
        let (name, mut extras) = (self.name(tab), Extras::default());
        let merged = match &mut self.sheets {
            Sheets::Xlsx(book) if self.features.merges => book.merge_cells_by_sheet_name(&name).map_err(damaged)?,
            Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(&name).map_err(damaged)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(&name).map_err(damaged)?,
            _ => Vec::new(),
        };
        extras.merged = merged.into_iter().map(|range| (range.start, range.end)).collect();
        if let (Sheets::Xlsx(book), true) = (&mut self.sheets, self.features.formulas) {
            let mut reader = book.worksheet_cells_reader(&name).map_err(damaged)?;
            while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
                if cell.formula.is_some() {
                    extras.formulas += 1;
                    extras.without_result += u64::from(cell.value == DataRef::Empty);
                    extras.with_zero += u64::from(cell.value == DataRef::Float(0.0));
                }
            }
        }
        Ok(extras)
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(value) => DataRef::Int(*value),
        Data::Float(value) => DataRef::Float(*value),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
