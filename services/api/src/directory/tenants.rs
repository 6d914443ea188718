//! Tenants and their limits, which only an operator may change.

use anyhow::Result;
use assay_bus::now;
use assay_client::Refusal;
use assay_contracts::TenantId;
use assay_contracts::team::{Tenant, TenantLimits};
use assay_db::entities::tenant::{ActiveModel, Column, Entity, Model};
use assay_db::{Database, tenancy};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Set, TryInsertResult};

use super::absent;

pub struct Tenants<'a>(pub &'a Database);

impl Tenants<'_> {
    pub async fn create(&self, tenant: &TenantId, limits: TenantLimits) -> Result<Tenant> {
        let is_new = self.insert(tenant, limits).await?;
        let found = self.get(tenant).await?;
        let taken = || Refusal::Conflict(format!("the tenant {tenant} exists; `assay tenants set` changes its limits"));
        if is_new { Ok(found) } else { Err(taken().into()) }
    }

    /// False if it exists.
    pub(super) async fn insert(&self, tenant: &TenantId, limits: TenantLimits) -> Result<bool> {
        let row = ActiveModel { tenant: Set(tenant.to_string()), created_at: Set(now()), ..columns(limits) };
        let inserted = Entity::insert(row).on_conflict_do_nothing().exec_without_returning(&**self.0).await?;
        Ok(matches!(inserted, TryInsertResult::Inserted(1)))
    }

    /// An erased one is refused.
    pub async fn get(&self, tenant: &TenantId) -> Result<Tenant> {
        match Entity::find_by_id(tenant.as_str()).one(&**self.0).await? {
            Some(row) if row.erased_at.is_none() => describe(&row),
            row => Err(absent(tenant, row.is_some()).into()),
        }
    }

    pub async fn list(&self) -> Result<Vec<Tenant>> {
        Entity::find().order_by_asc(Column::Tenant).all(&**self.0).await?.iter().map(describe).collect()
    }

    /// Takes effect at once, in every replica.
    pub async fn limit(&self, tenant: &TenantId, limits: TenantLimits) -> Result<Tenant> {
        let live = Entity::update_many().filter(Column::Tenant.eq(tenant.as_str())).filter(Column::ErasedAt.is_null());
        // It is then due a sweep, which measures its storage and applies its retention period.
        live.set(ActiveModel { swept_at: Set(0), ..columns(limits) }).exec(&**self.0).await?;
        self.get(tenant).await
    }
}

fn columns(limits: TenantLimits) -> ActiveModel {
    ActiveModel {
        max_storage_bytes: Set(limits.max_storage_bytes.map(|bytes| i64::try_from(bytes).unwrap_or(i64::MAX))),
        max_concurrent_runs: Set(limits.max_concurrent_runs.map(i64::from)),
        retention_days: Set(limits.retention_days.map(i64::from)),
        ..Default::default()
    }
}

fn describe(row: &Model) -> Result<Tenant> {
    let limits = tenancy::limits_of(row);
    Ok(Tenant { name: row.tenant.parse()?, created_at: row.created_at, limits, erased_at: row.erased_at })
}
