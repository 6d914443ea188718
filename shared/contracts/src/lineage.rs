//! What each artifact was made from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactKind {
    /// The user's file, byte for byte.
    Dataset,
    /// JSON of one of this crate's types.
    Document,
    /// Parquet.
    Table,
    /// Python source.
    Code,
    /// A file that a job wrote.
    Output,
    Log,
    Prompt,
    Reply,
    /// A file of the report.
    Report,
}

/// One artifact and the edges to those it derives from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineageEntry {
    pub digest: Digest,
    pub kind: ArtifactKind,
    /// What the artifact is, in fixed words: never text from the data.
    pub label: String,
    pub parents: Vec<Digest>,
}
