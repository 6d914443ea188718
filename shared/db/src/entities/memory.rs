//! The library's: what people asked Assay to keep.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "memories")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    /// A user's name; empty for the team.
    pub owner: String,
    /// All that it says, under its owner's key.
    pub sealed: String,
    /// Its embedding and that one's space, sealed likewise.
    pub sealed_vector: Option<String>,
    pub importance: String,
    pub author: String,
    pub written_at: i64,
    pub used_at: Option<i64>,
    pub uses: i64,
}

standalone_table!();
