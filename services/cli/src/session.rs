//! What a command works through: services of its own on a private broker, a deployment's broker, or a server's API.

use std::fs::File;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use assay_agent::Workbench;
use assay_api::routes::quotas;
use assay_bus::{Bus, BusOptions, Storage};
use assay_client::{Client, HttpClient, NatsClient};
use assay_contracts::envelope::Context;
use assay_contracts::notice::Notice;
use assay_contracts::stage::Stage;
use assay_contracts::usage::Quotas;
use assay_contracts::{RunId, TenantId};
use assay_db::Scope;
use futures::StreamExt;
use tokio::signal::unix::{SignalKind, signal};

use crate::backends::Backends;
use crate::broker::Broker;
use crate::commands::login_name;
use crate::failure::{Interrupted, is_out_of_room, unusable};
use crate::home::Home;
use crate::services::{Parts, Running, Service, local_pool};
use crate::settings::Settings;
use crate::{setup, terminal};

const DISK_CHECK_PERIOD: Duration = Duration::from_secs(2);

/// What a command needs running, when nobody else runs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Looking at runs and deciding on them: no Python.
    Desk,
    /// As far as the plan: no Python.
    Planning,
    /// Conversations. Only files, runs and a model's code need Python.
    Asking {
        python: bool,
    },
    Everything,
}

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub home: &'a Home,
    pub backends: &'a Backends<'a>,
    /// On a server, the name that decisions are made under.
    pub key_name: Option<String>,
    client: &'a dyn Client,
    /// Set when the services run in this process.
    private: Option<(&'a NatsClient, &'a Scope)>,
    locks: Mutex<Vec<File>>,
}

/// Runs `work` until it ends, the user interrupts or the disk fills, and then leaves nothing running.
pub async fn with<T>(
    settings: &Settings,
    needs: Needs,
    work: impl AsyncFnOnce(&Session<'_>) -> Result<T>,
) -> Result<T> {
    let backends = Backends::new(settings)?;
    let open = async |client: &dyn Client, key_name, private: Option<(&NatsClient, &Scope)>| {
        work(&Session {
            settings,
            home: &backends.home,
            backends: &backends,
            key_name,
            client,
            private,
            locks: Mutex::default(),
        })
        .await
    };
    if let Some(server) = &settings.server {
        let key = settings.api_key.as_ref().ok_or_else(|| unusable("a server needs a key: set ASSAY_API_KEY"))?;
        let (client, identity) = HttpClient::connect(server, key).await?;
        let outcome = unless_interrupted(open(&client, Some(identity.name), None)).await?;
        if needs == Needs::Everything {
            warn_of(client.read("quotas", &()).await.ok());
        }
        return Ok(outcome);
    }
    let artifacts = backends.store().await?.tenant(&TenantId::local());
    if settings.nats_url.is_some() {
        return unless_interrupted(open(&NatsClient::new(deployment_bus(settings).await?, artifacts), None, None))
            .await;
    }
    let services: Vec<Service> = match needs {
        Needs::Desk => vec![Service::Orchestrator, Service::Approval],
        Needs::Planning => {
            vec![Service::Orchestrator, Service::Cleaning, Service::Planning, Service::LlmGateway, Service::Library]
        }
        Needs::Asking { python: false } => vec![Service::Analyst],
        Needs::Asking { python: true } => {
            vec![Service::Analyst, Service::Orchestrator, Service::LlmGateway, Service::SandboxPool, Service::Library]
        }
        Needs::Everything => Service::for_runs(),
    };
    privately(settings, &backends, &services, async |bus, scope| {
        let client = NatsClient::new(bus.clone(), artifacts);
        let outcome = open(&client, None, Some((&client, scope))).await?;
        if needs == Needs::Everything {
            let (tenant, user) = (TenantId::local(), login_name());
            let budgets = settings.gateway.monthly_budgets(&tenant, &user);
            warn_of(quotas::of(&*backends.database().await?, &tenant, &user, budgets).await.ok());
        }
        Ok(outcome)
    })
    .await
}

/// Last, where it is seen, and with what the command has just used counted.
fn warn_of(quotas: Option<Quotas>) {
    quotas.iter().flat_map(|quotas| &quotas.warnings).for_each(terminal::warning);
}

/// For jobs that belong to no run. They always run on this machine, in a home that is thrown away.
pub async fn with_sandbox<T>(
    settings: &Settings,
    stage: Stage,
    work: impl AsyncFnOnce(Workbench) -> Result<T>,
) -> Result<T> {
    let backends = Backends::throwaway(settings)?;
    let artifacts = backends.store().await?.tenant(&TenantId::local());
    let context = Context::outside_stage(TenantId::local(), RunId::random());
    privately(settings, &backends, &[Service::SandboxPool], async |bus, _| {
        work(Workbench::new(bus.clone(), artifacts, context, stage, settings.sandbox_slots as u32)).await
    })
    .await
}

pub async fn privately<T>(
    settings: &Settings,
    backends: &Backends<'_>,
    services: &[Service],
    work: impl AsyncFnOnce(&Bus, &Scope) -> Result<T>,
) -> Result<T> {
    let pool = services.contains(&Service::SandboxPool).then(|| local_pool(settings)).transpose()?;
    let broker = Broker::start(&setup::NATS.ensure()?, backends.scratch.path())?;
    let (bus, scope) = (Bus::connect(&broker.options).await?, Scope::nothing_yet());
    let parts =
        Parts { settings, backends, bus: &bus, scope: &scope, is_server: false, pool, listener: None, custody: None };
    let mut running = Running::start(services, parts).await?;
    let outcome = tokio::select! {
        outcome = unless_interrupted(work(&bus, &scope)) => outcome,
        full = disk_fills(&bus, &backends.home) => Err(full),
        crash = running.crashed() => Err(crash),
    };
    running.stop(Duration::ZERO).await;
    outcome
}

pub async fn unless_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        stopped = stop_signal() => stopped.and(Err(Interrupted.into())),
    }
}

async fn disk_fills(bus: &Bus, home: &Home) -> anyhow::Error {
    let mut alarms = match bus.notices(&TenantId::local(), None).await {
        Ok(notices) => notices.filter(|notice| std::future::ready(*notice == Notice::DiskFull)),
        Err(error) => return error,
    };
    while tokio::time::timeout(DISK_CHECK_PERIOD, alarms.next()).await.is_err() && !is_out_of_room(home.path()) {}
    anyhow::Error::new(io::Error::from(io::ErrorKind::StorageFull))
        .context(format!("cannot write to {}", home.path().display()))
}

/// The deployment's broker, for commands that make no sense without one.
pub async fn deployment_bus(settings: &Settings) -> Result<Bus> {
    let missing = || {
        unusable("this command needs a NATS server with JetStream: set ASSAY_NATS_URL, such as nats://127.0.0.1:4222")
    };
    let urls = settings.nats_url.clone().ok_or_else(missing)?;
    let storage = Storage::Disk { replicas: settings.nats_replicas };
    let bus = Bus::connect(&BusOptions { urls, authority: settings.nats_authority()?, storage }).await?;
    Ok(bus.waiting_out(|error| assay_db::is_outage(error) || assay_artifacts::is_outage(error.as_ref())))
}

pub async fn stop_signal() -> Result<()> {
    let mut signals =
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal).into_iter().collect::<io::Result<Vec<_>>>()?;
    futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    Ok(())
}

impl Session<'_> {
    pub fn client(&self) -> &dyn Client {
        self.client
    }

    /// Makes this command the one that answers in the conversation. False while another command is.
    pub fn try_hold(&self, conversation: &RunId) -> Result<bool> {
        let Some((_, scope)) = self.private else { return Ok(true) };
        let Some(lock) = self.home.try_lock(conversation)? else { return Ok(false) };
        self.locks.lock().expect("no holder panics").push(lock);
        scope.own(conversation);
        Ok(true)
    }

    /// Makes this command the one that drives the run. False while another command is.
    pub async fn try_take(&self, run: &RunId) -> Result<bool> {
        let Some((client, scope)) = self.private else { return Ok(true) };
        let Some(lock) = self.home.try_lock(run)? else { return Ok(false) };
        self.locks.lock().expect("no holder panics").push(lock);
        // Before the sweep can see the run, or a deadline that passed while nobody ran it would cost an attempt.
        client.resume(run).await?;
        scope.own(run);
        Ok(true)
    }
}
