//! The approval service's: one-time links. A row goes when its request is settled.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "decision_links")]
pub struct Model {
    /// The SHA-256 of the token, which is itself stored nowhere.
    #[sea_orm(primary_key, auto_increment = false)]
    pub hash: String,
    pub tenant: String,
    pub run: String,
    pub request: i64,
    pub subject: String,
    pub user_name: String,
    pub channel: String,
    pub expires_at: i64,
}

standalone_table!();
