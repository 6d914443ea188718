//! How a text marks its cells and lines.

use assay_contracts::reading::{Escape, ReadOptions};

use super::unusable;
use crate::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Delimiter {
    /// The file has one column.
    None,
    Text(String),
    /// Any run of spaces and tabs.
    Blanks,
    /// Columns of fixed width. Each but the first starts at one of these characters of the line.
    Aligned(Vec<usize>),
}

impl Delimiter {
    pub fn spelling(&self) -> &str {
        match self {
            Self::None => ",",
            Self::Text(text) => text,
            Self::Blanks | Self::Aligned(_) => " ",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Syntax {
    pub delimiter: Delimiter,
    pub quote: Option<u8>,
    pub escape: Escape,
    /// The spaces around a delimiter belong to it.
    pub padded: bool,
    /// In a row with fewer cells than this, a lone carriage return is part of a cell.
    pub return_needs_cells: usize,
    /// A line end inside a cell starts no new line, as in a sheet's row numbers.
    pub counts_rows: bool,
}

impl Syntax {
    pub fn new(delimiter: Delimiter) -> Self {
        Self {
            delimiter,
            quote: Some(b'"'),
            escape: Escape::Doubled,
            padded: false,
            return_needs_cells: 0,
            counts_rows: false,
        }
    }
}

/// The parts of a syntax that are not to be guessed.
#[derive(Default)]
pub(super) struct Given {
    pub delimiter: Option<String>,
    pub quote: Option<Option<u8>>,
    pub escape: Option<Escape>,
}

impl Given {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        let refuse = |flag: &str, value: &str, remedy: &str| {
            Err(unusable(format!("cannot be read with --{flag} {value:?}. {remedy}")))
        };
        let quote = match options.quote.as_deref() {
            None => None,
            Some("") => Some(None),
            Some(text) => match text.as_bytes() {
                [mark] if mark.is_ascii_punctuation() && *mark != b'\\' => Some(Some(*mark)),
                _ => return refuse("quote", text, "Give one ASCII punctuation mark other than a backslash, or none."),
            },
        };
        if let Some(text) = &options.delimiter {
            if text.is_empty() || text.contains(['\n', '\r']) {
                return refuse("delimiter", text, "Give the characters between two cells of a line, or tab or space.");
            }
            if quote.unwrap_or(Some(b'"')).is_some_and(|quote| text.as_bytes().contains(&quote)) {
                return refuse("delimiter", text, "It holds the quote: change it, or add --quote none.");
            }
            if options.escape == Some(Escape::Backslash) && text.contains('\\') {
                return refuse("delimiter", text, "It holds the escape: change it, or use --escape doubled.");
            }
        }
        Ok(Self { delimiter: options.delimiter.clone(), quote, escape: options.escape })
    }
}

/// Where the next line starts, given a line end at `at`; None if that depends on text to come.
///
/// CR CR LF is one line end: it is what a CRLF becomes when Windows translates it again.
pub(super) fn after_line_end(bytes: &[u8], at: usize, ended: bool) -> Option<usize> {
    match bytes[at..] {
        [b'\r'] | [b'\r', b'\r'] if !ended => None,
        [b'\r', b'\n', ..] => Some(at + 2),
        [b'\r', b'\r', b'\n', ..] => Some(at + 3),
        _ => Some(at + 1),
    }
}

pub(super) fn count_line_ends(bytes: &[u8]) -> u64 {
    let is_last_byte = |at: &usize| after_line_end(bytes, *at, true) == Some(at + 1);
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_last_byte).count() as u64
}
