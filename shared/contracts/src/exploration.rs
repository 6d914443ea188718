//! The exploration stage's output: every hypothesis that was tested, and what came of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::caveat::Caveat;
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
    /// Those that passed their test or came close, largest `strength` first.
    pub findings: Vec<Finding>,
    /// The whole log that the family-wise correction spans.
    pub tests: Vec<TestRecord>,
    pub figures: Vec<Figure>,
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
    pub status: FindingStatus,
    /// The class whose share each group's `value` is; None when it is the target's mean.
    pub class: Option<String>,
    pub groups: Vec<GroupStat>,
    /// The groups are ranges of a number or of time, in rising order.
    pub ordered: bool,
    /// Positions in `groups` of the two that `effect` compares.
    pub highest: usize,
    pub lowest: usize,
    /// The highest group's value less the lowest's.
    pub effect: f64,
    pub interval: Interval,
    /// The share of the target's variance that the groups account for; it ranks findings.
    pub strength: f64,
    pub rows: u64,
    pub p_adjusted: f64,
    /// The columns of a stronger finding that says much the same.
    pub overlaps: Option<Vec<String>>,
    pub proposer: Proposer,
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
    pub rows: u64,
    pub p_value: f64,
    pub p_adjusted: f64,
    pub proposer: Proposer,
}

/// A number that model-written code computed from the training rows. Shown with that code, and never confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    pub label: String,
    pub value: f64,
    pub code: Digest,
}
