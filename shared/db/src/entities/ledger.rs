//! The gateway's: one row for each request to a provider, written before it is sent.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "ledger")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub tenant: String,
    pub run: String,
    pub user_name: Option<String>,
    pub call: String,
    pub model: String,
    pub at: i64,
    /// `reserved`, then `sent`, then how the request ended. One that stays unsettled was lost in a crash.
    pub outcome: String,
    /// While a live worker may still settle the request.
    pub held_until: Option<i64>,
    /// The reservation until the request is settled, so one lost in a crash counts as spent.
    pub cost_usd: f64,
    /// What counts against budgets, in the same way.
    pub charged_tokens: i64,
    /// As the provider reported them. Input includes the tokens read from its cache and written to it.
    pub input_tokens: Option<i64>,
    pub cached_input_tokens: Option<i64>,
    pub cache_write_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    /// The prices in force, if the model had any.
    pub input_usd_per_million: Option<f64>,
    pub cached_input_usd_per_million: Option<f64>,
    pub cache_write_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
}

standalone_table!();
