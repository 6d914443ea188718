//! The approval service's: who did what. Rows are only ever added.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub tenant: String,
    pub run: String,
    pub at: i64,
    pub action: String,
    pub subject: String,
    pub actor: Option<String>,
    pub automatic: bool,
}

standalone_table!();
