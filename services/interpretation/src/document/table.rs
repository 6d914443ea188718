//! Tables whose cells remember what they were rounded from.

use super::Text;
use crate::format;

#[derive(Clone)]
pub struct Table {
    pub columns: Vec<Heading>,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Heading {
    pub title: String,
    pub numeric: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    pub cells: Vec<Text>,
    /// The rows of data that this line is about.
    pub rests_on: Option<u64>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Heading>, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: rows.into_iter().collect() }
    }

    /// Leaves out the columns in which every cell is blank.
    pub fn without_blanks(mut self) -> Self {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row.cells[at].plain().is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(at)));
            }
        }
        self
    }
}

impl Heading {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: false }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: true }
    }
}

impl Row {
    pub fn named(name: impl Into<String>) -> Self {
        Self::default().cell(Text::name(name))
    }

    pub fn cell(mut self, text: impl Into<Text>) -> Self {
        self.cells.push(text.into());
        self
    }

    pub fn count(self, count: u64) -> Self {
        self.cell(format::count(count))
    }

    /// A count of the rows that the whole line rests on.
    pub fn rows(self, rows: u64) -> Self {
        self.count(rows).resting_on(rows)
    }

    pub fn resting_on(self, rows: u64) -> Self {
        Self { rests_on: Some(rows), ..self }
    }

    pub fn number(self, value: f64, show: impl Fn(f64) -> String) -> Self {
        self.cell(Text::number(value, show))
    }

    pub fn number_or(self, value: Option<f64>, show: impl Fn(f64) -> String, absent: &str) -> Self {
        self.cell(value.map_or_else(|| absent.into(), |value| Text::number(value, show)))
    }

    pub fn interval(self, ends: [f64; 2], show: impl Fn(f64) -> String) -> Self {
        self.cell(Text::interval(ends, show))
    }
}
