//! The API's: what each `Idempotency-Key` was first used for.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "idempotency")]
pub struct Model {
    /// A hash of the tenant, the route and the key.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    /// A hash of the request.
    pub fingerprint: String,
    /// The id under which the request creates its run, however often it is sent.
    pub run: String,
    pub created_at: i64,
}

standalone_table!();
