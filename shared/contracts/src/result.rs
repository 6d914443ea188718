//! `result.json`: the run's answer for programs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::Caveat;
use crate::cleaning::CleanColumn;
use crate::control::RunStatus;
use crate::exploration::{FindingStatus, Interval};
use crate::modeling::{Evaluation, Importance};
use crate::plan::{Metric, Plan, Question, SplitKind};
use crate::record::{Proposer, Usage};
use crate::stage::{AttemptSummary, Stage};
use crate::{Digest, RunId};

pub const RESULT_FILE: &str = "result.json";
pub const RESULT_FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunResult {
    pub format: u32,
    pub run_id: RunId,
    pub status: RunStatus,
    #[serde(flatten)]
    pub analysis: Analysis,
    pub stages: Vec<StageLine>,
    pub usage: Usage,
    /// What the run waits to be told.
    pub question: Option<Question>,
    /// Why the run failed.
    pub error: Option<String>,
    pub signature: Option<Signature>,
}

/// The part of the result that the report is about. Empty until the run gets that far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Analysis {
    /// The run that this one corrects.
    #[serde(default)]
    pub supersedes: Option<RunId>,
    pub plan: Option<Plan>,
    pub answer: Option<FirstScreen>,
    pub columns: Vec<CleanColumn>,
    pub findings: Vec<FindingLine>,
    pub model: Option<ModelLine>,
    pub forecast: Option<Vec<ForecastPoint>>,
    /// Gravest first.
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FirstScreen {
    pub headline: String,
    pub trust: String,
    pub next_steps: Vec<String>,
    pub unanswered: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FindingLine {
    /// The finding's columns, then the target.
    pub columns: Vec<String>,
    pub text: String,
    pub status: FindingStatus,
    pub effect: f64,
    pub interval: Option<Interval>,
    pub rows: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelLine {
    pub metric: Metric,
    pub holdout: f64,
    pub baseline: f64,
    pub beats_baseline: bool,
    pub inputs: Vec<String>,
    pub split: SplitKind,
    /// For a model of a class or a number.
    pub details: Option<ModelDetails>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelDetails {
    /// Whether the paired interval against the best one-column rule lies above zero; None when there is no such rule.
    pub beats_rule: Option<bool>,
    pub evaluation: Evaluation,
    /// Empty unless the model beats the baseline.
    pub importance: Vec<Importance>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForecastPoint {
    pub time: String,
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageLine {
    pub stage: Stage,
    pub attempt: u32,
    pub proposer: Proposer,
    /// `passed`, `asked`, `sent_back` or `failed`.
    pub outcome: String,
    /// From the run that this one supersedes.
    #[serde(default)]
    pub inherited: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    pub by: String,
    /// RFC 3339, in UTC.
    pub at: String,
    /// Signed in advance with `--yes`, before the draft existed.
    pub automatic: bool,
    /// The draft that was signed.
    pub draft: Digest,
}

impl RunResult {
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    pub fn new(run_id: RunId, status: RunStatus, analysis: Analysis, history: &[AttemptSummary]) -> Self {
        let mut usage = Usage::default();
        let mut stages = Vec::new();
        for done in history {
            usage += done.usage;
            let outcome = done.outcome.name().to_owned();
            stages.push(StageLine {
                stage: done.stage,
                attempt: done.attempt,
                proposer: done.proposer,
                outcome,
                inherited: done.inherited,
            });
        }
        Self {
            format: RESULT_FORMAT,
            run_id,
            status,
            analysis,
            stages,
            usage,
            question: None,
            error: None,
            signature: None,
        }
    }
}
