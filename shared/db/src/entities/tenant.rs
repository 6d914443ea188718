//! The API's: each tenant and its limits, which the orchestrator also reads.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tenants")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    pub created_at: i64,
    pub max_storage_bytes: Option<i64>,
    pub max_concurrent_runs: Option<i64>,
    pub retention_days: Option<i64>,
    /// What the store held for it besides its uploads, at the last sweep.
    pub derived_bytes: i64,
    pub swept_at: i64,
    pub erased_at: Option<i64>,
}

standalone_table!();
