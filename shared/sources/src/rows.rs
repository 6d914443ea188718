//! A query's result, in the same form from every engine.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: u32,
    pub rows: usize,
    /// Of the rows, as JSON.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 60, rows: 100_000, bytes: 32_000_000 }
    }
}

/// Fixes the JSON form of a column's cells. Those that name no other form are strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// `true` or `false`.
    Boolean,
    /// A number that fits 64 bits.
    Integer,
    /// Every digit, as in `"12.50"`.
    Decimal,
    /// A number, or `"NaN"`, `"Infinity"` or `"-Infinity"`.
    Float,
    #[default]
    Text,
    /// `\x`, then hex digits.
    Bytes,
    Date,
    Time,
    /// With no time zone.
    Timestamp,
    /// In UTC.
    Instant,
    /// An ISO 8601 duration.
    Interval,
    /// The document's text.
    Json,
    /// An array or an object of the other forms.
    Nested,
    /// Each cell has its own type, as SQLite allows.
    Mixed,
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }

    pub fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Instant)
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Mixed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    /// The engine's name for the type. Empty for an expression in SQLite.
    pub native: String,
}

/// The cap that cut a result short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Truncation {
    Rows,
    Bytes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub dialect: Dialect,
    /// Names may repeat.
    pub columns: Vec<Field>,
    pub rows: Vec<Vec<Value>>,
    pub truncated: Option<Truncation>,
    /// Sentences for the reader. None quotes a cell.
    pub warnings: Vec<String>,
}

impl Rows {
    /// The nearest float to a cell of any numeric kind.
    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        match self.rows.get(row)?.get(column)? {
            Value::String(digits) if self.columns[column].kind.is_number() => digits.parse().ok(),
            cell => cell.as_f64(),
        }
    }

    /// The names under which later queries see the columns. A name that repeats, in any letter case, gets a number.
    pub fn unique_names(&self) -> Vec<String> {
        let given: HashSet<String> = self.columns.iter().map(|field| field.name.to_lowercase()).collect();
        let mut taken = HashSet::new();
        let unique = |field: &Field| {
            let stem = if field.name.is_empty() { "column" } else { &field.name };
            let numbered = (2..).map(|n| format!("{stem}_{n}")).filter(|name| !given.contains(&name.to_lowercase()));
            let mut names = std::iter::once(stem.to_owned()).chain(numbered);
            names.find(|name| taken.insert(name.to_lowercase())).expect("the numbers do not end")
        };
        self.columns.iter().map(unique).collect()
    }

    pub(crate) fn cells(&self, column: usize) -> impl Iterator<Item = &Value> + Clone {
        self.rows.iter().map(move |row| row.get(column).unwrap_or(&Value::Null))
    }
}

/// A cell as text: a string without its quotes, and anything else as JSON.
pub(crate) fn text_of(cell: &Value) -> Option<String> {
    match cell {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

pub(crate) fn float(number: f64) -> Value {
    match number {
        _ if number.is_nan() => "NaN".into(),
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => number.into(),
    }
}

/// Gathers rows until a cap is reached.
pub(crate) struct Collector {
    limits: Limits,
    rows: Vec<Vec<Value>>,
    bytes: usize,
    truncated: Option<Truncation>,
}

impl Collector {
    pub fn new(limits: &Limits) -> Self {
        Self { limits: *limits, rows: Vec::new(), bytes: 0, truncated: None }
    }

    /// One more than will be kept, to learn whether the result goes on.
    pub fn wanted(&self) -> usize {
        (self.limits.rows - self.rows.len()).saturating_add(1)
    }

    /// False when the row did not fit, and no more should be read. Its cells are made only while they fit.
    pub fn push(&mut self, cells: impl Iterator<Item = Value>) -> bool {
        if self.rows.len() == self.limits.rows {
            self.truncated = Some(Truncation::Rows);
            return false;
        }
        let mut row = Vec::new();
        self.bytes += 1;
        for cell in cells {
            self.bytes += cell.to_string().len() + 1;
            if self.bytes > self.limits.bytes {
                self.truncated = Some(Truncation::Bytes);
                return false;
            }
            row.push(cell);
        }
        self.rows.push(row);
        true
    }

    pub fn finish(self, dialect: Dialect, columns: Vec<Field>) -> Rows {
        let cap = self.truncated.map(|cap| match cap {
            Truncation::Rows => format!("{} rows", self.limits.rows),
            Truncation::Bytes => format!("{} bytes", self.limits.bytes),
        });
        let kept = self.rows.len();
        let warning = cap.map(|cap| format!("The result was cut to its first {kept} rows, by the cap of {cap}."));
        Rows { dialect, columns, rows: self.rows, truncated: self.truncated, warnings: Vec::from_iter(warning) }
    }
}
