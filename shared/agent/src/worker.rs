//! Runs an agent as a service: takes its stage's tasks, and reports each attempt to the orchestrator.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use assay_artifacts::{Artifacts, Store};
use assay_bus::{Bus, Delivery, Handler, Shutdown, is_disk_full, now};
use assay_contracts::control::{Signal, SignalReply};
use assay_contracts::envelope::{Context, Envelope, Queue};
use assay_contracts::feedback::Feedback;
use assay_contracts::folder::TOOLKIT_FILE;
use assay_contracts::journal::Journal;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::plan::Question;
use assay_contracts::record::{Proposer, Usage};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::{Failure, FailureCode, Outcome, StageOutput, StageReport, StageTask};
use assay_contracts::{CallId, Digest};
use assay_telemetry::{measure, trace};
use futures::FutureExt;
use serde::Serialize;

use crate::replay::Replies;
use crate::workbench::Callee;
use crate::{Attempt, StageError, Workbench, rounds};

/// How often a worker tells the orchestrator that it is alive, and learns whether it is still wanted.
const HEARTBEAT: Duration = Duration::from_secs(10);
/// Trouble is first met by redelivery, which replays finished calls; only then is the attempt spent.
const DELIVERIES_BEFORE_FAILING: u32 = 3;

static VERSION: OnceLock<&str> = OnceLock::new();

/// Names this build in every journal. Only the binary can tell one build from another.
pub fn declare_version(version: &'static str) {
    VERSION.get_or_init(|| version);
}

pub fn version() -> &'static str {
    VERSION.get().copied().unwrap_or(env!("CARGO_PKG_VERSION"))
}

pub trait Agent: Send + Sync + 'static {
    type Output: StageOutput;

    /// Every prompt of the stage. With the toolkit they make the version that a run pins.
    const PROMPTS: &'static [&'static str] = &[];

    fn run(&self, attempt: &Attempt) -> impl Future<Output = Result<Conclusion<Self::Output>, StageError>> + Send;
}

pub enum Conclusion<T> {
    Passed(T),
    Ask(Question),
    /// Only while the task's `may_reroute` is true.
    SendBack(Feedback),
}

/// Works on up to `slots` tasks at once, until shutdown.
pub async fn serve<A: Agent>(agent: A, bus: Bus, store: Store, slots: usize, shutdown: Shutdown) {
    let sources = A::PROMPTS.iter().chain(&rounds::PROMPTS).copied().chain([assay_toolkit::version().as_str()]);
    let worker = Worker { agent, bus: bus.clone(), store, version: Digest::of_parts(sources) };
    bus.consume(Queue::Stage(A::Output::STAGE), slots, Arc::new(worker), &shutdown.without_grace()).await;
}

struct Worker<A> {
    agent: A,
    bus: Bus,
    store: Store,
    version: Digest,
}

impl<A: Agent> Handler<StageTask> for Worker<A> {
    const CANCELLABLE: bool = true;

    async fn handle(&self, delivery: &Delivery<StageTask>) -> Result<Option<()>> {
        let context = &delivery.envelope.context;
        if self.is_wanted(context).await? {
            let started = Instant::now();
            tokio::select! {
                report = self.work(delivery) => {
                    let report = report?;
                    measure::stage_took(report.stage.name(), started.elapsed());
                    trace::outcome(report.outcome.name());
                    self.bus.publish(&Envelope::new(context.clone(), Signal::Finished { report })).await?;
                }
                ended = self.until_superseded(context) => ended?,
            }
        }
        Ok(None)
    }
}

impl<A: Agent> Worker<A> {
    async fn is_wanted(&self, context: &Context) -> Result<bool> {
        let working =
            Signal::Working { stage: A::Output::STAGE, attempt: context.attempt, version: self.version.clone() };
        Ok(self.bus.call(context, &CallId::random(), working).await? == SignalReply::Accepted)
    }

    async fn until_superseded(&self, context: &Context) -> Result<()> {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            if !self.is_wanted(context).await? {
                return Ok(());
            }
        }
    }

    async fn work(&self, delivery: &Delivery<StageTask>) -> Result<StageReport> {
        let Envelope { context, payload: task, .. } = &delivery.envelope;
        let artifacts = self.store.tenant(&context.tenant);
        let is_last_chance = |error: &anyhow::Error| {
            delivery.count >= DELIVERIES_BEFORE_FAILING && !is_disk_full(error) && !self.bus.is_outage(error)
        };
        let attempt = match self.begin(artifacts, context, task).await {
            Ok(attempt) => attempt,
            Err(error) if is_last_chance(&error) => {
                return Ok(StageReport {
                    stage: task.stage,
                    attempt: context.attempt,
                    outcome: Outcome::Failed { failure: Failure { code: FailureCode::Unavailable, detail: None } },
                    proposer: Proposer::Playbook,
                    record: None,
                    journal: None,
                    usage: Usage::default(),
                    lineage: Vec::new(),
                });
            }
            Err(error) => return Err(error),
        };
        let journal = carry_out(&self.agent, &attempt, is_last_chance).await?;
        let digest = attempt.artifacts.put_json(&journal).await?;
        let (usage, entry) = (journal.usage(), journal.entry(digest.clone()));
        let Journal { outcome, proposer, record, mut lineage, .. } = journal;
        lineage.push(entry);
        let (stage, journal) = (task.stage, Some(digest));
        Ok(StageReport { stage, attempt: context.attempt, outcome, proposer, record, journal, usage, lineage })
    }

    async fn begin(&self, artifacts: Artifacts, context: &Context, task: &StageTask) -> Result<Attempt> {
        let spec: RunSpec = artifacts.get_json(&task.spec).await?;
        let callee = match spec.options.replay.as_slice() {
            [] => Callee::Services(self.bus.clone()),
            journals => Callee::Replay(self.bus.clone(), Replies::load(&artifacts, journals, task).await?),
        };
        let context = Context { deadline: Some(now() + i64::from(task.allowed_seconds) * 1000), ..context.clone() };
        let bench = Workbench::calling(callee, artifacts, context, task.stage, task.max_jobs);
        Ok(Attempt::new(bench, spec, task.clone()))
    }
}

/// Runs the attempt to its end. Trouble is an error, unless it `is_final` and so the attempt's outcome.
pub(crate) async fn carry_out<A: Agent>(
    agent: &A,
    attempt: &Attempt,
    is_final: impl Fn(&anyhow::Error) -> bool,
) -> Result<Journal> {
    let task = &attempt.task;
    let concluded = AssertUnwindSafe(agent.run(attempt).boxed()).catch_unwind().await;
    let outcome = match concluded.unwrap_or_else(|_| Err(anyhow!("the {} stage hit a bug", task.stage).into())) {
        Ok(Conclusion::Passed(output)) => {
            Outcome::Passed { output: conclude(attempt, task.stage.name(), &output).await? }
        }
        Ok(Conclusion::Ask(question)) | Err(StageError::Paused(question)) => {
            Outcome::Asked { question: conclude(attempt, "question", &question).await? }
        }
        Ok(Conclusion::SendBack(feedback)) => {
            Outcome::SentBack { kind: feedback.kind, feedback: conclude(attempt, "feedback", &feedback).await? }
        }
        Err(StageError::Trouble(error)) if !is_final(&error) => return Err(error),
        Err(error) => {
            let code = match error {
                StageError::BadInput(_) => FailureCode::BadInput,
                StageError::Rejected(_) | StageError::Paused(_) => FailureCode::Rejected,
                StageError::Trouble(_) => FailureCode::Unavailable,
            };
            let detail = attempt.recorder.bytes(ArtifactKind::Log, "failure", error.to_string(), &[&task.spec]).await?;
            Outcome::Failed { failure: Failure { code, detail: Some(detail) } }
        }
    };
    let steps = attempt.record();
    let accepted = steps.steps.iter().filter(|step| step.rejection.is_none());
    let proposer = accepted.map(|step| step.proposer).max().unwrap_or(Proposer::Playbook);
    let record = if steps.steps.is_empty() { None } else { Some(conclude(attempt, "attempt record", &steps).await?) };
    let (jobs, model_calls, lookups) = attempt.answered.in_order();
    let toolkit = match jobs.as_slice() {
        [] => None,
        _ => Some(attempt.recorder.bytes(ArtifactKind::Report, TOOLKIT_FILE, assay_toolkit::archive(), &[]).await?),
    };
    Ok(Journal {
        assay: version().to_owned(),
        toolkit,
        task: task.clone(),
        jobs,
        model_calls,
        lookups,
        outcome,
        proposer,
        record,
        lineage: attempt.recorder.entries(),
    })
}

/// Stores a document that ends an attempt. It derives from all that the attempt was given, and from what it names.
async fn conclude(attempt: &Attempt, label: &str, document: &impl Serialize) -> Result<Digest> {
    let (task, json) = (&attempt.task, serde_json::to_string(document)?);
    let named: Vec<Digest> =
        json.split('"').filter_map(|text| text.parse().ok()).filter(|digest| attempt.recorder.knows(digest)).collect();
    let given = task.inputs.values().chain(&task.feedback).chain(&task.answers).chain([&task.spec]);
    let parents: Vec<&Digest> = given.chain(&named).collect();
    Ok(attempt.recorder.bytes(ArtifactKind::Document, label, json, &parents).await?)
}
