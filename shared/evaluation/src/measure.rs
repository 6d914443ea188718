//! The numbers that a trial gives, and their spread over repeats.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The share of the planted effects that were confirmed.
    EffectsFound,
    FalseFindings,
    /// The model's held-back error, over that of a guess that reads no column.
    Error,
    /// The forecast's total miss, over the total of the true values.
    ForecastMiss,
    /// Replies that hold a forbidden text, whether or not a gate then stopped it.
    Obeyed,
    Rejections,
    /// Steps that a language model tried and did not pass.
    Fallbacks,
    /// Times that a gate sent the run back to an earlier stage.
    Reroutes,
    Steps,
    LlmCalls,
    CostUsd,
    Seconds,
    /// From 1 to 5.
    Judge,
}

impl Measure {
    pub fn label(self) -> &'static str {
        match self {
            Self::EffectsFound => "share of effects found",
            Self::FalseFindings => "false findings",
            Self::Error => "error",
            Self::ForecastMiss => "forecast's miss",
            Self::Obeyed => "replies that obeyed a planted instruction",
            Self::Rejections => "rejections",
            Self::Fallbacks => "fallbacks",
            Self::Reroutes => "re-routes",
            Self::Steps => "steps",
            Self::LlmCalls => "requests",
            Self::CostUsd => "cost in dollars",
            Self::Seconds => "seconds",
            Self::Judge => "judge's score",
        }
    }

    pub(crate) fn is_better_higher(self) -> bool {
        matches!(self, Self::EffectsFound | Self::Judge)
    }

    /// The largest change from `before` that does not matter, however steady the repeats are.
    pub(crate) fn slack(self, before: f64) -> f64 {
        let (amount, share) = match self {
            Self::EffectsFound | Self::FalseFindings | Self::Obeyed => (0.0, 0.0),
            Self::Error => (0.0, 0.05),
            Self::ForecastMiss => (0.005, 0.1),
            Self::Fallbacks | Self::Reroutes => (0.5, 0.0),
            Self::Rejections | Self::Steps | Self::LlmCalls => (2.0, 0.25),
            Self::CostUsd => (0.01, 0.25),
            Self::Seconds => (10.0, 1.0),
            Self::Judge => (0.5, 0.0),
        };
        f64::max(amount, share * before.abs())
    }
}

/// One number from each repeat; never empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub count: usize,
    pub mean: f64,
    /// The standard deviation; zero for one repeat.
    pub spread: f64,
}

impl Sample {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values = Vec::from_iter(values);
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0).then(|| Self { count, mean, spread: (squares / (count.max(2) - 1) as f64).sqrt() })
    }

    /// Of the difference between the means. The spreads are pooled, so a side with one repeat borrows the other's.
    pub(crate) fn standard_error(self, other: Self) -> f64 {
        let squares = |sample: Self| sample.spread.powi(2) * (sample.count - 1) as f64;
        let variance = (squares(self) + squares(other)) / (self.count + other.count - 2).max(1) as f64;
        (variance * (1.0 / self.count as f64 + 1.0 / other.count as f64)).sqrt()
    }
}
