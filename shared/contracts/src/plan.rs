//! The planning stage's output, and the questions it may ask first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::Caveat;
use crate::joining::Joining;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub task: Task,
    pub target: String,
    /// For a binary task, the class that counts as the event, spelled as in the file.
    pub positive: Option<String>,
    pub metric: Metric,
    pub time: Option<String>,
    pub group: Option<String>,
    pub split: SplitKind,
    /// How several tables were made into one. None for a lone table.
    pub joining: Option<Joining>,
    /// Every column of the table, in order.
    pub columns: Vec<PlannedColumn>,
    /// What the rows are, as a lowercase plural from the goal ("customers"), else "rows".
    pub row_noun: String,
    /// The goal asks "which", so the run ranks the rows.
    pub ranks_rows: bool,
    /// The part of the goal that this plan does not answer.
    pub unanswered: Option<String>,
    /// Each guess, with the flag that overrides it.
    pub assumptions: Vec<String>,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Binary,
    Multiclass,
    Regression,
}

/// Whether the labels beyond a target's two main ones are few enough to be slips, given the rows with any label.
pub fn are_strays(rows: u64, labelled: u64) -> bool {
    rows <= (labelled / 50).max(1)
}

/// Lower is better for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    LogLoss,
    Rmse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SplitKind {
    Stratified,
    Random,
    Group,
    Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedColumn {
    pub name: String,
    pub role: Role,
    /// Why the column is not a feature.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Feature,
    Target,
    Time,
    Group,
    Identifier,
    Personal,
    Leak,
    Constant,
    Excluded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub topic: Topic,
    pub text: String,
    /// Best first; never empty.
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Target,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub topic: Topic,
    pub choice: String,
    /// The best option was taken because of `--yes`; nobody read the question.
    pub automatic: bool,
}
