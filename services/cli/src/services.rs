//! Starting any set of services in this process. This is the only place that knows them all.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use assay_agent::Agent;
use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_db::{Calls, Database, Scope};
use assay_llm_gateway::Gateway;
use assay_sandbox_pool::{Isolation, Pool, PoolOptions, Runtime};
use clap::ValueEnum;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

use crate::home::Home;
use crate::settings::Settings;

/// Tasks that one replica of a stage works on at once. They mostly wait for jobs.
const STAGE_SLOTS: usize = 8;
/// How long services get to hand back what they hold.
const LAST_CALL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Service {
    Orchestrator,
    Approval,
    LlmGateway,
    SandboxPool,
    Planning,
    Cleaning,
    Eda,
    Modeling,
    Interpretation,
}

impl Service {
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }
}

/// What services are built from.
pub struct Parts<'a> {
    pub settings: &'a Settings,
    pub home: &'a Home,
    pub bus: &'a Bus,
    pub store: &'a Store,
    pub scope: &'a Scope,
    /// Needed if the sandbox pool is among them.
    pub pool: Option<Pool>,
}

pub fn start_pool(runtime: Runtime, isolation: Isolation, settings: &Settings) -> Result<Pool> {
    Pool::start(PoolOptions { slots: settings.sandbox_slots, ..PoolOptions::new(runtime, isolation) })
}

#[derive(Default)]
pub struct Running {
    tasks: JoinSet<()>,
    shutdown: Shutdown,
}

impl Running {
    pub async fn start(services: &[Service], parts: Parts<'_>) -> Result<Self> {
        let mut running = Self::default();
        // Stage agents have no database, so a process that runs only those opens none.
        let opened = OnceCell::new();
        let database = async || -> Result<Database> { opened.get_or_try_init(|| parts.home.database()).await.cloned() };
        for service in BTreeSet::from_iter(services) {
            let (bus, store, scope, shutdown) =
                (parts.bus.clone(), parts.store.clone(), parts.scope.clone(), running.shutdown.clone());
            match service {
                Service::Orchestrator => running.spawn(assay_orchestrator::serve(
                    database().await?,
                    bus,
                    scope,
                    parts.settings.capacity,
                    shutdown,
                )),
                Service::Approval => {
                    running.spawn(assay_approval::serve(database().await?, bus, store, scope, shutdown))
                }
                Service::LlmGateway => {
                    running.spawn(
                        Gateway::new(parts.settings.gateway.clone(), database().await?, store, &scope)?
                            .serve(bus, shutdown),
                    );
                }
                Service::SandboxPool => {
                    let (pool, calls) = (
                        parts.pool.clone().context("the sandbox was not set up")?,
                        Calls::new(database().await?, &scope),
                    );
                    running.spawn(assay_sandbox_pool::serve(
                        pool,
                        parts.settings.sandbox_slots,
                        bus,
                        store,
                        calls,
                        shutdown,
                    ));
                }
                Service::Planning => running.agent(assay_planning::Planner, &parts),
                Service::Cleaning => {
                    running.agent(assay_cleaning::Profiler, &parts);
                    running.agent(assay_cleaning::Cleaner, &parts);
                }
                Service::Eda => running.agent(assay_eda::Explorer, &parts),
                Service::Modeling => running.agent(assay_modeling::Modeler, &parts),
                Service::Interpretation => running.agent(assay_interpretation::Interpreter, &parts),
            }
        }
        Ok(running)
    }

    fn spawn(&mut self, service: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(service);
    }

    fn agent(&mut self, agent: impl Agent, parts: &Parts<'_>) {
        self.spawn(assay_agent::serve(
            agent,
            parts.bus.clone(),
            parts.store.clone(),
            STAGE_SLOTS,
            self.shutdown.clone(),
        ));
    }

    /// Finishes if a service stops of its own accord, which only a bug makes it do.
    pub async fn crashed(&mut self) -> anyhow::Error {
        match self.tasks.join_next().await {
            Some(Err(panic)) => anyhow::anyhow!("a service crashed: {panic}"),
            Some(Ok(())) => anyhow::anyhow!("a service stopped"),
            None => std::future::pending().await,
        }
    }

    /// Gives work in hand `grace` to finish, and hands the rest back.
    pub async fn stop(mut self, grace: Duration) {
        self.shutdown.drain();
        for wait in [grace, LAST_CALL] {
            let _ = tokio::time::timeout(wait, async { while self.tasks.join_next().await.is_some() {} }).await;
            self.shutdown.abort();
        }
    }
}
