//! Erasure, retention and garbage collection. Any replica may do any part, and do it twice.

mod erasing;
mod sweeping;

use std::time::Duration;

use anyhow::Result;
use assay_bus::now;
use assay_contracts::{Millis, RunId, TenantId};
use assay_db::entities::tenant::{Column, Entity, Model};
use assay_db::erasure;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde::Serialize;

use crate::Api;

const DAY: Millis = 24 * 3600 * 1000;
/// How much more often a tenant is swept while it has a storage quota, or a late worker may write what it erased.
const WATCHFUL: Millis = 12;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Where all the state is in one home, its lock files tell who else is at work.
pub trait SharedHome: Send + Sync {
    /// Whether some process is running it now.
    fn is_driven(&self, run: &RunId) -> bool;
    /// Whether nothing else can be writing artifacts: there is no other process, and this one serves no requests.
    fn is_idle(&self) -> bool;
    /// Removes what the home keeps of an erased run.
    fn forget(&self, run: &RunId);
}

pub struct Janitor<'a>(pub &'a Api);

/// What one collection did for one tenant.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Collected {
    /// Runs, conversations and datasets that had outlived the retention period.
    pub expired: u64,
    pub removed_artifacts: u64,
    pub removed_bytes: u64,
    pub stored_bytes: u64,
    /// Erasures that still wait for work in progress.
    pub unfinished_erasures: u64,
}

impl Janitor<'_> {
    /// Never returns.
    pub(crate) async fn tend(&self) {
        let pause = Duration::from_secs(self.0.settings.settle_seconds.get().into()).min(LONGEST_PAUSE);
        loop {
            if let Err(error) = self.make_rounds().await {
                tracing::warn!("erasure and garbage collection will be tried again: {error:#}");
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn make_rounds(&self) -> Result<()> {
        let mut erasing =
            Vec::from_iter(erasure::pending(&self.0.database).await?.into_iter().map(|it| it.subject.tenant));
        erasing.sort();
        erasing.dedup();
        let period = Millis::from(self.0.settings.sweep_seconds.get()) * 1000;
        let maybe_due = Entity::find().filter(Column::SweptAt.lt(now() - period / WATCHFUL));
        // One tenant's trouble must not hold up the others.
        let report = |tenant: &str, outcome: Result<()>| {
            if let Err(error) = outcome {
                tracing::warn!(tenant, "a tenant was not swept, and will be tried again: {error:#}");
            }
        };
        for tenant in erasing {
            report(tenant.as_str(), self.advance(&tenant).await.map(drop));
        }
        for row in maybe_due.all(&*self.0.database).await? {
            report(&row.tenant, self.collect_if_due(&row, period).await);
        }
        Ok(())
    }

    async fn collect_if_due(&self, row: &Model, period: Millis) -> Result<()> {
        let tenant = row.tenant.parse()?;
        let is_due =
            row.swept_at < now() - period || row.max_storage_bytes.is_some() || self.has_erased_lately(&tenant).await?;
        // Of the replicas that find it due, the first to say so does it.
        let unchanged =
            Entity::update_many().filter(Column::Tenant.eq(&row.tenant)).filter(Column::SweptAt.eq(row.swept_at));
        let claim = unchanged.col_expr(Column::SweptAt, Expr::value(now()));
        if is_due && claim.exec(&*self.0.database).await?.rows_affected == 1 {
            self.collect(&tenant).await?;
        }
        Ok(())
    }

    /// Applies the retention period, goes on with unfinished erasures, and removes the artifacts that nothing needs.
    pub async fn collect(&self, tenant: &TenantId) -> Result<Collected> {
        let database = &self.0.database;
        let expired = match assay_db::tenancy::limits(&**database, tenant).await?.retention_days {
            Some(days) => erasure::condemn_expired(database, tenant, now() - Millis::from(days) * DAY).await?,
            None => 0,
        };
        self.remove_rows(tenant).await?;
        Ok(Collected { expired, ..self.sweep_and_finish(tenant).await? })
    }

    async fn has_erased_lately(&self, tenant: &TenantId) -> Result<bool> {
        Ok(erasure::latest(&self.0.database, tenant).await? > Some(now() - DAY))
    }

    /// How long a write may take to be named by a row, and a cancelled worker to stop.
    fn settling(&self) -> Millis {
        if self.is_idle() { 0 } else { Millis::from(self.0.settings.settle_seconds.get()) * 1000 }
    }

    fn is_idle(&self) -> bool {
        self.0.home.as_ref().is_some_and(|home| home.is_idle())
    }
}
