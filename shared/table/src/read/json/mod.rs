//! JSON and JSON Lines. The rows are flattened once, to disk, because the last of them may bring a new column.

mod detect;
mod flatten;
mod outline;
mod parser;
mod rows;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use assay_contracts::reading::{Dialect, FileFormat, ReadOptions};
use encoding_rs::{Encoding, UTF_8};

pub(super) use self::detect::{is_json, may_wrap_tables};
use self::outline::{Layout, Outline, Table};
use self::parser::{Cursor, Position};
use self::rows::Rows;
use super::scratch::Scratch;
use super::spool::Spool;
use super::{
    BATCH_BYTES, BATCH_CELLS, Batch, Declared, MAX_COLUMNS, Source, choice, head_of, signature, too_wide, unusable,
};
use crate::Result;

const BUFFER_BYTES: usize = 1 << 16;
const MAX_ROW_BYTES: usize = 1 << 24;
const LEGACY_TEXT: &str = "Some text is not valid UTF-8, and was read as Windows-1252; --encoding changes that.";

pub(super) struct Json {
    dialect: Dialect,
    header: Vec<String>,
    cells: Spool,
    /// The spool's column for each name in `header`.
    columns: Vec<usize>,
    rows: u64,
    notes: Vec<String>,
}

/// The file as UTF-8.
struct Document {
    file: File,
    top: Position,
    encoding: &'static Encoding,
}

impl Document {
    fn open(path: &Path, label: Option<&str>) -> Result<Self> {
        let head = head_of(path)?;
        let (marked, mark_bytes) = Encoding::for_bom(&head).unzip();
        let known = |label: &str| {
            let unknown = || unusable(format!("cannot be read as \"{label}\". Give --encoding a name such as utf-8."));
            Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
        };
        let encoding = marked.or(label.map(known).transpose()?).unwrap_or(signature::unicode_encoding(&head));
        let mut file = File::open(path)?;
        if encoding == UTF_8 {
            return Ok(Self { file, top: Position { offset: mark_bytes.unwrap_or(0) as u64, line: 1 }, encoding });
        }
        let (mut decoder, mut copy, mut chunk) = (encoding.new_decoder(), Scratch::new()?, vec![0; BUFFER_BYTES]);
        loop {
            let length = file.read(&mut chunk)?;
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(length).expect("a chunk is small"));
            if decoder.decode_to_string(&chunk[..length], &mut text, length == 0).2 {
                return Err(unusable(format!("is not valid {}. Name its encoding with --encoding.", encoding.name())));
            }
            copy.write(text.as_bytes())?;
            if length == 0 {
                return Ok(Self { file: File::open(copy.finish()?)?, top: Position { offset: 0, line: 1 }, encoding });
            }
        }
    }

    /// The tables in a file that is one object, the largest first; otherwise none.
    fn tables(&self) -> Result<Vec<Table>> {
        let mut parser = Cursor::at(&self.file, self.top, BUFFER_BYTES);
        if parser.peek()? != Some(b'{') {
            return Ok(Vec::new());
        }
        let outline = Outline::of(&mut parser, "")?;
        if parser.peek()?.is_some() {
            Ok(Vec::new())
        } else if outline.uneven {
            Err(unusable("holds lists of different lengths, so they are not a table's columns. Pad them with null."))
        } else {
            Ok(outline.tables)
        }
    }
}

pub(super) fn tables(path: &Path) -> Result<Vec<String>> {
    let mut tables = Document::open(path, None)?.tables()?;
    // Beside a list of rows, an object that only resembles a table holds settings or the like.
    let is_list = |table: &Table| matches!(table.layout, Layout::Rows(_) | Layout::Split { .. });
    if tables.first().is_some_and(is_list) {
        tables.retain(is_list);
    }
    Ok(tables.into_iter().map(|table| table.name).collect())
}

impl Json {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let document = Document::open(path, options.encoding.as_deref())?;
        let tables = document.tables()?;
        let names: Vec<String> = tables.iter().map(|table| table.name.clone()).collect();
        let is_wrapped = names.iter().any(|name| !name.is_empty());
        let chosen = match options.sheet.as_deref().filter(|_| is_wrapped) {
            Some(wanted) => choice::find(&names, wanted)
                .or_else(|| names.iter().position(|name| name.ends_with(&format!(".{wanted}"))))
                .ok_or_else(|| choice::not_found("table", &names, wanted))?,
            None => 0,
        };
        let layout = tables.get(chosen).map_or(&Layout::Stream, |table| &table.layout);
        let rows = Rows::read(&document.file, document.top, layout, options)?;

        let mut columns = rows.table.columns();
        columns.retain(|(column, _)| rows.labels != Some((*column, true)));
        if columns.len() > MAX_COLUMNS {
            return Err(too_wide());
        }
        if columns.is_empty() {
            return Err(unusable("is empty: it is JSON with no records. Export the table again, with its rows."));
        }
        let format = if rows.is_lines { FileFormat::JsonLines } else { FileFormat::Json };
        let mut dialect = Dialect { format, encoding: document.encoding.name().to_lowercase(), ..Dialect::default() };
        let (mut notes, mut takes) = (Vec::new(), vec!["--encoding"]);
        if is_wrapped {
            (dialect.sheet, dialect.other_sheets) = (Some(names[chosen].clone()), choice::others(&names, chosen));
            let alone = || format!("Read the rows under the key \"{}\", and nothing beside them.", names[chosen]);
            notes.push(choice::note("rows under", &names[chosen], &dialect.other_sheets).unwrap_or_else(alone));
            takes.push("--sheet");
        }
        takes.extend(
            (rows.takes_header && options.header_lines.is_some_and(|lines| lines < 2)).then_some("--header-lines"),
        );
        notes.extend(choice::unused(options, "JSON", &takes).into_iter().chain(rows.notes));
        let (columns, header) = columns.into_iter().unzip();
        Ok(Self { dialect, header, cells: rows.table.cells, columns, rows: rows.table.rows, notes })
    }
}

impl Source for Json {
    fn dialect(&self) -> Dialect {
        self.dialect.clone()
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn declared(&self, column: usize) -> Option<Declared> {
        self.cells.declared(*self.columns.get(column)?)
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        let (mut batch, mut ended, mut bytes) = (Batch::default(), 0, 0);
        let mut end_rows = |row: &mut [String], until: u64| -> Result<()> {
            while ended < until {
                ended += 1;
                let length: usize = row.iter().map(String::len).sum();
                if length > MAX_ROW_BYTES {
                    let most = MAX_ROW_BYTES >> 20;
                    return Err(unusable(format!("has more than {most} MB in record {ended}. Shorten or remove it.")));
                }
                batch.push_row(row.iter());
                row.iter_mut().for_each(String::clear);
                bytes += length;
                if batch.len() * row.len() >= BATCH_CELLS || bytes >= BATCH_BYTES || ended == self.rows {
                    visit(&std::mem::take(&mut batch))?;
                    bytes = 0;
                }
            }
            Ok(())
        };
        let mut places = vec![None; self.columns.iter().max().map_or(0, |last| last + 1)];
        self.columns.iter().enumerate().for_each(|(place, column)| places[*column] = Some(place));
        let mut row = vec![String::new(); self.header.len()];
        self.cells.replay(|cell| {
            end_rows(&mut row, cell.row)?;
            if let Some(Some(place)) = places.get(cell.column) {
                row[*place].clear();
                row[*place].push_str(&self.cells.spelling(cell));
            }
            Ok(())
        })?;
        end_rows(&mut row, self.rows)?;
        Ok(self.notes.clone())
    }
}
