//! Several tables made into one.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::caveat::Caveat;
use crate::plan::Plan;
use crate::profile::{Format, Profile};
use crate::wording::{counted, thousands};

/// Overrides of how tables are joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JoinOptions {
    /// The table whose rows are analysed.
    pub rows_of: Option<String>,
    /// Each is `TABLE.COLUMN=TABLE.COLUMN`. Several between the same two tables make one key.
    /// `TABLE.DATE<TABLE.DATE` summarises only earlier rows of the first table, and `TABLE.DATE<any` all of them.
    pub on: Vec<String>,
}

/// The profile stage's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profiled {
    /// The lone table, or the likeliest of several.
    pub main: View,
    /// One for each other table whose rows the plan may choose.
    pub others: Vec<View>,
}

/// One table's rows, with the columns that other tables add to them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct View {
    /// Parquet: [`crate::profile::ROW_ID`], then every cell as the text that the file holds.
    pub raw: Digest,
    pub profile: Profile,
    /// None for a lone table.
    pub joining: Option<Joining>,
    pub caveats: Vec<Caveat>,
}

impl Profiled {
    /// The raw table that `plan` analyses, and its profile.
    pub fn into_table(self, plan: &Plan) -> (Digest, Profile) {
        let rows_of = |joining: &Option<Joining>| joining.as_ref().map(|joining| joining.rows_of.clone());
        let chosen = self.others.into_iter().find(|view| rows_of(&view.joining) == rows_of(&plan.joining));
        let view = chosen.unwrap_or(self.main);
        (view.raw, view.profile)
    }
}

/// How a view was made: all that making it again from new files needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Joining {
    /// The table whose rows are analysed.
    pub rows_of: String,
    /// The tables in use, that one first.
    pub tables: Vec<SourceTable>,
    /// A table's own joins come before the one that takes it in.
    pub joins: Vec<Join>,
    /// The names of the tables that are not in use.
    pub left_out: Vec<String>,
    /// What was stacked or left out, and why, as sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceTable {
    pub name: String,
    pub columns: Vec<String>,
    /// The tables that were stacked to make it, if any.
    pub parts: Vec<String>,
    /// The column that names each row's part.
    pub part_column: Option<String>,
    /// Those that are not the default.
    pub formats: BTreeMap<String, Format>,
}

/// Adds columns from `table` to the rows of `into`, whose number and order stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Join {
    pub into: String,
    pub table: String,
    pub kind: JoinKind,
    pub keys: Vec<Key>,
    /// The column that dates the rows of a summarised table.
    pub dated_by: Option<String>,
    /// Only rows dated before this column of `into` are summarised.
    pub before: Option<String>,
    /// The rows of `into` whose key is in `table`.
    pub matched: Matched,
    /// The rows of `table` whose key is in `into`.
    pub used: Matched,
    pub columns: Vec<Added>,
    /// The flags that say the same. Changed, they override it.
    pub flags: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    /// A key has one row in the other table.
    Lookup,
    /// The other table only lists some of the keys.
    Flag,
    /// A key has several rows in the other table.
    Summary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// In the table that is joined into.
    pub column: String,
    pub other: String,
    pub compared: Comparison,
}

/// Which spellings are one key. Those for text are declared strictest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    /// Only spaces at the ends are ignored.
    Exact,
    /// So are case and spacing, and `7.0` is `7`.
    Folded,
    /// So are leading zeros.
    Unpadded,
    Day,
    Instant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Matched {
    pub rows: u64,
    pub of: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Added {
    pub name: String,
    /// The other table's column. None when its rows are only counted or found.
    pub source: Option<String>,
    pub measure: Measure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The cell itself.
    Value,
    /// One word if the key is in the other table, and another if not.
    Listed {
        present: String,
        absent: String,
    },
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Latest,
    DaysSinceLatest,
    /// Of the rows with a value, those with this one.
    Share {
        value: String,
    },
}

impl Joining {
    /// The joins that brought a column of the view, the last one first. Empty for the base table's own columns.
    pub fn trail(&self, column: &str) -> Vec<(&Join, &Added)> {
        let (mut trail, mut table, mut name) = (Vec::new(), self.rows_of.as_str(), Some(column));
        // The bound matters only for a document that has been tampered with.
        while let Some(wanted) = name.filter(|_| trail.len() < self.joins.len()) {
            let mut joins = self.joins.iter().filter(|join| join.into == table);
            let found = joins.find_map(|join| Some((join, join.columns.iter().find(|added| added.name == wanted)?)));
            let Some((join, added)) = found else { break };
            (table, name) = (&join.table, added.source.as_deref());
            trail.push((join, added));
        }
        trail
    }
}

impl Matched {
    pub fn rate(self) -> f64 {
        self.rows as f64 / self.of.max(1) as f64
    }

    /// `950 of 1,000 (95%)`. Only all is 100%, and only none 0%.
    pub fn text(self) -> String {
        let percent = match (self.rate() * 100.0).round() {
            100.0 if self.rows < self.of => "over 99".to_owned(),
            0.0 if self.rows > 0 => "under 1".to_owned(),
            rounded => rounded.to_string(),
        };
        format!("{} of {} ({percent}%)", thousands(self.rows), thousands(self.of))
    }
}

impl Join {
    /// `"store" and "day" = "date"`.
    pub fn key_text(&self) -> String {
        let pair = |Key { column, other, .. }: &Key| {
            if column == other { format!("\"{column}\"") } else { format!("\"{column}\" = \"{other}\"") }
        };
        self.keys.iter().map(pair).collect::<Vec<_>>().join(" and ")
    }

    /// What was done, as a sentence.
    pub fn action(&self) -> String {
        let (into, table, key) = (&self.into, &self.table, self.key_text());
        match (self.kind, self.dated_by.as_ref().zip(self.before.as_ref())) {
            (JoinKind::Lookup, _) => format!("Each row of \"{into}\" looks up its row in \"{table}\", by {key}."),
            (JoinKind::Flag, _) => {
                format!("Each row of \"{into}\" is marked by whether \"{table}\" lists its {key}; not listed means no.")
            }
            (JoinKind::Summary, None) => {
                format!("Each row of \"{into}\" gets a summary of its rows in \"{table}\", by {key}.")
            }
            (JoinKind::Summary, Some((date, limit))) => format!(
                "Each row of \"{into}\" gets a summary of its rows in \"{table}\", by {key}, counting only those whose \
                 \"{date}\" is before its \"{limit}\"."
            ),
        }
    }

    /// The match rate on both sides, as a sentence.
    pub fn rates(&self) -> String {
        let (matched, used) = (self.matched.text(), self.used.text());
        format!("Rows with a match: {matched} in \"{}\", {used} in \"{}\".", self.into, self.table)
    }

    /// The columns added, as a sentence that names up to `most`.
    pub fn additions(&self, most: usize) -> String {
        let mut names: Vec<String> = self.columns.iter().map(|added| format!("\"{}\"", added.name)).collect();
        if names.len() > most {
            let more = names.split_off(most).len();
            names.push(format!("and {more} more"));
        }
        format!("Adds {}: {}.", counted(self.columns.len() as u64, "column"), names.join(", "))
    }
}
