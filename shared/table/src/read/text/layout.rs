//! Tells the header, titles and footers from the data.

use std::collections::BTreeSet;

use super::Row;
use super::records::Record;
use super::sniff::usual_width;
use crate::parse_number;
use crate::typing::cell::is_typed_marker;
use crate::typing::moment;
use crate::typing::number::CURRENCIES;

const MAX_TITLE_LINES: usize = 50;
/// The rows that a candidate header is compared with.
const SHAPE_ROWS: usize = 30;

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Lines with text above the header.
    pub titles: usize,
    /// Empty when the file has none.
    pub header: Row,
    /// A line of units or further names follows the header.
    pub subheader: bool,
    /// The number of records before the first data row.
    pub data_start: usize,
    pub width: usize,
}

/// None when every record is blank.
pub(super) fn find(records: &[Record]) -> Option<Layout> {
    let lines: Vec<(usize, &Record)> = records.iter().enumerate().filter(|(_, record)| record.filled() > 0).collect();
    let mut fills: Vec<usize> = lines.iter().map(|(_, record)| record.filled()).collect();
    fills.sort_unstable();
    let usual_fill = *fills.get(fills.len() / 2)?;
    let width = usual_width(lines.iter().map(|(_, record)| *record)).map_or(1, |(width, _)| width);

    let is_title = |&(position, record): &(usize, &Record)| {
        let (first, narrow) = (record.cells[0].trim(), record.cells.len() < width);
        let set_apart = records.get(position + 1).is_some_and(|next| next.filled() == 0);
        (record.filled() == 1 && !first.is_empty() && usual_fill > 1)
            || record.filled() * 2 < usual_fill
            || (narrow && (first.starts_with('#') || set_apart))
    };
    let mut top = lines.iter().take(MAX_TITLE_LINES).position(|line| !is_title(line)).unwrap_or(0);
    let rows: Vec<&Row> = lines.iter().map(|(_, record)| &record.cells).collect();
    if is_data(rows[top], &rows[top + 1..]) {
        match top.checked_sub(1).filter(|above| rows[*above].len() == width) {
            // A header with most of its names left blank.
            Some(above) => top = above,
            None => return Some(Layout { titles: top, data_start: lines[top].0, width, ..Layout::default() }),
        }
    }
    let mut header = rows[top].clone();
    if has_unnamed_row_labels(&header, &rows[top + 1..]) {
        header.insert(0, String::new());
    }
    let subheader = lines.get(top + 1).filter(|(_, record)| is_subheader(&record.cells, &rows[top + 2..]));
    let data_start = subheader.unwrap_or(&lines[top]).0 + 1;
    Some(Layout { titles: top, width: header.len(), header, subheader: subheader.is_some(), data_start })
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Year,
    Number,
    Date,
    Other,
}

fn shape(cell: &str) -> Shape {
    match parse_number(cell) {
        Some(value) if cell.trim().len() == 4 && (1900.0..2100.0).contains(&value) => Shape::Year,
        Some(_) => Shape::Number,
        None if moment::read(cell.trim()).is_some() => Shape::Date,
        None => Shape::Other,
    }
}

fn has_value(cell: &str) -> bool {
    !cell.trim().is_empty() && !is_typed_marker(cell.trim())
}

/// The shapes in a column of numbers or dates; None for any other.
fn typed_shapes(rows: &[&Row], position: usize) -> Option<Vec<Shape>> {
    let cells = rows.iter().take(SHAPE_ROWS).filter_map(|row| row.get(position)).filter(|cell| has_value(cell));
    let shapes: Vec<Shape> = cells.map(|cell| shape(cell)).collect();
    (shapes.iter().filter(|shape| **shape != Shape::Other).count() * 2 > shapes.len()).then_some(shapes)
}

/// Units, or the header's second line: no number, but a sign or several different words where numbers belong.
/// One word repeated is more likely a row that says "unknown".
fn is_subheader(row: &Row, below: &[&Row]) -> bool {
    let filled = || row.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| has_value(cell));
    let only_typed = |at: usize| typed_shapes(below, at).is_some_and(|shapes| !shapes.contains(&Shape::Other));
    let misplaced: BTreeSet<&str> = filled().filter(|(at, _)| only_typed(*at)).map(|(_, cell)| cell).collect();
    let is_sign = |cell: &&str| cell.starts_with(['[', '(', '%', '°']) || cell.chars().all(|c| CURRENCIES.contains(c));
    below.len() >= 5
        && filled().all(|(_, cell)| shape(cell) == Shape::Other)
        && (misplaced.len() >= 2 || misplaced.iter().any(is_sign))
}

/// A row is data, not names, when it has a number or a date wherever the rows below it do.
fn is_data(row: &Row, below: &[&Row]) -> bool {
    let (mut alike, mut years) = (0, 0);
    for (position, cell) in row.iter().enumerate().filter(|(_, cell)| has_value(cell)) {
        if let Some(shapes) = typed_shapes(below, position) {
            match shape(cell) {
                Shape::Other => return false,
                own if shapes.contains(&own) => alike += 1,
                Shape::Year | Shape::Date => years += 1,
                Shape::Number => return false,
            }
        }
    }
    // Numbered columns: 0, 1, 2 or 2021, 2022, 2023.
    let numbers: Vec<i64> = row.iter().filter_map(|cell| cell.trim().parse().ok()).collect();
    let counts_up =
        numbers.len() >= alike.max(2) && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    alike > years && !counts_up
}

/// R writes row labels first, and no name above them.
fn has_unnamed_row_labels(header: &Row, below: &[&Row]) -> bool {
    let labels: BTreeSet<&String> = below.iter().map(|row| &row[0]).collect();
    below.len() > 1
        && labels.len() == below.len()
        && below.iter().all(|row| row.len() == header.len() + 1)
        && below.iter().any(|row| !row[header.len()].trim().is_empty())
}

/// A row of totals or a remark: a footer, if no data follows it.
pub(super) fn may_be_footer(record: &Record, width: usize, after_gap: bool) -> bool {
    let mut filled = record.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let Some(first) = filled.next() else { return false };
    let label = first.trim_end_matches(':');
    if width > 1 && ["total", "totals", "grand total"].iter().any(|word| label.eq_ignore_ascii_case(word)) {
        return filled.all(|cell| parse_number(cell).is_some());
    }
    let is_remark = first.contains(' ') || !first.contains(char::is_alphanumeric);
    let lone_words = filled.next().is_none() && is_remark && !record.cells[0].is_empty();
    lone_words && width > 1 && (after_gap || record.cells.len() == 1 || width > 3)
}
