//! The gateway's: one row for each request to a provider, written before it is sent.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "ledger")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub tenant: String,
    pub run: String,
    pub call: String,
    pub model: String,
    pub at: i64,
    /// The reservation until the request is settled, so one lost in a crash counts as spent.
    pub cost_usd: f64,
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

standalone_table!();
