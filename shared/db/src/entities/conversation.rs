//! The analyst's: each conversation.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "conversations")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    pub user_name: String,
    pub spec: String,
    pub trace: String,
    pub created_at: i64,
    /// When its last question came. Retention counts from then.
    pub asked_at: i64,
}

standalone_table!();
