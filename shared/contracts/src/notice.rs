//! Live news of a run. Notices are never stored, and nothing is lost when one is missed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stage::Stage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    /// The run's state changed.
    Changed,
    /// Work for the run may be dropped.
    Cancelled,
    /// What a stage is doing now.
    Progress { stage: Stage, text: String },
    /// A piece of a running job's output.
    JobLog { text: String },
    /// A service cannot write. Its work stays queued until there is room.
    DiskFull,
}
