//! What each user did with each run in each month. It holds only numbers, and outlives the run.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "usage")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    /// `YYYY-MM`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub month: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    /// Empty if the run names no user.
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_name: String,
    pub runs: i64,
    pub jobs: i64,
    pub predictions: i64,
}

standalone_table!();
