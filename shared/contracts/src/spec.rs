//! What a user asked for. The root artifact of a run, beside the dataset.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::budget::Budget;
use crate::fork::{Ancestor, Edit};
use crate::joining::JoinOptions;
use crate::oversight::Pause;
use crate::plan::{Aggregate, Period, Policy, Task};
use crate::reading::ReadOptions;
use crate::stage::Stage;

pub const HORIZONS: RangeInclusive<u32> = 1..=1000;
pub const SEGMENTS: RangeInclusive<u32> = 2..=20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSpec {
    pub dataset: Digest,
    /// The file's name, without its folder.
    pub dataset_name: String,
    /// Further files, to be joined to the first.
    #[serde(default)]
    pub related: Vec<NamedDataset>,
    pub goal: String,
    pub options: RunOptions,
    /// `provider/name`. Without one the playbooks do all the work.
    pub model: Option<String>,
    /// Who started the run, for their budget.
    #[serde(default)]
    pub user: Option<String>,
    /// The run that this one corrects.
    #[serde(default)]
    pub supersedes: Option<Ancestor>,
    #[serde(default)]
    pub edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "Prompts::is_empty")]
    pub prompts: Prompts,
    /// Set when an operator's rollout chose `model` or `prompts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Enrolment>,
}

/// Texts that take the place of built-in prompts, by names such as `planning/plan.md`.
pub type Prompts = BTreeMap<String, String>;

/// The edition of runs with no language model.
pub const PLAYBOOKS: &str = "playbooks";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Enrolment {
    pub name: String,
    /// The model that the run asked for.
    pub asked_for: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedDataset {
    pub dataset: Digest,
    pub name: String,
}

/// The user's overrides and limits. An override always wins over a guess.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    pub target: Option<String>,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
    pub task: Option<Task>,
    /// The class that counts as the event, spelled as in the file.
    pub positive: Option<String>,
    pub time: Option<String>,
    pub group: Option<String>,
    /// How many periods to forecast.
    pub horizon: Option<u32>,
    pub period: Option<Period>,
    pub aggregate: Option<Aggregate>,
    /// How many segments to form.
    pub segments: Option<u32>,
    pub policy: Option<Policy>,
    /// Columns whose values cleaning must not repair.
    pub keep: Vec<String>,
    pub reading: ReadOptions,
    pub joining: JoinOptions,
    /// Sizes the model search.
    pub time_budget_seconds: u32,
    pub max_cost_usd: Option<f64>,
    pub max_tokens: Option<u64>,
    /// Requests to a provider, retries included.
    pub max_calls: Option<u64>,
    pub privacy: Privacy,
    pub seed: u32,
    /// Where to wait for an approver, beside the pauses of the tenant's policy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pauses: Vec<Pause>,
    /// The journals of a run to replay. Their replies answer every prompt, and no provider is called.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replay: Vec<Digest>,
}

/// What a language model, and code that it wrote, may see. Declared strictest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Privacy {
    /// The model sees the goal, and columns' names, types and counts, but no value.
    Schema,
    /// It also sees values, with tokens in place of personal data.
    #[default]
    Masked,
    /// Nothing is replaced.
    Full,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            target: None,
            exclude: Vec::new(),
            include: Vec::new(),
            task: None,
            positive: None,
            time: None,
            group: None,
            horizon: None,
            period: None,
            aggregate: None,
            segments: None,
            policy: None,
            keep: Vec::new(),
            reading: ReadOptions::default(),
            joining: JoinOptions::default(),
            time_budget_seconds: 10,
            max_cost_usd: None,
            max_tokens: None,
            max_calls: None,
            privacy: Privacy::default(),
            seed: 0,
            pauses: Vec::new(),
            replay: Vec::new(),
        }
    }
}

impl RunOptions {
    pub fn budget(&self) -> Budget {
        Budget { usd: self.max_cost_usd, tokens: self.max_tokens, calls: self.max_calls }
    }
}

impl RunSpec {
    /// Every file of the run, the first one first.
    pub fn files(&self) -> Vec<NamedDataset> {
        let first = NamedDataset { dataset: self.dataset.clone(), name: self.dataset_name.clone() };
        [first].into_iter().chain(self.related.iter().cloned()).collect()
    }

    /// Equal for two requests that mean the same run. The name of a lone file plays no part.
    pub fn identity(&self) -> Digest {
        let joined = if self.related.is_empty() { Vec::new() } else { self.files() };
        let corrected = self.supersedes.as_ref().map(|ancestor| &ancestor.run);
        let meaning =
            serde_json::json!([self.dataset, joined, self.goal, self.options, self.model, corrected, self.edits]);
        let prompts = if self.prompts.is_empty() { String::new() } else { serde_json::json!(self.prompts).to_string() };
        Digest::of(format!("{meaning}{prompts}"))
    }

    /// Names what proposes the run's work, so that an operator can find all that it produced.
    pub fn edition(&self) -> String {
        match (&self.rollout, &self.model) {
            (Some(rollout), _) => rollout.name.clone(),
            (None, None) => PLAYBOOKS.to_owned(),
            (None, Some(model)) if self.prompts.is_empty() => model.clone(),
            (None, Some(model)) => {
                format!("{model}+{}", Digest::of(serde_json::json!(self.prompts).to_string()).short())
            }
        }
    }

    /// The request as it was made, before any rollout changed it.
    pub fn as_asked(mut self) -> Self {
        if let Some(rollout) = self.rollout.take() {
            (self.model, self.prompts) = (Some(rollout.asked_for), Prompts::new());
        }
        self
    }

    /// See [`Ancestor::models_scored`].
    pub fn models_scored(&self) -> u32 {
        self.supersedes.as_ref().map_or(0, |ancestor| ancestor.models_scored)
    }

    /// Whoever started this run, or an earlier version of it on the same data.
    pub fn authors(&self) -> impl Iterator<Item = &String> {
        self.supersedes.iter().flat_map(|ancestor| &ancestor.authors).chain(&self.user)
    }

    pub fn edits_of(&self, stage: Stage) -> Vec<&Edit> {
        self.edits.iter().filter(|edit| edit.stage() == stage).collect()
    }
}
