//! A measure, broken down by segment and period. Every figure is a plain fact about the table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::caveat::Caveat;
use crate::condition::Condition;
use crate::plan::Aggregate;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breakdown {
    pub sought: Sought,
    pub aggregate: Aggregate,
    /// For a change: the earlier period and the later one. Rows outside them are in no figure.
    pub periods: Option<[String; 2]>,
    /// What `persistence` counts: `day`, `month`, `quarter` or `year`. None when no dates were divided.
    #[serde(default)]
    pub period_unit: Option<String>,
    pub whole: Amounts,
    /// Best first. Each holds only rows that no earlier one holds, so with `rest` they add up to `whole`.
    pub leaders: Vec<Slice>,
    pub rest: Amounts,
    /// The most telling columns, each on its own. They overlap each other and the leaders.
    pub views: Vec<View>,
    /// Every column that the measure was broken down by.
    pub dimensions: Vec<String>,
    pub unused: Vec<Unused>,
    /// How many segments were compared to find the first leader.
    pub compared: u64,
    /// `breakdown.csv`.
    pub table: Digest,
    pub caveats: Vec<Caveat>,
}

/// What segments are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sought {
    /// A total below zero.
    Loss,
    Low,
    High,
    Change,
}

/// The measure in some rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Amounts {
    /// For a change, in both periods.
    pub rows: u64,
    /// The total or the mean; for a change, in the later period. None for the mean of no rows.
    pub value: Option<f64>,
    /// What adds up over segments: the total, the pull on the overall mean, or the part of the change.
    pub contribution: f64,
    /// The total of the rows below zero, and their number.
    pub losses: f64,
    pub losing_rows: u64,
    pub shift: Option<Shift>,
}

/// A contribution to a change, which is `mix` plus `rate`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shift {
    /// The total or the mean in the earlier period.
    pub before: Option<f64>,
    /// In each period.
    pub rows: [u64; 2],
    /// From having more or fewer rows; for a mean, a greater or smaller share of them.
    pub mix: f64,
    /// From the amount per row.
    pub rate: f64,
}

/// A segment, and how well it holds up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Slice {
    pub conditions: Vec<Condition>,
    pub amounts: Amounts,
    /// Every other row.
    pub others: Amounts,
    /// Rows that meet the conditions, but are counted under an earlier leader.
    pub ceded_rows: u64,
    /// Its gap is wider than a search of this many segments finds by chance, if rows are independent.
    pub stands_out: bool,
    pub within: Option<Within>,
    /// The periods in which it points the same way, and those in which it can be judged.
    pub persistence: Option<[u32; 2]>,
    /// Most of its gap comes from three rows or fewer.
    pub rests_on_few: bool,
}

/// A gap, when only rows that agree on another column are compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Within {
    pub column: String,
    /// The share of the gap that remains. Below zero, it reverses.
    pub kept: f64,
}

impl Within {
    pub fn survives(&self) -> bool {
        self.kept >= 0.5
    }

    /// A remainder just below zero is noise around nothing.
    pub fn reverses(&self) -> bool {
        self.kept < -0.15
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct View {
    pub column: String,
    /// They add up to the whole. Bands and periods are in their own order, and categories by contribution.
    pub lines: Vec<Line>,
    pub lead: Slice,
    /// Columns that group the rows more finely or more coarsely along the same lines.
    pub merged: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub label: String,
    pub amounts: Amounts,
    /// It is part of the view's lead.
    pub leads: bool,
}

/// An input that a task could not use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unused {
    pub column: String,
    /// A clause: "it is free text".
    pub reason: String,
}
