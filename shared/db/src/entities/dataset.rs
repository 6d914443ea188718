//! The API's: each tenant's uploads.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "datasets")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub digest: String,
    pub name: String,
    pub bytes: i64,
    pub created_at: i64,
    /// The last time.
    pub uploaded_at: i64,
    /// The digests of the datasets that Assay made it from, with spaces between.
    pub derived_from: String,
}

standalone_table!();
