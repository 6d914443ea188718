//! Where runs pause, what waits for a person, and whether a published report still stands.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::Objection;
use crate::plan::Question;
use crate::spec::RunSpec;
use crate::stage::Stage;
use crate::{Digest, Millis, RunId};

const DAY: u32 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Plan,
    Cleaning,
    Model,
    /// A budget is spent. Without this pause the playbooks finish the run, and nobody is asked.
    Overspend,
    /// Every run pauses here.
    Report,
}

impl Pause {
    pub const ALL: [Self; 5] = [Self::Plan, Self::Cleaning, Self::Model, Self::Overspend, Self::Report];

    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Cleaning => "cleaning",
            Self::Model => "model",
            Self::Overspend => "overspend",
            Self::Report => "report",
        }
    }

    /// The stage whose output is approved.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Plan => Some(Stage::Plan),
            Self::Cleaning => Some(Stage::Clean),
            Self::Model => Some(Stage::Model),
            Self::Overspend => None,
            Self::Report => Some(Stage::Interpret),
        }
    }

    pub fn after(stage: Stage) -> Option<Self> {
        Self::ALL.into_iter().find(|pause| pause.stage() == Some(stage))
    }
}

impl fmt::Display for Pause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A tenant's rules for approvals. A field that is left out takes its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalPolicy {
    /// `report` is always among them. A run may ask for more.
    pub pauses: BTreeSet<Pause>,
    /// Whoever started or edited a run cannot approve it, and nothing is approved unread.
    pub four_eyes: bool,
    /// How long a claim lasts.
    #[schemars(range(min = 1, max = 604_800))]
    pub lease_seconds: u32,
    /// From a request's opening. Null for never.
    #[schemars(range(min = 1))]
    pub escalate_after_seconds: Option<u32>,
    /// From a request's opening; the run then ends unpublished. Null for never.
    #[schemars(range(min = 1))]
    pub expire_after_seconds: Option<u32>,
}

impl Default for ApprovalPolicy {
    fn default() -> Self {
        Self {
            pauses: BTreeSet::from([Pause::Overspend, Pause::Report]),
            four_eyes: false,
            lease_seconds: 1800,
            escalate_after_seconds: Some(14 * DAY),
            expire_after_seconds: Some(90 * DAY),
        }
    }
}

/// A request that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pending {
    pub run: RunId,
    pub spec: Digest,
    /// Null for a clarifying question.
    pub pause: Option<Pause>,
    /// What is to be decided on. A decision names it.
    pub subject: Digest,
    pub opened_at: Millis,
    /// The latest claim, which may have lapsed.
    pub lease: Option<Lease>,
    pub escalated_at: Option<Millis>,
    pub expires_at: Option<Millis>,
    pub four_eyes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub holder: String,
    pub until: Millis,
}

impl Lease {
    pub fn is_live(&self, now: Millis) -> bool {
        now < self.until
    }

    /// Why the lease keeps `person` from deciding. A lapsed one binds only its holder.
    pub fn objection(&self, person: &str, now: Millis) -> Option<Objection> {
        match (is_same_person(&self.holder, person), self.is_live(now)) {
            (false, true) => Some(Objection::HeldByAnother { lease: self.clone() }),
            (true, false) => Some(Objection::LeaseLapsed),
            _ => None,
        }
    }
}

pub fn is_same_person(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}

/// Why four eyes keeps `person` from approving the run, or raising its budget.
pub fn four_eyes_objection(spec: &RunSpec, person: &str, automatic: bool) -> Option<Objection> {
    if spec.authors().any(|author| is_same_person(author, person)) {
        Some(Objection::OwnWork)
    } else {
        automatic.then_some(Objection::Unread)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    #[serde(flatten)]
    pub pending: Pending,
    pub goal: String,
    pub file: String,
    pub started_by: Option<String>,
}

/// A request, with all that a person needs to decide on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalRequest {
    #[serde(flatten)]
    pub pending: Pending,
    pub goal: String,
    pub file: String,
    pub started_by: Option<String>,
    pub summary: Summary,
    pub question: Option<Question>,
    /// Why the caller can make no decision now.
    pub cannot_decide: Option<String>,
    /// Why the caller cannot approve, or raise the budget.
    pub cannot_approve: Option<String>,
}

/// What is being decided, in the reader's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub title: String,
    pub facts: Vec<Fact>,
    /// All of them, gravest first.
    pub caveats: Vec<String>,
    /// Whether the run has a language model, which alone can act on a note.
    pub takes_notes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fact {
    pub label: String,
    pub text: String,
}

/// A published report that no longer stands. Its bytes are unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Retraction {
    pub kind: RetractionKind,
    pub at: Millis,
    /// The run whose report takes its place.
    pub successor: Option<RunId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RetractionKind {
    Withdrawn,
    Superseded,
}

impl RetractionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Withdrawn => "withdrawn",
            Self::Superseded => "superseded",
        }
    }
}

impl fmt::Display for Retraction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.successor {
            Some(successor) => write!(formatter, "superseded by run {successor}"),
            None => formatter.write_str("withdrawn"),
        }
    }
}

/// Whether a published report still stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub run: RunId,
    pub publication: Digest,
    pub published_at: Millis,
    /// Null while it stands.
    pub retraction: Option<Retraction>,
    /// Who retracted it, and why.
    pub by: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaseRequest {
    /// What you saw: the run's `waiting_on`.
    pub subject: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReleaseRequest {
    /// What you saw: the run's `waiting_on`.
    pub subject: Digest,
    /// Ends someone else's lease. For admins.
    #[serde(default)]
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WithdrawRequest {
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SupersedeRequest {
    /// A run whose published report stands.
    pub successor: RunId,
    pub reason: String,
}
