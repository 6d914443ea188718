//! Walks the rows of each layout.

use std::fs::File;

use assay_contracts::reading::ReadOptions;

use super::flatten::{Flattener, ROOT};
use super::outline::Layout;
use super::parser::{Cursor, Position, Scalar};
use super::{BUFFER_BYTES, LEGACY_TEXT};
use crate::read::{MAX_COLUMNS, too_wide, unusable};
use crate::{Result, counted, parse_number};

/// There is a buffer for each column that is stored by itself.
const COLUMN_BUFFER_BYTES: usize = 1 << 12;

pub(super) struct Rows<'a> {
    file: &'a File,
    header_lines: Option<u32>,
    pub table: Flattener,
    pub notes: Vec<String>,
    /// The file's top has more than one value.
    pub is_lines: bool,
    /// The rows are lists, and nothing but the first can name their columns.
    pub takes_header: bool,
    /// How the first row starts: `{`, `[`, or 0 for a scalar.
    form: Option<u8>,
    /// The column for each position in a list.
    places: Vec<usize>,
    /// The column of row labels, and whether they do no more than count from 0.
    pub labels: Option<(usize, bool)>,
    ragged: u64,
    nulls: u64,
    legacy_text: bool,
    has_comments: bool,
}

impl<'a> Rows<'a> {
    pub fn read(file: &'a File, top: Position, layout: &Layout, options: &ReadOptions) -> Result<Self> {
        let (notes, is_lines, takes_header, form, places, labels, ragged, nulls, legacy_text) = Default::default();
        let (header_lines, table) = (options.header_lines, Flattener::new()?);
        let mut rows = Self {
            file,
            header_lines,
            table,
            notes,
            is_lines,
            takes_header,
            form,
            places,
            labels,
            ragged,
            nulls,
            legacy_text,
            has_comments: false,
        };
        match layout {
            Layout::Stream => rows.stream(top)?,
            Layout::Rows(start) => rows.list(&mut rows.cursor(*start), None)?,
            Layout::Split { names, labels, rows: start } => rows.split(*names, *labels, *start)?,
            Layout::Columns(columns) => rows.columns(columns)?,
            Layout::Keyed(start) => rows.keyed(*start)?,
            Layout::TooWide => return Err(too_wide()),
        }
        rows.table.cells.finish()?;
        let (ragged, nulls) = (counted(rows.ragged, "row"), counted(rows.nulls, "null"));
        let oddities = [
            (rows.ragged > 0).then(|| format!("{ragged} had more or fewer values than there are columns.")),
            (rows.nulls > 0).then(|| format!("Skipped {nulls} in place of a row.")),
            rows.has_comments.then(|| "Skipped comments, which are no part of JSON.".to_owned()),
            rows.legacy_text.then(|| LEGACY_TEXT.to_owned()),
        ];
        rows.notes.extend(oddities.into_iter().flatten().chain(rows.table.notes()));
        Ok(rows)
    }

    fn cursor(&self, start: Position) -> Cursor<'a> {
        Cursor::at(self.file, start, BUFFER_BYTES)
    }

    /// Each value is a row, unless the first is a list of rows: then each is.
    fn stream(&mut self, top: Position) -> Result<()> {
        let mut ahead = self.cursor(top);
        let mut are_lists = ahead.peek()? == Some(b'[');
        if are_lists {
            ahead.enter()?;
            if !matches!(ahead.peek()?, Some(b'[' | b'{')) {
                ahead = self.cursor(top);
                ahead.skip()?;
                are_lists = ahead.peek()?.is_none();
            }
        }
        let (mut parser, mut values) = (self.cursor(top), 0);
        while let Some(open) = parser.peek()? {
            if are_lists && open == b'[' {
                self.list(&mut parser, None)?;
            } else {
                self.row(&mut parser)?;
            }
            parser.eat(b',')?;
            values += 1;
        }
        self.is_lines = values > 1;
        self.has_comments |= parser.has_comments;
        Ok(())
    }

    fn list(&mut self, parser: &mut Cursor, mut labels: Option<Cursor>) -> Result<()> {
        parser.enter()?;
        while parser.next_element()? {
            if let Some(labels) = &mut labels {
                let mut json = String::new();
                labels.next_element()?;
                labels.copy(&mut json)?;
                self.label(if json.starts_with('"') { &labels.text } else { &json })?;
            }
            self.row(parser)?;
        }
        Ok(())
    }

    fn row(&mut self, parser: &mut Cursor) -> Result<()> {
        let next = parser.peek()?;
        parser.record_line = Some(parser.position().line);
        if next == Some(b'n') && self.form != Some(0) {
            self.nulls += 1;
            return parser.skip();
        }
        let form = next.filter(|byte| matches!(byte, b'[' | b'{')).unwrap_or(0);
        let is_first = self.form.is_none();
        if *self.form.get_or_insert(form) != form {
            let line = parser.position().line;
            parser.skip()?;
            return Err(unusable(format!(
                "has a record on line {line} that is not like those before it. Make each an object, or each a list."
            )));
        }
        match form {
            b'{' => self.table.value(parser, ROOT)?,
            b'[' if is_first && self.places.is_empty() && self.header(parser)? => return parser.skip(),
            b'[' => self.positional(parser)?,
            _ => {
                if is_first {
                    self.places.push(self.table.column("value".to_owned())?);
                }
                self.table.value(parser, self.places[0])?;
            }
        }
        self.table.rows += 1;
        self.legacy_text |= parser.legacy_text;
        self.has_comments |= parser.has_comments;
        parser.record_line = None;
        Ok(())
    }

    /// Takes the next list for the names, if it holds only words.
    fn header(&mut self, parser: &Cursor) -> Result<bool> {
        let (names, are_words) = self.names(parser.position())?;
        let is_header = self.header_lines.map_or(are_words, |lines| lines > 0);
        self.takes_header = true;
        self.notes.push(match is_header {
            true => "The first list was read as the column names; --header-lines 0 keeps it as data.".to_owned(),
            false => "The first list was read as data; --header-lines 1 makes it the column names.".to_owned(),
        });
        if is_header {
            self.places = names.into_iter().map(|name| self.table.column(name)).collect::<Result<_>>()?;
        }
        Ok(is_header)
    }

    /// A name may be an object with a `name`, or a list of its levels.
    fn names(&self, start: Position) -> Result<(Vec<String>, bool)> {
        let (mut parser, mut names, mut are_words) = (self.cursor(start), Vec::new(), true);
        parser.enter()?;
        while parser.next_element()? {
            if names.len() == MAX_COLUMNS {
                return Err(too_wide());
            }
            if matches!(parser.peek()?, Some(b'[' | b'{')) {
                let mut json = String::new();
                parser.copy(&mut json)?;
                let value: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
                let own = ["name", "id", "label", "title"].iter().find_map(|key| value[key].as_str());
                let levels = value.as_array().into_iter().flatten().filter_map(|level| level.as_str());
                names.push(own.into_iter().chain(levels).collect::<Vec<_>>().join("."));
                are_words = false;
            } else {
                let kind = parser.scalar()?;
                are_words &= kind == Scalar::Text && parse_number(&parser.text).is_none();
                names.push(if kind == Scalar::Null { String::new() } else { parser.text.clone() });
            }
        }
        Ok((names, are_words))
    }

    fn positional(&mut self, parser: &mut Cursor) -> Result<()> {
        let (expected, mut place) = (self.places.len(), 0);
        parser.enter()?;
        while parser.next_element()? {
            if place == self.places.len() {
                self.places.push(self.table.column(format!("column_{}", place + 1))?);
            }
            self.table.value(parser, self.places[place])?;
            place += 1;
        }
        self.ragged += u64::from(expected > 0 && place != expected);
        Ok(())
    }

    fn split(&mut self, names: Position, labels: Option<Position>, rows: Position) -> Result<()> {
        let mut labels = labels.map(|start| self.cursor(start));
        if let Some(labels) = &mut labels {
            labels.enter()?;
            self.add_labels()?;
        }
        self.places = self.names(names)?.0.into_iter().map(|name| self.table.column(name)).collect::<Result<_>>()?;
        self.list(&mut self.cursor(rows), labels)
    }

    /// The outline has shown that all have the same length and the same labels.
    fn columns(&mut self, columns: &[(String, Position)]) -> Result<()> {
        let labelled = self.cursor(columns[0].1).peek()? == Some(b'{');
        if labelled {
            self.add_labels()?;
            self.notes.push("Each outer key was read as a column, and each inner key as a row.".to_owned());
        }
        let mut parsers = Vec::new();
        for (name, start) in columns {
            let mut parser = Cursor::at(self.file, *start, COLUMN_BUFFER_BYTES);
            parser.enter()?;
            parsers.push((self.table.column(name.clone())?, parser));
        }
        loop {
            for (place, (column, parser)) in parsers.iter_mut().enumerate() {
                if !(if labelled { parser.next_key()? } else { parser.next_element()? }) {
                    return Ok(());
                }
                if labelled && place == 0 {
                    self.label(&parser.text)?;
                }
                self.table.value(parser, *column)?;
                self.legacy_text |= parser.legacy_text;
            }
            self.table.rows += 1;
        }
    }

    fn keyed(&mut self, start: Position) -> Result<()> {
        self.add_labels()?;
        self.notes.push("Each outer key was read as a row, and each inner key as a column.".to_owned());
        let mut parser = self.cursor(start);
        parser.enter()?;
        while parser.next_key()? {
            self.label(&parser.text)?;
            self.row(&mut parser)?;
        }
        Ok(())
    }

    fn add_labels(&mut self) -> Result<()> {
        self.labels = Some((self.table.column("index".to_owned())?, true));
        Ok(())
    }

    fn label(&mut self, label: &str) -> Result<()> {
        let Some((column, counts)) = &mut self.labels else { return Ok(()) };
        *counts &= label == self.table.rows.to_string();
        self.table.cells.push(self.table.rows, *column, false, label)
    }
}
