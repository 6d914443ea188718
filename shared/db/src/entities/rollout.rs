//! The operator's: candidate prompts and models, for every tenant.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "rollouts")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    /// Only runs that ask for this model take part. With none, any run with a model may.
    pub instead_of: Option<String>,
    pub model: Option<String>,
    /// A JSON object of replaced prompts.
    pub prompts: String,
    /// From 0 to 1.
    pub share: f64,
    pub started_at: i64,
    pub rolled_back_at: Option<i64>,
}

standalone_table!();
