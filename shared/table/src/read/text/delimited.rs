//! CSV and its relatives.

use std::path::{Path, PathBuf};

use assay_contracts::reading::{Dialect, ReadOptions};
use encoding_rs::Encoding;

use super::decode::{self, TextStream};
use super::layout::{self, Layout};
use super::records::{Record, Syntax};
use super::{BATCH_CELLS, Batch, MAX_COLUMNS, Source, signature, sniff, too_wide, unusable};
use crate::{Result, counted, thousands};

const MAX_RECORD_MB: usize = 16;
/// The sample grows past one chunk, up to this size, until it has a few lines.
const SAMPLE_BYTES: usize = 1 << 22;
const SAMPLE_LINES: usize = 20;
/// A longer run of footer-like rows is data.
const MAX_FOOTER_ROWS: usize = 10;

pub(crate) struct Delimited {
    path: PathBuf,
    encoding: &'static Encoding,
    /// The length of the `sep=` line.
    preface: usize,
    syntax: Syntax,
    layout: Layout,
}

impl Delimited {
    pub fn open(path: &Path, _options: &ReadOptions) -> Result<Self> {
        let encoding = decode::detect(path, &crate::read::head_of(path)?)?;
        let (mut stream, mut text) = (TextStream::open(path, encoding)?, String::new());
        while !stream.ended && text.len() < SAMPLE_BYTES && text.matches(['\n', '\r']).nth(SAMPLE_LINES).is_none() {
            stream.extend(&mut text)?;
        }
        signature::refuse_other_text(&text)?;
        let (declared, preface) = sniff::declared_delimiter(&text).unzip();
        let preface = preface.unwrap_or(0);
        if stream.ended && text[preface..].chars().all(|c| c.is_whitespace() || ",;|\"".contains(c)) {
            return Err(unusable("is empty. Export the table again, with a header and its rows."));
        }
        let syntax = sniff::sniff(&text[preface..], stream.ended, declared);
        let layout = layout::find(&syntax.records(&text[preface..], stream.ended, sniff::SAMPLE_RECORDS))
            .ok_or_else(|| unusable("does not start with a table. Remove what is above the header."))?;
        Ok(Self { path: path.to_owned(), encoding, preface, syntax, layout })
    }

    /// Returns whether some bytes were damaged.
    fn each_record(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<bool> {
        let (mut stream, mut text) = (TextStream::open(&self.path, self.encoding)?, String::new());
        let mut at = self.preface;
        while !stream.ended {
            if text.len() > MAX_RECORD_MB << 20 {
                return Err(unusable(format!("has a row longer than {MAX_RECORD_MB} MB. Shorten or remove it.")));
            }
            stream.extend(&mut text)?;
            at = at.min(text.len());
            while let Some(record) = self.syntax.record(&text[at..], stream.ended) {
                if record.cells.len() > MAX_COLUMNS {
                    return Err(too_wide());
                }
                at += record.bytes;
                visit(record)?;
            }
            text.drain(..at);
            at = 0;
        }
        Ok(stream.damaged)
    }
}

impl Source for Delimited {
    fn dialect(&self) -> Dialect {
        let delimiter = char::from(self.syntax.delimiter.unwrap_or(b',')).to_string();
        Dialect { delimiter, encoding: self.encoding.name().to_lowercase(), ..Dialect::default() }
    }

    fn header(&self) -> &[String] {
        &self.layout.header
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        let mut sieve = Sieve::new(&self.layout);
        let mut to_skip = self.layout.data_start;
        let damaged = self.each_record(|record| {
            if to_skip > 0 {
                to_skip -= 1;
                return Ok(());
            }
            sieve.push(record);
            if sieve.batch.len() * self.layout.width >= BATCH_CELLS {
                visit(&std::mem::take(&mut sieve.batch))?;
            }
            Ok(())
        })?;
        visit(&sieve.batch)?;
        let mut notes = sieve.notes();
        if damaged {
            notes.push(format!("Some bytes are not valid {}, and were read as \u{fffd}.", self.encoding.name()));
        }
        Ok(notes)
    }
}

/// Rows with one kind of oddity.
#[derive(Default)]
struct Oddity {
    rows: u64,
    first: u64,
}

impl Oddity {
    fn note(&mut self, seen: bool, row: u64) {
        if seen {
            self.first = if self.rows == 0 { row } else { self.first };
            self.rows += 1;
        }
    }

    fn sentence(&self, what: &str, outcome: &str) -> Option<String> {
        let (rows, first) = (counted(self.rows, "row"), thousands(self.first));
        (self.rows > 0).then(|| format!("{rows} had {what} (first at data row {first}); {outcome}."))
    }
}

/// Keeps the data rows, and counts everything else.
struct Sieve<'a> {
    layout: &'a Layout,
    batch: Batch,
    /// Rows that are data only if more data follows.
    held: Vec<Record>,
    after_gap: bool,
    kept: u64,
    empty: u64,
    repeated_headers: u64,
    short: Oddity,
    long: Oddity,
    stray_quotes: Oddity,
}

impl<'a> Sieve<'a> {
    fn new(layout: &'a Layout) -> Self {
        let (short, long, stray_quotes) = Default::default();
        let (batch, held) = Default::default();
        Self {
            layout,
            batch,
            held,
            after_gap: false,
            kept: 0,
            empty: 0,
            repeated_headers: 0,
            short,
            long,
            stray_quotes,
        }
    }

    fn push(&mut self, record: Record) {
        let width = self.layout.width;
        let blank = record.cells.iter().all(|cell| cell.trim_matches([' ', '\t', '\x1a']).is_empty());
        if blank && (width > 1 || self.held.len() >= MAX_FOOTER_ROWS) {
            self.empty += 1;
            self.after_gap = true;
        } else if width > 1 && record.cells == self.layout.header {
            self.repeated_headers += 1;
        } else if self.held.len() < MAX_FOOTER_ROWS
            // In a lone column, a blank line between rows is a missing value.
            && (blank || (self.kept > 0 && layout::may_be_footer(&record, width, self.after_gap)))
        {
            self.held.push(record);
        } else {
            self.after_gap = false;
            for record in std::mem::take(&mut self.held).into_iter().chain([record]) {
                self.keep(record);
            }
        }
    }

    fn keep(&mut self, record: Record) {
        let width = self.layout.width;
        self.kept += 1;
        self.short.note(self.layout.header.iter().skip(record.cells.len()).any(|name| !name.is_empty()), self.kept);
        self.long.note(record.cells.iter().skip(width).any(|cell| !cell.trim().is_empty()), self.kept);
        self.stray_quotes.note(record.stray_quote, self.kept);
        self.batch.push_row(record.cells);
    }

    fn notes(&self) -> Vec<String> {
        let skipped =
            |count: u64, noun, place| (count > 0).then(|| format!("Skipped {}{place}.", counted(count, noun)));
        let footers = self.held.iter().filter(|record| record.filled() > 0).count();
        let headless = "The first row looks like data, so it was kept and the columns were numbered.";
        [
            skipped(self.layout.titles as u64, "line", " above the table"),
            skipped(self.layout.subheader.into(), "line", " of units or further names below the header"),
            self.layout.header.is_empty().then(|| headless.to_owned()),
            skipped(self.empty + (self.held.len() - footers) as u64, "empty row", ""),
            skipped(self.repeated_headers, "repeat", " of the header"),
            skipped(footers as u64, "line", " of totals or remarks below the table"),
            self.short.sentence("fewer cells than the header", "the absent cells count as missing"),
            self.long.sentence("more cells than the header", "the extra cells are in added columns"),
            self.stray_quotes.sentence("a quote that never closes", "it was read as an ordinary character"),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
