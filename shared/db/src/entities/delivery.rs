//! The approval service's: each notification, until it has arrived and for a while after. It holds no text of the run's.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "deliveries")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    pub channel: String,
    /// Whom it is for, if its channel is for one person or for every approver.
    pub user_name: Option<String>,
    /// JSON.
    pub happening: String,
    pub run: Option<String>,
    /// The number of the run's request that it is about.
    pub request: Option<i64>,
    pub created_at: i64,
    /// `pending`, `delivered`, `failed` or `dropped`.
    pub state: String,
    pub attempts: i64,
    /// Set while it is pending.
    pub due_at: Option<i64>,
    pub error: Option<String>,
}

standalone_table!();
