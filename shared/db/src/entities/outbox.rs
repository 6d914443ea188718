//! The orchestrator's: messages that are committed but not yet published.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "outbox")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub run: String,
    pub subject: String,
    pub message_id: String,
    pub traceparent: Option<String>,
    pub body: Vec<u8>,
}

standalone_table!();
