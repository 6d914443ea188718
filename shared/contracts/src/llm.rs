//! Calls to a language model, through the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::budget::{Budget, Spent};
use crate::spec::Privacy;

/// JSON and code take more tokens than prose does, so this errs on the high side.
pub const BYTES_PER_TOKEN: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LlmRequest {
    /// The run's model, as `provider/name`. The gateway may route the call to another.
    pub model: String,
    pub tier: Tier,
    /// A [`Prompt`].
    pub prompt: Digest,
    /// For the whole run. With no calls allowed, only the cache can answer.
    pub budget: Budget,
    /// Whose budget the call also counts against.
    pub user: Option<String>,
    pub privacy: Privacy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Designs, code and prose.
    Strong,
    /// Reviews.
    Cheap,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    /// The same for every call of a step, so that a provider can cache it.
    pub system: String,
    /// A JSON document.
    pub user: String,
    /// The JSON Schema that the reply must fit.
    pub schema: serde_json::Value,
}

impl Prompt {
    /// An estimate, which the agents and the gateway share.
    pub fn tokens(&self) -> u32 {
        let bytes = self.system.len() + self.user.len() + self.schema.to_string().len();
        bytes.div_ceil(BYTES_PER_TOKEN).try_into().unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LlmResult {
    pub outcome: LlmOutcome,
    /// Requests sent to providers for this call, retries and those lost in a crash included. Zero from the cache.
    pub requests: u32,
    pub cost_usd: f64,
    /// Of the model that the call is routed to first, if it is configured.
    pub price: Option<Price>,
}

/// Turns texts into vectors, with the embedding model on the route of the asker's model.
///
/// Memories are never stored in the clear, so the texts and the vectors are artifacts sealed under a key that only this
/// message holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EmbeddingRequest {
    /// A JSON list.
    pub texts: Digest,
    pub key: String,
    pub asker: crate::library::Asker,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EmbeddingResult {
    /// None if there is no embedding model, or it did not answer.
    pub embedded: Option<Embedded>,
    pub requests: u32,
    pub cost_usd: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Embedded {
    /// Names the model and its server. Only vectors of one space can be compared.
    pub space: Digest,
    /// A JSON list of lists, in the order of the texts.
    pub vectors: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Price {
    pub input_usd_per_million: f64,
    pub output_usd_per_million: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LlmOutcome {
    Replied {
        /// A text artifact, exactly as the model wrote it.
        text: Digest,
        /// The model that wrote it.
        model: String,
        /// The [`Prompt`] that went out, if the gateway had to mask something in the one that it was given.
        sent: Option<Digest>,
    },
    /// `detail` is a text artifact with the cause and the remedy.
    Failed {
        failure: LlmFailure,
        detail: Digest,
    },
    /// The prompt does not fit the model. One whose [`Prompt::tokens`] are at most `most_tokens` should.
    TooLong {
        most_tokens: u32,
    },
    OverBudget {
        spent: Spent,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LlmFailure {
    /// The provider cannot be reached, or keeps failing.
    Unavailable,
    /// The provider or the gateway turned the request down: a bad key, an unknown model, a spent quota.
    Refused,
    /// The reply was cut short, filtered or empty.
    Incomplete,
}
