//! The approval service's: the names behind the audit trail's actors, kept apart so that they can be erased.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit_actors")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub salt: String,
    /// The hash of the salt and the name.
    pub id: String,
}

standalone_table!();
