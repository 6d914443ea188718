//! The API's: who may call it.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "api_keys")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    /// Its user's.
    pub name: String,
    pub role: String,
    pub label: Option<String>,
    /// The key's SHA-256. The key itself is random and long, so it needs no slow hash.
    pub hash: String,
    pub created_at: i64,
    pub revoked_at: Option<i64>,
}

standalone_table!();
