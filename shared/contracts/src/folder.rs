//! `manifest.json`: what a run folder holds, so that it can be used on another machine.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lineage::LineageEntry;
use crate::stage::Stage;
use crate::{Digest, RunId};

pub const FOLDER_FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format: u32,
    pub run_id: RunId,
    pub spec: Digest,
    /// The document that each stage left.
    pub outputs: BTreeMap<Stage, Digest>,
    /// The files beside the manifest, by name.
    pub files: BTreeMap<String, Digest>,
    /// Each is the file `artifacts/DIGEST`.
    pub artifacts: Vec<LineageEntry>,
}
