//! What clients and workers say to the orchestrator.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::Ruling;
use crate::fork::Inheritance;
use crate::lineage::LineageEntry;
use crate::oversight::{Pause, Retraction};
use crate::stage::{AttemptSummary, Failure, Stage, StageReport};
use crate::{Digest, Millis, RunId, TraceId};

/// Each is about the run in its envelope, but for `List`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Starts a run under the envelope's id, or finds the one to continue.
    Submit(Submission),
    /// Re-issues the run's open work at once, under the same attempt.
    Resume,
    Cancel,
    Get,
    /// One page of the run's artifacts, in the order of their digests; an empty page is the last.
    Lineage {
        after: Option<Digest>,
    },
    /// One page of the run's transitions, oldest first; an empty page is the last.
    Events {
        after: Option<u64>,
    },
    /// Newest first. `prefix` narrows by run id, and `before` to the runs listed after that one.
    List {
        prefix: Option<String>,
        before: Option<RunId>,
        limit: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub spec: Digest,
    /// Every file of the run.
    pub datasets: Vec<Digest>,
    /// [`crate::spec::RunSpec::identity`], to continue the run that has it. None always starts a new run.
    pub identity: Option<Digest>,
    /// Start anew if that run is already published.
    pub again: bool,
    /// Ends the run after this stage instead of publishing.
    pub stop_after: Option<Stage>,
    /// Beside those of the tenant's policy.
    #[serde(default)]
    pub pauses: Vec<Pause>,
    /// How long one attempt of one stage may take, from its pickup.
    pub stage_seconds: u32,
    #[serde(default)]
    pub inherits: Option<Inheritance>,
    /// Who starts the run.
    #[serde(default)]
    pub user: Option<String>,
    /// [`crate::spec::RunSpec::edition`].
    #[serde(default)]
    pub edition: Option<String>,
    #[serde(default)]
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum CommandReply {
    Run {
        run: Box<RunView>,
    },
    Runs {
        runs: Vec<RunView>,
    },
    Lineage {
        entries: Vec<LineageEntry>,
    },
    Events {
        events: Vec<RunEvent>,
    },
    NotFound,
    /// The run has been erased, or something that the submission needs is being erased.
    Erased,
    /// The tenant already has this many runs in progress, which is the most that it may.
    TooManyRuns {
        limit: u32,
    },
    /// The tenant has this many runs waiting for their turn. The submission can be sent again later.
    BacklogFull {
        limit: u32,
    },
}

/// One transition of a run, and where it left the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunEvent {
    /// From 0, with no gap.
    pub sequence: u64,
    pub at: Millis,
    /// `submitted`, `dispatched`, `picked_up`, `finished`, `opened`, `decided`, `overdue`, `resumed` or `cancelled`.
    pub cause: String,
    pub status: RunStatus,
    /// The stage that is now queued or running.
    pub stage: Option<Stage>,
    /// The question or draft that now waits for a person.
    pub waiting_on: Option<Digest>,
    /// The attempt that this transition ended.
    pub ended: Option<AttemptSummary>,
}

/// News from another service, about the run in its envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Signal {
    /// A worker has picked the attempt up, or is still at it.
    Working {
        stage: Stage,
        attempt: u32,
        version: Digest,
    },
    Finished {
        report: StageReport,
    },
    /// A person can now answer or sign.
    Opened {
        request: u64,
    },
    Decided {
        request: u64,
        subject: Digest,
        ruling: Ruling,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalReply {
    Accepted,
    /// The run has moved on; the sender can drop this work.
    Superseded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    pub id: RunId,
    pub status: RunStatus,
    pub spec: Digest,
    pub created_at: Millis,
    /// The run's trace, where traces are exported.
    pub trace: TraceId,
    /// Rises with every transition.
    pub sequence: u64,
    /// The stage that is queued or running.
    pub stage: Option<Stage>,
    /// The question or draft that waits for a person.
    pub waiting_on: Option<Digest>,
    pub outputs: BTreeMap<Stage, Digest>,
    pub history: Vec<AttemptSummary>,
    pub failure: Option<Failure>,
    /// Where the run waits for approval. There is a draft only at `report`.
    #[serde(default)]
    pub pause: Option<Pause>,
    /// The run that an approver's edit started in this one's place.
    #[serde(default)]
    pub replaced_by: Option<RunId>,
    /// Set once the published report is withdrawn or superseded.
    #[serde(default)]
    pub retraction: Option<Retraction>,
}

impl RunView {
    /// Whether its report and its model are signed, and still stand.
    pub fn is_approved(&self) -> bool {
        self.why_unapproved().is_none()
    }

    pub fn why_unapproved(&self) -> Option<String> {
        match (&self.retraction, self.status) {
            (Some(retraction), _) => Some(format!("the report of run {} was {retraction}", self.id)),
            (None, RunStatus::Published) => None,
            (None, status) => Some(format!("run {} is not published: its status is {status}", self.id)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    AwaitingAnswer,
    AwaitingApproval,
    Published,
    /// Reached the stage it was told to stop after.
    Completed,
    Rejected,
    /// An approver's edit started another run in its place.
    Replaced,
    /// Nobody decided in time.
    Expired,
    Cancelled,
    Failed,
}

impl RunStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::AwaitingAnswer => "awaiting_answer",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Published => "published",
            Self::Completed => "completed",
            Self::Rejected => "rejected",
            Self::Replaced => "replaced",
            Self::Expired => "expired",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::AwaitingAnswer | Self::AwaitingApproval)
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
