//! The wrapper of every queued message, and the queues that carry them.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::approval::{Oversight, Review, ReviewReply};
use crate::control::{Command, CommandReply, Signal, SignalReply};
use crate::conversation::{Desk, DeskReply, TurnTask};
use crate::job::{JobRequest, JobResult};
use crate::library::{LookupRequest, LookupResult};
use crate::llm::{EmbeddingRequest, EmbeddingResult, LlmRequest, LlmResult};
use crate::stage::{Stage, StageTask};
use crate::{CallId, MessageId, Millis, RunId, TenantId, TraceId};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Envelope<P> {
    pub version: u32,
    pub id: MessageId,
    #[serde(flatten)]
    pub context: Context,
    /// Set when the sender waits for a reply.
    pub call: Option<CallId>,
    pub payload: P,
}

/// Where in which run a message belongs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub tenant: TenantId,
    pub run: RunId,
    pub trace: TraceId,
    /// The run-wide transition that caused this work.
    pub sequence: u64,
    /// Counts per stage, from 1; 0 outside a stage.
    pub attempt: u32,
    /// After this nobody waits for the work, so it is dropped.
    pub deadline: Option<Millis>,
}

impl Context {
    /// For a message that no transition caused, such as a client's.
    pub fn outside_stage(tenant: TenantId, run: RunId) -> Self {
        Self { tenant, run, trace: TraceId::random(), sequence: 0, attempt: 0, deadline: None }
    }
}

impl<P> Envelope<P> {
    pub fn new(context: Context, payload: P) -> Self {
        Self { version: SCHEMA_VERSION, id: MessageId::random(), context, call: None, payload }
    }
}

/// A work queue. Each has one payload type, and one service reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Commands,
    Signals,
    Stage(Stage),
    Conversations,
    Turns,
    Jobs,
    Llm,
    Embeddings,
    Lookups,
    Oversight,
    Reviews,
}

impl Queue {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Commands, Self::Signals, Self::Jobs, Self::Llm, Self::Oversight, Self::Reviews]
            .into_iter()
            .chain([Self::Conversations, Self::Turns, Self::Embeddings, Self::Lookups])
            .chain(Stage::ALL.map(Self::Stage))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Signals => "signals",
            Self::Stage(stage) => stage.name(),
            Self::Conversations => "conversations",
            Self::Turns => "turns",
            Self::Jobs => "jobs",
            Self::Llm => "llm",
            Self::Embeddings => "embeddings",
            Self::Lookups => "lookups",
            Self::Oversight => "oversight",
            Self::Reviews => "reviews",
        }
    }
}

pub trait Payload: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {
    /// What a caller gets back.
    type Reply: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn queue(&self) -> Queue;
}

macro_rules! payloads {
    ($($payload:ty => $queue:ident, $reply:ty;)+) => {
        $(impl Payload for $payload {
            type Reply = $reply;

            fn queue(&self) -> Queue {
                Queue::$queue
            }
        })+
    };
}

payloads! {
    Command => Commands, CommandReply;
    Signal => Signals, SignalReply;
    Desk => Conversations, DeskReply;
    TurnTask => Turns, ();
    JobRequest => Jobs, JobResult;
    LlmRequest => Llm, LlmResult;
    EmbeddingRequest => Embeddings, EmbeddingResult;
    LookupRequest => Lookups, LookupResult;
    Oversight => Oversight, ();
    Review => Reviews, ReviewReply;
}

impl Payload for StageTask {
    type Reply = ();

    fn queue(&self) -> Queue {
        Queue::Stage(self.stage)
    }
}
