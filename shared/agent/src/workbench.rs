//! Artifacts and sandbox jobs, for a stage or for a command that replays one.

use assay_artifacts::{Artifacts, Recorder};
use assay_bus::Bus;
use assay_contracts::envelope::{Context, Payload};
use assay_contracts::job::{JobRequest, Trust};
use assay_contracts::journal::usage_of;
use assay_contracts::library::{LookupRequest, LookupResult};
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::llm::{LlmRequest, LlmResult};
use assay_contracts::notice::Notice;
use assay_contracts::record::Usage;
use assay_contracts::stage::Stage;
use assay_contracts::{CallId, Digest};
use tokio::sync::{RwLock, Semaphore};

use crate::calls::Calls;
use crate::replay::Replies;
use crate::rerun::Playback;
use crate::{Job, JobError, Outputs, StageError, discretion};

const LOG_TAIL_CHARACTERS: usize = 2000;

/// What answers a workbench's calls.
pub(crate) enum Callee {
    Services(Bus),
    /// Jobs really run, but a model's replies, memories and tools' outputs are those of an earlier run.
    Replay(Bus, Replies),
    /// Nothing runs.
    Journal(Playback),
}

pub struct Workbench {
    /// For reading.
    pub artifacts: Artifacts,
    /// For writing, with lineage.
    pub recorder: Recorder,
    pub(crate) callee: Callee,
    pub(crate) context: Context,
    /// The stage's name, in call ids.
    part: &'static str,
    job_slots: Semaphore,
    distrustful: bool,
    /// Failed jobs that hold a model's code say nothing of the data.
    pub(crate) discreet: bool,
    /// Read by each call in flight.
    in_flight: RwLock<()>,
    pub(crate) answered: Calls,
}

impl Workbench {
    pub fn new(bus: Bus, artifacts: Artifacts, context: Context, stage: Stage, max_jobs: u32) -> Self {
        Self::calling(Callee::Services(bus), artifacts, context, stage, max_jobs)
    }

    /// For one turn of a conversation, whose number is the context's attempt.
    pub fn for_turn(bus: Bus, artifacts: Artifacts, context: Context, max_jobs: u32) -> Self {
        Self::named(Callee::Services(bus), artifacts, context, "turn", max_jobs)
    }

    /// For the jobs of tools, whoever asked for them.
    pub fn for_tools(bus: Bus, artifacts: Artifacts, context: Context, max_jobs: u32) -> Self {
        Self::named(Callee::Services(bus), artifacts, context, "tool", max_jobs)
    }

    pub(crate) fn calling(callee: Callee, artifacts: Artifacts, context: Context, stage: Stage, max_jobs: u32) -> Self {
        Self::named(callee, artifacts, context, stage.name(), max_jobs)
    }

    fn named(callee: Callee, artifacts: Artifacts, context: Context, part: &'static str, max_jobs: u32) -> Self {
        Self {
            recorder: Recorder::new(artifacts.clone()),
            artifacts,
            callee,
            context,
            part,
            job_slots: Semaphore::new(max_jobs.max(1) as usize),
            distrustful: false,
            discreet: false,
            in_flight: RwLock::default(),
            answered: Calls::default(),
        }
    }

    /// Treats every job as untrusted, whoever is said to have written it: for a run folder from elsewhere.
    pub fn distrustful(self) -> Self {
        Self { distrustful: true, ..self }
    }

    /// What the calls so far really took.
    pub fn usage(&self) -> Usage {
        let (jobs, model_calls, lookups) = self.answered.in_order();
        usage_of(&jobs, &model_calls, &lookups)
    }

    /// Runs a job, or replays its record. Jobs may be awaited together. `step` is fixed words, never text from the
    /// data. The inner error is the job's own failure; the outer one is trouble with the service.
    pub async fn run_job(&self, step: &str, job: Job) -> Result<Result<Outputs, JobError>, StageError> {
        let code = self.recorder.bytes(ArtifactKind::Code, step, job.source, &[]).await?;
        let mut inputs = job.inputs;
        for (name, json) in job.parameters {
            let parameters = self.recorder.bytes(ArtifactKind::Document, &format!("{step}: {name}"), json, &[]).await?;
            inputs.insert(name, parameters);
        }
        let trust = if self.distrustful { Trust::Untrusted } else { job.trust };
        let request = JobRequest { code: code.clone(), inputs, outputs: job.outputs, limits: job.limits, trust };

        let result = match &self.callee {
            Callee::Services(bus) | Callee::Replay(bus, _) => {
                let _slot = self.job_slots.acquire().await?;
                let _in_flight = self.in_flight.read().await;
                self.call(bus, step, &request).await?
            }
            Callee::Journal(playback) => playback.job(step, &request).await?,
        };
        self.answered.add_job(step, &request, &result);

        let parents: Vec<&Digest> = request.inputs.values().chain([&code]).collect();
        self.recorder.note(result.log.clone(), ArtifactKind::Log, step, &parents);
        for (name, output) in &result.outputs {
            self.recorder.note(output.clone(), ArtifactKind::Output, &format!("{step}: {name}"), &parents);
        }
        let Some(failure) = result.failure else {
            return Ok(Ok(Outputs { code, log: result.log, files: result.outputs }));
        };
        let log = self.artifacts.get_text(&result.log).await?;
        if self.discreet && trust == Trust::Untrusted {
            return Ok(Err(JobError { code, failure, log_tail: discretion::without_values(&log) }));
        }
        let start = log.char_indices().rev().nth(LOG_TAIL_CHARACTERS).map_or(0, |(index, _)| index);
        Ok(Err(JobError { code, failure, log_tail: log[start..].to_owned() }))
    }

    pub(crate) async fn call_model(&self, step: &str, request: &LlmRequest) -> Result<LlmResult, StageError> {
        let result = match &self.callee {
            Callee::Services(bus) => {
                let _in_flight = self.in_flight.read().await;
                self.call(bus, step, request).await?
            }
            Callee::Replay(_, replies) => replies.to(step, request)?,
            Callee::Journal(playback) => playback.model_call(step, request).await?,
        };
        self.answered.add_model_call(step, request, &result);
        Ok(result)
    }

    pub(crate) async fn call_library(&self, step: &str, request: &LookupRequest) -> Result<LookupResult, StageError> {
        let result = match &self.callee {
            Callee::Services(bus) => {
                let _in_flight = self.in_flight.read().await;
                self.call(bus, step, request).await?
            }
            Callee::Replay(_, replies) => replies.found(step, request)?,
            Callee::Journal(playback) => playback.lookup(step, request).await?,
        };
        self.answered.add_lookup(step, request, &result);
        Ok(result)
    }

    /// The id depends on what is asked and never on when, so a stage that starts over finds its earlier calls.
    async fn call<P: Payload>(&self, bus: &Bus, step: &str, request: &P) -> Result<P::Reply, StageError> {
        let Context { tenant, run, attempt, .. } = &self.context;
        let (attempt, json) = (attempt.to_string(), serde_json::to_string(request)?);
        let id = CallId::derive([tenant.as_str(), run.as_str(), self.part, &attempt, step, &json]);
        Ok(Box::pin(bus.call(&self.context, &id, request.clone())).await?)
    }

    /// Until every call that has begun is answered. No other begins meanwhile.
    pub(crate) async fn wait_for_calls(&self) {
        drop(self.in_flight.write().await);
    }

    pub(crate) async fn notify(&self, notice: &Notice) {
        if let Callee::Services(bus) | Callee::Replay(bus, _) = &self.callee {
            bus.notify(&self.context.tenant, &self.context.run, notice).await;
        }
    }
}
