//! What one attempt of one stage did, step by step.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proposer {
    Playbook,
    Model,
    /// They edited the step's code, in a fork.
    Person,
}

impl Proposer {
    /// Anyone else's code is untrusted.
    pub fn is_built_in(self) -> bool {
        self == Self::Playbook
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptRecord {
    pub steps: Vec<StepRecord>,
}

/// One proposal, and what the gates made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    pub name: String,
    pub proposer: Proposer,
    pub code: Option<Digest>,
    /// Why it was turned down; None when it passed.
    pub rejection: Option<String>,
}

/// Work really done. A replayed call counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Requests sent to a provider, retries included.
    pub llm_calls: u32,
    pub executions: u32,
    pub cost_usd: f64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.llm_calls = self.llm_calls.saturating_add(other.llm_calls);
        self.executions = self.executions.saturating_add(other.executions);
        self.cost_usd += other.cost_usd;
    }
}
