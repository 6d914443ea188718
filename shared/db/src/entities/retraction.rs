//! The approval service's: published reports that were withdrawn or superseded.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "retractions")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    pub tenant: String,
    pub at: i64,
    /// None if it was withdrawn.
    pub successor: Option<String>,
    pub actor: String,
    pub reason: String,
}

standalone_table!();
