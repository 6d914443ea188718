//! The API's: each tenant's people. Other services read them through [`crate::people`].

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "users")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub email: Option<String>,
    pub role: String,
    pub created_at: i64,
    pub disabled_at: Option<i64>,
}

standalone_table!();
