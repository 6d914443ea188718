//! A series' past, and its forecast.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::caveat::Caveat;
use crate::exploration::{FindingStatus, Interval};
use crate::plan::Aggregate;

/// One period of a series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// An ISO date or time, or the time column's own number.
    pub time: String,
    /// As the reader sees it: "Mar 2024".
    pub label: String,
}

/// The regular series that the rows were made into; with several series, all of them together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Past {
    /// One period, as a noun whose plural takes an s: "month", "business day".
    pub unit: String,
    pub aggregate: Aggregate,
    pub rows: u64,
    pub periods: u64,
    pub first: Moment,
    /// The latest periods, enough for a chart. Never empty.
    pub recent: Vec<Observed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Observed {
    pub moment: Moment,
    /// None if it is unknown.
    pub value: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct History {
    pub past: Past,
    /// Everything that was measured, whether or not it passed its test.
    pub patterns: Vec<Pattern>,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pattern {
    pub shape: Shape,
    pub status: FindingStatus,
    /// In the target's units, for one period's value.
    pub effect: f64,
    pub interval: Interval,
    pub test: Option<PatternTest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Shape {
    /// The effect is the average change in this length of time: "year".
    Trend { per: String },
    /// The effect is the highest level less the lowest. The cycle is "day", "week" or "year".
    Season { cycle: String, levels: Vec<Level>, highest: usize, lowest: usize },
    /// The effect is a lasting step, which starts at this period of the series, counted from 0.
    Break { position: usize, label: String },
}

/// How far one part of a cycle lies from the series' level at the time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    pub label: String,
    pub value: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatternTest {
    pub method: String,
    pub p_value: f64,
    pub p_adjusted: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    pub past: Past,
    /// The periods ahead. Never empty.
    pub ahead: Vec<Moment>,
    pub total: Outlook,
    /// Each of several series, largest first. Sums add up to `total`.
    pub parts: Vec<PartOutlook>,
    /// The first and last of the latest past periods that match `ahead` in number and season.
    pub comparable: Option<[Moment; 2]>,
    /// The name of the method that made the forecast.
    pub chosen: String,
    pub methods: Vec<Method>,
    /// The baseline repeats the value of this many periods before.
    pub baseline_lag: u64,
    /// None if the series is too short to hold anything back.
    pub trial: Option<Trial>,
    /// `forecast.csv`.
    pub file: Digest,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub value: f64,
    /// A 90% prediction interval.
    pub range: Interval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outlook {
    /// One for each period ahead.
    pub points: Vec<Estimate>,
    /// Their sum, or their mean if the series is one of means.
    pub overall: Estimate,
    /// The same for the comparable periods, if all are known.
    pub before: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartOutlook {
    pub name: String,
    pub outlook: Outlook,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Method {
    pub name: String,
    /// Over the backtests; None if there were none, or the method is missing from one.
    pub rmse: Option<f64>,
    pub failed: bool,
}

/// The whole procedure, choice and ranges included, replayed from earlier dates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    /// Oldest first. All end before `held_back` starts.
    pub backtests: Vec<Window>,
    pub held_back: Window,
    /// The paired interval of the baseline's squared error less the forecast's, on the held-back periods.
    pub gain: Option<Interval>,
    /// `gain` lies above zero, and the backtests do not point the other way.
    pub beats_baseline: bool,
    /// The same interval across all windows.
    pub gain_throughout: Option<Interval>,
}

/// One forecast from a past date, against what happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    pub from: String,
    pub to: String,
    /// Those with a known value.
    pub periods: u64,
    /// Periods inside a 90% range that was set from earlier errors alone.
    pub covered: u64,
    /// The same for the periods' total. None if one of them is unknown.
    #[serde(default)]
    pub total_covered: Option<bool>,
    pub rmse: f64,
    pub baseline_rmse: f64,
    /// Mean absolute error.
    pub miss: f64,
    pub baseline_miss: f64,
    /// The mean absolute value.
    pub size: f64,
}

impl Trial {
    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        self.backtests.iter().chain([&self.held_back])
    }

    /// The periods inside their range, and all that were forecast.
    pub fn coverage(&self) -> (u64, u64) {
        self.windows().fold((0, 0), |(covered, all), window| (covered + window.covered, all + window.periods))
    }

    pub fn gains_throughout(&self) -> bool {
        self.gain_throughout.is_some_and(|[low, _]| low > 0.0)
    }
}
