//! Conversations with the analyst: what clients ask for, and the messages that carry it.
//!
//! A conversation's id is a [`RunId`], so its jobs, model calls, budget and erasure work as a run's do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::budget::Budget;
use crate::reading::ReadOptions;
use crate::spec::{NamedDataset, Privacy, Prompts};
use crate::{Digest, Millis, RunId, SourceName};

/// Tells a conversation's id from a run's.
pub const ID_PREFIX: &str = "chat-";
pub const MOST_TURNS: u32 = 200;

pub fn conversation_id(seed: &RunId) -> RunId {
    format!("{ID_PREFIX}{}", &Digest::of(seed.as_str()).as_str()[..16]).parse().expect("a slug")
}

/// The table that holds a turn's result, for later turns.
pub fn result_name(turn: u32) -> String {
    format!("result_{turn}")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Subject {
    Files { files: Vec<NamedDataset> },
    Run { run: RunId },
    Database { source: SourceName },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConversation {
    pub subject: Subject,
    /// What to call a database. Files and runs have names of their own.
    pub label: Option<String>,
    pub reading: ReadOptions,
    pub privacy: Option<Privacy>,
    pub user: String,
}

/// The root artifact of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationSpec {
    pub request: NewConversation,
    /// The subject, in a few words.
    pub about: String,
    pub privacy: Privacy,
    pub run: Option<RunOutputs>,
}

/// What a run had made when the conversation about it began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunOutputs {
    pub spec: Digest,
    pub cleaned: Digest,
    pub draft: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", content = "text", rename_all = "snake_case")]
pub enum Utterance {
    Question(String),
    Sql(String),
}

impl Utterance {
    pub fn text(&self) -> &str {
        let (Self::Question(text) | Self::Sql(text)) = self;
        text
    }
}

/// The root artifact of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnSpec {
    pub asked: Utterance,
    pub model: Option<String>,
    /// For the whole conversation.
    pub budget: Budget,
    pub max_rows: Option<u32>,
    pub user: String,
    #[serde(default, skip_serializing_if = "Prompts::is_empty")]
    pub prompts: Prompts,
}

/// Each is about the conversation in its envelope, but for `List`. All are safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Desk {
    /// `origins` are the digests of the datasets and the id of the run that it is erased with.
    Open {
        spec: Digest,
        origins: Vec<String>,
        user: String,
    },
    Get,
    /// Newest first. `prefix` narrows by id, and `before` to those listed after that one.
    List {
        prefix: Option<String>,
        before: Option<RunId>,
        limit: u32,
    },
    /// Adds a turn, unless one has this key already.
    Ask {
        key: RunId,
        spec: Digest,
    },
    /// Oldest first.
    Turns {
        after: u32,
        limit: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DeskReply {
    Conversations {
        conversations: Vec<ConversationView>,
    },
    Turns {
        turns: Vec<TurnView>,
    },
    /// The last turn has no answer yet.
    Busy,
    /// It has [`MOST_TURNS`].
    Full,
    NotFound,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationView {
    pub id: RunId,
    pub spec: Digest,
    pub created_at: Millis,
    pub turns: u32,
    /// The first turn's [`TurnSpec`].
    pub first: Option<Digest>,
    pub is_working: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnView {
    pub number: u32,
    pub spec: Digest,
    pub created_at: Millis,
    pub activity: Activity,
    /// The [`crate::answer::TurnAnswer`].
    pub answer: Option<Digest>,
}

/// What the analyst is doing about a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    Waiting,
    Reading,
    Thinking,
    Looking,
    Computing,
    Writing,
    Done,
}

impl Activity {
    pub fn words(self) -> &'static str {
        match self {
            Self::Waiting => "Waiting for the analyst",
            Self::Reading => "Reading the data",
            Self::Thinking => "Working out how to answer",
            Self::Looking => "Looking at the data more closely",
            Self::Computing => "Computing the result",
            Self::Writing => "Writing the answer",
            Self::Done => "Done",
        }
    }
}

/// Work on this turn of the conversation in the envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TurnTask {
    pub number: u32,
}

// The HTTP API's documents.

/// Name exactly one of `datasets`, `run` and `source`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CreateConversation {
    /// Uploaded datasets. Each table in them is a table of the conversation.
    pub datasets: Vec<Digest>,
    /// A run, whose cleaned table, scores and findings are the tables.
    pub run: Option<RunId>,
    /// A registered database.
    pub source: Option<SourceName>,
    /// How the datasets are read.
    pub reading: ReadOptions,
    /// Default: `masked`, or a run's own level. It is never looser than the run's.
    pub privacy: Option<Privacy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conversation {
    pub id: RunId,
    pub subject: Subject,
    /// The subject, in a few words.
    pub about: String,
    /// What was asked first.
    pub title: Option<String>,
    pub privacy: Privacy,
    pub user: String,
    pub created_at: Millis,
    pub turns: u32,
    /// Whether the last turn has no answer yet. Until it has, the conversation takes no other.
    pub is_working: bool,
    /// The artifact that says what it was opened with.
    pub spec: Digest,
}

/// Give exactly one of `question` and `sql`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CreateTurn {
    /// In plain words. It needs a language model.
    pub question: Option<String>,
    /// One read-only statement in the source's dialect; DuckDB's for files and runs.
    pub sql: Option<String>,
    /// `provider/name`, from those that the server offers. Default: the server's.
    pub model: Option<String>,
    /// What the whole conversation may have spent by the end of this turn. Default: a run's budget.
    pub budget: Budget,
    /// The result is cut after this many rows. Default: 100,000; at most 1,000,000.
    pub max_rows: Option<u32>,
}
