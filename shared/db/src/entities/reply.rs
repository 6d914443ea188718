//! The gateway's: the response cache. The texts themselves are artifacts.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "replies")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    /// A digest of the prompt and the privacy level.
    #[sea_orm(primary_key, auto_increment = false)]
    pub prompt: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    /// The model that was asked for first.
    #[sea_orm(primary_key, auto_increment = false)]
    pub model: String,
    /// A digest of that model's address, if other runs may use the reply.
    pub shared_from: Option<String>,
    pub at: i64,
    /// JSON.
    pub outcome: String,
}

standalone_table!();
