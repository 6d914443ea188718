//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::{Frame, Result};

const BATCH_ROWS: usize = 8192;
const FORMULA_SIGNS: [char; 12] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '﹦', '﹢', '﹣', '﹫'];

impl Frame {
    /// UTF-8 with commas, a header, and empty cells for missing values. No cell can start a formula.
    pub fn write_csv(&self, sink: impl Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(sink);
        let names = self.names();
        write_row(&mut writer, names.iter().copied())?;
        for rows in (0..self.len()).collect::<Vec<_>>().chunks(BATCH_ROWS) {
            let batch = self.take(rows)?;
            let columns = names.iter().map(|name| batch.texts(name)).collect::<Result<Vec<_>>>()?;
            for row in 0..rows.len() {
                write_row(&mut writer, columns.iter().map(|cells| cells[row].as_deref().unwrap_or_default()))?;
            }
        }
        Ok(writer.flush()?)
    }
}

fn write_row<'a>(writer: &mut csv::Writer<impl Write>, cells: impl Iterator<Item = &'a str>) -> io::Result<()> {
    writer.write_record(cells.map(|cell| spreadsheet_safe(cell).into_owned())).map_err(|error| {
        match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        }
    })
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Plain numbers stay as they are.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    // Spreadsheets drop what cannot be seen, and East Asian editions take the wide and small forms of the signs.
    let is_unseen = |character: char| {
        character.is_whitespace() || character.is_control() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    let risky = cell.starts_with(['\t', '\r']) || cell.trim_start_matches(is_unseen).starts_with(FORMULA_SIGNS);
    if risky && !cell.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{cell}").into() } else { cell.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_formula_can_start() {
        for cell in ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "-inf"] {
            assert_eq!(spreadsheet_safe(cell), format!("'{cell}"));
        }
        for cell in ["-12.5", "-1e-3", "a=b", ""] {
            assert_eq!(spreadsheet_safe(cell), cell);
        }
    }
}
