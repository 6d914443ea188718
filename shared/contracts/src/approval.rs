//! Asking a person, and what they decide.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::audit::AuditEntry;
use crate::oversight::{Lease, Pause, Pending};
use crate::stage::Stage;
use crate::{Digest, Millis, RunId};

/// From the orchestrator, about the run in its envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Oversight {
    /// Put a question or a stage's output before a person. `request` numbers it within the run.
    Open {
        request: u64,
        kind: RequestKind,
        /// None for a question: only its text says whether it is about a budget.
        pause: Option<Pause>,
        subject: Digest,
        spec: Digest,
        /// All of the run's.
        pauses: BTreeSet<Pause>,
    },
    /// The run was cancelled: nobody need decide any more.
    Withdraw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Question,
    /// A pause before the report: approving lets the run go on, and signs nothing.
    Checkpoint,
    SignOff,
}

/// From a client, about the run in its envelope; but `Inbox` and `Link` are about its tenant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Review {
    Decide(Decision),
    Lease {
        subject: Digest,
        by: String,
        action: LeaseAction,
    },
    /// What the run waits for.
    Pending,
    /// What the tenant's runs wait for, oldest first.
    Inbox {
        after: Option<(Millis, RunId)>,
        limit: u32,
    },
    /// What a one-time link is for, by its token's digest. This does not spend it.
    Link {
        hash: Digest,
    },
    /// One page of the run's audit entries; an empty page is the last.
    Audit {
        after: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeaseAction {
    /// Takes a request that nobody else holds.
    Claim,
    /// Extends one's own lease, before it lapses.
    Renew,
    /// Claims for the length of an edit, and is refused whenever a decision would be.
    Secure,
    Release,
    /// Ends anyone's lease.
    Revoke,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The question or output that the person saw.
    pub subject: Digest,
    pub ruling: Ruling,
    pub by: String,
    /// Made by `--yes` in this person's name.
    pub automatic: bool,
    /// The digest of the one-time link's token that the decision spends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<Digest>,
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
    /// A [`crate::feedback::Feedback`] for `stage`.
    ChangesRequested {
        feedback: Digest,
        #[serde(default = "writer")]
        stage: Stage,
    },
    /// A fork with the person's corrections takes the run's place.
    Edited {
        successor: RunId,
    },
    /// Nobody decided in time. Only the approval service rules so.
    Expired,
}

fn writer() -> Stage {
    Stage::Interpret
}

impl Ruling {
    pub fn settles(&self, kind: RequestKind) -> bool {
        match self {
            Self::Answered { .. } => kind == RequestKind::Question,
            Self::Expired => true,
            Self::Approved | Self::Rejected { .. } | Self::ChangesRequested { .. } | Self::Edited { .. } => {
                kind != RequestKind::Question
            }
        }
    }

    /// As the audit trail has it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Answered { .. } => "answered",
            Self::Approved => "approved",
            Self::Rejected { .. } => "rejected",
            Self::ChangesRequested { .. } => "changes_requested",
            Self::Edited { .. } => "edited",
            Self::Expired => "expired",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ReviewReply {
    Recorded,
    Refused { why: Objection },
    Pending { requests: Vec<Pending> },
    Link { person: String, request: Pending },
    Audit { entries: Vec<AuditEntry> },
}

/// Why a decision, a claim or a link is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Objection {
    /// Nothing of this kind waits for a person, or it is not the one they saw.
    NotWaiting,
    AlreadyDecided,
    Expired,
    HeldByAnother {
        lease: Lease,
    },
    LeaseLapsed,
    NotHeld,
    /// Four eyes: they started or edited the run.
    OwnWork,
    /// Four eyes: nobody read it.
    Unread,
    /// It is unknown, used or too old, or is for something else.
    DeadLink,
}
