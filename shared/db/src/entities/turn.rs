//! The analyst's: each question of a conversation, and its answer.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "turns")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub conversation: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    pub tenant: String,
    /// The client's, so that a repeated request adds no turn.
    pub request_key: String,
    pub spec: String,
    pub answer: Option<String>,
    pub activity: String,
    pub created_at: i64,
    /// A server took the question, and finishes it unasked. Otherwise only a command that holds the conversation does.
    pub is_served: bool,
    /// The process that last worked on it.
    pub holder: Option<String>,
    /// Until then it is in hand, or on its way to a worker. None once it is answered.
    pub due_at: Option<i64>,
    /// How often a worker has taken it up.
    pub pickups: i64,
}

standalone_table!();
