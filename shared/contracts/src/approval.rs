//! Asking a person, and what they decide.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Millis};

/// From the orchestrator, about the run in its envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Oversight {
    /// Put a question or a draft before a person. `request` numbers it within the run.
    Open { request: u64, kind: RequestKind, subject: Digest },
    /// The run was cancelled: nobody need decide any more.
    Withdraw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Question,
    SignOff,
}

/// From a client, about the run in its envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Review {
    Decide(Decision),
    Audit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The question or draft that the person saw.
    pub subject: Digest,
    pub ruling: Ruling,
    pub by: String,
    /// Made by `--yes` in this person's name.
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Ruling {
    /// A [`crate::plan::Answer`].
    Answered {
        answer: Digest,
    },
    Approved,
    /// `reason` is a text artifact.
    Rejected {
        reason: Option<Digest>,
    },
    /// A [`crate::feedback::Feedback`] for the writer.
    ChangesRequested {
        feedback: Digest,
    },
}

impl Ruling {
    pub fn settles(&self) -> RequestKind {
        match self {
            Self::Answered { .. } => RequestKind::Question,
            Self::Approved | Self::Rejected { .. } | Self::ChangesRequested { .. } => RequestKind::SignOff,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ReviewReply {
    Recorded,
    /// Nothing of this kind waits for a person, or it is not the one they saw.
    NotWaiting,
    Audit {
        entries: Vec<AuditEntry>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub at: Millis,
    /// `opened`, `answered`, `approved`, `rejected`, `changes_requested`, `withdrawn` or `published`.
    pub action: String,
    pub subject: Digest,
    pub by: Option<String>,
    pub automatic: bool,
}
