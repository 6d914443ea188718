//! The modeling stage's output. Every score in it was computed in Rust, from predictions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::appraisal::{
    Band, Calibration, Curve, Decision, Drift, Estimate, Gain, Rival, Spread, WeakSlice, WithinOne,
};
use crate::caveat::Caveat;
use crate::cleaning::Cleaned;
use crate::exploration::Interval;
use crate::plan::{Metric, Plan, Role, SplitKind};
use crate::profile::ColumnType;
use crate::record::Proposer;

/// Starts a failure's detail when the rest holds no value from the data and nothing that a job printed.
pub const NO_MODEL: &str = "no model could be built: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Modeled {
    pub metric: Metric,
    pub candidates: Vec<Candidate>,
    /// The name of the candidate that cross-validation chose.
    pub chosen: String,
    /// The source columns that the chosen model reads.
    pub inputs: Vec<String>,
    pub evaluation: Evaluation,
    /// Largest first.
    pub importance: Vec<Importance>,
    /// The chosen model, refitted on all labelled rows. Opened only inside the sandbox.
    pub saved_model: Digest,
    /// Model-written code runs when the saved model is opened.
    pub holds_model_code: bool,
    /// What turns a prediction into its 90% interval, by rising prediction; empty for classification.
    pub margins: Vec<Margin>,
    /// `scored.csv`, when the goal asks "which".
    pub scored: Option<Digest>,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// In the reader's words: "Boosted trees".
    pub name: String,
    pub proposer: Proposer,
    pub code: Digest,
    /// Cross-validated loss; None when the candidate failed.
    pub score: Option<f64>,
    pub failure: Option<String>,
}

/// The errors to allow for at the prediction `from`. They change evenly up to the next margin, and not beyond the ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Margin {
    pub from: f64,
    /// Added to a prediction, they give the ends of its interval.
    pub offsets: Interval,
}

/// The chosen model on the held-back rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    pub rows: u64,
    pub holdout: f64,
    pub holdout_interval: Interval,
    /// The loss of always predicting the training rows' class shares, or their mean.
    pub baseline: f64,
    /// The paired interval of baseline less holdout.
    pub gain: Interval,
    /// `gain` lies wholly above zero.
    pub beats_baseline: bool,
    /// The best one-column rule, if a column allows one; then, with a time split, the recent level.
    pub rivals: Vec<Rival>,
    /// None for regression.
    pub calibration: Option<Calibration>,
    pub within_one: Option<WithinOne>,
    pub weak_slices: Vec<WeakSlice>,
    pub drift: Drift,
    pub detail: EvaluationDetail,
}

impl Evaluation {
    pub fn rule(&self) -> Option<&Rival> {
        self.rivals.iter().find(|rival| rival.method.column().is_some())
    }

    pub fn recent_level(&self) -> Option<&Rival> {
        self.rivals.iter().find(|rival| rival.method.column().is_none())
    }

    /// The best of the rivals that the model did not clearly beat.
    pub fn unbeaten(&self) -> Option<&Rival> {
        self.rivals.iter().filter(|rival| !rival.beaten).min_by(|left, right| left.holdout.total_cmp(&right.holdout))
    }

    pub fn decision(&self) -> Option<&Decision> {
        if let EvaluationDetail::Binary { decision, .. } = &self.detail { Some(decision) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EvaluationDetail {
    Binary {
        auc: f64,
        auc_interval: Interval,
        /// Held-back rows of the positive class.
        events: u64,
        /// The rows in fifths by predicted probability, highest first.
        fifths: Vec<Band>,
        /// Empty when there is no event.
        gains: Vec<Gain>,
        decision: Box<Decision>,
    },
    Multiclass {
        accuracy: f64,
        accuracy_interval: Interval,
        /// The accuracy of always naming the commonest class.
        baseline_accuracy: f64,
        /// Rows by actual class, then predicted class, in the order of the classes.
        confusion: Vec<Vec<u64>>,
        /// For each class, the share of its rows that was named correctly; None if none was held back.
        recall: Vec<Option<Estimate>>,
    },
    Regression {
        /// Mean absolute error, in the target's units.
        typical_miss: f64,
        typical_miss_interval: Interval,
        baseline_miss: f64,
        /// The share of rows inside their 90% prediction interval.
        coverage: f64,
        coverage_interval: Interval,
        /// For each of `fifths`.
        spreads: Vec<Spread>,
        /// The rows in fifths by predicted value, highest first.
        fifths: Vec<Band>,
        /// Up to 400 rows, as predicted and actual.
        points: Vec<[f64; 2]>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Importance {
    pub column: String,
    /// The column's share of the loss that shuffling the inputs adds, on training folds.
    pub share: f64,
    pub direction: Option<Direction>,
    /// For the leading inputs.
    pub curve: Option<Curve>,
}

/// Where the prediction goes as a numeric input rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Mixed,
}

/// `problem.json`: what every exploration and modeling job is told about its tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Empty for segmentation.
    pub target: String,
    /// Empty for a numeric target.
    pub classes: Vec<String>,
    /// Set exactly when there are two classes, and one of them.
    pub positive: Option<String>,
    /// What findings and models may read: the features and the time column, in the file's order.
    pub inputs: Vec<Input>,
    pub time: Option<String>,
    pub group: Option<String>,
    pub split: SplitKind,
    pub seed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
}

impl Problem {
    pub fn new(plan: &Plan, cleaned: &Cleaned, seed: u32) -> Self {
        let named = |role| cleaned.with_role(role).next().map(|column| column.name.clone());
        let inputs = cleaned.columns.iter().filter(|column| matches!(column.role, Role::Feature | Role::Time));
        let positive = match cleaned.classes.as_slice() {
            [first, second] => Some(if plan.positive.as_ref() == Some(first) { first } else { second }.clone()),
            _ => None,
        };
        Self {
            target: plan.target_name().to_owned(),
            classes: cleaned.classes.clone(),
            positive,
            inputs: inputs.map(|column| Input { name: column.name.clone(), kind: column.kind }).collect(),
            time: named(Role::Time),
            group: named(Role::Group),
            split: cleaned.split.kind,
            seed,
        }
    }

    pub fn without(mut self, columns: &[String]) -> Self {
        self.inputs.retain(|input| !columns.contains(&input.name));
        self.time.take_if(|time| columns.contains(time));
        self
    }

    /// The target, the inputs and the group: the columns of the tables that jobs read.
    pub fn described(&self) -> Vec<(String, ColumnType)> {
        let kind = if self.classes.is_empty() { ColumnType::Float } else { ColumnType::Category };
        let target = (!self.target.is_empty()).then(|| (self.target.clone(), kind));
        let inputs = self.inputs.iter().map(|input| (input.name.clone(), input.kind));
        target.into_iter().chain(inputs).chain(self.group.clone().map(|group| (group, ColumnType::Category))).collect()
    }

    /// For a prompt, beside the columns' summaries.
    pub fn told(&self, shows_values: bool) -> serde_json::Value {
        let Self { target, classes, positive, time, group, split, .. } = self;
        let mut told = serde_json::json!({"target": target, "time": time, "group_not_an_input": group, "split": split});
        if shows_values {
            (told["classes"], told["positive"]) = (classes.clone().into(), positive.clone().into());
        } else {
            told["number_of_classes"] = classes.len().into();
        }
        told
    }

    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(|input| input.name.clone()).collect()
    }

    /// The position of the positive class among the classes.
    pub fn positive_index(&self) -> Option<usize> {
        self.classes.iter().position(|class| Some(class) == self.positive.as_ref())
    }
}
