//! The library's: each published version of a tenant's tools.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tools")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    /// `NAME@VERSION`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub name: String,
    /// The manifest and the code, as JSON.
    pub package: String,
    pub published_by: String,
    pub published_at: i64,
    /// Set for at most one version of a name.
    pub enabled_at: Option<i64>,
}

standalone_table!();
