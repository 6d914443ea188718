//! The runs that `assay up` looks after: those started or decided through its API, also before a restart.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use assay_api::Custody;
use assay_artifacts::Store;
use assay_bus::Bus;
use assay_client::{Client, NatsClient};
use assay_contracts::{RunId, TenantId};
use assay_db::Scope;
use async_trait::async_trait;
use tokio::sync::Mutex;

use crate::home::Home;

const RELEASE_PERIOD: Duration = Duration::from_secs(30);

pub struct Keeper {
    pub home: Home,
    pub bus: Bus,
    pub store: Store,
    pub scope: Scope,
    pub held: Mutex<BTreeMap<RunId, TenantId>>,
}

#[async_trait]
impl Custody for Keeper {
    async fn take(&self, tenant: &TenantId, run: &RunId) -> Result<bool> {
        let mut held = self.held.lock().await;
        if !held.contains_key(run) {
            if !self.home.try_serve(tenant, run)? {
                return Ok(false);
            }
            self.client(tenant).resume(run).await?;
            self.scope.own(run);
            held.insert(run.clone(), tenant.clone());
        }
        Ok(true)
    }
}

impl Keeper {
    fn client(&self, tenant: &TenantId) -> NatsClient {
        NatsClient::new(self.bus.clone(), self.store.tenant(tenant))
    }

    /// Continues the runs of an earlier `assay up`, and lets go of runs that have ended. Never returns.
    pub async fn tend(&self) {
        let mut ended = Vec::new();
        loop {
            // A period after their end, when their last messages have left the outbox.
            for run in ended.drain(..) {
                self.held.lock().await.remove(&run);
                self.scope.release(&run);
                self.home.stop_serving(&run);
            }
            for (tenant, run) in self.home.served() {
                let has_ended = async {
                    anyhow::Ok(
                        self.take(&tenant, &run).await? && self.client(&tenant).run(&run).await?.status.has_ended(),
                    )
                };
                match has_ended.await {
                    Ok(has_ended) => ended.extend(has_ended.then_some(run)),
                    Err(error) => tracing::warn!(%run, "a run was not continued: {error:#}"),
                }
            }
            tokio::time::sleep(RELEASE_PERIOD).await;
        }
    }
}
