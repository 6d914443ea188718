//! The library's: the key of each owner of memories.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "memory_keys")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub owner: String,
    /// Under the operator's key.
    pub sealed_key: String,
}

standalone_table!();

impl Model {
    /// What its sealed key is bound to.
    pub fn seal_context(&self) -> [&str; 3] {
        ["memory_keys", &self.tenant, &self.owner]
    }
}
