//! The approval service's: each question and output that was put before a person.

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
    /// The run's spec.
    pub spec: String,
    /// JSON. None for a clarifying question.
    pub pause: Option<String>,
    /// Who last claimed it. A lease that has lapsed stays until it is released or claimed again.
    pub holder: Option<String>,
    pub leased_until: Option<i64>,
    pub escalated_at: Option<i64>,
    pub expires_at: Option<i64>,
    /// When it next escalates or expires. None unless it is open.
    pub due_at: Option<i64>,
}

standalone_table!();
