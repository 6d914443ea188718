//! `manifest.json`: what a run folder holds, so that it can be used on another machine.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lineage::LineageEntry;
use crate::stage::{AttemptSummary, Stage};
use crate::{Digest, RunId};

pub const FOLDER_FORMAT: u32 = 1;
pub const NOTEBOOK_FILE: &str = "notebook.ipynb";
pub const TOOLKIT_FILE: &str = "assaykit.zip";
/// Everything that a run may write beside the manifest.
pub const FOLDER_FILES: &[&str] = &[
    "report.html",
    "report.md",
    "model-card.md",
    crate::result::RESULT_FILE,
    NOTEBOOK_FILE,
    TOOLKIT_FILE,
    "cleaned.parquet",
    "changes.csv",
    "scored.csv",
    "forecast.csv",
    "segments.csv",
    "breakdown.csv",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format: u32,
    pub run_id: RunId,
    pub spec: Digest,
    /// The document that each stage left.
    pub outputs: BTreeMap<Stage, Digest>,
    /// Every attempt, oldest first, each with its journal.
    #[serde(default)]
    pub history: Vec<AttemptSummary>,
    /// The files beside the manifest, by name.
    pub files: BTreeMap<String, Digest>,
    /// Each is the file `artifacts/DIGEST`.
    pub artifacts: Vec<LineageEntry>,
}
