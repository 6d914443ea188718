//! The analyst's: the datasets and the run that a conversation is erased with.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "conversation_origins")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub conversation: String,
    /// A dataset's digest or a run's id.
    #[sea_orm(primary_key, auto_increment = false)]
    pub origin: String,
    pub tenant: String,
}

standalone_table!();
