//! Everything that one attempt was given, asked for and got. A stage is deterministic code over its task and these
//! calls, so a journal is enough to run it again, with no model.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::job::{JobRequest, JobResult};
use crate::library::{LookupRequest, LookupResult};
use crate::lineage::{ArtifactKind, LineageEntry};
use crate::llm::{LlmRequest, LlmResult};
use crate::modeling::Modeled;
use crate::record::{Proposer, Usage};
use crate::stage::{Outcome, StageTask};

/// The step of every job that fits a candidate model.
pub const FIT_STEP: &str = "train";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Journal {
    /// The version of Assay that did the work, and after a `+` a fingerprint of its sources.
    pub assay: String,
    /// A zip archive of the Python package that the jobs imported. None if no job ran.
    pub toolkit: Option<Digest>,
    pub task: StageTask,
    /// Each list is sorted by step and request, never by time.
    pub jobs: Vec<JobCall>,
    pub model_calls: Vec<ModelCall>,
    /// What the library was asked: for memories and tools, and to call a tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lookups: Vec<LookupCall>,
    pub outcome: Outcome,
    pub proposer: Proposer,
    /// The [`crate::record::AttemptRecord`].
    pub record: Option<Digest>,
    /// Every artifact that the attempt made, in the order of their digests.
    pub lineage: Vec<LineageEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobCall {
    pub step: String,
    pub request: JobRequest,
    pub result: JobResult,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelCall {
    pub step: String,
    pub request: LlmRequest,
    pub result: LlmResult,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LookupCall {
    pub step: String,
    pub request: LookupRequest,
    pub result: LookupResult,
}

pub fn usage_of(jobs: &[JobCall], model_calls: &[ModelCall], lookups: &[LookupCall]) -> Usage {
    let mut usage = Usage { executions: jobs.len() as u32, ..Usage::default() };
    for LlmResult { requests, cost_usd, .. } in model_calls.iter().map(|call| &call.result) {
        usage += Usage { llm_calls: *requests, executions: 0, cost_usd: *cost_usd };
    }
    lookups.iter().for_each(|call| usage += call.result.usage);
    usage
}

impl Journal {
    pub fn usage(&self) -> Usage {
        usage_of(&self.jobs, &self.model_calls, &self.lookups)
    }

    /// An attempt that fails or pauses drops its other calls, at some moment or other.
    pub fn is_complete(&self) -> bool {
        matches!(self.outcome, Outcome::Passed { .. } | Outcome::SentBack { .. })
    }

    /// The journal's own place in the lineage, once it is stored as `digest`.
    pub fn entry(&self, digest: Digest) -> LineageEntry {
        let parents = BTreeSet::from_iter(self.lineage.iter().map(|entry| &entry.digest).chain([&self.task.spec]));
        let parents = parents.into_iter().cloned().collect();
        LineageEntry { digest, kind: ArtifactKind::Document, label: "journal".to_owned(), parents }
    }

    /// Empty for an artifact that an earlier attempt made.
    pub fn parents_of(&self, digest: &Digest) -> &[Digest] {
        let found = self.lineage.binary_search_by(|entry| entry.digest.cmp(digest));
        found.map_or(&[], |at| &self.lineage[at].parents)
    }

    /// The code of each candidate whose fit is part of a saved model.
    pub fn members_of(&self, saved_model: &Digest) -> BTreeSet<&Digest> {
        let members = self.parents_of(saved_model);
        let is_member = |job: &&JobCall| job.result.outputs.values().any(|output| members.contains(output));
        self.jobs.iter().filter(is_member).map(|job| &job.request.code).collect()
    }

    /// The positions of the jobs that only served candidates which are not in the saved model.
    pub fn losing_jobs(&self, modeled: &Modeled) -> BTreeSet<usize> {
        let winners = self.members_of(&modeled.saved_model);
        let has_lost = |code: &Digest| {
            !winners.is_empty() && !winners.contains(code) && modeled.candidates.iter().any(|one| one.code == *code)
        };
        self.with_dependants(|job| job.step == FIT_STEP && has_lost(&job.request.code))
    }

    /// The positions of the jobs that `is_chosen`, and of those with an input that is made of their outputs alone.
    pub fn with_dependants(&self, is_chosen: impl Fn(&JobCall) -> bool) -> BTreeSet<usize> {
        let mut is_theirs_alone: BTreeMap<&Digest, bool> = BTreeMap::new();
        for job in &self.jobs {
            for output in job.result.outputs.values() {
                *is_theirs_alone.entry(output).or_insert(true) &= is_chosen(job);
            }
        }
        let is_made_of_theirs = |input: &Digest| {
            let parents = self.parents_of(input);
            !parents.is_empty() && parents.iter().all(|parent| is_theirs_alone.get(parent) == Some(&true))
        };
        let counts = |job: &JobCall| is_chosen(job) || job.request.inputs.values().any(is_made_of_theirs);
        (0..self.jobs.len()).filter(|at| counts(&self.jobs[*at])).collect()
    }
}
