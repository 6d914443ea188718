//! The approval service's: each run's one published version. Rows are never changed.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "publications")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    pub tenant: String,
    pub digest: String,
    pub at: i64,
}

standalone_table!();
