//! The analyst's: each tenant's registered databases.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sources")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub engine: String,
    pub label: String,
    /// Sealed to the tenant, the name and `by_operator`.
    pub sealed_address: String,
    /// Registered by a command on the machine itself, which the allowed folders and hosts do not bind.
    pub by_operator: bool,
    /// A JSON list of sentences.
    pub warnings: String,
    pub created_by: String,
    pub created_at: i64,
}

standalone_table!();

impl Model {
    /// What its sealed address is bound to.
    pub fn seal_context(&self) -> [&str; 4] {
        ["sources", &self.tenant, &self.name, if self.by_operator { "operator" } else { "admin" }]
    }
}
