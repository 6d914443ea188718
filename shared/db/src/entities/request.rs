//! The approval service's: each question and draft that was put before a person.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "requests")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    pub tenant: String,
    pub trace: String,
    pub traceparent: Option<String>,
    pub opened_at: i64,
    /// JSON.
    pub kind: String,
    pub subject: String,
    /// `open`, `withdrawn`, `decided`, or `delivered` once the orchestrator has the decision.
    pub state: String,
    /// JSON.
    pub decision: Option<String>,
    pub decided_at: Option<i64>,
}

standalone_table!();
