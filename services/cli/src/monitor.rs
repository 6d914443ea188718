//! Liveness, readiness and metrics, on a port of their own that is not for clients.

use std::time::Duration;

use anyhow::Result;
use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_db::Database;
use assay_telemetry::measure;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value};
use tokio::net::TcpListener;

const CHECK_TIME: Duration = Duration::from_secs(2);

/// What this process's services cannot work without.
#[derive(Clone)]
pub struct Vitals {
    pub bus: Bus,
    pub store: Option<Store>,
    pub database: Option<Database>,
    pub shutdown: Shutdown,
}

/// Serves until the process ends, so that it can be watched while it drains.
pub fn start(listener: TcpListener, vitals: Vitals) {
    let router =
        Router::new().route("/healthz", get("ok\n")).route("/readyz", get(readiness)).route("/metrics", get(metrics));
    tokio::spawn(axum::serve(listener, router.with_state(vitals)).into_future());
}

async fn check(name: &'static str, probe: Option<impl Future<Output = Result<()>>>) -> Option<(&'static str, bool)> {
    Some((name, matches!(tokio::time::timeout(CHECK_TIME, probe?).await, Ok(Ok(())))))
}

impl Vitals {
    async fn reachable(&self) -> Vec<(&'static str, bool)> {
        let (nats, database, store) = tokio::join!(
            check("nats", Some(self.bus.check())),
            check("database", self.database.as_ref().map(async |database| Ok(database.ping().await?))),
            check("artifacts", self.store.as_ref().map(async |store| Ok(store.check().await?))),
        );
        [nats, database, store].into_iter().flatten().collect()
    }
}

async fn metrics(State(vitals): State<Vitals>) -> impl IntoResponse {
    for (server, is_reachable) in vitals.reachable().await {
        measure::server_reachable(server, is_reachable);
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], measure::render())
}

async fn readiness(State(vitals): State<Vitals>) -> (StatusCode, Json<Map<String, Value>>) {
    let mut checks = vitals.reachable().await;
    checks.insert(0, ("accepting_work", !vitals.shutdown.is_draining()));
    let status = if checks.iter().all(|(_, holds)| *holds) { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(checks.into_iter().map(|(name, holds)| (name.to_owned(), holds.into())).collect()))
}
