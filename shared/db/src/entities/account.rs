//! The gateway's: the ledger's running totals, so that checking a budget reads one row. Reservations are included.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "accounts")]
pub struct Model {
    /// `TENANT/run/RUN`, `TENANT/YYYY-MM` or `TENANT/YYYY-MM/USER`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    /// Whole numbers, so that reserving and settling leave no rounding error behind.
    pub nanodollars: i64,
    pub tokens: i64,
    pub calls: i64,
}

standalone_table!();
