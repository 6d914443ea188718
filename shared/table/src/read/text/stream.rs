//! Streams a file as UTF-8 text, and the text as rows.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::OnceLock;

use encoding_rs::Decoder;

use super::cut::{Record, Row};
use super::encoding::{self, Charset, Guess};
use super::sample::Sample;
use super::syntax::{Delimiter, Syntax, after_line_end, count_line_ends};
use super::{MAX_COLUMNS, too_wide, unusable};
use crate::{Result, thousands};

const CHUNK_BYTES: usize = 1 << 19;
const MAX_ROW_MB: usize = 16;
const UNIT_SEPARATOR: &str = "\x1f";

pub(super) struct TextFile {
    pub path: PathBuf,
    /// It is a sheet written as CSV, so its lines are counted as the sheet's rows.
    pub is_sheet: bool,
    /// Unset while the file has shown only ASCII, which reads the same in every encoding left to choose from. So the
    /// first accent may come on the last line, and finding it takes no pass of its own.
    pub guess: OnceLock<Guess>,
}

impl TextFile {
    pub fn charset(&self) -> Charset {
        self.guess.get().map_or(Charset::UTF_8, |guess| guess.charset)
    }
}

/// What had to be mended in the text, and on which line first.
#[derive(Clone, Copy, Default)]
pub(super) struct Repairs {
    pub first_damaged: Option<u64>,
    pub first_control: Option<u64>,
    pub controls: u64,
}

pub(super) struct Stream<'a> {
    source: &'a TextFile,
    /// Control characters that are not in it are removed. None keeps them all.
    delimiter: Option<&'a str>,
    file: File,
    offset: u64,
    ended: bool,
    decoder: Option<Decoder>,
    /// Bytes that are read and not yet decoded.
    pending: Vec<u8>,
    text: String,
    /// Where the next row starts in `text`, and its line.
    at: usize,
    line: u64,
    /// What is left of `text` is less than a row.
    hungry: bool,
    record: Record,
    pub repairs: Repairs,
}

impl<'a> Stream<'a> {
    /// Starts at `line`, counted from 1.
    pub fn open(source: &'a TextFile, delimiter: Option<&'a str>, line: u64) -> Result<Self> {
        let mut stream = Self {
            source,
            delimiter,
            file: File::open(&source.path)?,
            offset: 0,
            ended: false,
            decoder: None,
            pending: Vec::new(),
            text: String::new(),
            at: 0,
            line: 1,
            hungry: true,
            record: Record::default(),
            repairs: Repairs::default(),
        };
        let sheet = Syntax { counts_rows: true, ..Syntax::new(Delimiter::Text(",".to_owned())) };
        while stream.line < line && stream.fill()? {
            if source.is_sheet {
                stream.next_row(&sheet)?;
            } else {
                stream.skip_to(line);
            }
        }
        Ok(stream)
    }

    fn skip_to(&mut self, line: u64) {
        let bytes = self.text.as_bytes();
        while self.line < line {
            let end = memchr::memchr2(b'\n', b'\r', &bytes[self.at..]);
            let Some(next) = end.and_then(|end| after_line_end(bytes, self.at + end, self.ended)) else {
                self.hungry = true;
                self.at = if self.ended { bytes.len() } else { self.at };
                return;
            };
            (self.at, self.line) = (next, self.line + 1);
        }
    }

    /// The text from here on: enough for `lines` lines if they fit in `bytes`, and for two in any case.
    pub fn sample(&mut self, lines: u64, bytes: usize) -> Result<Sample<'_>> {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let found = count_line_ends(rest);
            if self.ended || found > lines || (rest.len() > bytes && found > 1) {
                return Ok(Sample { text: &self.text[self.at..], ended: self.ended, first_line: self.line });
            }
            self.hungry = true;
            self.fill()?;
        }
    }

    /// Reads on if that is needed. False when no text is left.
    pub fn fill(&mut self) -> Result<bool> {
        if self.hungry && !self.ended {
            self.text.drain(..std::mem::take(&mut self.at));
            if self.text.len() > MAX_ROW_MB << 20 {
                let line = thousands(self.line);
                return Err(unusable(format!(
                    "has a row longer than {MAX_ROW_MB} MB, at or just after line {line}. Shorten or remove it."
                )));
            }
            let known = self.text.len();
            self.read()?;
            self.remove_controls(known);
            self.hungry = false;
        }
        Ok(!self.ended || self.at < self.text.len())
    }

    /// The next row of the text that was read. After None, call `fill`.
    pub fn next_row(&mut self, syntax: &Syntax) -> Result<Option<Row<'_>>> {
        let Some(next) = self.record.cut(syntax, &self.text, self.at, self.ended) else {
            self.hungry = true;
            return Ok(None);
        };
        if self.record.spans.len() > MAX_COLUMNS {
            return Err(too_wide());
        }
        let line = self.line;
        (self.at, self.line) = (next, line + 1 + u64::from(self.record.marks.inner_lines));
        Ok(Some(Row { text: &self.text, record: &self.record, line }))
    }

    pub fn each_row(mut self, syntax: &Syntax, mut visit: impl FnMut(Row)) -> Result<()> {
        while self.fill()? {
            while let Some(row) = self.next_row(syntax)? {
                visit(row);
            }
        }
        Ok(())
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    /// Gives away the text that the rows so far point into, and goes on in `spare`, which is empty.
    pub fn take_text(&mut self, mut spare: String) -> String {
        spare.push_str(&self.text[std::mem::take(&mut self.at)..]);
        std::mem::replace(&mut self.text, spare)
    }

    fn read(&mut self) -> Result<()> {
        // UTF-8 is read straight into the text, and only checked.
        let known = self.text.len();
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.append(&mut self.pending);
        bytes.reserve(CHUNK_BYTES);
        let read = (&mut self.file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes)?;
        self.ended = read < CHUNK_BYTES;
        if self.source.guess.get().is_none() && !bytes[known..].is_ascii() {
            let guess = encoding::guess_from(&self.source.path, self.offset)?;
            self.source.guess.get_or_init(|| guess);
        }
        let charset = self.source.charset();
        let whole = match charset == Charset::UTF_8 {
            true if self.ended => bytes.len(),
            // The last character may be cut short, so it waits for the next chunk.
            true => (bytes.len() - 3..bytes.len()).rfind(|at| bytes[*at] >= 0xc0).unwrap_or(bytes.len()),
            false => known,
        };
        self.pending.extend_from_slice(&bytes[whole..]);
        bytes.truncate(whole);
        let mut damaged = false;
        self.text = String::from_utf8(bytes).unwrap_or_else(|error| {
            damaged = true;
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        if charset != Charset::UTF_8 {
            damaged = self.decode_pending(charset);
        }
        if damaged && self.repairs.first_damaged.is_none() {
            self.repairs.first_damaged = self.text[known..].find('\u{fffd}').map(|at| self.line_of(known + at));
        }
        if self.offset == 0 {
            self.text.drain(..self.text.len() - self.text.trim_start_matches('\u{feff}').len());
        }
        self.offset += read as u64;
        Ok(())
    }

    /// Returns whether some bytes were not valid.
    fn decode_pending(&mut self, charset: Charset) -> bool {
        let damaged = match charset {
            Charset::Standard(encoding) => {
                let decoder = self.decoder.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
                self.text.reserve(decoder.max_utf8_buffer_length(self.pending.len()).expect("a chunk is small"));
                decoder.decode_to_string(&self.pending, &mut self.text, self.ended).2
            }
            Charset::Utf32 { big_endian } => {
                let units = self.pending.chunks(4).map(|unit| encoding::utf32(unit.try_into().ok()?, big_endian));
                self.text.extend(units.clone().map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
                units.clone().any(|unit| unit.is_none())
            }
        };
        self.pending.clear();
        damaged
    }

    fn line_of(&self, at: usize) -> u64 {
        self.line + count_line_ends(&self.text.as_bytes()[..at])
    }

    fn remove_controls(&mut self, from: usize) {
        let Some(delimiter) = self.delimiter else { return };
        let is_control = |byte: u8| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
        // With no early exit, this is vectorised.
        if !self.text.as_bytes()[from..].iter().fold(false, |found, byte| found | is_control(*byte)) {
            return;
        }
        let fresh = self.text.split_off(from);
        let mut characters = fresh.char_indices();
        while let Some((at, character)) = characters.next() {
            if !character.is_ascii() || !is_control(character as u8) || delimiter.contains(character) {
                self.text.push(character);
            } else if character == '\x1e' && delimiter == UNIT_SEPARATOR {
                // ASCII's own record separator.
                self.text.extend((!fresh[at + 1..].starts_with(['\n', '\r'])).then_some('\n'));
            } else {
                self.repairs.controls += 1;
                if self.repairs.first_control.is_none() {
                    self.repairs.first_control = Some(self.line_of(self.text.len()));
                }
                if character == '\x1b' {
                    characters.by_ref().take(colour_code_length(&fresh[at + 1..])).for_each(drop);
                }
                // These stand between words.
                self.text.extend(matches!(character, '\x0b' | '\x0c' | '\x1c'..='\x1f').then_some(' '));
            }
        }
    }
}

/// Of a terminal's `[1;31m` at the start of `text`, which follows an escape character.
fn colour_code_length(text: &str) -> usize {
    let after = text.strip_prefix('[').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
    after.and_then(|after| after.strip_prefix('m')).map_or(0, |after| text.len() - after.len())
}
