//! Releasing the backlog fairly, and sweeping up work that is overdue.

use std::time::{Duration, Instant};

use anyhow::Result;
use assay_bus::{Shutdown, is_disk_full, now};
use assay_contracts::TenantId;
use assay_contracts::notice::Notice;
use assay_db::entities::run::{Column, Entity, Model};
use assay_db::entities::tenant;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use crate::Orchestrator;
use crate::backlog::Backlog;
use crate::machine::{Event, Phase};
use crate::runs::StoredRun;

const SWEEP_PERIOD: Duration = Duration::from_secs(1);
const SWEEP_BATCH: u64 = 200;

impl Orchestrator {
    pub(crate) async fn dispatch_and_sweep(&self, shutdown: &Shutdown) {
        let (mut last_served, mut last_sweep) = (String::new(), Instant::now());
        loop {
            let growth = self.scope.growth();
            if let Err(error) = self.dispatch(&mut last_served).await {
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
    async fn dispatch(&self, last_served: &mut String) -> Result<()> {
        let started = Instant::now();
        // Under load there is always more, and the sweep must have its turn.
        while started.elapsed() < SWEEP_PERIOD {
            let backlog = self.count_backlog().await?;
            let Some(tenant) = backlog.next_tenant(self.capacity, last_served) else { return Ok(()) };
            tenant.clone_into(last_served);
            // Oldest first, so that begun runs finish before new ones start.
            let oldest =
                self.in_phases([Phase::QUEUED]).filter(Column::Tenant.eq(tenant)).order_by_asc(Column::CreatedAt);
            if let Some(row) = oldest.one(&*self.database).await? {
                self.nudge(row, &Event::Dispatch).await?;
            }
        }
        self.backlog_changed.notify_one();
        Ok(())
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

    async fn count_backlog(&self) -> Result<Backlog> {
        let counts = self.in_phases([Phase::QUEUED, Phase::WORKING]).select_only();
        let counts = counts
            .columns([Column::Phase, Column::Tenant])
            .column_as(Column::CreatedAt.count(), "runs")
            .column_as(Column::CreatedAt.min(), "oldest")
            .group_by(Column::Phase)
            .group_by(Column::Tenant);
        let mut backlog = Backlog::default();
        for (phase, tenant, runs, oldest) in
            counts.into_tuple::<(String, String, i64, i64)>().all(&*self.database).await?
        {
            let load = backlog.0.entry(tenant).or_default();
            match phase.as_str() {
                Phase::QUEUED => (load.queued, load.oldest) = (runs, Some(oldest)),
                _ => load.working = runs,
            }
        }
        if backlog.0.values().any(|load| load.queued > 0) {
            let limited = tenant::Entity::find().filter(tenant::Column::MaxConcurrentRuns.is_not_null()).select_only();
            let quotas = limited.columns([tenant::Column::Tenant, tenant::Column::MaxConcurrentRuns]);
            for (tenant, quota) in quotas.into_tuple::<(String, i64)>().all(&*self.database).await? {
                backlog.0.entry(tenant).and_modify(|load| load.quota = Some(quota));
            }
        }
        self.backlog.lock().expect("no holder panics").clone_from(&backlog);
        Ok(backlog)
    }

    pub(crate) fn must_give_way(&self, run: &Model) -> bool {
        self.backlog.lock().expect("no holder panics").has_better_claim(self.capacity, &run.tenant, run.created_at)
    }

    pub(crate) fn has_full_backlog(&self, tenant: &TenantId) -> bool {
        self.backlog.lock().expect("no holder panics").queued(tenant.as_str()) >= self.capacity.queued_per_tenant.into()
    }

    fn in_phases<const N: usize>(&self, phases: [&str; N]) -> Select<Entity> {
        Entity::find().filter(Column::Phase.is_in(phases)).filter(self.scope.covers(Column::Id))
    }
}
