//! The library's: the meter, with a row for each call to a tool. It holds no argument or output.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tool_calls")]
pub struct Model {
    /// The call's id.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    /// `NAME@VERSION`.
    pub tool: String,
    pub run: String,
    pub user_name: Option<String>,
    pub at: i64,
    /// `started`, `returned`, `failed` or `refused`.
    pub outcome: String,
    pub milliseconds: i64,
}

standalone_table!();
