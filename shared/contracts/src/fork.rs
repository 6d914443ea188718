//! A run that corrects an earlier one, and inherits the stages that the correction does not touch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::{Caveat, CaveatKind};
use crate::memory::ColumnCorrection;
use crate::stage::Stage;
use crate::wording::counted;
use crate::{Digest, RunId};

/// The steps whose code a person may replace, or add to. All but the first may be followed by a number.
pub const RECIPE_STEP: &str = "cleaning recipe";
pub const INQUIRY_STEP: &str = "inquiry";
pub const CANDIDATE_STEP: &str = "candidate";
pub const METHOD_STEP: &str = "forecast method";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ancestor {
    pub run: RunId,
    /// What differs from that run, in fixed words: `data`, `goal`, `model`, `code`, or an option's name.
    pub changed: Vec<String>,
    /// The models of earlier versions that were scored on this file's held-back rows. Other forks of those are not counted.
    pub models_scored: u32,
    /// Who started the earlier versions on this data. Four eyes keeps them from approving this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<String>,
    /// The columns that this run treats otherwise. They are remembered for whoever started it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<ColumnCorrection>,
}

impl Ancestor {
    /// The rest is filled in when the run starts.
    pub fn new(run: RunId) -> Self {
        Self { run, changed: Vec::new(), models_scored: 0, authors: Vec::new(), corrections: Vec::new() }
    }
}

/// For held-back rows that `looks` earlier models were scored on.
pub fn about_reuse(looks: u32, consequence: &str) -> Option<Caveat> {
    let text = format!(
        "The held-back rows had already scored at least {}. If those results guided the changes, {consequence}.",
        counted(looks.into(), "model")
    );
    (looks > 0).then(|| Caveat::general(CaveatKind::HoldoutReused, text))
}

/// A person's code for one step. It runs as untrusted, and meets the gates that a language model's would.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// As the run's steps name it.
    pub step: String,
    pub code: String,
}

impl Edit {
    /// Any other step is one of modeling's candidates.
    pub fn stage(&self) -> Stage {
        match self.step.as_str() {
            RECIPE_STEP => Stage::Clean,
            step if step.starts_with(INQUIRY_STEP) => Stage::Explore,
            _ => Stage::Model,
        }
    }
}

/// A correction to a run. What is left out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ForkRequest {
    /// Another goal. The options that said how the old one was meant, such as `target`, are dropped.
    pub goal: Option<String>,
    /// Uploaded datasets, in place of all the run's own.
    pub datasets: Vec<Digest>,
    /// Only the options to change. Lists grow, and null clears an option that may be null.
    #[schemars(with = "crate::spec::RunOptions")]
    pub options: serde_json::Map<String, serde_json::Value>,
    /// `provider/name`, from those that the server offers; `none` for the playbooks.
    pub model: Option<String>,
    /// Your own code for some of its steps. Empty code drops an earlier edit.
    pub edits: Vec<Edit>,
    /// Also apply the remembered corrections that the run's plan offers.
    pub remembered: bool,
}

/// What a new run takes from the one that it supersedes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inheritance {
    pub run: RunId,
    /// The first stage that is run again.
    pub from: Stage,
    /// The rows are the same, so those that were held back stay so.
    pub keeps_split: bool,
    /// Each a [`crate::plan::Answer`] that still applies.
    pub answers: Vec<Digest>,
}
