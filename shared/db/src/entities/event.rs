//! The orchestrator's: what caused each transition.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "events")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub sequence: i64,
    /// The state machine's input, as JSON; None for the submission.
    pub event: Option<String>,
    /// What clients are told, as JSON.
    pub summary: String,
}

standalone_table!();
