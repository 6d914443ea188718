//! The API's: links that sign someone in, once.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sign_in_links")]
pub struct Model {
    /// The SHA-256 of the link's secret.
    #[sea_orm(primary_key, auto_increment = false)]
    pub hash: String,
    pub tenant: String,
    pub user_name: String,
    /// The id of the key that its session will be bound to.
    pub api_key: Option<String>,
    pub expires_at: i64,
}

standalone_table!();
