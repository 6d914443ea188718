//! The approval service's: each tenant's approval policy. A tenant with no row has the default.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "policies")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    /// JSON.
    pub policy: String,
}

standalone_table!();
