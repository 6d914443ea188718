//! Runs a stage's own code again, with every call answered from the attempt's journal.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use assay_artifacts::Artifacts;
use assay_bus::is_disk_full;
use assay_contracts::RunId;
use assay_contracts::envelope::Context;
use assay_contracts::job::{JobRequest, JobResult};
use assay_contracts::journal::{JobCall, Journal, LookupCall, ModelCall};
use assay_contracts::library::{LookupRequest, LookupResult};
use assay_contracts::llm::{LlmRequest, LlmResult};

use crate::workbench::Callee;
use crate::worker::carry_out;
use crate::{Agent, Attempt, StageError, Workbench};

/// An attempt that ended early dropped its other calls unanswered. They wait this long for it to end again.
const DROPPED_CALL_PATIENCE: Duration = Duration::from_secs(60);

pub enum Rerun {
    /// What the attempt's journal is, by this version's code.
    Finished(Box<Journal>),
    /// The stage asked for something that the journal does not hold.
    Strayed { step: String },
}

/// No job runs and no model is asked, so whoever relies on a job's recorded result must check it.
pub async fn rerun<A: Agent>(agent: A, artifacts: &Artifacts, recorded: &Journal) -> Result<Rerun> {
    let task = &recorded.task;
    let playback = Playback {
        jobs: recorded.jobs.clone(),
        model_calls: recorded.model_calls.clone(),
        lookups: recorded.lookups.clone(),
        is_complete: recorded.is_complete(),
        strayed: OnceLock::new(),
    };
    let context = Context::outside_stage(artifacts.tenant().clone(), RunId::random());
    let bench = Workbench::calling(Callee::Journal(playback), artifacts.clone(), context, task.stage, 1);
    let attempt = Attempt::new(bench, artifacts.get_json(&task.spec).await?, task.clone());
    let journal = carry_out(&agent, &attempt, |error| !is_disk_full(error)).await?;
    if let Callee::Journal(playback) = &attempt.callee
        && let Some(step) = playback.strayed.get()
    {
        return Ok(Rerun::Strayed { step: step.clone() });
    }
    Ok(Rerun::Finished(Box::new(journal)))
}

pub(crate) struct Playback {
    jobs: Vec<JobCall>,
    model_calls: Vec<ModelCall>,
    lookups: Vec<LookupCall>,
    is_complete: bool,
    /// The first step that got no answer.
    strayed: OnceLock<String>,
}

impl Playback {
    pub async fn job(&self, step: &str, request: &JobRequest) -> Result<JobResult, StageError> {
        match self.jobs.iter().find(|call| call.step == step && call.request == *request) {
            Some(call) => Ok(call.result.clone()),
            None => Err(self.unrecorded(step).await),
        }
    }

    pub async fn model_call(&self, step: &str, request: &LlmRequest) -> Result<LlmResult, StageError> {
        match self.model_calls.iter().find(|call| call.step == step && call.request == *request) {
            Some(call) => Ok(call.result.clone()),
            None => Err(self.unrecorded(step).await),
        }
    }

    pub async fn lookup(&self, step: &str, request: &LookupRequest) -> Result<LookupResult, StageError> {
        match self.lookups.iter().find(|call| call.step == step && call.request == *request) {
            Some(call) => Ok(call.result.clone()),
            None => Err(self.unrecorded(step).await),
        }
    }

    async fn unrecorded(&self, step: &str) -> StageError {
        if !self.is_complete {
            tokio::time::sleep(DROPPED_CALL_PATIENCE).await;
        }
        self.strayed.get_or_init(|| step.to_owned());
        anyhow!("the journal does not hold the step \"{step}\"").into()
    }
}
