//! The approval service's: where a tenant's notifications go.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "channels")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub tenant: String,
    /// JSON.
    pub kind: String,
    /// An e-mail address, or a URL's origin. None for e-mail to the user's own address or, with no user either, to every approver's.
    pub address: Option<String>,
    pub user_name: Option<String>,
    pub escalations_only: bool,
    /// Sealed, as are both secrets: a URL's path can be a credential.
    pub url: Option<String>,
    pub secret: Option<String>,
    /// It signs too, for a while after `rotated_at`.
    pub old_secret: Option<String>,
    pub rotated_at: Option<i64>,
    pub created_at: i64,
    pub disabled_at: Option<i64>,
}

standalone_table!();

impl Model {
    /// What its sealed values are bound to.
    pub fn seal_context(&self) -> [&str; 3] {
        ["channels", &self.tenant, &self.id]
    }
}
