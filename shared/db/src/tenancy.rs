//! What services share about a tenant: its lock, its limits and its usage.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::team::TenantLimits;
use assay_contracts::usage::Month;
use assay_contracts::{RunId, TenantId};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, PaginatorTrait, QueryFilter};

use crate::Database;
use crate::entities::{run, tenant};
use crate::sql::execute;

/// A transaction beside which nothing is added to the tenant, in any replica: for checking a quota, or erasing.
pub async fn alone(database: &Database, tenant: &TenantId) -> Result<DatabaseTransaction> {
    database.write_alone(&lock_name(tenant)).await
}

/// A transaction that may run beside others of its kind, but never beside one from [`alone`].
pub async fn shared(database: &Database, tenant: &TenantId) -> Result<DatabaseTransaction> {
    let transaction = database.write().await?;
    if transaction.get_database_backend() == DbBackend::Postgres {
        let lock = "SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))";
        execute(&transaction, lock, vec![lock_name(tenant).into()]).await?;
    }
    Ok(transaction)
}

fn lock_name(tenant: &TenantId) -> String {
    format!("tenant {tenant}")
}

pub async fn limits(connection: &impl ConnectionTrait, tenant: &TenantId) -> Result<TenantLimits> {
    Ok(tenant::Entity::find_by_id(tenant.as_str()).one(connection).await?.as_ref().map(limits_of).unwrap_or_default())
}

pub fn limits_of(row: &tenant::Model) -> TenantLimits {
    TenantLimits {
        max_storage_bytes: row.max_storage_bytes.map(|bytes| bytes as u64),
        max_concurrent_runs: row.max_concurrent_runs.map(|runs| runs as u32),
        retention_days: row.retention_days.map(|days| days as u32),
    }
}

/// Those that are queued or at work.
pub async fn runs_in_progress(connection: &impl ConnectionTrait, tenant: &TenantId) -> Result<u64> {
    let runs = run::Entity::find().filter(run::Column::Tenant.eq(tenant.as_str()));
    Ok(runs.filter(run::Column::Phase.is_in(["queued", "working"])).count(connection).await?)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub runs: u64,
    pub jobs: u64,
    pub predictions: u64,
}

/// Adds to this month's usage.
pub async fn count(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    run: &RunId,
    user: Option<&str>,
    work: Work,
) -> Result<()> {
    let sql = "INSERT INTO usage (tenant, month, run, user_name, runs, jobs, predictions) \
               VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, month, run, user_name) DO UPDATE SET \
               runs = usage.runs + excluded.runs, jobs = usage.jobs + excluded.jobs, \
               predictions = usage.predictions + excluded.predictions";
    let month = Month::of(now()).to_string();
    let key = [tenant.as_str(), &month, run.as_str(), user.unwrap_or_default()].map(Into::into);
    let counts = [work.runs, work.jobs, work.predictions].map(|count| (count as i64).into());
    execute(connection, sql, key.into_iter().chain(counts).collect()).await.map(drop)
}
