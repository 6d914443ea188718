//! Taking an erasure from its tombstone to its end: cancel the runs, delete the rows, sweep the store.

use anyhow::Result;
use assay_bus::now;
use assay_client::{Client, NatsClient, Refusal};
use assay_contracts::erasure::Erasable;
use assay_contracts::notice::Notice;
use assay_contracts::{RunId, TenantId};
use assay_db::entities::{dataset, run, tenant};
use assay_db::erasure::{self, Pending, Subject};
use assay_db::tenancy;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::{Collected, DAY, Janitor};

impl Janitor<'_> {
    /// When this returns, the subject can no longer be reached, and its bytes will go whatever crashes.
    pub async fn erase(&self, subject: &Subject, by: &str) -> Result<()> {
        let transaction = tenancy::alone(&self.0.database, &subject.tenant).await?;
        let mut subjects = vec![subject.clone()];
        while let Some(next) = subjects.pop() {
            next.condemn(&transaction, Some(by)).await?;
            if next.kind == Erasable::Dataset {
                let made = dataset::Entity::find().filter(dataset::Column::Tenant.eq(next.tenant.as_str()));
                for row in made.filter(dataset::Column::DerivedFrom.contains(&next.id)).all(&transaction).await? {
                    if !erasure::forbids(&transaction, &next.tenant, &[&row.digest]).await? {
                        subjects.push(Subject::new(&next.tenant, Erasable::Dataset, row.digest));
                    }
                }
            }
        }
        transaction.commit().await?;
        self.remove_rows(&subject.tenant).await.map(drop)
    }

    /// Goes on with the tenant's erasures, as far as they can go now. Returns how many are left.
    pub async fn advance(&self, tenant: &TenantId) -> Result<u64> {
        self.remove_rows(tenant).await?;
        let pending = self.pending(tenant).await?;
        let Some(earliest) = pending.iter().filter_map(|erasure| erasure.quiet_at).min() else {
            return Ok(pending.len() as u64);
        };
        // Listing a store is dear. After the first try, there is no use in another until the work in the way has ended.
        let swept_at =
            tenant::Entity::find_by_id(tenant.as_str()).one(&*self.0.database).await?.map(|row| row.swept_at);
        let is_tried = pending.iter().all(|erasure| erasure.quiet_at <= swept_at);
        let is_blocked = self.horizon(tenant, self.settling()).await? < earliest;
        if now() < earliest || is_tried && is_blocked && !self.is_idle() {
            return Ok(pending.len() as u64);
        }
        Ok(self.sweep_and_finish(tenant).await?.unfinished_erasures)
    }

    async fn pending(&self, tenant: &TenantId) -> Result<Vec<Pending>> {
        let mut pending = erasure::pending(&self.0.database).await?;
        pending.retain(|erasure| erasure.subject.tenant == *tenant);
        Ok(pending)
    }

    pub(super) async fn remove_rows(&self, tenant: &TenantId) -> Result<()> {
        let (database, bus) = (&self.0.database, &self.0.bus);
        for erasure in self.pending(tenant).await?.into_iter().filter(|erasure| erasure.quiet_at.is_none()) {
            self.cancel_runs(&erasure.subject).await?;
            let transaction = tenancy::alone(database, tenant).await?;
            let Some(owners) = erasure.remove_rows(&transaction, now() + self.settling()).await? else { continue };
            transaction.commit().await?;
            for owner in owners.iter().filter_map(|owner| owner.parse::<RunId>().ok()) {
                // Also for what has no run to cancel, such as a conversation's turn.
                bus.notify(tenant, &owner, &Notice::Cancelled).await;
                self.0.home.iter().for_each(|home| home.forget(&owner));
            }
        }
        Ok(())
    }

    async fn cancel_runs(&self, subject: &Subject) -> Result<()> {
        let (database, tenant) = (&*self.0.database, &subject.tenant);
        let owners = subject.owners(database).await?;
        let live =
            run::Entity::find().filter(run::Column::Tenant.eq(tenant.as_str())).filter(run::Column::Phase.ne("ended"));
        let live: Vec<String> = live.select_only().column(run::Column::Id).into_tuple().all(database).await?;
        let client = NatsClient::new(self.0.bus.clone(), self.0.store.tenant(tenant));
        for run in live.iter().filter(|run| owners.contains(*run)) {
            match client.cancel(&run.parse()?).await {
                // It has just ended, or it is being published, and finds itself gone at its next step.
                Err(error) if error.is::<Refusal>() => {}
                cancelled => drop(cancelled?),
            }
        }
        Ok(())
    }

    pub(super) async fn sweep_and_finish(&self, tenant: &TenantId) -> Result<Collected> {
        let (database, started) = (&self.0.database, now());
        let mut pending = self.pending(tenant).await?;
        let is_erasing = !pending.is_empty() || self.has_erased_lately(tenant).await?;
        if is_erasing {
            let transaction = tenancy::alone(database, tenant).await?;
            erasure::remove_rows_of_the_erased(&transaction, tenant).await?;
            transaction.commit().await?;
        }
        for erasure in &mut pending {
            erasure.reopen_if_overtaken(&**database).await?;
        }
        let (collected, oldest_spared) = self.sweep(tenant, if is_erasing { self.settling() } else { DAY }).await?;

        // A spared artifact from before the workers fell quiet may be theirs.
        let clean_until = oldest_spared.map_or(started, |spared| started.min(spared - 1));
        let (finished, unfinished): (Vec<_>, Vec<_>) = pending.iter().partition(|erasure| {
            erasure
                .quiet_at
                .is_some_and(|quiet_at| quiet_at <= clean_until || self.is_idle() && oldest_spared.is_none())
        });
        if !finished.is_empty() {
            let erased = erasure::owners_erased(database, tenant).await?;
            let is_all = finished.iter().any(|erasure| erasure.subject.kind == Erasable::Tenant);
            let bus = &self.0.bus;
            bus.remove_dead_letters(|it| it.tenant == *tenant && (is_all || erased.contains(it.run.as_str()))).await?;
            erasure::scrub(database).await?;
        }
        for erasure in finished {
            erasure.finish(&**database).await?;
        }
        Ok(Collected { unfinished_erasures: unfinished.len() as u64, ..collected })
    }
}
