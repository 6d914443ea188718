//! What is left of something that was erased.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Erasable {
    Dataset,
    /// Also a conversation, or one of its turns.
    Run,
    Tenant,
}

impl Erasable {
    pub const ALL: [Self; 3] = [Self::Dataset, Self::Run, Self::Tenant];

    pub fn name(self) -> &'static str {
        match self {
            Self::Dataset => "dataset",
            Self::Run => "run",
            Self::Tenant => "tenant",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tombstone {
    pub id: String,
    pub kind: Erasable,
    /// Who asked. Null if it had outlived the tenant's retention period.
    pub by: Option<String>,
    pub requested_at: Millis,
    /// Null until its bytes have left the store and the database.
    pub finished_at: Option<Millis>,
    /// The runs and conversations that went with it.
    pub derived: Vec<String>,
}
