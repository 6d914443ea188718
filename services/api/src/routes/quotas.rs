//! How near a tenant is to its limits.

use assay_bus::now;
use assay_contracts::TenantId;
use assay_contracts::budget::Budget;
use assay_contracts::team::Role;
use assay_contracts::usage::{Meter, Month, Quotas, Resource, Warned};
use assay_db::entities::{account, dataset, tenant};
use assay_db::tenancy;
use axum::Json;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::auth::Caller;
use crate::openapi::{Operation, Routes};
use crate::problem::{ApiError, Kind, Reply};

pub fn routes(routes: Routes) -> Routes {
    routes.add(
        Operation::get(Role::Viewer, "/v1/quotas", "getQuotas", "Say how much of each quota is used.")
            .gives::<Quotas>(200, "The tenant's quotas, and your own"),
        async |caller: Caller| standing(&caller).await.map(Json),
    )
}

pub async fn standing(caller: &Caller) -> Reply<Quotas> {
    let (tenant, user) = (caller.tenant(), &caller.identity.name);
    of(&**caller.database(), tenant, user, (caller.app.api.budgets)(tenant, user)).await
}

/// `budgets` are the tenant's and the user's, for the month.
pub async fn of(database: &impl ConnectionTrait, tenant: &TenantId, user: &str, budgets: [Budget; 2]) -> Reply<Quotas> {
    let (limits, storage) = (tenancy::limits(database, tenant).await?, Storage::of(database, tenant).await?);
    let running = tenancy::runs_in_progress(database, tenant).await?;
    let mut meters = vec![
        Meter::new(Resource::StorageBytes, storage.used as f64, storage.limit.map(|bytes| bytes as f64)),
        Meter::new(Resource::ConcurrentRuns, running as f64, limits.max_concurrent_runs.map(f64::from)),
    ];
    let month = format!("{tenant}/{}", Month::of(now()));
    let accounts = [
        (month.clone(), [Resource::TenantUsd, Resource::TenantTokens, Resource::TenantCalls]),
        (format!("{month}/{user}"), [Resource::UserUsd, Resource::UserTokens, Resource::UserCalls]),
    ];
    for ((id, [usd, tokens, calls]), budget) in accounts.into_iter().zip(budgets) {
        let totals = account::Entity::find_by_id(id).one(database).await?;
        let used = totals.map_or([0; 3], |totals| [totals.nanodollars, totals.tokens, totals.calls]);
        meters.push(Meter::new(usd, used[0] as f64 / 1e9, budget.usd));
        let counted = [(tokens, used[1], budget.tokens), (calls, used[2], budget.calls)].into_iter();
        meters.extend(
            counted.filter_map(|(resource, used, limit)| Some(Meter::new(resource, used as f64, Some(limit? as f64)))),
        );
    }
    let warnings = meters.iter().filter_map(Meter::warning).collect();
    Ok(Quotas { meters, warnings, retention_days: limits.retention_days })
}

pub async fn warn<T>(caller: &Caller, created: T) -> Reply<Warned<T>> {
    Ok(Warned { created, warnings: standing(caller).await?.warnings })
}

/// Uploads count as they arrive, and what runs write counts from the next sweep.
#[derive(Clone, Copy)]
pub struct Storage {
    used: u64,
    limit: Option<u64>,
    largest_upload: u64,
}

impl Storage {
    pub async fn of(connection: &impl ConnectionTrait, tenant: &TenantId) -> Reply<Self> {
        let row = tenant::Entity::find_by_id(tenant.as_str()).one(connection).await?;
        let uploads = dataset::Entity::find().filter(dataset::Column::Tenant.eq(tenant.as_str())).select_only();
        let sizes = uploads
            .column_as(Expr::col(dataset::Column::Bytes).sum().cast_as("bigint"), "total")
            .column_as(dataset::Column::Bytes.max(), "largest");
        let (total, largest) =
            sizes.into_tuple::<(Option<i64>, Option<i64>)>().one(connection).await?.unwrap_or_default();
        Ok(Self {
            used: (total.unwrap_or_default() + row.as_ref().map_or(0, |row| row.derived_bytes)) as u64,
            limit: row.and_then(|row| row.max_storage_bytes).map(|bytes| bytes as u64),
            largest_upload: largest.unwrap_or_default() as u64,
        })
    }

    fn room(self) -> u64 {
        self.limit.map_or(u64::MAX, |limit| limit.saturating_sub(self.used))
    }

    /// A file that is already there takes no more room, which cannot be known until all of it has arrived.
    pub fn most_worth_receiving(self) -> u64 {
        Ord::max(self.room(), self.largest_upload)
    }

    pub fn ensure_room(self, bytes: u64) -> Reply<()> {
        if bytes <= self.room() { Ok(()) } else { Err(self.refusal()) }
    }

    pub fn refusal(self) -> ApiError {
        let [used, limit] =
            [self.used, self.limit.unwrap_or_default()].map(|bytes| Resource::StorageBytes.amount(bytes as f64));
        Kind::OverQuota.because(format!(
            "the tenant stores {used} of its {limit}, which leaves no room for this; delete datasets or runs, or ask \
             the operator to raise --max-storage-mb"
        ))
    }
}
