//! The approval service's: who did what. Any service adds to it through [`crate::audit`]; triggers refuse the rest.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_entries")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub sequence: i64,
    pub at: i64,
    pub action: String,
    pub run: Option<String>,
    pub subject: Option<String>,
    pub detail: Option<String>,
    pub actor: Option<String>,
    pub automatic: bool,
    pub previous: String,
    pub hash: String,
}

standalone_table!();
