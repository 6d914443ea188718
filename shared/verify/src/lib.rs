//! Checks a run folder that may have come from anywhere. See `docs/verifying.md`.
//!
//! The cheap checks go first, and each relies on those before it: `files`, `lineage` and `history`, the `signature`,
//! each stage's own code against its journal (`stages`), and last the journals' `jobs` in the sandbox.

mod difference;
mod files;
mod folder;
mod history;
mod jobs;
mod lineage;
mod record;
mod saved_model;
mod signature;
mod stages;

use anyhow::Result;
use assay_agent::Rerun;
use assay_artifacts::Artifacts;
use assay_contracts::folder::Manifest;
use assay_contracts::job::{JobRequest, JobResult};
use assay_contracts::journal::Journal;
use assay_contracts::result::Signature;
use assay_contracts::{Digest, RunId};
use serde::Serialize;

pub use difference::{Difference, differences};
pub use folder::Folder;

use crate::record::Record;

/// The share by which a float that a job computes again may differ.
pub const TOLERANCE: f64 = 1e-6;

/// What only the binary has: every stage's code, and a sandbox.
pub trait Engine {
    fn rerun(&self, journal: &Journal) -> impl Future<Output = Result<Rerun>>;
    fn execute(&self, request: &JobRequest) -> impl Future<Output = Result<JobResult>>;
    fn progress(&self, check: &Check);
}

pub struct Options {
    /// Fit the losing candidates again too.
    pub all: bool,
    pub tolerance: f64,
    pub jobs_at_once: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    /// Nothing differs, but another version of Assay did some of the work, and this one could not repeat it.
    Partial,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Verification {
    pub verdict: Verdict,
    pub run_id: RunId,
    pub draft: Digest,
    /// None for a draft that nobody has signed.
    pub signature: Option<Signature>,
    /// Those that were reached: the first one that fails is the last.
    pub checks: Vec<Check>,
    pub differences: Vec<Difference>,
    /// What this version could not repeat. Any makes the verdict partial.
    pub not_recomputed: Vec<String>,
    /// What was skipped or taken as recorded.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    /// `files`, `lineage`, `signature`, `stages` or `jobs`.
    pub name: &'static str,
    pub passed: bool,
    pub summary: String,
}

/// `artifacts` is an empty store of the caller's; everything is copied there, and nothing read from the folder twice.
pub async fn verify(
    folder: &Folder,
    manifest: &Manifest,
    draft: &Digest,
    artifacts: &Artifacts,
    engine: &impl Engine,
    options: &Options,
) -> Result<Verification> {
    let mut found = Verification {
        verdict: Verdict::Failed,
        run_id: manifest.run_id.clone(),
        draft: draft.clone(),
        signature: None,
        checks: Vec::new(),
        differences: Vec::new(),
        not_recomputed: Vec::new(),
        notes: Vec::new(),
    };
    macro_rules! check {
        ($name:literal, $summary:expr) => {
            let summary = $summary;
            let check = Check { name: $name, passed: found.differences.is_empty(), summary };
            engine.progress(&check);
            found.checks.push(check);
            if !found.differences.is_empty() {
                return Ok(found);
            }
        };
    }
    check!("files", files::check(folder, manifest, artifacts, &mut found).await?);
    let record = Record::load(manifest, artifacts, &mut found).await?;
    if found.differences.is_empty() {
        history::check(&record, &mut found).await?;
    }
    check!("lineage", lineage::check(&record, &mut found).await?);
    check!("signature", signature::check(&record, &mut found).await?);
    let (summary, recomputed) = stages::check(&record, engine, &mut found).await?;
    check!("stages", summary);
    check!("jobs", jobs::check(&record, &recomputed, engine, options, &mut found).await?);
    found.verdict = if found.not_recomputed.is_empty() { Verdict::Verified } else { Verdict::Partial };
    Ok(found)
}

impl Verification {
    fn differs(&mut self, place: impl ToString, recorded: impl ToString, found: impl ToString) {
        self.differences.push(Difference::new(place, recorded, found));
    }

    fn compare<T: Serialize + ?Sized>(&mut self, place: &str, recorded: &T, found: &T) {
        self.differences.extend(differences(place, &serde_json::json!(recorded), &serde_json::json!(found), 0.0));
    }
}
