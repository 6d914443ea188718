//! `serve` and `up`: commands that run services until they are stopped.

use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use assay_api::{Custody, Keys, Sessions};
use assay_bus::Bus;
use assay_client::Refusal;
use assay_contracts::TenantId;
use assay_db::Scope;
use tokio::net::TcpListener;

use super::follow::login_name;
use crate::args::{Ports, ServeArgs};
use crate::backends::Backends;
use crate::broker::Broker;
use crate::custody::Keeper;
use crate::failure::unusable;
use crate::monitor::{self, Vitals};
use crate::services::{Parts, Running, Service, local_pool, start_pool};
use crate::session::{deployment_bus, stop_signal};
use crate::settings::Settings;
use crate::{setup, terminal};

/// How long requests, jobs and model calls in hand may take to finish after SIGTERM.
const DRAIN: Duration = Duration::from_secs(20);
/// How long a service waits for servers that are starting beside it.
const START_PATIENCE: Duration = Duration::from_secs(60);
const KEY_FILE: &str = "api-key";

pub async fn serve(settings: &Settings, args: ServeArgs) -> Result<()> {
    let bus = patiently(async || deployment_bus(settings).await).await?;
    let backends = Backends::new(settings)?;
    let mut pool = None;
    if args.services.contains(&Service::SandboxPool) {
        let (runtime, probe) = setup::sandbox(settings.sandbox)?;
        match setup::weakness(&probe) {
            Some(weakness) if !args.allow_weak_sandbox => bail!(
                "a server needs both walls of the sandbox, but {weakness}. To run without, pass --allow-weak-sandbox"
            ),
            Some(weakness) => tracing::warn!("{weakness}"),
            None => {}
        }
        pool = Some(start_pool(runtime, probe.isolation, settings)?);
    }
    if args.services.iter().any(|service| service.has_tables()) {
        patiently(async || backends.database().await).await?;
    }
    if args.services != [Service::Orchestrator] {
        patiently(async || backends.store().await).await?;
    }
    let listener =
        if args.services.contains(&Service::Api) { Some(listen(args.ports.listen, "--listen").await?) } else { None };
    let api = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    let parts = Parts {
        settings,
        backends: &backends,
        bus: &bus,
        scope: &Scope::Everything,
        is_server: true,
        pool,
        listener,
        custody: None,
    };
    let (running, monitor) = start(&args.services, parts, &args.ports).await?;
    let [api, monitor] = [api, monitor].map(|address| address.map(|address| address.to_string()));
    tracing::info!(services = Service::label(&args.services), api, monitor, "serving");
    until_stopped(running, DRAIN, std::future::pending()).await
}

pub async fn up(settings: &Settings, ports: Ports) -> Result<()> {
    if !ports.listen.ip().is_loopback() {
        return Err(unusable(
            "`assay up` listens on loopback only, because it has no TLS; for other machines, deploy `assay serve`",
        ));
    }
    if let Some(model) = &settings.model {
        settings.gateway.resolve(model, None).map_err(|error| unusable(format!("{error:#}")))?;
    }
    let backends = Backends::new(settings)?;
    let busy = || Refusal::Conflict(format!("`assay up` is already running on {}", settings.home.display()));
    let _only_one = backends.home.try_lock_server()?.ok_or_else(busy)?;
    let listener = listen(ports.listen, "--listen").await?;
    let (url, pool) = (format!("http://{}", listener.local_addr()?), local_pool(settings)?);
    let broker = Broker::start(&setup::NATS.ensure()?, backends.scratch.path())?;
    let (bus, scope) = (Bus::connect(&broker.options).await?, Scope::nothing_yet());
    let keeper = Arc::new(Keeper {
        home: backends.home.clone(),
        bus: bus.clone(),
        store: backends.store().await?,
        scope: scope.clone(),
        held: Default::default(),
    });

    let custody = Some(keeper.clone() as Arc<dyn Custody>);
    let parts = Parts {
        settings,
        backends: &backends,
        bus: &bus,
        scope: &scope,
        is_server: true,
        pool: Some(pool),
        listener: Some(listener),
        custody,
    };
    let (running, monitor) = start(Service::all(), parts, &ports).await?;
    let key = own_key(&backends).await?;
    let link = format!("{url}{}", sign_in_path(&backends, &key).await?);
    if settings.json {
        terminal::print_json(&serde_json::json!({"url": url, "key": key, "link": link, "monitor": monitor}))?;
    } else {
        terminal::print(format_args!("export ASSAY_SERVER={url}\nexport ASSAY_API_KEY={key}"))?;
    }
    terminal::note(format_args!(
        "\nAssay is up. Open this link to sign in; it works once:\n\n  {link}\n\n\
         The API's reference is at {url}/v1/docs\nCtrl-C stops it; runs continue when it is up again."
    ));
    until_stopped(running, Duration::ZERO, keeper.tend()).await
}

async fn start(services: &[Service], parts: Parts<'_>, ports: &Ports) -> Result<(Running, Option<SocketAddr>)> {
    let Some(address) = ports.monitor else { return Ok((Running::start(services, parts).await?, None)) };
    let listener = listen(address, "--monitor").await?;
    assay_telemetry::measure::enable()?;
    let (address, bus, backends) = (listener.local_addr()?, parts.bus.clone(), parts.backends);
    let running = Running::start(services, parts).await?;
    let (database, store) = backends.in_use();
    monitor::start(listener, Vitals { bus, store, database, shutdown: running.shutdown.clone() });
    Ok((running, Some(address)))
}

async fn until_stopped(mut running: Running, grace: Duration, chores: impl Future<Output = ()>) -> Result<()> {
    let outcome = tokio::select! {
        stopped = stop_signal() => stopped,
        crash = running.crashed() => Err(crash),
        () = chores => Ok(()),
    };
    tracing::info!("draining");
    running.stop(grace).await;
    outcome
}

async fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} ({flag} chooses another address)"))
}

/// A wrong setting fails at once; a server that is not there yet is waited for.
async fn patiently<T>(open: impl AsyncFn() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match open().await {
            Err(error) if !error.is::<Refusal>() && started.elapsed() < START_PATIENCE => {
                tracing::warn!("waiting: {error:#}")
            }
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Its session is bound to the key, so revoking that ends both.
async fn sign_in_path(backends: &Backends<'_>, key: &str) -> Result<String> {
    let database = backends.database().await?;
    let owner = Keys(&database).identify(key).await?.context("the key was revoked just now")?;
    Sessions(&database).invite(owner.into()).await
}

/// The same key each time, unless it was revoked. It is kept in the home, whose owner can read everything anyway.
async fn own_key(backends: &Backends<'_>) -> Result<String> {
    let (database, file) = (backends.database().await?, backends.home.path().join(KEY_FILE));
    if let Ok(key) = std::fs::read_to_string(&file)
        && Keys(&database).identify(&key).await?.is_some()
    {
        return Ok(key);
    }
    let (_, key) = Keys(&database).create(&TenantId::local(), &login_name()).await?;
    let mut kept = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(file)?;
    std::io::Write::write_all(&mut kept, key.as_bytes())?;
    Ok(key)
}
