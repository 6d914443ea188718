//! What a user asked for. The root artifact of a run, beside the dataset.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::plan::Task;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSpec {
    pub dataset: Digest,
    /// The file's name, without its folder.
    pub dataset_name: String,
    pub goal: String,
    pub options: RunOptions,
    /// `provider/name`. Without one the playbooks do all the work.
    pub model: Option<String>,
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
    /// Sizes the model search.
    pub time_budget_seconds: u32,
    pub max_cost_usd: Option<f64>,
    pub seed: u32,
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
            time_budget_seconds: 10,
            max_cost_usd: None,
            seed: 0,
        }
    }
}

impl RunSpec {
    /// Equal for two requests that mean the same run; the file's name plays no part.
    pub fn identity(&self) -> Digest {
        Digest::of(serde_json::json!([self.dataset, self.goal, self.options, self.model]).to_string())
    }
}
