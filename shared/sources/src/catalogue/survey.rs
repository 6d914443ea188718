//! Statistics from a sample of rows, gathered within a bounded time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::rows::text_of;
use crate::{Column, Kind, Limits, Rows, Table};

/// In characters.
pub(crate) const LONGEST_VALUE: usize = 200;
const TEXT_VALUES: usize = 2000;
const OTHER_VALUES: usize = 20;
/// Shared among the tables.
const MOST_CELLS: usize = 2_000_000;
const SAMPLE_ROWS: (usize, usize) = (200, 20_000);
/// Most tables take far less than their share of the time, so each may take several shares.
const SHARES: u32 = 4;

/// Shares time and cells among the tables of a database.
pub(crate) struct Survey {
    end: Instant,
    tables: usize,
    left: u32,
}

impl Survey {
    pub fn new(patience: Duration, tables: usize) -> Self {
        Self { end: Instant::now() + patience, tables, left: tables as u32 }
    }

    /// What the next table may take. None once the time is up.
    pub fn next(&mut self, table: &Table) -> Option<(Duration, Limits)> {
        let time = self.end.checked_duration_since(Instant::now()).filter(|time| !time.is_zero())?;
        let share = time * SHARES / (self.left + SHARES);
        self.left = self.left.saturating_sub(1);
        let rows = MOST_CELLS / self.tables.max(1) / table.columns.len().max(1);
        Some((share, Limits { rows: rows.clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1), ..Limits::default() }))
    }
}

impl Table {
    /// Describes an earlier result, so that it can stand in a catalogue beside the source's own tables.
    pub fn of_rows(name: &str, rows: &Rows) -> Self {
        let columns = rows.unique_names().into_iter().zip(&rows.columns).map(|(name, field)| {
            // Another engine's type would mislead.
            let native = format!("{:?}", field.kind).to_lowercase();
            Column { name, native, kind: field.kind, ..Column::default() }
        });
        let mut table = Self { name: name.to_owned(), columns: columns.collect(), ..Self::default() };
        table.learn(rows);
        Self { rows: Some(rows.rows.len() as u64), sampled: None, ..table }
    }

    /// A sample that was not cut is the whole table.
    pub(crate) fn learn(&mut self, sample: &Rows) {
        let count = sample.rows.len() as u64;
        self.sampled = sample.truncated.map(|_| count);
        if self.sampled.is_none() {
            self.rows = Some(count);
        }
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.learn(sample.cells(at).map(text_of));
        }
    }
}

impl Column {
    fn learn(&mut self, cells: impl Iterator<Item = Option<String>>) {
        let mut counts: HashMap<String, u64> = HashMap::new();
        for cell in cells {
            match cell {
                Some(text) => *counts.entry(text).or_default() += 1,
                None => self.missing += 1,
            }
        }
        if self.kind == Kind::Bytes {
            return;
        }
        self.distinct = counts.len() as u64;
        let mut values = Vec::from_iter(counts);
        values.sort_unstable_by(|one, other| other.1.cmp(&one.1).then_with(|| one.0.cmp(&other.0)));

        if !matches!(self.kind, Kind::Boolean | Kind::Json | Kind::Nested | Kind::Interval) {
            let size = |text: &str| if self.kind.is_number() { text.parse().unwrap_or(f64::NAN) } else { 0.0 };
            let sized = || values.iter().map(|(text, _)| (size(text), text));
            let order =
                |one: &(f64, &String), other: &(f64, &String)| one.0.total_cmp(&other.0).then(one.1.cmp(other.1));
            [self.least, self.greatest] = [sized().min_by(order), sized().max_by(order)].map(|end| Some(cut(end?.1)));
        }
        values.truncate(if self.kind.is_text() { TEXT_VALUES } else { OTHER_VALUES });
        self.values = values.into_iter().map(|(text, count)| (cut(&text), count)).collect();
    }
}

fn cut(text: &str) -> String {
    text.char_indices().nth(LONGEST_VALUE).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
