//! The first lines of a file, and the kinds of value in them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::cut::{Marks, Record, Row};
use super::syntax::Syntax;
use crate::parse_number;
use crate::typing::cell::is_typed_marker;
use crate::typing::moment;

const MAX_LINES: usize = 1000;
/// Past this many cells, a sample ends as soon as it has `SHAPE_ROWS` rows to spare.
const MAX_CELLS: usize = 50_000;
/// The rows that show what a column holds.
const SHAPE_ROWS: usize = 30;
/// The columns whose values are looked at.
const JUDGED_COLUMNS: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub text: &'a str,
    /// It reaches the end of the file.
    pub ended: bool,
    pub first_line: u64,
}

impl Sample<'_> {
    /// Visits rows for as long as `visit` returns true.
    pub fn each_row(self, syntax: &Syntax, mut visit: impl FnMut(Row) -> bool) {
        let (mut record, mut at, mut line) = (Record::default(), 0, self.first_line);
        // A quote that is still open where the sample ends must not leave it without a row.
        while let Some(next) = record.cut(syntax, self.text, at, self.ended).or_else(|| {
            let early = line < self.first_line + 3;
            early.then(|| record.cut(syntax, self.text, at, true)).flatten()
        }) {
            if !visit(Row { text: self.text, record: &record, line }) {
                return;
            }
            (at, line) = (next, line + 1 + u64::from(record.marks.inner_lines));
        }
    }

    pub fn lines(self, syntax: &Syntax) -> Vec<Line> {
        let (mut lines, mut cells) = (Vec::new(), 0);
        self.each_row(syntax, |row| {
            cells += row.width();
            lines.push(Line::new(row));
            lines.len() < MAX_LINES && (cells < MAX_CELLS || lines.len() < 2 * SHAPE_ROWS)
        });
        lines
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// Blank, or a marker such as `N/A`.
    Nothing,
    Year,
    Number,
    Date,
    /// An e-mail or web address.
    Address,
    Words,
}

impl Shape {
    pub fn of(cell: &str) -> Self {
        let cell = cell.trim();
        match parse_number(cell) {
            Some(value) if cell.len() == 4 && (1900.0..2100.0).contains(&value) => Self::Year,
            Some(_) => Self::Number,
            None if cell.is_empty() || is_typed_marker(cell) => Self::Nothing,
            None if moment::read(cell).is_some() || is_clock_time(cell) => Self::Date,
            None if is_address(cell) => Self::Address,
            None => Self::Words,
        }
    }

    pub fn is_value(self) -> bool {
        !matches!(self, Self::Nothing | Self::Words)
    }
}

fn is_clock_time(cell: &str) -> bool {
    cell.contains(':')
        && cell.split([':', '.']).all(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit()))
}

fn is_address(cell: &str) -> bool {
    let is_mail = || cell.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    !cell.contains(' ') && (cell.starts_with("http://") || cell.starts_with("https://") || is_mail())
}

/// A row with cells of its own.
pub(super) struct Line {
    pub cells: Vec<String>,
    pub number: u64,
    pub marks: Marks,
    /// The number of cells that are not blank.
    pub filled: usize,
    shapes: OnceCell<Vec<Shape>>,
}

impl Line {
    pub fn new(row: Row) -> Self {
        let (cells, filled) = (row.cells().map(str::to_owned).collect(), row.filled().count());
        Self { cells, number: row.line, marks: row.record.marks, filled, shapes: OnceCell::new() }
    }

    /// Trimmed; empty where the row is too short.
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).map_or("", |cell| cell.trim())
    }

    /// The cells that are not blank, and their positions.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> + Clone {
        self.cells.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// The number of cells up to the last that is not blank.
    pub fn extent(&self) -> usize {
        self.entries().next_back().map_or(0, |(at, _)| at + 1)
    }

    pub fn shapes(&self) -> &[Shape] {
        self.shapes.get_or_init(|| self.cells.iter().take(JUDGED_COLUMNS).map(|cell| Shape::of(cell)).collect())
    }

    pub fn has_values(&self) -> bool {
        self.shapes().iter().any(|shape| shape.is_value())
    }

    pub fn next_number(&self) -> u64 {
        self.number + 1 + u64::from(self.marks.inner_lines)
    }

    /// One text and nothing else, though a merged cell may repeat it across the row.
    pub fn is_lone(&self) -> bool {
        let mut cells = self.entries().map(|(_, cell)| cell);
        cells.next().is_some_and(|first| cells.all(|cell| cell == first))
    }

    pub fn is_comment(&self) -> bool {
        starts_comment(&self.cells[0])
    }

    pub fn is_rule(&self) -> bool {
        is_rule(self.entries().map(|(_, cell)| cell))
    }
}

pub(super) fn starts_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

/// A drawn line, or a code fence.
pub(super) fn is_rule<'a>(mut filled: impl Iterator<Item = &'a str> + Clone) -> bool {
    filled.clone().all(|cell| cell.bytes().all(|byte| b"-=+:|` ".contains(&byte)))
        && filled.any(|cell| ["---", "===", "```"].iter().any(|stroke| cell.contains(stroke)))
}

/// What a column of numbers, dates or addresses holds.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub usual: Shape,
    /// It holds no words at all.
    pub pure: bool,
}

/// What the columns of some rows hold.
#[derive(Default)]
pub(super) struct Columns(Vec<Option<Typed>>);

impl Columns {
    pub fn of(rows: &[&Line]) -> Self {
        let rows = Self::first_table(rows);
        let width = rows.iter().map(|row| row.shapes().len()).max().unwrap_or(0);
        let typed = |at: usize| {
            let mut counts = BTreeMap::new();
            for shape in rows.iter().filter_map(|row| row.shapes().get(at)).filter(|shape| **shape != Shape::Nothing) {
                *counts.entry(*shape).or_insert(0) += 1;
            }
            let words = counts.remove(&Shape::Words).unwrap_or(0);
            let usual = *counts.iter().max_by_key(|(_, count)| **count)?.0;
            (counts.values().sum::<usize>() > words).then_some(Typed { usual, pure: words == 0 })
        };
        Self((0..width).map(typed).collect())
    }

    /// The first rows, short of any words after a gap: those may start another table.
    pub fn first_table<'a, 'b>(rows: &'a [&'b Line]) -> &'a [&'b Line] {
        let rows = &rows[..rows.len().min(SHAPE_ROWS)];
        let breaks =
            |pair: &[&Line]| pair[0].has_values() && pair[0].next_number() < pair[1].number && !pair[1].has_values();
        rows.windows(2).position(breaks).map_or(rows, |last| &rows[..=last])
    }

    pub fn typed(&self, position: usize) -> Option<Typed> {
        self.0.get(position).copied().flatten()
    }

    /// The cells of `line` that stand in typed columns, and are not blank.
    pub fn beside<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = (&'a str, Shape, Typed)> + Clone {
        let shapes = line.shapes().iter().enumerate().filter(|(_, shape)| **shape != Shape::Nothing);
        shapes.filter_map(|(at, shape)| Some((line.cell(at), *shape, self.typed(at)?)))
    }

    /// Whether `line` has words, or years over other numbers, wherever these columns have values.
    pub fn are_named_by(&self, line: &Line) -> bool {
        let is_name =
            |shape, typed: Typed| shape == Shape::Words || (shape == Shape::Year && typed.usual == Shape::Number);
        let mut cells = self.beside(line).peekable();
        cells.peek().is_some() && cells.all(|(_, shape, typed)| is_name(shape, typed))
    }
}

/// The commonest width above one (the wider, in a tie), and how many rows have it.
pub(super) fn usual_width(widths: impl IntoIterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    for width in widths.into_iter().filter(|width| *width > 1) {
        *counts.entry(width).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count)
}
