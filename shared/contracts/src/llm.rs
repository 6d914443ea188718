//! Calls to a language model, through the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LlmRequest {
    /// `provider/name`.
    pub model: String,
    /// A [`Prompt`].
    pub prompt: Digest,
    /// The run's whole budget, which the gateway enforces.
    pub max_cost_usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    /// The JSON Schema that the reply must fit.
    pub schema: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LlmResult {
    pub outcome: LlmOutcome,
    /// Requests sent to the provider for this call, retries and those lost in a crash included.
    pub requests: u32,
    pub cost_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LlmOutcome {
    /// A text artifact, exactly as the model wrote it.
    Replied { text: Digest },
    /// `detail` is a text artifact with the cause and the remedy.
    Failed { failure: LlmFailure, detail: Digest },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LlmFailure {
    /// The provider cannot be reached, or keeps failing.
    Unavailable,
    /// The provider or the gateway turned the request down: a bad key, an unknown model, a spent quota.
    Refused,
    /// The run has used its requests or its money.
    BudgetSpent,
    /// The reply was cut short, filtered or empty.
    Incomplete,
}
