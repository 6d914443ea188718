//! Finding steps across a tenant's runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::Proposer;
use crate::stage::Stage;
use crate::{Digest, RunId};

/// A step must match all that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StepQuery {
    /// Text in the step's name, its code or the reason that it was turned down, in any case.
    pub text: Option<String>,
    pub stage: Option<Stage>,
    pub proposer: Option<Proposer>,
    /// Only the steps that were turned down, or only those that passed.
    pub rejected: Option<bool>,
    /// The last page's `next_cursor`.
    pub cursor: Option<String>,
    /// The most items on a page, from 1 to 100. Default: 50.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundStep {
    pub run: RunId,
    pub stage: Stage,
    pub attempt: u32,
    pub name: String,
    pub proposer: Proposer,
    pub code: Option<Digest>,
    /// Why it was turned down; null when it passed.
    pub rejection: Option<String>,
    /// The first line that holds the text.
    pub excerpt: Option<String>,
}
