//! Where a tenant's business is done: on a server, in the name of a key, or here, with the functions behind its routes.

use anyhow::Result;
use assay_api::{ApiError, Caller};
use assay_bus::{Bus, Shutdown};
use assay_client::{Client, HttpClient};
use assay_contracts::TenantId;

use crate::backends::Backends;
use crate::commands::login_name;
use crate::failure::unusable;
use crate::services::{self, Service};
use crate::session::{deployment_bus, privately, unless_interrupted};
use crate::settings::Settings;

#[expect(clippy::large_enum_variant, reason = "a command has one")]
pub enum Office {
    Server(HttpClient),
    Here(Caller),
}

impl Office {
    pub fn client(&self) -> &dyn Client {
        match self {
            Self::Server(server) => server,
            Self::Here(caller) => caller.client(),
        }
    }
}

/// The server that the settings name, unless the command names a tenant: only an operator may choose one.
pub async fn server(settings: &Settings, tenant: Option<&TenantId>) -> Result<Option<HttpClient>> {
    let Some(server) = settings.server.as_ref().filter(|_| tenant.is_none()) else { return Ok(None) };
    let key = settings.api_key.as_ref().ok_or_else(|| unusable("a server needs a key: set ASSAY_API_KEY"))?;
    Ok(Some(HttpClient::connect(server, key).await?.0))
}

pub async fn with<T>(
    settings: &Settings,
    tenant: Option<&TenantId>,
    work: impl AsyncFnOnce(&Office) -> Result<T>,
) -> Result<T> {
    beside(settings, tenant, &[], work).await
}

/// The same, for work that needs more `services` than the orchestrator.
pub async fn beside<T>(
    settings: &Settings,
    tenant: Option<&TenantId>,
    services: &[Service],
    work: impl AsyncFnOnce(&Office) -> Result<T>,
) -> Result<T> {
    if let Some(server) = server(settings, tenant).await? {
        return unless_interrupted(work(&Office::Server(server))).await;
    }
    let tenant = tenant.cloned().unwrap_or_else(TenantId::local);
    operating(settings, &tenant, services, async |caller| {
        // An erased tenant's usage can still be read.
        if !assay_api::Tenants(caller.database()).list().await?.iter().any(|known| known.name == tenant) {
            return Err(unusable(format!("there is no tenant {tenant}; `assay tenants list` names them")));
        }
        work(&Office::Here(caller)).await
    })
    .await
}

/// On the database, the store and the broker that the settings name.
pub async fn as_operator<T>(
    settings: &Settings,
    tenant: &TenantId,
    work: impl AsyncFnOnce(Caller) -> Result<T>,
) -> Result<T> {
    operating(settings, tenant, &[], work).await
}

async fn operating<T>(
    settings: &Settings,
    tenant: &TenantId,
    more: &[Service],
    work: impl AsyncFnOnce(Caller) -> Result<T>,
) -> Result<T> {
    let backends = Backends::new(settings)?;
    let on = async |bus: &Bus| {
        let app = services::api(settings, &backends, bus, false).await?.open(Shutdown::default());
        work(Caller::operator(&app, tenant, &login_name())).await
    };
    if settings.nats_url.is_some() {
        return unless_interrupted(on(&deployment_bus(settings).await?)).await;
    }
    privately(settings, &backends, &[more, &[Service::Orchestrator]].concat(), async |bus, _| on(bus).await).await
}

/// What a route's function gave, as a command's result.
pub fn outcome<T>(reply: Result<T, ApiError>) -> Result<T> {
    reply.map_err(ApiError::into_error)
}
