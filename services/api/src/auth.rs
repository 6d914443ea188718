//! Who is calling. A handler reaches runs and artifacts only through its [`Caller`], which is bound to one tenant.

use std::sync::Arc;

use assay_artifacts::Artifacts;
use assay_client::{Client, NatsClient};
use assay_contracts::RunId;
use assay_contracts::api::Identity;
use assay_db::Database;
use axum::extract::FromRequestParts;
use axum::http::header;
use axum::http::request::Parts;
use governor::clock::Clock;

use crate::problem::{ApiError, Kind, Reply};
use crate::{App, Keys};

pub struct Caller {
    pub identity: Identity,
    pub nats: NatsClient,
    pub artifacts: Artifacts,
    pub app: Arc<App>,
    secret: String,
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Reply<Self> {
        let credentials =
            parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(Kind::Unauthenticated.because("send the header `Authorization: Bearer KEY`"));
        };
        let secret = secret.trim().to_owned();
        let identity = Keys(&app.api.database).identify(&secret).await?;
        let identity = identity.ok_or_else(|| {
            Kind::Unauthenticated.because("this API key is unknown or revoked; `assay keys create` makes one")
        })?;
        if let Err(refused) = app.rate.check_key(&identity.tenant) {
            let detail = format!("a tenant may send {} requests a second", app.api.settings.requests_per_second);
            return Err(Kind::RateLimited.because(detail).retry_after(refused.wait_time_from(app.rate.clock().now())));
        }
        let artifacts = app.api.store.tenant(&identity.tenant);
        Ok(Self {
            nats: NatsClient::new(app.api.bus.clone(), artifacts.clone()),
            artifacts,
            identity,
            app: app.clone(),
            secret,
        })
    }
}

impl Caller {
    pub fn client(&self) -> &dyn Client {
        &self.nats
    }

    pub fn database(&self) -> &Database {
        &self.app.api.database
    }

    /// For a response that outlasts its request's check.
    pub async fn is_still_allowed(&self) -> anyhow::Result<bool> {
        Ok(Keys(self.database()).identify(&self.secret).await?.is_some())
    }

    /// Makes sure that some process will move the run on. False if that is another command.
    pub async fn take(&self, run: &RunId) -> Reply<bool> {
        match &self.app.api.custody {
            Some(custody) => Ok(custody.take(&self.identity.tenant, run).await?),
            None => Ok(true),
        }
    }
}
