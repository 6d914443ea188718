//! The HTTP API. It is a client of the other services, and owns tenants, users, keys, uploads and their erasure.

mod auth;
mod directory;
mod extract;
mod idempotency;
mod janitor;
mod link;
mod openapi;
mod pressure;
mod problem;
mod reference;
pub mod routes;
mod settings;
mod web;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_contracts::budget::Budget;
use assay_contracts::spec::RunSpec;
use assay_contracts::{RunId, TenantId};
use assay_db::Database;
use assay_knowledge::memory::MemorySettings;
use assay_telemetry::measure;
use async_trait::async_trait;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, Uri, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use tokio::net::TcpListener;

pub use auth::Caller;
pub use directory::{Keys, Team, Tenants};
pub use janitor::{Collected, Janitor, SharedHome};
use pressure::Pressure;
pub use problem::ApiError;
use problem::Kind;
pub use routes::predictions::Scorer;
pub use routes::sources::SourceRegistry;
pub use settings::ApiSettings;
pub use web::Sessions;

const TIDY_PERIOD: Duration = Duration::from_secs(600);

/// Where the services run on a private broker, the process must own a run before it can move.
#[async_trait]
pub trait Custody: Send + Sync {
    /// False while another command is running it.
    async fn take(&self, tenant: &TenantId, run: &RunId) -> Result<bool>;
}

/// The monthly budgets of a tenant and of one of its users. The gateway enforces them, and the API warns of them.
pub type Budgets = Box<dyn Fn(&TenantId, &str) -> [Budget; 2] + Send + Sync>;

/// Whether the gateway would let a run of this tenant's use the model.
pub type Admits = Box<dyn Fn(&TenantId, &RunSpec, &str) -> bool + Send + Sync>;

pub struct Api {
    pub settings: ApiSettings,
    pub memory: MemorySettings,
    /// The model of a run that names none.
    pub default_model: Option<String>,
    /// Others that a run may name.
    pub models: Vec<String>,
    pub budgets: Budgets,
    pub admits: Admits,
    pub scorer: Box<dyn Scorer>,
    pub sources: Arc<dyn SourceRegistry>,
    pub home: Option<Box<dyn SharedHome>>,
    /// For memories, and channels' URLs and secrets. None if the operator has set no key.
    pub sealer: Option<assay_db::Sealer>,
    pub database: Database,
    pub bus: Bus,
    pub store: Store,
    pub custody: Option<Arc<dyn Custody>>,
}

/// What every request shares.
pub struct App {
    pub api: Api,
    pressure: Pressure,
    shutdown: Shutdown,
}

impl Api {
    /// Enough for a command to call the functions behind the routes.
    pub fn open(self, shutdown: Shutdown) -> Arc<App> {
        Arc::new(App { pressure: Pressure::new(&self.settings), api: self, shutdown })
    }

    /// Serves until shutdown. Requests in hand may finish while it drains.
    pub async fn serve(self, listener: TcpListener, shutdown: Shutdown) {
        let app = self.open(shutdown.clone());
        let janitor = Janitor(&app.api);
        let draining = shutdown.clone();
        // Events are small, and must not wait for more.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        // A bare router would be built again for every connection, at megabytes each.
        let service = router(app.clone()).into_make_service();
        let server = axum::serve(listener, service).with_graceful_shutdown(async move { draining.draining().await });
        tokio::select! {
            _ = server => {}
            () = shutdown.aborted() => {}
            () = tidy(&app) => {}
            () = janitor.tend() => {}
        }
    }
}

async fn tidy(app: &App) {
    loop {
        app.pressure.forget_idle_tenants();
        if let Err(error) = idempotency::forget_old(&app.api.database).await {
            tracing::warn!("old idempotency keys were not removed: {error:#}");
        }
        if let Err(error) = Sessions(&app.api.database).forget_expired().await {
            tracing::warn!("expired sessions were not removed: {error:#}");
        }
        tokio::time::sleep(TIDY_PERIOD).await;
    }
}

fn router(app: Arc<App>) -> Router {
    let (router, document) = routes::all().finish();
    let page = reference::render(&document);
    let style_only = [(header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'")];
    router
        .merge(link::routes())
        .merge(web::routes(&app))
        .route(reference::PATH, get(async move || (style_only, Html(page))))
        .route("/v1/openapi.json", get(async move || Json(document)))
        .fallback(not_found)
        .method_not_allowed_fallback(async || {
            Kind::MethodNotAllowed.because("the Allow header lists this route's methods")
        })
        .layer(axum::middleware::from_fn_with_state(app.clone(), pressure::shed))
        .layer(axum::middleware::from_fn(observe))
        .with_state(app)
}

async fn not_found(State(app): State<Arc<App>>, address: Uri, headers: HeaderMap) -> Response {
    let wants_a_page = headers.get(header::ACCEPT).is_some_and(|types| types.as_bytes().starts_with(b"text/html"));
    if wants_a_page && !address.path().starts_with("/v1/") {
        return web::not_found(&app, &headers).await;
    }
    Kind::NotFound.because(format!("there is no such route; {} lists them", reference::PATH)).into_response()
}

/// Logs the route's pattern and never its query, which can hold a file's name.
async fn observe(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let method = match *request.method() {
        Method::GET => "GET",
        Method::POST => "POST",
        Method::PUT => "PUT",
        Method::PATCH => "PATCH",
        Method::DELETE => "DELETE",
        _ => "other",
    };
    let started = Instant::now();
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    let status = response.status().as_u16();
    measure::http_request(method, &route, status, started.elapsed());
    tracing::info!(method, route, status, milliseconds = started.elapsed().as_millis() as u64, "request");
    response
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_openapi_document_matches_the_routes_and_schemas() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schemas/openapi.json");
        let generated = format!("{:#}\n", crate::routes::all().finish().1);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(path, &generated).unwrap();
        }
        let committed = std::fs::read_to_string(path).unwrap_or_default();
        assert!(committed == generated, "openapi.json is out of date: run `UPDATE_SCHEMAS=1 cargo test schemas`");
    }
}
