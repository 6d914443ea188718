//! Removing the artifacts that nothing needs, and measuring the rest.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use assay_artifacts::{Artifacts, Stored};
use assay_bus::now;
use assay_contracts::{Digest, Millis, TenantId};
use assay_db::entities::{dataset, tenant};
use assay_db::reachable::{self, Roots};
use futures::{StreamExt, TryStreamExt};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, Set};

use super::{Collected, Janitor};

/// Anything larger is data, and names no artifact.
const LARGEST_DOCUMENT: u64 = 8 << 20;
const REMOVALS_AT_ONCE: usize = 8;

impl Janitor<'_> {
    /// What was written before this time, and is named by no row, is garbage.
    pub(super) async fn horizon(&self, tenant: &TenantId, grace: Millis) -> Result<Millis> {
        let (home, started) = (self.0.home.as_ref(), now());
        let is_driven = |run: &_| home.is_none_or(|home| home.is_driven(run));
        let oldest_work = reachable::oldest_work(&self.0.database, tenant, is_driven).await?;
        // The store's clock is not this one.
        Ok(oldest_work.map_or(started, |since| since - self.settling()).min(started - grace))
    }

    /// Also returns when the oldest artifact was written that was spared only for being new.
    pub(super) async fn sweep(&self, tenant: &TenantId, grace: Millis) -> Result<(Collected, Option<Millis>)> {
        let (artifacts, started) = (self.0.store.tenant(tenant), now());
        // In this order, an artifact that gets its name during the sweep is either newer than the horizon, or found named.
        let horizon = self.horizon(tenant, grace).await?;
        let stored = artifacts.list().await?;
        let needed = needed(&artifacts, reachable::roots(&self.0.database, tenant).await?, &stored).await?;

        let since = UNIX_EPOCH + Duration::from_millis(horizon.max(0) as u64);
        let (mut kept, unnamed): (Vec<_>, Vec<_>) = stored.into_iter().partition(|it| needed.contains(&it.digest));
        let removals = futures::stream::iter(unnamed).map(|it| {
            let artifacts = artifacts.clone();
            async move {
                let is_removed = it.written_at < since && artifacts.remove_unless_written(&it.digest, since).await?;
                anyhow::Ok((it, is_removed))
            }
        });
        let (mut collected, mut spared) = (Collected::default(), Vec::new());
        for (it, is_removed) in removals.buffer_unordered(REMOVALS_AT_ONCE).try_collect::<Vec<_>>().await? {
            if is_removed {
                collected.removed_artifacts += 1;
                collected.removed_bytes += it.bytes;
            } else {
                spared.push(it.written_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis);
                kept.push(it);
            }
        }
        self.0.store.clear_unfinished(self.is_idle()).await?;
        if collected.removed_artifacts > 0 {
            artifacts.settle_removals().await?;
            self.0.bus.announce_erasure(tenant).await?;
        }
        collected.stored_bytes = kept.iter().map(|it| it.bytes).sum();
        self.record(tenant, &kept, started).await?;
        Ok((collected, spared.into_iter().min()))
    }

    async fn record(&self, tenant: &TenantId, kept: &[Stored], swept_at: Millis) -> Result<()> {
        let uploads = dataset::Entity::find().filter(dataset::Column::Tenant.eq(tenant.as_str())).select_only();
        let uploads: Vec<String> = uploads.column(dataset::Column::Digest).into_tuple().all(&*self.0.database).await?;
        let uploads = HashSet::<_>::from_iter(uploads);
        let derived: u64 = kept.iter().filter(|it| !uploads.contains(it.digest.as_str())).map(|it| it.bytes).sum();
        let measured =
            tenant::ActiveModel { derived_bytes: Set(derived as i64), swept_at: Set(swept_at), ..Default::default() };
        let row = tenant::Entity::update_many().filter(tenant::Column::Tenant.eq(tenant.as_str()));
        row.set(measured).exec(&*self.0.database).await?;
        Ok(())
    }
}

async fn needed(
    artifacts: &Artifacts,
    Roots { named, mut followed }: Roots,
    stored: &[Stored],
) -> Result<HashSet<Digest>> {
    let sizes = HashMap::<_, _>::from_iter(stored.iter().map(|it| (&it.digest, it.bytes)));
    let mut unread = Vec::from_iter(followed.iter().cloned());
    while let Some(digest) = unread.pop() {
        if sizes.get(&digest).is_some_and(|bytes| *bytes > LARGEST_DOCUMENT) {
            continue;
        }
        match artifacts.get(&digest).await {
            Ok(bytes) if bytes.starts_with(b"{") || bytes.starts_with(b"[") => {
                let found = reachable::digests_in(&bytes).filter(|digest| sizes.contains_key(digest));
                unread.extend(found.filter(|digest| followed.insert(digest.clone())));
            }
            Ok(_) | Err(assay_artifacts::Error::Missing(_) | assay_artifacts::Error::Corrupt(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    followed.extend(named);
    Ok(followed)
}
