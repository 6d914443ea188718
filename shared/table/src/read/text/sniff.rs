//! Works out the delimiter and the quoting from the start of a file.

use std::collections::BTreeMap;

use super::records::{Record, Syntax};
use crate::parse_number;

pub(super) const SAMPLE_RECORDS: usize = 200;
/// A tie goes to the earlier one.
const DELIMITERS: [u8; 5] = *b",;\t| ";
const ONE_COLUMN: Syntax = Syntax { delimiter: None, quote: b'"', backslash: false };

/// The delimiter that an Excel `sep=;` line declares, and that line's length.
pub(super) fn declared_delimiter(text: &str) -> Option<(u8, usize)> {
    let line = ONE_COLUMN.record(text, true)?;
    match line.cells[0].as_bytes() {
        [s, e, p, b'=', delimiter] if [*s, *e, *p].eq_ignore_ascii_case(b"sep") => Some((*delimiter, line.bytes)),
        _ => None,
    }
}

pub(super) fn sniff(text: &str, ended: bool, declared: Option<u8>) -> Syntax {
    if declared.is_none() && is_one_column_of_numbers(text, ended) {
        return ONE_COLUMN;
    }
    let mut best = (0.0, Syntax { delimiter: declared, ..ONE_COLUMN });
    for delimiter in declared.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        for (quote, backslash) in [(b'"', false), (b'"', true), (b'\'', false)] {
            let in_use = if backslash { text.contains("\\\"") } else { quote == b'"' || text.contains('\'') };
            if in_use && text.contains(char::from(delimiter)) {
                let syntax = Syntax { delimiter: Some(delimiter), quote, backslash };
                let score = score(syntax, &syntax.records(text, ended, SAMPLE_RECORDS));
                if score > best.0 {
                    best = (score, syntax);
                }
            }
        }
    }
    best.1
}

/// Under a one-word header, `1,5` is a number and not two cells.
fn is_one_column_of_numbers(text: &str, ended: bool) -> bool {
    let lines = ONE_COLUMN.records(text, ended, SAMPLE_RECORDS);
    let mut lines = lines.iter().filter(|line| line.filled() > 0).map(|line| &line.cells[0]);
    lines.next().is_some_and(|header| !header.contains([',', ';', '\t', '|']))
        && lines.all(|line| parse_number(line).is_some() && !line.trim().contains(' '))
}

/// The commonest width above one (the wider, in a tie), and how many records have it.
pub(super) fn usual_width<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<(usize, usize)> {
    let mut widths = BTreeMap::new();
    for record in records.into_iter().filter(|record| record.cells.len() > 1) {
        *widths.entry(record.cells.len()).or_insert(0) += 1;
    }
    widths.into_iter().max_by_key(|(_, count)| *count)
}

/// High when rows are equally wide and cells hold no leftovers of another syntax; zero when it cannot be this one.
fn score(syntax: Syntax, records: &[Record]) -> f64 {
    let records: Vec<&Record> = records.iter().filter(|record| record.filled() > 0).collect();
    let Some((width, count)) = usual_width(records.iter().copied()) else { return 0.0 };
    let even = count as f64 / records.len() as f64;
    if records[0].cells.len() == 1 && (even < 0.5 || count < 2) {
        return 0.0;
    }
    let cells: Vec<&str> = records.iter().flat_map(|record| &record.cells).map(|cell| cell.trim()).collect();
    let share = |test: fn(&str) -> bool| cells.iter().filter(|cell| test(cell)).count() as f64 / cells.len() as f64;
    // Spaces separate words far more often than cells.
    if syntax.delimiter == Some(b' ') && (even < 1.0 || share(|cell| cell.parse::<f64>().is_ok()) < 0.4) {
        return 0.0;
    }
    // One long cell among many is little evidence against a delimiter; two columns are little evidence for one.
    even * (1.0 - 0.9 * share(has_leftovers)) * (1.0 - 0.2 / width as f64)
}

fn has_leftovers(cell: &str) -> bool {
    let quoted = |quote| cell.len() > 1 && cell.starts_with(quote) && cell.ends_with(quote);
    cell.contains([';', '\t', '|'])
        || cell.contains("\\\"")
        || cell.starts_with('"')
        || quoted('\'')
        || (cell.contains(',') && !cell.contains(", ") && parse_number(cell).is_none())
}
