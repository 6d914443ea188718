//! The HTTP API's own documents. Times are milliseconds since the Unix epoch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::control::RunView;
use crate::fork::Edit;
use crate::plan::Question;
use crate::record::StepRecord;
use crate::request::Reuse;
use crate::spec::RunOptions;
use crate::stage::{AttemptSummary, Stage};
use crate::team::Role;
use crate::{Digest, Millis, RunId, TenantId};

/// As a run's model, it asks for the playbooks even where the server has a default.
pub const NO_MODEL: &str = "none";

/// Whose key a request carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub tenant: TenantId,
    /// The user's name, which all their keys share. Runs are started and decisions made under it.
    pub name: String,
    /// The lower of the key's and the user's.
    pub role: Role,
    /// The key's id.
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page. Null on the last.
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dataset {
    /// The SHA-256 of the file, so uploading it twice gives one dataset.
    pub id: Digest,
    /// The name that it was last uploaded under.
    pub name: String,
    pub bytes: u64,
    pub created_at: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateRun {
    /// An uploaded dataset's id.
    pub dataset: Digest,
    /// Further uploaded datasets, to be joined to the first.
    #[serde(default)]
    pub related: Vec<Digest>,
    /// What you want to know, in plain words.
    pub goal: String,
    #[serde(default)]
    pub options: RunOptions,
    /// `provider/name`, from those that the server offers; `none` for the playbooks. Default: the server's.
    pub model: Option<String>,
    #[serde(default)]
    pub reuse: Reuse,
    /// Ends the run after this stage instead of asking for sign-off.
    pub stop_after: Option<Stage>,
    /// A run that this one corrects. The stages that the differences do not touch are inherited from it.
    pub supersedes: Option<RunId>,
    /// Your own code for some of its steps.
    #[serde(default)]
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    pub view: RunView,
    pub dataset: Digest,
    pub related: Vec<Digest>,
    pub goal: String,
    pub model: Option<String>,
    /// Who started it.
    pub user: Option<String>,
    /// What the run waits to be told.
    pub question: Option<Question>,
    /// Why the run failed.
    pub error: Option<String>,
}

/// One attempt of one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub attempt: AttemptSummary,
    /// Each proposal, and what the gates made of it.
    pub proposals: Vec<StepRecord>,
}

/// What a job printed, or why a stage failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Log {
    pub step: String,
    pub digest: Digest,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    /// The question that you saw: the run's `waiting_on`.
    pub subject: Digest,
    /// One of the options, or its number from 1.
    pub choice: String,
    /// A program chose, and no person read the question. The report says so.
    #[serde(default)]
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApproveRequest {
    /// The draft or output that you saw: the run's `waiting_on`.
    pub subject: Digest,
    /// A program signed, and no person read the draft. The report says so.
    #[serde(default)]
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RejectRequest {
    /// The draft or output that you saw: the run's `waiting_on`.
    pub subject: Digest,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangesRequest {
    /// The draft or output that you saw: the run's `waiting_on`.
    pub subject: Digest,
    /// For the stage's language model. With no model, only the report takes a note, which it prints.
    pub note: String,
    /// `plan`, `clean`, `model` or `interpret`. Default: the stage that is paused.
    pub stage: Option<Stage>,
}

/// An error, as RFC 9457 describes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Names the kind of problem, and links to its description.
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    /// The cause and the remedy.
    pub detail: String,
}
