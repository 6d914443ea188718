//! What a command works through: a private broker with services of its own, or a deployment's broker.

use std::fs::File;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context as _, Result};
use assay_agent::Workbench;
use assay_artifacts::Artifacts;
use assay_bus::{Bus, BusOptions, Storage};
use assay_client::{Client, NatsClient};
use assay_contracts::envelope::Context;
use assay_contracts::notice::Notice;
use assay_contracts::stage::Stage;
use assay_contracts::{RunId, TenantId};
use assay_db::Scope;
use futures::StreamExt;
use tokio::signal::unix::{SignalKind, signal};

use crate::broker::Broker;
use crate::failure::{Interrupted, is_out_of_room, unusable};
use crate::home::Home;
use crate::services::{Parts, Running, Service, start_pool};
use crate::settings::Settings;
use crate::{setup, terminal};

const DISK_CHECK_PERIOD: Duration = Duration::from_secs(2);

/// What a command needs running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Looking at runs and deciding on them: no Python.
    Desk,
    /// As far as the plan: no Python.
    Planning,
    Everything,
    /// Jobs that belong to no run. They use a home that is thrown away.
    Sandbox,
}

pub struct Session<'a> {
    pub settings: &'a Settings,
    pub home: Home,
    pub artifacts: Artifacts,
    bus: Bus,
    client: NatsClient,
    scope: Scope,
    locks: Mutex<Vec<File>>,
}

/// Runs `work` until it ends, the user interrupts or the disk fills, and then leaves nothing running.
pub async fn with<T>(
    settings: &Settings,
    needs: Needs,
    work: impl AsyncFnOnce(&Session<'_>) -> Result<T>,
) -> Result<T> {
    let home = Home::open(&settings.home)?;
    let scratch = home.scratch()?;
    let home = if needs == Needs::Sandbox { Home::open(scratch.path())? } else { home };
    let shared = shared_broker(settings).filter(|_| needs != Needs::Sandbox);
    let services = match needs {
        _ if shared.is_some() => &[],
        Needs::Desk => &[Service::Orchestrator, Service::Approval][..],
        Needs::Planning => &[Service::Orchestrator, Service::Cleaning, Service::Planning, Service::LlmGateway],
        Needs::Everything => Service::all(),
        Needs::Sandbox => &[Service::SandboxPool],
    };

    let tenant = TenantId::local();
    let mut pool = None;
    if services.contains(&Service::SandboxPool) {
        let (runtime, probe) = setup::sandbox(settings.sandbox)?;
        setup::weakness(&probe).inspect(|weakness| terminal::warning(weakness));
        pool.insert(start_pool(runtime, probe.isolation, settings)?).warm(&tenant);
    }
    let (_broker, options, scope) = match shared {
        Some(options) => (None, options, Scope::Everything),
        None => {
            let broker = Broker::start(&setup::NATS.ensure()?, scratch.path())?;
            let options = broker.options.clone();
            (Some(broker), options, Scope::nothing_yet())
        }
    };
    let (bus, store) = (Bus::connect(&options).await?, home.store()?);
    let mut running =
        Running::start(services, Parts { settings, home: &home, bus: &bus, store: &store, scope: &scope, pool })
            .await?;

    let artifacts = store.tenant(&tenant);
    let client = NatsClient::new(bus.clone(), artifacts.clone());
    let session = Session { settings, home, artifacts, bus, client, scope, locks: Mutex::default() };
    let outcome = tokio::select! {
        outcome = work(&session) => outcome,
        stopped = stop_signal() => stopped.and(Err(Interrupted.into())),
        full = session.disk_fills(), if !services.is_empty() => Err(full),
        crash = running.crashed() => Err(crash),
    };
    running.stop(Duration::ZERO).await;
    outcome
}

fn shared_broker(settings: &Settings) -> Option<BusOptions> {
    let storage = Storage::Disk { replicas: settings.nats_replicas };
    settings.nats_url.clone().map(|urls| BusOptions { urls, storage })
}

/// The deployment's broker, for commands that make no sense without one.
pub async fn deployment_bus(settings: &Settings) -> Result<Bus> {
    let missing = || {
        unusable("this command needs a NATS server with JetStream: set ASSAY_NATS_URL, such as nats://127.0.0.1:4222")
    };
    Bus::connect(&shared_broker(settings).ok_or_else(missing)?).await
}

pub async fn stop_signal() -> Result<()> {
    let mut signals =
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal).into_iter().collect::<io::Result<Vec<_>>>()?;
    futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    Ok(())
}

impl Session<'_> {
    pub fn client(&self) -> &dyn Client {
        &self.client
    }

    /// Whether the services run in this process, with this command's settings.
    fn is_private(&self) -> bool {
        matches!(self.scope, Scope::Owned(_))
    }

    /// Makes this command the one that drives the run. False while another command is.
    pub async fn try_take(&self, run: &RunId) -> Result<bool> {
        if !self.is_private() {
            return Ok(true);
        }
        let Some(lock) = self.home.try_lock(run)? else { return Ok(false) };
        self.locks.lock().expect("no holder panics").push(lock);
        // Before the sweep can see the run, or a deadline that passed while nobody ran it would cost an attempt.
        self.client.resume(run).await?;
        self.scope.own(run);
        Ok(true)
    }

    pub fn workbench(&self, stage: Stage) -> Workbench {
        let context = Context::outside_stage(self.artifacts.tenant().clone(), RunId::random());
        Workbench::new(self.bus.clone(), self.artifacts.clone(), context, stage, self.settings.sandbox_slots as u32)
    }

    async fn disk_fills(&self) -> anyhow::Error {
        let watch = async {
            let mut alarms = self
                .bus
                .notices(self.artifacts.tenant(), None)
                .await?
                .filter(|notice| std::future::ready(*notice == Notice::DiskFull));
            while tokio::time::timeout(DISK_CHECK_PERIOD, alarms.next()).await.is_err()
                && !is_out_of_room(self.home.path())
            {}
            Err::<std::convert::Infallible, _>(io::Error::from(io::ErrorKind::StorageFull))
                .with_context(|| format!("cannot write to {}", self.home.path().display()))
        };
        let Err(error) = watch.await;
        error
    }
}
