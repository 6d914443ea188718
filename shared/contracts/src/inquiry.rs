//! What a language model's own code worked out during exploration. It is always shown with that code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::profile::ColumnType;
use crate::record::Proposer;

/// One number, or one for each of a few groups. It describes the rows that the code read, and is never confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    /// The model's words for what is measured, checked for numbers and claims.
    pub label: String,
    pub kind: FigureKind,
    /// Never empty.
    pub values: Vec<FigureValue>,
    /// The rows that the code was given.
    pub rows: u64,
    /// They were the training rows, so a count or a total is short of the whole table's.
    pub training_only: bool,
    pub code: Digest,
    #[serde(default = "language_model")]
    pub proposer: Proposer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FigureKind {
    Count,
    /// From 0 to 1.
    Share,
    /// In the unit of its column.
    Amount,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FigureValue {
    /// Values from the data, a range, or checked words. None for a lone number.
    pub group: Option<String>,
    pub value: f64,
    /// The rows in the group, as the code counted them.
    pub rows: Option<u64>,
}

/// A column that the model's code makes from each row's inputs, so that a hypothesis can be about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Derived {
    /// The model's words, checked for numbers and claims. No column of the table has this name.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// The inputs that the code was given.
    pub sources: Vec<String>,
    pub code: Digest,
    #[serde(default = "language_model")]
    pub proposer: Proposer,
}

fn language_model() -> Proposer {
    Proposer::Model
}
