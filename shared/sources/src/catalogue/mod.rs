//! What a source holds: tables, columns, keys, statistics and real values.

mod keys;
mod survey;

use serde::{Deserialize, Serialize};

use crate::{Dialect, Kind};
pub(crate) use survey::{LONGEST_VALUE, Survey};

/// Kept for all columns together, so that the catalogue of a large database stays a few megabytes.
const MOST_VALUES: usize = 200_000;
const FEWEST_VALUES_OF_A_COLUMN: usize = 20;

/// It holds raw cells. Only [`crate::Index`] makes text for a prompt from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    pub dialect: Dialect,
    pub tables: Vec<Table>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    /// None when a query need not name it.
    pub schema: Option<String>,
    pub name: String,
    pub is_view: bool,
    pub comment: Option<String>,
    /// It may be an estimate if the table was sampled.
    pub rows: Option<u64>,
    /// The rows that the columns' statistics come from, unless that is all of them. Zero if none could be read.
    pub sampled: Option<u64>,
    pub columns: Vec<Column>,
    /// The declared primary key.
    pub key: Vec<String>,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    /// The type, as the engine names it.
    pub native: String,
    pub kind: Kind,
    pub comment: Option<String>,
    pub missing: u64,
    pub distinct: u64,
    pub least: Option<String>,
    pub greatest: Option<String>,
    /// With their counts, commonest first. A long one is cut, and ends in `…`.
    pub values: Vec<(String, u64)>,
    /// None until it is [screened](Catalogue::screen), and until then treated as personal.
    pub personal: Option<bool>,
}

/// A foreign key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    pub from: Vec<String>,
    pub schema: Option<String>,
    pub table: String,
    pub to: Vec<String>,
    /// False when it was inferred from names and values.
    pub declared: bool,
}

impl Catalogue {
    /// Completes the tables' declared keys, and infers others.
    pub fn new(dialect: Dialect, tables: Vec<Table>, warnings: Vec<String>) -> Self {
        let mut catalogue = Self { dialect, tables, warnings };
        keys::resolve_declared(&mut catalogue);
        keys::infer(&mut catalogue.tables);
        catalogue.trim_values();
        let unread = catalogue.tables.iter().filter(|table| table.sampled == Some(0)).count();
        if unread > 0 {
            let what = format!("{unread} of the {} tables and views", catalogue.tables.len());
            catalogue
                .warnings
                .push(format!("No values are known for {what}: they could not be sampled, or not in time."));
        }
        catalogue
    }

    /// From what [`crate::CATALOGUE_JOB`] wrote.
    pub fn of_files(tables: Vec<Table>) -> Self {
        Self::new(Dialect::DuckDb, tables, Vec::new())
    }

    /// Marks each column that is not marked yet, given its name, whether it is text, and its values.
    pub fn screen(&mut self, is_personal: impl Fn(&str, bool, &[(String, u64)]) -> bool) {
        let columns = self.tables.iter_mut().flat_map(|table| &mut table.columns);
        for column in columns.filter(|column| column.personal.is_none()) {
            let is_text = column.kind.is_text() || matches!(column.kind, Kind::Json | Kind::Nested);
            // With no value to judge by, it stays unscreened.
            column.personal = (!column.values.is_empty()).then(|| is_personal(&column.name, is_text, &column.values));
        }
    }

    /// A table of exactly this name, or else one that differs in letter case.
    pub(crate) fn find(&self, schema: Option<&str>, name: &str) -> Option<usize> {
        let place = |same: fn(&str, &str) -> bool, schema: Option<&str>| {
            let is_in_schema =
                |table: &Table| same(table.schema.as_deref().unwrap_or_default(), schema.unwrap_or_default());
            self.tables.iter().position(|table| same(&table.name, name) && is_in_schema(table))
        };
        // A table on the search path has no schema here, though a query may name one.
        [schema, None]
            .into_iter()
            .find_map(|schema| place(str::eq, schema).or_else(|| place(str::eq_ignore_ascii_case, schema)))
    }

    /// The columns with the most values give some up first.
    fn trim_values(&mut self) {
        let mut columns: Vec<_> = self.tables.iter_mut().flat_map(|table| &mut table.columns).collect();
        columns.sort_by_key(|column| column.values.len());
        let (mut room, count) = (MOST_VALUES, columns.len());
        for (done, column) in columns.into_iter().enumerate() {
            column.values.truncate((room / (count - done)).max(FEWEST_VALUES_OF_A_COLUMN));
            room = room.saturating_sub(column.values.len());
        }
    }
}

impl Table {
    /// Its name as a query must write it.
    pub fn spelled(&self, dialect: Dialect) -> String {
        let parts: Vec<_> = self.schema.iter().chain([&self.name]).map(|part| dialect.spell(part)).collect();
        parts.join(".")
    }

    pub(crate) fn find(&self, column: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|own| own.name == column);
        exact.or_else(|| self.columns.iter().position(|own| own.name.eq_ignore_ascii_case(column)))
    }

    /// The rows that the statistics describe.
    pub(crate) fn observed(&self) -> u64 {
        self.sampled.or(self.rows).unwrap_or_default()
    }

    /// Whether the column's `values` are all that it holds.
    pub(crate) fn lists_all_of(&self, column: &Column) -> bool {
        self.sampled.is_none() && column.values.len() as u64 == column.distinct
    }
}
