//! The planning stage's output, and the questions it may ask first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::budget::Estimate;
use crate::caveat::Caveat;
use crate::joining::Joining;
use crate::memory::Recalled;
use crate::spec::RunOptions;

/// For one run. A stage that asks for more fails.
pub const MAX_QUESTIONS: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub task: Task,
    /// The column to predict, or the measure to forecast or break down. None for segmentation, and for a count.
    pub target: Option<String>,
    /// For a binary task, the class that counts as the event, spelled as in the file.
    pub positive: Option<String>,
    /// None where nothing is predicted.
    pub metric: Option<Metric>,
    pub time: Option<String>,
    /// Columns that make a date together with `time`, longest period first.
    #[serde(default)]
    pub time_parts: Vec<TimePart>,
    pub group: Option<String>,
    pub split: SplitKind,
    /// Set for a forecast. Its `group`, if any, names several series.
    pub horizon: Option<Horizon>,
    /// How the target's values combine within a period or a segment. Set for a forecast and a breakdown.
    pub aggregate: Option<Aggregate>,
    /// Set for a breakdown.
    pub focus: Option<Focus>,
    /// The number of segments, if the user gave one.
    pub segments: Option<u32>,
    /// How a binary prediction will be acted on, if the user said.
    pub policy: Option<Policy>,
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
    /// What the whole run is likely to use of the language model, if there is one.
    pub estimate: Option<Estimate>,
    /// The memories that the language model is given, at every stage that designs.
    #[serde(default)]
    pub remembered: Vec<Recalled>,
    /// Corrections that were made to tables with these columns. None is applied unless a person says so.
    #[serde(default)]
    pub offers: Vec<Recalled>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Binary,
    Multiclass,
    Regression,
    Forecast,
    Segmentation,
    /// Breaks a measure down by segment and period.
    Explain,
}

impl Task {
    pub fn has_classes(self) -> bool {
        matches!(self, Self::Binary | Self::Multiclass)
    }

    /// A model predicts the target of each row from its other columns.
    pub fn is_supervised(self) -> bool {
        self.has_classes() || self == Self::Regression
    }
}

impl Plan {
    pub fn with_offers_taken(&self, mut options: RunOptions) -> RunOptions {
        self.offers.iter().flat_map(|offer| &offer.correction).for_each(|correction| correction.apply_to(&mut options));
        options
    }

    /// Empty when there is no target, and no column has that name.
    pub fn target_name(&self) -> &str {
        self.target.as_deref().unwrap_or_default()
    }

    /// For the reader: the target's name, or else what the rows are.
    pub fn subject(&self) -> &str {
        self.target.as_deref().unwrap_or(&self.row_noun)
    }
}

/// A column that numbers the months of a year, say, or the days of a month.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TimePart {
    pub column: String,
    pub period: Period,
}

/// How far a forecast looks past the last period with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Horizon {
    pub periods: u32,
    pub period: Period,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    /// The time column holds plain numbers, such as years or week numbers, and their usual gap is one period.
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aggregate {
    Sum,
    Mean,
    /// The number of rows. There is no target.
    Count,
}

/// What a breakdown ranks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    /// Losses, or the lowest values.
    Low,
    High,
    /// What moved between two periods.
    Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Policy {
    /// This many of the table's rows can be acted on.
    Capacity { rows: u64 },
    /// This share of them, from 0 to 1.
    Share { share: f64 },
    /// The cost of each mistake, in any one unit.
    Costs { miss: f64, false_alarm: f64 },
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
    /// The options are `prediction`, `forecast`, `segmentation` or `explain`.
    Task,
    Time,
    /// See [`crate::budget::Spent::question`].
    Budget,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub topic: Topic,
    pub choice: String,
    /// The best option was taken because of `--yes`; nobody read the question.
    pub automatic: bool,
}
