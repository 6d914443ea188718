//! What people ask Assay to keep: definitions, corrections to columns, and approved queries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reading::ColumnOptions;
use crate::spec::RunOptions;
use crate::wording::word;
use crate::{Digest, MemoryId, Millis, RunId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub id: MemoryId,
    pub kind: MemoryKind,
    pub scope: MemoryScope,
    /// The definition, the reason for a correction, or the question that a query answers.
    pub text: String,
    pub sql: Option<String>,
    pub correction: Option<ColumnCorrection>,
    pub importance: Importance,
    /// From importance, age and disuse. The weakest is evicted first.
    pub strength: f64,
    /// Too weak to be recalled. Editing it revives it.
    pub faded: bool,
    pub author: String,
    pub written_at: Millis,
    pub used_at: Option<Millis>,
    pub uses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    Definition,
    Correction,
    Query,
}

/// Whose runs and questions a memory reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    /// Only its author's.
    #[default]
    Personal,
    /// Those of everyone in the tenant.
    Team,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MemoryImportance")]
pub enum Importance {
    Low,
    #[default]
    Normal,
    High,
    /// It never fades and is never evicted. A pinned definition is recalled whatever is asked.
    Pinned,
}

/// A definition, unless it has `sql`, `turn` or `correction`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewMemory {
    /// Your own words. With `turn`, the default is its question.
    pub text: String,
    pub scope: MemoryScope,
    pub importance: Importance,
    /// Your own query, which answers `text`.
    pub sql: Option<String>,
    /// An answered turn, whose query you approve.
    pub turn: Option<TurnOf>,
    /// It is offered for files with the columns of `run`.
    pub correction: Option<ColumnCorrection>,
    pub run: Option<RunId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TurnOf {
    pub conversation: RunId,
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SavedMemory {
    #[serde(flatten)]
    pub memory: Memory,
    /// What the quota pushed out to make room.
    pub evicted: Vec<Memory>,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryChange {
    pub text: Option<String>,
    /// For a query.
    pub sql: Option<String>,
    pub scope: Option<MemoryScope>,
    pub importance: Option<Importance>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    pub erased: u64,
}

/// A memory, as a run or a turn was given it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    pub id: MemoryId,
    pub scope: MemoryScope,
    pub text: String,
    pub sql: Option<String>,
    pub correction: Option<ColumnCorrection>,
}

impl Recalled {
    /// For a person or a model to read.
    pub fn words(&self) -> String {
        match &self.correction {
            Some(correction) if self.text.is_empty() => correction.words(),
            Some(correction) => format!("{} ({})", correction.words(), self.text),
            None => self.text.clone(),
        }
    }
}

impl Memory {
    pub fn words(&self) -> String {
        Recalled::from(self.clone()).words()
    }
}

impl From<Memory> for Recalled {
    fn from(Memory { id, scope, text, sql, correction, .. }: Memory) -> Self {
        Self { id, scope, text, sql, correction }
    }
}

/// All that a run's options say of one column, apart from making it the target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ColumnCorrection {
    pub column: String,
    #[serde(default, rename = "use")]
    pub usage: Option<ColumnUse>,
    /// Repair nothing in it.
    #[serde(default)]
    pub keep: bool,
    #[serde(default)]
    pub reading: ColumnOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnUse {
    Exclude,
    Include,
    Time,
    Group,
}

/// Flags name a column in any case.
pub fn folded(column: &str) -> String {
    column.trim().to_lowercase()
}

/// Equal for tables with the same columns, in any order and case.
pub fn layout_of(columns: &[String]) -> Digest {
    let mut names = Vec::from_iter(columns.iter().map(|name| folded(name)));
    names.sort();
    Digest::of_parts(names)
}

impl ColumnCorrection {
    pub fn all_in(options: &RunOptions) -> Vec<Self> {
        let mut all = BTreeMap::new();
        let mut set = |name: &String, change: &dyn Fn(&mut Self)| {
            change(all.entry(folded(name)).or_insert_with(|| Self::nothing(name.trim())));
        };
        // A column that is included and has a role as well is known by its role.
        let uses = [
            (ColumnUse::Include, options.include.as_slice()),
            (ColumnUse::Exclude, &options.exclude),
            (ColumnUse::Time, options.time.as_slice()),
            (ColumnUse::Group, options.group.as_slice()),
        ];
        for (usage, names) in uses {
            names.iter().for_each(|name| set(name, &|it| it.usage = Some(usage)));
        }
        options.keep.iter().for_each(|name| set(name, &|it| it.keep = true));
        options.reading.columns.iter().for_each(|(name, reading)| set(name, &|it| it.reading = reading.clone()));
        all.into_values().filter(|correction| !correction.is_empty()).collect()
    }

    /// The columns that `after` treats otherwise than `before`. One that it no longer mentions is empty.
    pub fn between(before: &RunOptions, after: &RunOptions) -> Vec<Self> {
        let (before, after) = (Self::all_in(before), Self::all_in(after));
        let dropped = before.iter().filter(|old| !after.iter().any(|new| new.is_about(&old.column)));
        let changed = after.iter().filter(|new| !before.iter().any(|old| old.means(new)));
        dropped.map(|old| Self::nothing(&old.column)).chain(changed.cloned()).collect()
    }

    fn nothing(column: &str) -> Self {
        Self { column: column.to_owned(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::nothing(&self.column)
    }

    pub fn is_about(&self, column: &str) -> bool {
        folded(&self.column) == folded(column)
    }

    pub fn means(&self, other: &Self) -> bool {
        self.is_about(&other.column)
            && (self.usage, self.keep, &self.reading) == (other.usage, other.keep, &other.reading)
    }

    /// Whether the options leave room for it: they say nothing of its column, and its role is free.
    pub fn fits(&self, options: &RunOptions) -> bool {
        let is_taken = match self.usage {
            Some(ColumnUse::Time) => options.time.is_some(),
            Some(ColumnUse::Group) => options.group.is_some(),
            _ => false,
        };
        let is_target = options.target.as_ref().is_some_and(|target| self.is_about(target));
        !is_taken && !is_target && !Self::all_in(options).iter().any(|given| given.is_about(&self.column))
    }

    /// What the options say already wins.
    pub fn apply_to(&self, options: &mut RunOptions) {
        if !self.fits(options) {
            return;
        }
        let column = || self.column.clone();
        match self.usage {
            Some(ColumnUse::Exclude) => options.exclude.push(column()),
            Some(ColumnUse::Include) => options.include.push(column()),
            Some(ColumnUse::Time) => options.time = Some(column()),
            Some(ColumnUse::Group) => options.group = Some(column()),
            None => {}
        }
        options.keep.extend(self.keep.then(column));
        if self.reading != ColumnOptions::default() {
            options.reading.columns.insert(column(), self.reading.clone());
        }
    }

    /// Such as `leave out "duration"`.
    pub fn words(&self) -> String {
        let ColumnOptions { kind, decimal, date_order, missing, not_missing, personal } = &self.reading;
        let usage = self.usage.map(|usage| match usage {
            ColumnUse::Exclude => "leave out {}".to_owned(),
            ColumnUse::Include => "use {} anyway".to_owned(),
            ColumnUse::Time => "order the rows by {}".to_owned(),
            ColumnUse::Group => "group the rows by {}".to_owned(),
        });
        let parts = [
            usage,
            self.keep.then(|| "repair nothing in {}".to_owned()),
            kind.map(|kind| format!("read {{}} as {}", word(kind))),
            decimal.map(|mark| format!("read {{}} with a decimal {}", word(mark))),
            date_order.map(|order| format!("read the dates in {{}} as {}", word(order))),
            (missing.len() + not_missing.len() > 0).then(|| "change what counts as missing in {}".to_owned()),
            personal.map(|is| format!("treat {{}} as {}personal data", if is { "" } else { "not " })),
        ];
        let name = format!("\"{}\"", self.column);
        let named = |(at, part): (usize, String)| part.replace("{}", if at == 0 { &name } else { "it" });
        Vec::from_iter(parts.into_iter().flatten().enumerate().map(named)).join(", and ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn options(fields: Value) -> RunOptions {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_correction_is_what_changed_and_gives_the_same_options_again() {
        let before = options(json!({"exclude": ["Old", "same"], "target": "paid"}));
        let typed = json!({"columns": {"zip": {"type": "category"}}});
        let after = options(json!({"exclude": ["SAME"], "keep": ["zip"], "time": "day", "reading": typed}));
        let words = Vec::from_iter(ColumnCorrection::between(&before, &after).iter().map(ColumnCorrection::words));
        assert_eq!(words, ["", "order the rows by \"day\"", "repair nothing in \"zip\", and read it as category"]);

        let mut again = RunOptions::default();
        ColumnCorrection::all_in(&after).iter().for_each(|correction| correction.apply_to(&mut again));
        assert_eq!(again, after);
    }

    #[test]
    fn a_flag_wins_over_a_remembered_correction() {
        let flags = options(json!({"include": ["Spend"], "target": "paid", "time": "day"}));
        let mut corrected = flags.clone();
        let remembered = options(json!({"exclude": ["spend", "PAID"], "time": "hour"}));
        ColumnCorrection::all_in(&remembered).iter().for_each(|correction| correction.apply_to(&mut corrected));
        assert_eq!(corrected, flags);
    }
}
