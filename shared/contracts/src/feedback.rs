//! A later stage's complaint about an earlier stage's work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::profile::ColumnType;
use crate::stage::Stage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    pub kind: FeedbackKind,
    pub raised_by: Stage,
    pub columns: Vec<String>,
    /// What was seen, as a sentence for the report.
    pub evidence: String,
    pub fix: Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackKind {
    WrongType,
    Leak,
    Redesign,
    ChangesRequested,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Fix {
    /// Read the columns as this type.
    Retype { to: ColumnType },
    /// Keep the columns out of findings and models.
    Exclude,
    /// No mechanical fix: the evidence says what to reconsider.
    Reconsider,
    /// A person's note, for the language model of a stage before the writer's.
    Revise { stage: Stage },
}

impl Feedback {
    pub fn destination(&self) -> Stage {
        if let Fix::Revise { stage } = self.fix { stage } else { self.kind.destination() }
    }
}

impl FeedbackKind {
    pub const ALL: [Self; 4] = [Self::WrongType, Self::Leak, Self::Redesign, Self::ChangesRequested];

    pub fn name(self) -> &'static str {
        match self {
            Self::WrongType => "wrong_type",
            Self::Leak => "leak",
            Self::Redesign => "redesign",
            Self::ChangesRequested => "changes_requested",
        }
    }

    /// The stage that can repair this kind of fault.
    pub fn destination(self) -> Stage {
        match self {
            Self::WrongType | Self::Leak => Stage::Clean,
            Self::Redesign => Stage::Plan,
            Self::ChangesRequested => Stage::Interpret,
        }
    }
}
