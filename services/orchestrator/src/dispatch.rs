//! Releasing the backlog fairly, and sweeping up work that is overdue.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use assay_bus::{Shutdown, is_disk_full, now};
use assay_contracts::notice::Notice;
use assay_db::entities::run::{Column, Entity, Model};
use assay_db::entities::tenant;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use crate::machine::{Event, Phase};
use crate::runs::StoredRun;
use crate::{Capacity, Orchestrator};

const SWEEP_PERIOD: Duration = Duration::from_secs(1);
const SWEEP_BATCH: u64 = 200;

type RunsByTenant = BTreeMap<String, i64>;

impl Orchestrator {
    pub(crate) async fn dispatch_and_sweep(&self, capacity: Capacity, shutdown: &Shutdown) {
        let (mut last_served, mut last_sweep) = (String::new(), Instant::now());
        loop {
            let growth = self.scope.growth();
            if let Err(error) = self.dispatch(capacity, &mut last_served).await {
                tracing::warn!("dispatch will be tried again: {error:#}");
            }
            if last_sweep.elapsed() >= SWEEP_PERIOD {
                last_sweep = Instant::now();
                if let Err(error) = self.sweep().await {
                    tracing::warn!("the sweep will be tried again: {error:#}");
                }
            }
            let wake = async {
                tokio::select! { () = self.backlog_changed.notified() => {}, () = growth => {} }
            };
            if !shutdown.pause(SWEEP_PERIOD, wake).await {
                return;
            }
        }
    }

    /// Replicas count separately, so together they may pass a cap by one stage each.
    async fn dispatch(&self, capacity: Capacity, last_served: &mut String) -> Result<()> {
        loop {
            let mut queued = self.count_by_tenant(Phase::QUEUED).await?;
            if queued.is_empty() {
                return Ok(());
            }
            let working = self.count_by_tenant(Phase::WORKING).await?;
            // A run that comes back from a wait was not counted when others were let in, so it waits for room here.
            for (tenant, limit) in self.run_quotas().await? {
                if working.get(&tenant).is_some_and(|runs| *runs >= limit) {
                    queued.remove(&tenant);
                }
            }
            let Some(tenant) = next_tenant(&queued, &working, capacity, last_served) else { return Ok(()) };
            tenant.clone_into(last_served);
            // Oldest first, so that begun runs finish before new ones start.
            let oldest = self.in_phase(Phase::QUEUED).filter(Column::Tenant.eq(tenant)).order_by_asc(Column::CreatedAt);
            if let Some(row) = oldest.one(&*self.database).await? {
                self.nudge(row, &Event::Dispatch).await?;
            }
        }
    }

    async fn sweep(&self) -> Result<()> {
        let due = Entity::find().filter(self.scope.covers(Column::Id)).filter(Column::DueAt.lte(now()));
        for row in due.order_by_asc(Column::DueAt).limit(SWEEP_BATCH).all(&*self.database).await? {
            self.nudge(row, &Event::Tick).await?;
        }
        Ok(())
    }

    async fn nudge(&self, row: Model, event: &Event) -> Result<()> {
        let (tenant, run) = (row.tenant.parse()?, row.id.parse()?);
        let applied = self.apply(StoredRun::parse(row)?, event).await;
        if applied.as_ref().is_err_and(is_disk_full) {
            self.bus.notify(&tenant, &run, &Notice::DiskFull).await;
        }
        applied.map(drop)
    }

    async fn run_quotas(&self) -> Result<Vec<(String, i64)>> {
        let limited = tenant::Entity::find().filter(tenant::Column::MaxConcurrentRuns.is_not_null()).select_only();
        let quotas = limited.columns([tenant::Column::Tenant, tenant::Column::MaxConcurrentRuns]);
        Ok(quotas.into_tuple().all(&*self.database).await?)
    }

    fn in_phase(&self, phase: &str) -> Select<Entity> {
        Entity::find().filter(Column::Phase.eq(phase)).filter(self.scope.covers(Column::Id))
    }

    async fn count_by_tenant(&self, phase: &str) -> Result<RunsByTenant> {
        let counts = self.in_phase(phase).select_only().column(Column::Tenant).column_as(Column::Id.count(), "runs");
        Ok(counts
            .group_by(Column::Tenant)
            .into_tuple::<(String, i64)>()
            .all(&*self.database)
            .await?
            .into_iter()
            .collect())
    }
}

/// The first tenant after the last one served that has work waiting and room for it.
fn next_tenant<'a>(
    queued: &'a RunsByTenant,
    working: &RunsByTenant,
    capacity: Capacity,
    last_served: &str,
) -> Option<&'a str> {
    if working.values().sum::<i64>() >= i64::from(capacity.total) {
        return None;
    }
    let has_room = |tenant: &&str| working.get(*tenant).copied().unwrap_or_default() < i64::from(capacity.per_tenant);
    queued.keys().map(String::as_str).filter(has_room).min_by_key(|tenant| (*tenant <= last_served, *tenant))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tenants_take_turns_within_their_caps_however_much_each_has_queued() {
        let queued = RunsByTenant::from([("flood".into(), 1000), ("one".into(), 5), ("two".into(), 5)]);
        let mut working = RunsByTenant::from([("one".into(), 2)]);
        let mut served: Vec<&str> = Vec::new();
        while let Some(tenant) =
            next_tenant(&queued, &working, Capacity { total: 8, per_tenant: 3 }, served.last().unwrap_or(&""))
        {
            *working.entry(tenant.to_owned()).or_default() += 1;
            served.push(tenant);
        }
        assert_eq!(served, ["flood", "one", "two", "flood", "two", "flood"]);
    }
}
