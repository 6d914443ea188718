//! The work that the orchestrator hands to a stage, and what comes back.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::feedback::FeedbackKind;
use crate::lineage::LineageEntry;
use crate::record::{Proposer, Usage};

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Profile,
    Plan,
    Clean,
    Explore,
    Model,
    Interpret,
    Publish,
}

impl Stage {
    pub const ALL: [Self; 7] =
        [Self::Profile, Self::Plan, Self::Clean, Self::Explore, Self::Model, Self::Interpret, Self::Publish];

    pub fn name(self) -> &'static str {
        match self {
            Self::Profile => "profile",
            Self::Plan => "plan",
            Self::Clean => "clean",
            Self::Explore => "explore",
            Self::Model => "model",
            Self::Interpret => "interpret",
            Self::Publish => "publish",
        }
    }

    pub fn next(self) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| *stage > self)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The document that a stage leaves when it passes.
pub trait StageOutput: Serialize + DeserializeOwned + Send + Sync {
    const STAGE: Stage;
}

macro_rules! stage_outputs {
    ($($stage:ident => $output:ty),+ $(,)?) => {
        $(impl StageOutput for $output { const STAGE: Stage = Stage::$stage; })+
    };
}

stage_outputs! {
    Profile => crate::joining::Profiled,
    Plan => crate::plan::Plan,
    Clean => crate::cleaning::Cleaned,
    Explore => crate::outputs::Examined,
    Model => crate::outputs::Built,
    Interpret => crate::report::Draft,
    Publish => crate::report::Publication,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageTask {
    pub stage: Stage,
    /// The [`crate::spec::RunSpec`].
    pub spec: Digest,
    /// The outputs of the earlier stages that passed.
    pub inputs: BTreeMap<Stage, Digest>,
    /// This stage's last output, when feedback sent the run back here.
    pub previous: Option<Digest>,
    /// Every [`crate::feedback::Feedback`] of the run, oldest first.
    pub feedback: Vec<Digest>,
    /// Every [`crate::plan::Answer`] of the run, oldest first.
    pub answers: Vec<Digest>,
    pub history: Vec<AttemptSummary>,
    /// False once the run has used its re-routes: the stage must cope with what it finds.
    pub may_reroute: bool,
    /// The most sandbox jobs that this run may have in flight.
    pub max_jobs: u32,
    /// How long the attempt may take, from its pickup.
    pub allowed_seconds: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageReport {
    pub stage: Stage,
    pub attempt: u32,
    pub outcome: Outcome,
    /// `Model` when a model's proposal was accepted.
    pub proposer: Proposer,
    /// The [`crate::record::AttemptRecord`].
    pub record: Option<Digest>,
    /// The [`crate::journal::Journal`].
    pub journal: Option<Digest>,
    pub usage: Usage,
    pub lineage: Vec<LineageEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outcome {
    Passed {
        output: Digest,
    },
    /// A person must answer a [`crate::plan::Question`] first.
    Asked {
        question: Digest,
    },
    /// An earlier stage must repair something first.
    SentBack {
        kind: FeedbackKind,
        feedback: Digest,
    },
    Failed {
        failure: Failure,
    },
}

impl Outcome {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passed { .. } => "passed",
            Self::Asked { .. } => "asked",
            Self::SentBack { .. } => "sent_back",
            Self::Failed { .. } => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub code: FailureCode,
    /// A text artifact with the cause and the remedy.
    pub detail: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureCode {
    /// The file, goal or options cannot be used.
    BadInput,
    /// No proposal passed the stage's gates.
    Rejected,
    /// Something that the stage relies on kept failing.
    Unavailable,
    Deadline,
    /// The worker's prompts or toolkit differ from those that began the attempt.
    VersionChanged,
    /// The run has used all its re-routes or questions.
    BoundReached,
}

impl FailureCode {
    /// Whether the same work could succeed next time.
    pub fn is_retryable(self) -> bool {
        match self {
            Self::Unavailable | Self::Deadline | Self::VersionChanged => true,
            Self::BadInput | Self::Rejected | Self::BoundReached => false,
        }
    }
}

impl fmt::Display for FailureCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BadInput => "the input cannot be used",
            Self::Rejected => "no proposal passed the gates",
            Self::Unavailable => "a service that it needs kept failing",
            Self::Deadline => "it ran past its deadline",
            Self::VersionChanged => "the workers' version changed",
            Self::BoundReached => "the run used all its re-routes or questions",
        })
    }
}

/// A finished attempt, as the run's history keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptSummary {
    pub stage: Stage,
    pub attempt: u32,
    pub outcome: Outcome,
    pub proposer: Proposer,
    pub record: Option<Digest>,
    /// The [`crate::journal::Journal`]. None if no worker reported on the attempt.
    pub journal: Option<Digest>,
    pub usage: Usage,
    /// The digest of the prompts and toolkit that did the work.
    pub version: Option<Digest>,
    /// It was made by the run that this one supersedes, under that run's spec, and cost this one nothing.
    #[serde(default)]
    pub inherited: bool,
}
