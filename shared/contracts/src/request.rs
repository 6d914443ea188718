//! What a client asks for, in its own words. These become artifacts before anything goes on the bus.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::spec::RunSpec;
use crate::stage::Stage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    pub spec: RunSpec,
    pub reuse: Reuse,
    /// Ends the run after this stage instead of publishing.
    pub stop_after: Option<Stage>,
}

/// What to do if a run with the same data, goal, options and model exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reuse {
    /// Start a new run regardless.
    #[default]
    Never,
    /// Continue it, unless it is published.
    Unfinished,
    /// Continue it, or return it if it is published.
    Always,
}

/// A person's decision on what a run waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Response {
    /// The question or draft that they saw: the run's `waiting_on`.
    pub subject: Digest,
    pub action: Action,
    pub by: String,
    /// Made in their name without their reading it.
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    Answer {
        choice: String,
    },
    Approve,
    Reject {
        reason: Option<String>,
    },
    /// For `stage`, or else the one that is paused.
    RequestChanges {
        note: String,
        stage: Option<Stage>,
    },
}
