//! The cleaning stage's output.
//!
//! Every table is Parquet, keeps the user's column names, and starts with [`crate::profile::ROW_ID`].
//! Integers are int64, floats float64, booleans bool, categories and text strings, dates date32, datetimes
//! timestamp[us] and times time64[us]; all are nullable. The target is a string that is one of `classes`, or a float64.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::caveat::Caveat;
use crate::plan::{Role, SplitKind};
use crate::profile::{ColumnType, Format, Personal};
use crate::record::Proposer;

/// The int64 column that gives each labelled row its cross-validation fold, from 0. With a time split the folds are
/// consecutive periods, a fold is predicted only from those before it, and held-back rows extend the last fold.
pub const FOLD: &str = "__fold__";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cleaned {
    pub rows_in: u64,
    /// Every column of the file, in order.
    pub columns: Vec<CleanColumn>,
    /// The target's labels as spelled in the file, sorted; empty for regression.
    pub classes: Vec<String>,
    pub split: Split,
    pub tables: Tables,
    pub recipe: Recipe,
    pub repairs: Vec<Repair>,
    #[serde(default)]
    pub doubts: Vec<Doubt>,
    #[serde(default)]
    pub gaps: Vec<Gaps>,
    /// CSV: a line for each change, with its `row` (the first data row is 1), `column`, `rule`, `before` and `after`.
    pub change_log: Digest,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CleanColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    pub role: Role,
    /// After cleaning.
    pub missing: u64,
    /// Why the column is not a feature.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Split {
    pub kind: SplitKind,
    pub train_rows: u64,
    pub holdout_rows: u64,
    /// Rows with no target value: on neither side, but still cleaned and scored.
    pub unlabelled_rows: u64,
    pub folds: u32,
    /// Parquet: each row's side and fold. Re-routes inherit it.
    pub assignment: Digest,
}

/// "Inputs" are the columns whose role is feature, time or group. No other column reaches analysis code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tables {
    /// Training rows: inputs, target and [`FOLD`].
    pub train: Digest,
    /// The same before the recipe, if a language model's recipe changed them: it could have hidden a leak.
    pub train_before_recipe: Option<Digest>,
    /// Held-back rows: inputs only.
    pub holdout_inputs: Digest,
    /// Held-back rows, in the same order: the target only. No job that holds model-written code mounts it.
    pub holdout_labels: Digest,
    /// Training and held-back rows together: inputs, target and [`FOLD`].
    pub labelled: Digest,
    /// Rows with no target value: inputs only.
    pub unlabelled: Digest,
    /// Every row and column in the file's order, without the row id (a row's position is its id): `cleaned.parquet`.
    pub export: Digest,
}

/// What cleaning a new file needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recipe {
    /// What the built-in repairs learnt from the training rows. They run before the code. It may hold personal values,
    /// so no job mounts it.
    pub built_in: Option<Digest>,
    pub code: Digest,
    /// What the code learnt from the training rows.
    pub state: Digest,
    /// The columns that the code is given: the inputs, less personal data and kept columns.
    pub columns: Vec<String>,
    /// How each column's text was read.
    pub formats: BTreeMap<String, Format>,
    pub proposer: Proposer,
    pub seen: Seen,
    /// None if no input holds personal data.
    pub masking: Option<Masking>,
}

/// How personal values became tokens in every table but the export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Masking {
    pub columns: BTreeMap<String, Mask>,
    /// Parquet: each value and its token. No job mounts it.
    pub tokens: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mask {
    /// Each cell is one token.
    Cells(Personal),
    /// Free text keeps its other words.
    Mentions,
}

/// What the labelled rows held in the recipe's columns, once cleaned. A new file is compared with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    /// The least and the greatest value of each column of numbers.
    pub ranges: BTreeMap<String, [f64; 2]>,
    /// Columns with very many categories are left out.
    pub categories: BTreeMap<String, BTreeSet<String>>,
}

impl Recipe {
    /// A playbook recipe that is given no column.
    pub fn new(code: Digest, state: Digest) -> Self {
        Self {
            built_in: None,
            code,
            state,
            columns: Vec::new(),
            formats: BTreeMap::new(),
            proposer: Proposer::Playbook,
            seen: Seen::default(),
            masking: None,
        }
    }
}

/// One rule's changes to one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub column: String,
    /// In the reader's words: "placeholder for a missing value".
    pub rule: String,
    pub cells: u64,
    /// None where it could show personal data.
    pub example: Option<Change>,
    /// The flag that prevents it, if one does.
    #[serde(rename = "override")]
    pub prevented_by: Option<String>,
}

/// Cells that look wrong, and were left as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Doubt {
    pub column: String,
    pub cells: u64,
    /// In the reader's words. It holds no personal value.
    pub reason: String,
}

/// A column's missing cells, and what is done about them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gaps {
    pub column: String,
    pub cells: u64,
    pub strategy: Strategy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Median,
    Commonest,
    OwnCategory,
    CarriedForward,
    Interpolated,
    LeftEmpty,
    /// What modeling does with an input that is not text.
    MedianInFolds,
    /// For the target.
    RowsUnused,
}

impl Strategy {
    pub fn words(self) -> &'static str {
        match self {
            Self::Median => "the median",
            Self::Commonest => "the commonest value",
            Self::OwnCategory => "a category of its own, \"missing\"",
            Self::CarriedForward => "the last value in time, carried forward",
            Self::Interpolated => "interpolated in time",
            Self::LeftEmpty => "left empty",
            Self::MedianInFolds => "the training fold's median, with a flag; boosted trees take the gap as it is",
            Self::RowsUnused => "these rows are not learnt from",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Cleaned {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &CleanColumn> {
        self.columns.iter().filter(move |column| column.role == role)
    }
}
