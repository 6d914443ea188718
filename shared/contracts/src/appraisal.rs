//! What is measured about a chosen model beyond its score. Training rows made each choice; held-back rows tested it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exploration::Interval;
use crate::plan::Policy;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub value: f64,
    pub interval: Interval,
}

/// Some of a column's values. Never those of free text or of personal data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Level {
    /// The ends are values from the training rows, and may be equal.
    Numbers {
        from: f64,
        to: f64,
    },
    /// Dates or times of day.
    Moments {
        from: String,
        to: String,
    },
    Category {
        label: String,
    },
    /// Categories that were rare or absent in the training rows.
    Other,
    Missing,
}

/// A way to predict that needs no model, on the same held-back rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rival {
    pub method: Method,
    /// In the model's metric.
    pub holdout: f64,
    /// The paired interval of this loss less the model's.
    pub gain: Interval,
    /// `gain` lies wholly above zero. For a number: the same interval of absolute errors does, and the loss is no higher.
    pub beaten: bool,
    /// In the reader's terms: the rate in its top fifth, its accuracy, or its average miss.
    pub score: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Method {
    /// Each row gets the training average of its level of one column.
    Lookup { column: String, entries: Vec<Entry> },
    /// A straight line in one column. A row with no value gets the average.
    Line { column: String, intercept: f64, slope: f64 },
    /// The average of the latest training rows, or of those of the same entity.
    RecentLevel { rows: u64, by: Option<String> },
}

impl Method {
    /// The column of a one-column rule.
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::Lookup { column, .. } | Self::Line { column, .. } => Some(column),
            Self::RecentLevel { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub level: Level,
    pub rows: u64,
    /// The positive class, or with more than two the likeliest; None for a number.
    pub class: Option<String>,
    /// The chance of that class, or the estimate.
    pub value: f64,
}

/// What acting on every held-back row at or above one probability would have done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// With none, as many rows are flagged as there are events.
    pub policy: Option<Policy>,
    pub threshold: f64,
    pub hits: u64,
    pub false_alarms: u64,
    pub misses: u64,
    /// Hits as a share of the flagged rows, if there are any.
    pub precision: Option<Estimate>,
    /// Hits as a share of the events, if there are any.
    pub recall: Option<Estimate>,
    pub cost: Option<Cost>,
}

/// Totals over the held-back rows, in the unit of the user's costs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    pub model: Estimate,
    pub acting_on_none: f64,
    pub acting_on_all: f64,
    /// Paired, against the cheaper of those two.
    pub saving: Estimate,
}

/// The events found in the top `share` of a ranking, as a share of all events. Lift is that over `share`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    pub share: f64,
    pub model: f64,
    pub rule: Option<f64>,
}

/// Rows ranked by their prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Band {
    pub rows: u64,
    /// Rows of the positive class; None for regression.
    pub events: Option<u64>,
    pub predicted: f64,
    pub actual: f64,
    pub interval: Interval,
}

/// Whether probabilities mean what they say: the positive class's, or with more than two the likeliest's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Calibration {
    /// Highest first.
    pub bands: Vec<Band>,
    /// The position of the band that is furthest off, among those that are off by much and beyond chance.
    pub poor_band: Option<usize>,
}

/// For a target that is a rating: the share of rows predicted to within one point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WithinOne {
    pub model: Estimate,
    /// By always naming the one rating that does best on the training rows.
    pub baseline: f64,
}

/// A regression's errors in a fifth of its estimates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub rows: u64,
    pub miss: f64,
    pub coverage: Estimate,
}

/// Rows on which the model errs more. An error is a wrong flag, a wrong class, or the size of a miss.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WeakSlice {
    pub column: String,
    pub level: Level,
    pub rows: u64,
    pub error: Estimate,
    pub error_elsewhere: f64,
}

/// How the held-back rows differ from the training rows, where that is by much and beyond chance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    /// Largest first.
    pub inputs: Vec<Shift>,
    pub target: Option<Shift>,
    /// The held-back rows in time order; empty without a time split.
    pub periods: Vec<PeriodError>,
    /// The error is clearly larger in the later half of the held-back rows.
    pub worsens: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shift {
    pub column: String,
    /// The level whose share moved most; None when the figures are a numeric target's averages.
    pub level: Option<Level>,
    pub training: f64,
    pub held_back: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PeriodError {
    pub period: Level,
    pub rows: u64,
    pub error: Estimate,
}

/// Partial dependence: the average prediction for some training rows, when all are given one value of an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Curve {
    /// The class whose chance is given; None for a number.
    pub class: Option<String>,
    /// Two or more: in rising order of the input, or for categories of the prediction.
    pub points: Vec<Point>,
    /// Set when the curve of a numeric input is close to a straight line.
    pub step: Option<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub level: Level,
    /// Its place along the input; None for a category.
    pub position: Option<f64>,
    pub value: f64,
}

/// The prediction moves by `change` for each `size`, a round number, that the input rises.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub size: f64,
    pub change: f64,
}
