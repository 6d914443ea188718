//! Cuts delimited text into records.
//!
//! The `csv` crate skips blank lines without a word, and lets one stray quote swallow the rows after it. Here a quote
//! that never closes properly is an ordinary character, so every line is accounted for.

use super::Row;

/// A quote that stays open for longer than this is taken for a stray one.
const MAX_QUOTED_BYTES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Syntax {
    /// None for a file with one column.
    pub delimiter: Option<u8>,
    pub quote: u8,
    /// A quote inside a cell is written `\"`, rather than doubled.
    pub backslash: bool,
}

#[derive(Debug)]
pub(super) struct Record {
    pub cells: Row,
    /// Its length in the text, line end included.
    pub bytes: usize,
    pub stray_quote: bool,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

enum Quoted {
    /// The cell, and where the text goes on.
    Closed(String, usize),
    Stray,
    Incomplete,
}

impl Syntax {
    /// The record at the start of `text`; None when there is none, or it may go on. `ended`: no more text will come.
    pub fn record(self, text: &str, ended: bool) -> Option<Record> {
        let bytes = text.as_bytes();
        if bytes.is_empty() {
            return None;
        }
        let (mut cells, mut at, mut stray_quote) = (Vec::new(), 0, false);
        loop {
            let start = self.after_padding(bytes, at);
            let mut quoted = None;
            if bytes.get(start) == Some(&self.quote) {
                match self.quoted(text, start + 1, ended) {
                    Quoted::Closed(cell, next) => quoted = Some((cell, next)),
                    Quoted::Stray => stray_quote = true,
                    Quoted::Incomplete => return None,
                }
            }
            let (cell, end) = quoted.unwrap_or_else(|| {
                let mut end = at;
                while end < bytes.len() && !self.ends_cell(bytes[end]) {
                    end += 1;
                }
                (text[at..end].to_owned(), end)
            });
            cells.push(cell);
            let length = match (bytes.get(end), bytes.get(end + 1)) {
                (None, _) | (Some(b'\r'), None) if !ended => return None,
                (None, _) => end,
                (Some(b'\r'), Some(b'\n')) => end + 2,
                (Some(b'\r' | b'\n'), _) => end + 1,
                _ => {
                    at = end + 1;
                    continue;
                }
            };
            return Some(Record { cells, bytes: length, stray_quote });
        }
    }

    /// The first records of `text`.
    pub fn records(self, mut text: &str, ended: bool, most: usize) -> Vec<Record> {
        let next = || self.record(text, ended).inspect(|record| text = &text[record.bytes..]);
        std::iter::from_fn(next).take(most).collect()
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == b'\n' || byte == b'\r' || Some(byte) == self.delimiter
    }

    fn after_padding(self, bytes: &[u8], mut at: usize) -> usize {
        while self.delimiter != Some(b' ') && bytes.get(at) == Some(&b' ') {
            at += 1;
        }
        at
    }

    /// `start` is just after the opening quote.
    fn quoted(self, text: &str, start: usize, ended: bool) -> Quoted {
        let bytes = text.as_bytes();
        let (mut cell, mut copied, mut at) = (String::new(), start, start);
        let (mut spans_lines, mut bare_quote) = (false, false);
        while at < bytes.len() && at - start < MAX_QUOTED_BYTES {
            let (byte, next) = (bytes[at], bytes.get(at + 1).copied());
            let escapes = (byte == self.quote && next == Some(self.quote))
                || (self.backslash && byte == b'\\' && (next == Some(self.quote) || next == Some(b'\\')));
            if escapes {
                cell.push_str(&text[copied..at]);
                copied = at + 1;
                at += 1;
            } else if byte == self.quote {
                let after = self.after_padding(bytes, at + 1);
                if after == bytes.len() && !ended {
                    return Quoted::Incomplete;
                }
                if bytes.get(after).is_none_or(|byte| self.ends_cell(*byte)) {
                    cell.push_str(&text[copied..at]);
                    return Quoted::Closed(cell, after);
                }
                // After a delimiter, this quote opens the next cell, so the first was never closed.
                if spans_lines || Some(bytes[at - 1]) == self.delimiter {
                    return Quoted::Stray;
                }
                bare_quote = true;
            } else if byte == b'\n' || byte == b'\r' {
                if bare_quote {
                    return Quoted::Stray;
                }
                spans_lines = true;
            }
            at += 1;
        }
        if at >= bytes.len() && !ended { Quoted::Incomplete } else { Quoted::Stray }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Syntax = Syntax { delimiter: Some(b','), quote: b'"', backslash: false };

    fn cells(text: &str) -> Vec<Row> {
        PLAIN.records(text, true, 10).into_iter().map(|record| record.cells).collect()
    }

    #[test]
    fn quotes_hold_delimiters_line_ends_and_quotes() {
        assert_eq!(cells("\"a,b\", \"c\r\nd\" ,\"e\"\"f\"\r1,,\n"), [["a,b", "c\r\nd", "e\"f"], ["1", "", ""]]);
        assert_eq!(cells("\"say \"hi\" now, please\",x"), [["say \"hi\" now, please", "x"]]);
    }

    #[test]
    fn a_stray_quote_swallows_no_row() {
        assert_eq!(cells("1,\"open\n2,b\n3,\"c\"\n"), [["1", "\"open"], ["2", "b"], ["3", "c"]]);
        assert_eq!(cells("1,\"open\n2,b"), [["1", "\"open"], ["2", "b"]]);
    }

    #[test]
    fn a_record_cut_anywhere_waits_for_the_rest() {
        let text = "a,\"b\"\"\nc\" ,d\r\n";
        for cut in 0..text.len() {
            assert!(PLAIN.record(&text[..cut], false).is_none(), "{cut}");
        }
        assert_eq!(PLAIN.record(text, false).unwrap().bytes, text.len());
    }
}
