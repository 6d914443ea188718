//! Databases that a tenant's people may ask about.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, SourceName};

/// It holds a credential, so it is never a message or an artifact.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSource {
    pub name: SourceName,
    /// `postgres://USER:PASSWORD@HOST:PORT/DATABASE`, or the absolute path of a SQLite file on the server. It is stored
    /// encrypted, and never shown again.
    pub address: String,
}

impl fmt::Debug for NewSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("NewSource").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegisteredSource {
    pub name: SourceName,
    /// `sqlite` or `postgres`.
    pub engine: String,
    /// The name of the file or the database.
    pub label: String,
    /// What was found when it was registered, such as a role that can write.
    pub warnings: Vec<String>,
    pub created_by: String,
    pub created_at: Millis,
}
