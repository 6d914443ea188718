//! Starting any set of services in this process. This is the only place that knows them all.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use assay_agent::Agent;
use assay_analyst::Analyst;
use assay_api::{Api, Custody};
use assay_approval::Notifier;
use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_contracts::TenantId;
use assay_db::{Calls, Scope};
use assay_library::Library;
use assay_llm_gateway::Gateway;
use assay_sandbox_pool::{Isolation, Pool, PoolOptions, Runtime};
use clap::ValueEnum;
use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::backends::Backends;
use crate::failure::unusable;
use crate::home::Watch;
use crate::scoring::PoolScorer;
use crate::settings::Settings;
use crate::{setup, terminal};

/// Tasks that one replica of a stage works on at once. They mostly wait for jobs.
const STAGE_SLOTS: usize = 8;
/// How long services get to hand back what they hold.
const LAST_CALL: Duration = Duration::from_secs(5);
const COPIES_KEPT_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Service {
    Api,
    Orchestrator,
    Approval,
    LlmGateway,
    SandboxPool,
    Planning,
    Cleaning,
    Eda,
    Modeling,
    Interpretation,
    Analyst,
    Library,
}

impl Service {
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    /// Those that a whole run needs.
    pub fn for_runs() -> Vec<Self> {
        Self::all().iter().copied().filter(|service| ![Self::Api, Self::Analyst].contains(service)).collect()
    }

    /// Stage agents have no database.
    pub fn has_tables(self) -> bool {
        matches!(
            self,
            Self::Api
                | Self::Orchestrator
                | Self::Approval
                | Self::LlmGateway
                | Self::SandboxPool
                | Self::Analyst
                | Self::Library
        )
    }

    pub fn label(services: &[Self]) -> String {
        let names: Vec<_> =
            services.iter().filter_map(Self::to_possible_value).map(|value| value.get_name().to_owned()).collect();
        names.join("+")
    }
}

/// What services are built from.
pub struct Parts<'a> {
    pub settings: &'a Settings,
    pub backends: &'a Backends<'a>,
    pub bus: &'a Bus,
    pub scope: &'a Scope,
    /// False for a command's own services, which end with it.
    pub is_server: bool,
    /// For the sandbox pool.
    pub pool: Option<Pool>,
    /// For the API.
    pub listener: Option<TcpListener>,
    pub custody: Option<Arc<dyn Custody>>,
}

pub fn start_pool(runtime: Runtime, isolation: Isolation, settings: &Settings) -> Result<Pool> {
    Pool::start(PoolOptions { slots: settings.sandbox_slots, ..PoolOptions::new(runtime, isolation) })
}

/// On a user's own machine, a weaker sandbox is a warning and no reason to stop.
pub fn local_pool(settings: &Settings) -> Result<Pool> {
    let (runtime, probe) = setup::sandbox(settings.sandbox)?;
    setup::weakness(&probe).iter().for_each(terminal::warning);
    start_pool(runtime, probe.isolation, settings).inspect(|pool| pool.warm(&TenantId::local()))
}

/// One that `serves` no requests lends a command the functions behind its routes.
pub async fn api(settings: &Settings, backends: &Backends<'_>, bus: &Bus, serves: bool) -> Result<Api> {
    let (store, gateway, policy) = (backends.store().await?, settings.gateway.clone(), settings.gateway.clone());
    let is_all_in_the_home = settings.nats_url.is_none() && settings.database_url.is_none();
    Ok(Api {
        settings: settings.api.clone(),
        memory: settings.memory.clone(),
        default_model: settings.model.clone(),
        models: settings.gateway.models.keys().cloned().collect(),
        budgets: Box::new(move |tenant, user| gateway.monthly_budgets(tenant, user)),
        admits: Box::new(move |tenant, spec, model| policy.admits(tenant, spec, model)),
        scorer: Box::new(PoolScorer::new(bus.clone(), store.clone())),
        sources: Arc::new(crate::registrar::ForAdmins(backends.registry().await?)),
        home: is_all_in_the_home.then(|| Box::new(Watch { home: backends.home.clone(), serves }) as _),
        sealer: backends.sealer()?,
        database: backends.database().await?,
        bus: bus.clone(),
        store,
        custody: None,
    })
}

/// Drops this process's copies of a bucket's objects when it hears of an erasure, and now and then in case it did not.
async fn forget_copies(store: Store, mut erasures: BoxStream<'static, TenantId>, shutdown: Shutdown) {
    let mut period = tokio::time::interval(COPIES_KEPT_FOR);
    loop {
        tokio::select! {
            Some(tenant) = erasures.next() => drop(store.tenant(&tenant).settle_removals().await),
            _ = period.tick() => store.forget_copies(),
            () = shutdown.draining() => return,
        }
    }
}

#[derive(Default)]
pub struct Running {
    tasks: JoinSet<()>,
    pub shutdown: Shutdown,
}

impl Running {
    pub async fn start(services: &[Service], mut parts: Parts<'_>) -> Result<Self> {
        let mut running = Self::default();
        for service in BTreeSet::from_iter(services) {
            running.add(*service, &mut parts).await?;
        }
        if let Some(store) = parts.backends.in_use().1.filter(Store::keeps_copies) {
            running.spawn(forget_copies(store, parts.bus.erasures().await?, running.shutdown.clone()));
        }
        // A command that may end at any moment leaves notifications to a server.
        let is_server = services.contains(&Service::Api) || matches!(parts.scope, Scope::Everything);
        if is_server && services.contains(&Service::Approval) {
            let (database, store) = (parts.backends.database().await?, parts.backends.store().await?);
            let notifier = Notifier::new(&parts.settings.approval, database, store, parts.backends.sealer()?);
            if let Some(notifier) = notifier.map_err(|error| unusable(error.to_string()))? {
                running.spawn(notifier.serve(running.shutdown.clone()));
            }
        }
        Ok(running)
    }

    async fn add(&mut self, service: Service, parts: &mut Parts<'_>) -> Result<()> {
        let (settings, backends) = (parts.settings, parts.backends);
        let (bus, scope, shutdown) = (parts.bus.clone(), parts.scope.clone(), self.shutdown.clone());
        match service {
            Service::Api => {
                let api = Api { custody: parts.custody.take(), ..api(settings, backends, &bus, true).await? };
                self.spawn(api.serve(parts.listener.take().context("the API has no port")?, shutdown));
            }
            Service::Orchestrator => self.spawn(assay_orchestrator::serve(
                backends.database().await?,
                bus,
                scope,
                settings.capacity,
                shutdown,
            )),
            Service::Approval => self.spawn(assay_approval::serve(
                backends.database().await?,
                bus,
                backends.store().await?,
                scope,
                shutdown,
            )),
            Service::LlmGateway => {
                let gateway = Gateway::new(
                    settings.gateway.clone(),
                    backends.database().await?,
                    backends.store().await?,
                    &scope,
                )?;
                self.spawn(gateway.serve(bus, shutdown));
            }
            Service::SandboxPool => {
                let (pool, calls) = (
                    parts.pool.take().context("the sandbox was not set up")?,
                    Calls::new(backends.database().await?, &scope),
                );
                self.spawn(assay_sandbox_pool::serve(
                    pool,
                    settings.sandbox_slots,
                    bus,
                    backends.store().await?,
                    calls,
                    shutdown,
                ));
            }
            Service::Analyst => {
                let analyst = Analyst {
                    database: backends.database().await?,
                    store: backends.store().await?,
                    registry: backends.registry().await?,
                    is_server: parts.is_server,
                    bus,
                    scope,
                };
                self.spawn(analyst.serve(shutdown));
            }
            Service::Library => {
                let (database, store) = (backends.database().await?, backends.store().await?);
                let (calls, sealer) = (Calls::new(database.clone(), &scope), backends.sealer()?);
                self.spawn(
                    Library { database, bus, store, calls, sealer, settings: settings.memory.clone() }.serve(shutdown),
                );
            }
            Service::Planning => self.agent(assay_planning::Planner, parts).await?,
            Service::Cleaning => {
                self.agent(assay_cleaning::Profiler, parts).await?;
                self.agent(assay_cleaning::Cleaner, parts).await?;
            }
            Service::Eda => self.agent(assay_eda::Explorer, parts).await?,
            Service::Modeling => self.agent(assay_modeling::Modeler, parts).await?,
            Service::Interpretation => self.agent(assay_interpretation::Interpreter, parts).await?,
        }
        Ok(())
    }

    fn spawn(&mut self, service: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(service);
    }

    async fn agent(&mut self, agent: impl Agent, parts: &Parts<'_>) -> Result<()> {
        let store = parts.backends.store().await?;
        self.spawn(assay_agent::serve(agent, parts.bus.clone(), store, STAGE_SLOTS, self.shutdown.clone()));
        Ok(())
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
