//! The client interface on the bus and the artifact store.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use assay_artifacts::{Artifacts, write_atomically};
use assay_bus::Bus;
use assay_contracts::approval::AuditEntry;
use assay_contracts::control::{Command, CommandReply, RunEvent, RunStatus, RunView, Submission};
use assay_contracts::envelope::{Context, Payload};
use assay_contracts::lineage::LineageEntry;
use assay_contracts::notice::Notice;
use assay_contracts::request::{NewRun, Response, Reuse};
use assay_contracts::stage::Stage;
use assay_contracts::wording::counted;
use assay_contracts::{Digest, RunId};
use async_trait::async_trait;
use futures::stream::BoxStream;

use crate::{Client, Refusal, checks, fork};

const PATIENCE: Duration = Duration::from_secs(20);
/// A backstop for a stage that hangs, far above what a healthy one takes. Ten times the search budget is added.
const STAGE_SECONDS: u32 = 3600;

#[derive(Clone)]
pub struct NatsClient {
    bus: Bus,
    pub(crate) artifacts: Artifacts,
}

impl NatsClient {
    pub fn new(bus: Bus, artifacts: Artifacts) -> Self {
        Self { bus, artifacts }
    }

    /// For a command that has just taken the run's lock.
    pub async fn resume(&self, run: &RunId) -> Result<RunView> {
        self.command(run, Command::Resume).await
    }

    /// Safe to repeat: a run that already has this id is returned.
    pub async fn start_as(&self, id: &RunId, request: &NewRun) -> Result<RunView> {
        let mut spec = request.spec.clone();
        checks::spec(&spec)?;
        let inherits = fork::prepare(self, &mut spec).await?;
        let datasets: Vec<Digest> = spec.files().into_iter().map(|file| file.dataset).collect();
        for dataset in &datasets {
            if !self.artifacts.contains(dataset).await? {
                return Err(Refusal::Invalid(format!("there is no dataset {dataset}; upload it first")).into());
            }
        }
        // Each user has a run of their own, because their memories shape it.
        let (user, last) = (spec.user.as_deref().unwrap_or_default(), request.stop_after.map_or("", Stage::name));
        let identity = Digest::of_parts([spec.identity().as_str(), last, user]);
        let submission = Submission {
            spec: self.artifacts.put_json(&spec).await?,
            datasets,
            identity: (request.reuse != Reuse::Never).then_some(identity),
            again: request.reuse == Reuse::Unfinished,
            stop_after: request.stop_after,
            pauses: spec.options.pauses.clone(),
            stage_seconds: STAGE_SECONDS + 10 * spec.options.time_budget_seconds,
            inherits,
            user: spec.user.clone(),
            edition: Some(spec.edition()),
            model: spec.model.clone(),
        };
        match self.send(id, Command::Submit(submission)).await? {
            CommandReply::Run { run } => Ok(*run),
            CommandReply::Erased => Err(Refusal::Gone(
                "this run, or its data, is erased or being erased; start anew once that is over".to_owned(),
            )
            .into()),
            other => Err(refusal(id, &other)),
        }
    }

    /// Newest first, from the one after `before`.
    pub async fn runs_before(&self, prefix: Option<&str>, before: Option<RunId>, limit: u32) -> Result<Vec<RunView>> {
        match self.send(&RunId::random(), Command::List { prefix: prefix.map(str::to_owned), before, limit }).await? {
            CommandReply::Runs { runs } => Ok(runs),
            other => Err(anyhow!("unexpected reply: {other:?}")),
        }
    }

    /// The next page of the run's transitions; empty when there are no more yet.
    pub async fn events(&self, run: &RunId, after: Option<u64>) -> Result<Vec<RunEvent>> {
        match self.send(run, Command::Events { after }).await? {
            CommandReply::Events { events } => Ok(events),
            other => Err(refusal(run, &other)),
        }
    }

    pub(crate) async fn send<P: Payload>(&self, run: &RunId, payload: P) -> Result<P::Reply> {
        self.bus.request(&Context::outside_stage(self.artifacts.tenant().clone(), run.clone()), PATIENCE, payload).await
    }

    async fn command(&self, run: &RunId, command: Command) -> Result<RunView> {
        match self.send(run, command).await? {
            CommandReply::Run { run } => Ok(*run),
            other => Err(refusal(run, &other)),
        }
    }
}

fn refusal(run: &RunId, reply: &CommandReply) -> anyhow::Error {
    anyhow::Error::new(match reply {
        CommandReply::Erased => Refusal::Gone(format!("run {run} has been erased")),
        CommandReply::TooManyRuns { limit } => Refusal::OverQuota(format!(
            "the tenant may have {} in progress at once; wait for one to finish, cancel one, or ask the operator to raise \
             --max-runs",
            counted((*limit).into(), "run")
        )),
        CommandReply::BacklogFull { limit } => Refusal::Busy(format!(
            "the tenant has {} waiting to start, the most that it may; send this again later",
            counted((*limit).into(), "run")
        )),
        _ => Refusal::NotFound(format!("there is no run {run}")),
    })
}

#[async_trait]
impl Client for NatsClient {
    async fn upload(&self, file: &Path, _name: &str) -> Result<Digest> {
        Ok(self.artifacts.put_file(file).await?)
    }

    async fn start(&self, request: &NewRun) -> Result<RunView> {
        self.start_as(&RunId::random(), request).await
    }

    async fn run(&self, run: &RunId) -> Result<RunView> {
        self.command(run, Command::Get).await
    }

    async fn runs(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<RunView>> {
        self.runs_before(prefix, None, limit).await
    }

    async fn cancel(&self, run: &RunId) -> Result<RunView> {
        let view = self.command(run, Command::Cancel).await?;
        match view.status {
            RunStatus::Cancelled => Ok(view),
            RunStatus::Running => Err(Refusal::Conflict(format!("run {run} is already signed")).into()),
            status => Err(Refusal::Conflict(format!("run {run} has already ended: its status is {status}")).into()),
        }
    }

    async fn respond(&self, run: &RunId, response: &Response) -> Result<()> {
        self.decide(run, response, None).await
    }

    async fn audit(&self, run: &RunId) -> Result<Vec<AuditEntry>> {
        self.trail(run).await
    }

    async fn lineage(&self, run: &RunId) -> Result<Vec<LineageEntry>> {
        let mut all: Vec<LineageEntry> = Vec::new();
        loop {
            match self.send(run, Command::Lineage { after: all.last().map(|entry| entry.digest.clone()) }).await? {
                CommandReply::Lineage { entries } if entries.is_empty() => return Ok(all),
                CommandReply::Lineage { entries } => all.extend(entries),
                other => return Err(refusal(run, &other)),
            }
        }
    }

    async fn notices(&self, run: &RunId) -> Result<BoxStream<'static, Notice>> {
        self.bus.notices(self.artifacts.tenant(), Some(run)).await
    }

    async fn artifact(&self, digest: &Digest) -> Result<Vec<u8>> {
        Ok(self.artifacts.get(digest).await?)
    }

    async fn save_artifact(&self, digest: &Digest, path: &Path) -> Result<()> {
        let (source, path) = (self.artifacts.file(digest).await?, path.to_owned());
        Ok(tokio::task::spawn_blocking(move || write_atomically(&path, File::open(&source)?)).await??)
    }
}
