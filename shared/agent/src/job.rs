//! Describing a sandbox job, and what it gave back.

use std::collections::BTreeMap;
use std::fmt;

use assay_contracts::Digest;
use assay_contracts::job::{JobFailure, JobLimits, Trust};
use assay_contracts::record::Proposer;
use serde::Serialize;

use crate::StageError;

#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) source: String,
    pub(crate) trust: Trust,
    pub(crate) inputs: BTreeMap<String, Digest>,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) outputs: Vec<String>,
    pub(crate) limits: JobLimits,
}

impl Job {
    /// `author` is `Model` if a model wrote the source, or anything that the source will load and run.
    pub fn new(source: impl Into<String>, author: Proposer) -> Self {
        Self {
            source: source.into(),
            trust: if author == Proposer::Playbook { Trust::BuiltIn } else { Trust::Untrusted },
            inputs: BTreeMap::new(),
            parameters: BTreeMap::new(),
            outputs: Vec::new(),
            limits: JobLimits::default(),
        }
    }

    /// Mounts an artifact as `inputs/NAME`.
    pub fn input(mut self, name: &str, artifact: &Digest) -> Self {
        self.inputs.insert(name.to_owned(), artifact.clone());
        self
    }

    /// Mounts a value, as JSON, as `inputs/NAME`.
    pub fn json(mut self, name: &str, value: &impl Serialize) -> Self {
        self.parameters.insert(name.to_owned(), serde_json::json!(value).to_string());
        self
    }

    /// Declares that the job writes `outputs/NAME`.
    pub fn output(mut self, name: &str) -> Self {
        self.outputs.push(name.to_owned());
        self
    }

    pub fn limits(mut self, limits: JobLimits) -> Self {
        self.limits = limits;
        self
    }
}

#[derive(Clone, Debug)]
pub struct Outputs {
    /// The source that ran.
    pub code: Digest,
    /// What it printed.
    pub log: Digest,
    pub(crate) files: BTreeMap<String, Digest>,
}

impl std::ops::Index<&str> for Outputs {
    type Output = Digest;

    /// Panics if the job did not declare `name`; the pool never omits a declared output.
    fn index(&self, name: &str) -> &Digest {
        &self.files[name]
    }
}

/// A job that ran and failed. Its log may hold data, and anything that its code chose to print.
#[derive(Clone, Debug)]
pub struct JobError {
    pub code: Digest,
    pub failure: JobFailure,
    pub log_tail: String,
}

impl JobError {
    /// The kind of error and its line, with nothing that the data could have put there.
    pub fn without_values(&self) -> String {
        format!("{}: {}", self.failure, crate::discretion::without_values(&self.log_tail))
    }

    /// For a job that the stage cannot do without.
    pub fn fatal(self) -> StageError {
        let last_line = self.log_tail.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        StageError::Rejected(format!("{}: {last_line}", self.failure))
    }
}

impl fmt::Display for JobError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:\n{}", self.failure, self.log_tail)
    }
}
