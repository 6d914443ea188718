//! Each dataset, run and tenant that was erased. Until it is finished, a row is also the record of work to do.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tombstones")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tenant: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub kind: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    /// The id that was asked for: this one, or the one that it derived from.
    pub cause: String,
    /// None for retention.
    pub actor: Option<String>,
    pub requested_at: i64,
    /// Set once the rows are gone: the time by which its workers will have stopped writing.
    pub quiet_at: Option<i64>,
    pub finished_at: Option<i64>,
}

standalone_table!();
