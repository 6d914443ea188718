//! Groups of similar rows. Sizes, profiles and agreements were computed in Rust, from assignments.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::breakdown::Unused;
use crate::caveat::Caveat;
use crate::condition::Condition;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Segments {
    /// Largest first. A segment's number is its position, from 1.
    pub segments: Vec<Segment>,
    pub candidates: Vec<Grouping>,
    /// A position in `candidates`.
    pub chosen: usize,
    /// The share of rows that stay in their segment when it is fitted again on a resample.
    pub stability: f64,
    /// The same for a fit on the held-back rows alone. None if they are too few.
    pub replication: Option<f64>,
    pub unused: Vec<Unused>,
    /// JSON: how columns are scaled, and where the segments lie. It holds no code.
    pub saved_model: Digest,
    /// `segments.csv`.
    pub membership: Digest,
    pub caveats: Vec<Caveat>,
}

impl Segments {
    pub fn grouping(&self) -> &Grouping {
        &self.candidates[self.chosen]
    }
}

/// One way of dividing a sample of the training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grouping {
    pub method: Method,
    pub count: u32,
    pub columns: Vec<String>,
    /// The mean silhouette, from -1 to 1.
    pub separation: f64,
    /// Its mean over tables that have the same margins and correlations, but no groups.
    pub null_separation: f64,
    /// The separation is well beyond that of every such table.
    pub distinct: bool,
    pub stability: f64,
    /// The smallest group's share of the rows.
    pub smallest: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    KMeans,
    Mixture,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Segment {
    /// Its main traits: "high income, low age".
    pub name: String,
    pub rows: u64,
    /// One for each column that can be profiled, in the same order for every segment.
    pub traits: Vec<Trait>,
    pub rule: Option<Rule>,
    /// Its overlap (Jaccard) with its closest match, averaged over the resamples.
    pub stability: f64,
    pub replication: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trait {
    pub column: String,
    /// The category that most sets the segment apart. `value` is then its share, and otherwise the column's mean.
    pub category: Option<String>,
    /// None if the segment has no value in the column.
    pub value: Option<f64>,
    pub overall: f64,
    /// How far the segment lies from all rows, in standard deviations of the ranks or of the category's indicator.
    pub distance: f64,
}

/// Conditions that together pick out roughly one segment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub conditions: Vec<Condition>,
    /// The rows that meet them, and how many of those are in the segment.
    pub matched: u64,
    pub members: u64,
}
