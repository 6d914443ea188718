//! Who is calling. A handler reaches runs and artifacts only through its [`Caller`], which is bound to one tenant.

use std::sync::Arc;

use assay_artifacts::Artifacts;
use assay_client::{Client, NatsClient};
use assay_contracts::api::Identity;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId, TenantId};
use assay_db::Database;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use tokio::sync::SemaphorePermit;

use crate::pressure::Admission;
use crate::problem::{ApiError, Kind, Reply};
use crate::{App, Keys};

#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    pub nats: NatsClient,
    pub artifacts: Artifacts,
    pub app: Arc<App>,
    admission: Option<Arc<Admission>>,
}

/// Only a route that was added with its role has a caller, so no handler can get one unchecked.
impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Reply<Self> {
        parts.extensions.get().cloned().ok_or_else(|| Kind::Unauthenticated.because("this route takes no key"))
    }
}

impl Caller {
    pub(crate) async fn for_bearer(app: &Arc<App>, headers: &HeaderMap) -> Reply<Self> {
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(Kind::Unauthenticated.because("send the header `Authorization: Bearer KEY`"));
        };
        let key = Digest::of(secret.trim());
        app.pressure.screen(&key)?;
        let identity = Keys(&app.api.database).identify(secret.trim()).await?;
        let refused = "this API key is unknown or revoked, or its user is disabled; `assay keys create` makes one";
        Self::admit(app, identity.ok_or_else(|| Kind::Unauthenticated.because(refused))?, Some(key))
    }

    /// For someone whom a session or a link has identified. `key` is the id of the key that they signed in with.
    pub async fn for_user(app: &Arc<App>, tenant: &TenantId, name: &str, key: Option<&str>) -> Reply<Self> {
        let identity = Keys(&app.api.database).identify_user(tenant, name, key).await?;
        let refused = "this user is disabled, or the key that they signed in with is revoked";
        Self::admit(app, identity.ok_or_else(|| Kind::Unauthenticated.because(refused))?, None)
    }

    /// For a command that has the database's own credentials, and so could do anything anyway.
    pub fn operator(app: &Arc<App>, tenant: &TenantId, name: &str) -> Self {
        Self::new(app, Identity { tenant: tenant.clone(), name: name.to_owned(), role: Role::Admin, key: None })
    }

    fn admit(app: &Arc<App>, identity: Identity, key: Option<Digest>) -> Reply<Self> {
        let admission = Some(Arc::new(app.pressure.admit(&identity.tenant, key)?));
        Ok(Self { admission, ..Self::new(app, identity) })
    }

    fn new(app: &Arc<App>, identity: Identity) -> Self {
        let artifacts = app.api.store.tenant(&identity.tenant);
        Self {
            nats: NatsClient::new(app.api.bus.clone(), artifacts.clone()),
            artifacts,
            identity,
            app: app.clone(),
            admission: None,
        }
    }

    pub(crate) async fn turn_to_submit(&self) -> Option<SemaphorePermit<'_>> {
        Some(self.admission.as_ref()?.turn_to_submit().await)
    }

    pub fn require(&self, least: Role) -> Reply<()> {
        match self.identity.role {
            role if role >= least => Ok(()),
            role => {
                Err(Kind::Forbidden.because(format!("this needs the role {least}, and yours is {role}; ask an admin")))
            }
        }
    }

    pub fn tenant(&self) -> &TenantId {
        &self.identity.tenant
    }

    pub fn client(&self) -> &dyn Client {
        &self.nats
    }

    pub fn database(&self) -> &Database {
        &self.app.api.database
    }

    /// For a response that outlasts its request's check.
    pub async fn is_still_allowed(&self) -> anyhow::Result<bool> {
        let Identity { tenant, name, key, .. } = &self.identity;
        Ok(Keys(self.database()).identify_user(tenant, name, key.as_deref()).await?.is_some())
    }

    /// Makes sure that some process will move the run on. False if that is another command.
    pub async fn take(&self, run: &RunId) -> Reply<bool> {
        match &self.app.api.custody {
            Some(custody) => Ok(custody.take(&self.identity.tenant, run).await?),
            None => Ok(true),
        }
    }
}
