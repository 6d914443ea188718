//! The exploration stage's output: every hypothesis that was tested, and what came of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::Caveat;
use crate::inquiry::Derived;
use crate::record::Proposer;

/// The ends of a 95% interval, unless a field says otherwise.
pub type Interval = [f64; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exploration {
    /// All labelled rows as one group.
    pub overall: GroupStat,
    /// Rows in each class, or in each bin of a numeric target.
    pub distribution: Vec<Bucket>,
    /// The class whose share `overall` gives; None for a numeric target.
    pub class: Option<String>,
    /// Those that passed their test or came close: those that the goal names, then the largest `strength` first.
    pub findings: Vec<Finding>,
    /// The whole log that the family-wise correction spans.
    pub tests: Vec<TestRecord>,
    /// The columns that findings and tests name, but that the table does not hold.
    #[serde(default)]
    pub derived: Vec<Derived>,
    /// Inputs that failed a gate when the run could not go back to cleaning. No finding or model uses them.
    pub left_out: Vec<String>,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bucket {
    pub label: String,
    pub rows: u64,
}

/// How the target differs between groups of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The columns that form the groups; the target is not among them.
    pub columns: Vec<String>,
    #[serde(default)]
    pub pattern: Pattern,
    pub status: FindingStatus,
    /// The class whose share each group's `value` is; None when it is the target's mean.
    pub class: Option<String>,
    pub groups: Vec<GroupStat>,
    /// The groups are ranges of a number or of time, or parts of a cycle, in rising order.
    pub ordered: bool,
    /// How the value runs across the ranges, if it has a clear shape.
    pub shape: Option<Shape>,
    /// Positions in `groups`.
    pub highest: usize,
    pub lowest: usize,
    /// The highest group's value less the lowest's; for an interaction, the difference between its two gaps.
    pub effect: f64,
    pub interval: Interval,
    /// The share of the target's variance that the groups account for; it ranks findings.
    pub strength: f64,
    pub rows: u64,
    pub p_adjusted: f64,
    /// The columns of a stronger finding that says much the same.
    pub overlaps: Option<Vec<String>>,
    /// That finding's pattern, since the time column can have several.
    #[serde(default)]
    pub overlaps_pattern: Pattern,
    /// Set for an interaction.
    pub crossing: Option<Crossing>,
    /// The gap within the groups of the other strong column that changes it most. Set for the leading findings.
    pub adjusted: Option<Adjusted>,
    /// Its groups and figures come from the held-back rows alone.
    #[serde(default)]
    pub held_back_only: bool,
    pub proposer: Proposer,
}

impl Finding {
    /// No other column was seen to reverse its gap, or to account for most of it.
    pub fn stands(&self) -> bool {
        self.adjusted.as_ref().is_none_or(|adjusted| adjusted.standing == Standing::Holds)
    }
}

/// What a hypothesis claims. All but the first two are about the time column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// The target differs between groups.
    #[default]
    Groups,
    /// The gap across the second column depends on the first.
    Interaction,
    Trend,
    /// A step in the level.
    Break,
    Hour,
    Weekday,
    Month,
}

impl Pattern {
    /// For a season, what forms its groups.
    pub fn cycle(self) -> Option<&'static str> {
        match self {
            Self::Hour => Some("the time of day"),
            Self::Weekday => Some("the day of the week"),
            Self::Month => Some("the month of the year"),
            Self::Groups | Self::Interaction | Self::Trend | Self::Break => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Rises,
    Falls,
    Peaks,
    Dips,
}

/// The gap between two halves of the second column, in each half of the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Crossing {
    /// The first column's halves; the one with the wider gap first.
    pub within: [String; 2],
    /// The second column's halves; the one that is higher there first.
    pub compared: [String; 2],
    /// In the order of `within`. The first is positive.
    pub gaps: [f64; 2],
}

/// A finding's highest group less its lowest, among rows that are alike in another column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Adjusted {
    pub by: String,
    /// Of the finding on that column.
    pub pattern: Pattern,
    pub effect: f64,
    pub interval: Interval,
    pub rows: u64,
    pub standing: Standing,
}

/// Declared gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Reverses,
    /// Most of the gap is gone.
    Vanishes,
    /// Neither was shown.
    Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    /// A claim about the population that passed its corrected test.
    Confirmed,
    Exploratory,
    /// A plain fact about this table.
    Descriptive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GroupStat {
    /// A category as in the file, a range such as "6 to 20", or "missing".
    pub label: String,
    pub rows: u64,
    /// Rows of the class in question; None for a numeric target.
    pub events: Option<u64>,
    pub value: f64,
    pub interval: Interval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestRecord {
    pub columns: Vec<String>,
    pub method: String,
    /// Suggested by looking at the training rows, so tested on the held-back rows alone.
    pub held_back_only: bool,
    /// Zero if its job failed. It then has a p-value of one, and still counts in the correction.
    pub rows: u64,
    pub p_value: f64,
    pub p_adjusted: f64,
    pub proposer: Proposer,
}
