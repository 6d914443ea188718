//! The approval service's: the last entry of each tenant's audit trail. Triggers let it only move on by one.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_heads")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    pub sequence: i64,
    pub hash: String,
}

standalone_table!();
