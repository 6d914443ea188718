//! Cuts delimited text into rows, with no allocation for a row or a cell.
//!
//! The `csv` crate skips blank lines without a word, and lets one stray quote swallow the rows after it. Here a quote
//! that never closes properly is an ordinary character, so every line is accounted for.

use assay_contracts::reading::Escape;

use super::quoted::{self, Quoted};
use super::search::{BLOCK, next_stop, stops_in};
use super::syntax::{Delimiter, Syntax, after_line_end};
use super::{MAX_COLUMNS, Span, aligned};

/// What was unusual in a row's spelling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks {
    /// Line ends inside its cells.
    pub inner_lines: u32,
    /// A cell starts with a quote that does not close.
    pub stray_quote: bool,
    /// A quoted cell holds a quote that is not escaped.
    pub bare_quote: bool,
    /// A cell is written `="0870"`.
    pub formula: bool,
}

/// The row that was cut last. Its memory serves every row in turn.
#[derive(Default)]
pub(super) struct Record {
    /// A span past the end of the text is one of `rewritten`.
    pub spans: Vec<Span>,
    /// The cells that had escapes.
    pub rewritten: String,
    pub marks: Marks,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub text: &'a str,
    pub record: &'a Record,
    /// Where it starts in the file, from 1.
    pub line: u64,
}

impl<'a> Row<'a> {
    pub fn width(self) -> usize {
        self.record.spans.len()
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        self.record.spans.iter().map(move |&(start, end)| {
            let (start, end, length) = (start as usize, end as usize, self.text.len());
            if end > length { &self.record.rewritten[start - length..end - length] } else { &self.text[start..end] }
        })
    }

    /// The cells that are not blank, trimmed.
    pub fn filled(self) -> impl Iterator<Item = &'a str> + Clone {
        self.cells().map(trim).filter(|cell| !cell.is_empty())
    }

    /// The cells that stand in the text as they are, with no quote before them.
    pub fn unquoted(self, quote: Option<u8>) -> impl Iterator<Item = &'a str> {
        self.record.spans.iter().filter_map(move |&(start, end)| {
            let cell = self.text.get(start as usize..end as usize)?;
            (start == 0 || Some(self.text.as_bytes()[start as usize - 1]) != quote).then_some(cell)
        })
    }
}

/// Spares most cells the search for Unicode's spaces.
#[inline]
fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => cell.trim(),
    }
}

impl Record {
    /// Cuts the row that starts at `from`, and returns where the next does. None when there is no row, or it may go
    /// on; `ended` says that no more text will come.
    pub fn cut(&mut self, syntax: &Syntax, text: &str, from: usize, ended: bool) -> Option<usize> {
        let bytes = text.as_bytes();
        bytes.get(from)?;
        self.spans.clear();
        self.rewritten.clear();
        self.marks = Marks::default();
        let end = match &syntax.delimiter {
            Delimiter::Aligned(starts) => aligned::cut(starts, text, from, &mut self.spans),
            _ => self.cut_cells(&Cutter::new(syntax, text, ended), from)?,
        };
        if syntax.counts_rows {
            self.marks.inner_lines = 0;
        }
        if end == bytes.len() { ended.then_some(end) } else { after_line_end(bytes, end, ended) }
    }

    /// Returns where the line end is.
    fn cut_cells(&mut self, cutter: &Cutter, mut at: usize) -> Option<usize> {
        let bytes = cutter.text.as_bytes();
        if cutter.blanks {
            at = cutter.after_blanks(at);
        }
        loop {
            if let Some(delimiter) = cutter.plain.filter(|_| bytes.get(at) != Some(&b'"')) {
                at = self.cut_plain_cells(bytes, at, delimiter);
            }
            let end = self.cut_cell(cutter, at)?;
            let Some(next) = cutter.after_delimiter(end) else { return Some(end) };
            if cutter.blanks && matches!(bytes.get(next), None | Some(b'\n' | b'\r')) {
                return Some(next);
            }
            at = next;
        }
    }

    /// The quick way, for cells that start as a word or a number does and end in the delimiter. Returns where the
    /// first other cell starts.
    fn cut_plain_cells(&mut self, bytes: &[u8], mut at: usize, delimiter: u8) -> usize {
        let mut block_start = at;
        while let Some(block) = bytes[block_start..].first_chunk() {
            let mut stops = stops_in(block, delimiter);
            while stops != 0 {
                let end = block_start + stops.trailing_zeros() as usize;
                if bytes[end] != delimiter || matches!(bytes[at], b' ' | b'"' | b'=') || self.spans.len() >= MAX_COLUMNS
                {
                    return at;
                }
                self.spans.push((at as u32, end as u32));
                at = end + 1;
                stops &= stops - 1;
            }
            block_start += BLOCK;
        }
        at
    }

    /// Returns where the delimiter or the line end after the cell is.
    fn cut_cell(&mut self, cutter: &Cutter, at: usize) -> Option<usize> {
        let (syntax, text, bytes) = (cutter.syntax, cutter.text, cutter.text.as_bytes());
        let first = cutter.after_padding(at);
        let formula = syntax.quote == Some(b'"') && bytes[first..].starts_with(b"=\"");
        let opening = first + usize::from(formula);
        if let Some(quote) = syntax.quote.filter(|quote| bytes.get(opening) == Some(quote)) {
            match quoted::find(cutter, quote, opening + 1) {
                Quoted::Incomplete => return None,
                // A real formula, such as ="a"&B1, is left as it is.
                Quoted::Closed(cell) if formula && cell.bare_quote => {}
                Quoted::Stray => self.marks.stray_quote |= !formula,
                Quoted::Closed(cell) => {
                    let (mut start, mut end) = (opening + 1, cell.end);
                    let wrapped = text[start..end].strip_prefix("=\"\"").and_then(|rest| rest.strip_suffix("\"\""));
                    if wrapped.is_some_and(|inner| !inner.contains('"')) {
                        (start, end, self.marks.formula) = (start + 3, end - 2, true);
                    }
                    self.marks.formula |= formula;
                    self.marks.bare_quote |= cell.bare_quote;
                    self.marks.inner_lines += cell.lines;
                    self.push(cutter, start, end, cell.escaped.then_some(Some(quote)));
                    return Some(cell.next);
                }
            }
        }
        let (end, escaped) = self.unquoted_end(cutter, at)?;
        let (start, last) = match syntax.padded {
            true => (first, first + text[first..end].trim_end_matches(' ').len()),
            false => (at, end),
        };
        self.push(cutter, start, last, escaped.then_some(None));
        Some(end)
    }

    /// Where a cell without quotes ends, and whether it has escapes.
    fn unquoted_end(&mut self, cutter: &Cutter, mut at: usize) -> Option<(usize, bool)> {
        let (bytes, mut escaped) = (cutter.text.as_bytes(), false);
        let delimiter = cutter.delimiter.first().copied().unwrap_or(b'\n');
        loop {
            at = next_stop(bytes, at, delimiter, if cutter.backslash { b'\\' } else { delimiter });
            match bytes.get(at) {
                Some(b'\r')
                    if self.spans.len() + 1 < cutter.syntax.return_needs_cells
                        && !self.spans.is_empty()
                        && after_line_end(bytes, at, cutter.ended)? == at + 1 =>
                {
                    self.marks.inner_lines += 1;
                }
                _ if cutter.ends_cell(at) => return Some((at, escaped)),
                _ if cutter.escapes(at) => {
                    (at, escaped) = (at + 1, true);
                    if matches!(bytes[at], b'\n' | b'\r') {
                        at = after_line_end(bytes, at, cutter.ended)? - 1;
                        self.marks.inner_lines += 1;
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// `escapes` is there for a cell that has some, and holds the quote if that may be doubled.
    fn push(&mut self, cutter: &Cutter, start: usize, end: usize, escapes: Option<Option<u8>>) {
        // Spreadsheets can pad every row to their own last column.
        if self.spans.len() > MAX_COLUMNS || (self.spans.len() == MAX_COLUMNS && start == end) {
            return;
        }
        let Some(quote) = escapes else { return self.spans.push((start as u32, end as u32)) };
        let (text, bytes) = (cutter.text, cutter.text.as_bytes());
        let first = text.len() + self.rewritten.len();
        let (mut copied, mut at) = (start, start);
        while at + 1 < end {
            if (Some(bytes[at]) == quote && bytes[at + 1] == bytes[at]) || cutter.escapes(at) {
                self.rewritten.push_str(&text[copied..at]);
                at += 1;
                copied = at;
            }
            at += 1;
        }
        self.rewritten.push_str(&text[copied..end]);
        self.spans.push((first as u32, (text.len() + self.rewritten.len()) as u32));
    }
}

/// A syntax, applied to a text.
pub(super) struct Cutter<'a> {
    syntax: &'a Syntax,
    pub text: &'a str,
    pub ended: bool,
    pub backslash: bool,
    /// Empty in a file of one column.
    delimiter: &'a [u8],
    blanks: bool,
    /// The delimiter, if it is one byte and nothing else in the syntax is unusual.
    plain: Option<u8>,
}

impl<'a> Cutter<'a> {
    fn new(syntax: &'a Syntax, text: &'a str, ended: bool) -> Self {
        let delimiter = if syntax.delimiter == Delimiter::None { b"" } else { syntax.delimiter.spelling().as_bytes() };
        let (blanks, backslash) = (syntax.delimiter == Delimiter::Blanks, syntax.escape == Escape::Backslash);
        let usual = delimiter.len() == 1 && !blanks && !backslash && matches!(syntax.quote, None | Some(b'"'));
        let plain = (usual && !syntax.padded).then(|| delimiter[0]);
        Self { syntax, text, ended, backslash, delimiter, blanks, plain }
    }

    fn starts_delimiter(&self, at: usize) -> bool {
        let rest = &self.text.as_bytes()[at..];
        match self.delimiter {
            [] => false,
            [only] => rest.first().is_some_and(|first| first == only || (self.blanks && *first == b'\t')),
            several => rest.starts_with(several),
        }
    }

    fn after_delimiter(&self, at: usize) -> Option<usize> {
        self.starts_delimiter(at).then(|| if self.blanks { self.after_blanks(at) } else { at + self.delimiter.len() })
    }

    fn after_blanks(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    pub fn after_padding(&self, mut at: usize) -> usize {
        while self.text.as_bytes().get(at) == Some(&b' ') && !self.starts_delimiter(at) {
            at += 1;
        }
        at
    }

    pub fn ends_cell(&self, at: usize) -> bool {
        matches!(self.text.as_bytes().get(at), None | Some(b'\n' | b'\r')) || self.starts_delimiter(at)
    }

    /// Whether the text to come could still change what `at` is the start of.
    pub fn is_near_end(&self, at: usize) -> bool {
        let rest = &self.text.as_bytes()[at..];
        !self.ended && (rest.is_empty() || (rest.len() < self.delimiter.len() && self.delimiter.starts_with(rest)))
    }

    pub fn follows_delimiter(&self, at: usize) -> bool {
        let before = &self.text.as_bytes()[..at];
        !self.delimiter.is_empty()
            && (before.ends_with(self.delimiter) || before.trim_ascii_end().ends_with(self.delimiter))
    }

    /// Before any other character a backslash is itself, as in `\N` or a path.
    pub fn escapes(&self, at: usize) -> bool {
        let bytes = self.text.as_bytes();
        self.backslash
            && bytes[at] == b'\\'
            && bytes.get(at + 1).is_some_and(|next| {
                matches!(next, b'\\' | b'\n' | b'\r')
                    || Some(*next) == self.syntax.quote
                    || self.starts_delimiter(at + 1)
            })
    }
}
