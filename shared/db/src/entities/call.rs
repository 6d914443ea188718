//! The lease and the recorded reply of each call. A row belongs to the service that reads its queue.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "calls")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub queue: String,
    pub tenant: String,
    pub run: String,
    pub holder: String,
    pub leased_until: i64,
    /// JSON.
    pub reply: Option<String>,
}

standalone_table!();
