//! Finds the end of a quoted cell.

use super::cut::Cutter;
use super::syntax::count_line_ends;

/// A quote that stays open for longer than this is taken for a stray one.
const MAX_QUOTED_BYTES: usize = 8 << 20;

pub(super) enum Quoted {
    Closed(Cell),
    Stray,
    Incomplete,
}

pub(super) struct Cell {
    /// Where the closing quote is.
    pub end: usize,
    /// Where the delimiter or the line end after it is.
    pub next: usize,
    pub lines: u32,
    pub escaped: bool,
    pub bare_quote: bool,
}

/// `start` is just after the opening quote. The search gives up at a quote that opens another cell, so that a text
/// full of stray quotes is still passed over only about twice.
pub(super) fn find(cutter: &Cutter, quote: u8, start: usize) -> Quoted {
    let bytes = cutter.text.as_bytes();
    let limit = bytes.len().min(start + MAX_QUOTED_BYTES);
    let escape = if cutter.backslash { b'\\' } else { quote };
    let (mut at, mut escaped, mut bare_quote, mut spans_lines) = (start, false, false, false);
    while let Some(offset) = bytes.get(at..limit).and_then(|rest| memchr::memchr2(quote, escape, rest)) {
        spans_lines |= memchr::memchr2(b'\n', b'\r', &bytes[at..at + offset]).is_some();
        at += offset;
        if bare_quote && spans_lines {
            return Quoted::Stray;
        }
        if bytes[at] != quote {
            if cutter.escapes(at) {
                spans_lines |= matches!(bytes[at + 1], b'\n' | b'\r');
                (at, escaped) = (at + 1, true);
            }
        } else if bytes.get(at + 1) == Some(&quote) {
            if bare_quote && cutter.follows_delimiter(at) {
                return Quoted::Stray;
            }
            // In `"say "hi""`, the pair is a bare quote and the closing one.
            if !(bare_quote && cutter.ends_cell(at + 2)) {
                (at, escaped) = (at + 1, true);
            }
        } else {
            let next = cutter.after_padding(at + 1);
            if cutter.is_near_end(next) {
                return Quoted::Incomplete;
            }
            if cutter.ends_cell(next) {
                let lines = if spans_lines { count_line_ends(&bytes[start..at]) as u32 } else { 0 };
                return Quoted::Closed(Cell { end: at, next, lines, escaped, bare_quote });
            }
            if spans_lines || cutter.follows_delimiter(at) {
                return Quoted::Stray;
            }
            bare_quote = true;
        }
        at += 1;
    }
    if limit == bytes.len() && !cutter.ended { Quoted::Incomplete } else { Quoted::Stray }
}

#[cfg(test)]
mod tests {
    use assay_contracts::reading::Escape;

    use crate::read::text::cut::Record;
    use crate::read::text::sample::Sample;
    use crate::read::text::syntax::{Delimiter, Syntax};

    fn syntax(delimiter: &str, escape: Escape) -> Syntax {
        Syntax { escape, ..Syntax::new(Delimiter::Text(delimiter.into())) }
    }

    fn cells(text: &str) -> Vec<Vec<String>> {
        let lines = Sample { text, ended: true, first_line: 1 }.lines(&syntax(",", Escape::Doubled));
        lines.into_iter().map(|line| line.cells).collect()
    }

    #[test]
    fn quotes_hold_delimiters_line_ends_and_quotes() {
        assert_eq!(cells("\"a,b\", \"c\r\nd\" ,\"e\"\"f\"\r1,,\n"), [["a,b", "c\r\nd", "e\"f"], ["1", "", ""]]);
        assert_eq!(cells("\"say \"hi\" now, please\",\"say \"hi\"\""), [["say \"hi\" now, please", "say \"hi\""]]);
    }

    #[test]
    fn a_stray_quote_swallows_no_row() {
        assert_eq!(cells("1,\"open\n2,b\n3,\"c\"\n"), [["1", "\"open"], ["2", "b"], ["3", "c"]]);
        assert_eq!(cells("1,\"open\n2,b"), [["1", "\"open"], ["2", "b"]]);
    }

    #[test]
    fn a_row_cut_anywhere_waits_for_the_rest() {
        for (text, syntax) in [
            ("a,\"b\"\"\nc\" ,=\"d\"\r\n", syntax(",", Escape::Doubled)),
            ("a\\||b||\"c\\\"\nd\"||e\\\r\nf\r\r\n", syntax("||", Escape::Backslash)),
        ] {
            let mut record = Record::default();
            for cut in 0..text.len() {
                assert_eq!(record.cut(&syntax, &text[..cut], 0, false), None, "{cut}");
            }
            assert_eq!((record.cut(&syntax, text, 0, false), record.spans.len()), (Some(text.len()), 3));
        }
    }
}
