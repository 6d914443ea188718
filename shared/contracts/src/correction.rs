//! An approver's edits. Each changes what the run is asked to do, and none can touch a result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::plan::Task;
use crate::profile::ColumnType;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Correction {
    /// Predict, forecast or break down this column.
    Target {
        column: String,
    },
    /// The class that counts as the event.
    Positive {
        label: String,
    },
    Task {
        task: Task,
    },
    /// The column that orders rows in time.
    Time {
        column: String,
    },
    /// The column that ties rows to one entity.
    Group {
        column: String,
    },
    Exclude {
        column: String,
    },
    /// Use a column that was left out. A leak keeps its caveat.
    Include {
        column: String,
    },
    /// Read a column as this type.
    Retype {
        column: String,
        to: ColumnType,
    },
    /// Repair nothing in this column.
    Keep {
        column: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditRequest {
    /// What you saw: the run's `waiting_on`.
    pub subject: Digest,
    pub corrections: Vec<Correction>,
}
