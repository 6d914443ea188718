//! The orchestrator's: each run's state.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "runs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    pub trace: String,
    /// The root span of the run's trace, where traces are exported.
    pub traceparent: Option<String>,
    /// Unique within the tenant; cleared when the run can no longer be continued or reused.
    pub identity: Option<String>,
    pub created_at: i64,
    /// Who started it.
    pub user_name: Option<String>,
    /// The rollout, the model or the playbooks that propose its work.
    pub edition: Option<String>,
    pub model: Option<String>,
    /// Guards each update against another replica's.
    pub version: i64,
    /// The state machine's state, as JSON. The columns below are derived from it, for queries.
    pub state: String,
    pub phase: String,
    pub phase_since: i64,
    /// When the sweep must next look at the run.
    pub due_at: Option<i64>,
}

standalone_table!();
