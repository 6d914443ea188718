//! The API's: browsers that are signed in.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sessions")]
pub struct Model {
    /// The SHA-256 of the cookie's value.
    #[sea_orm(primary_key, auto_increment = false)]
    pub hash: String,
    pub tenant: String,
    pub user_name: String,
    /// The id of the key that it came from. It ends with that key, and has no higher role.
    pub api_key: Option<String>,
    pub expires_at: i64,
}

standalone_table!();
