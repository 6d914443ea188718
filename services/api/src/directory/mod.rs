//! Tenants, users and keys. Nothing here asks who is calling: routes check roles, and an operator needs none.

mod keys;
mod tenants;
mod users;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::TenantId;
use assay_contracts::team::User;
use assay_db::audit::{self, Act};
use assay_db::entities::tenant;
use assay_db::{Database, tenancy};
use sea_orm::{DatabaseTransaction, EntityTrait};

pub use self::keys::Keys;
pub use self::tenants::Tenants;

/// One tenant's users and keys.
pub struct Team<'a> {
    pub database: &'a Database,
    pub tenant: &'a TenantId,
    /// For the audit trail.
    pub by: &'a str,
}

impl Team<'_> {
    /// Changes to a team take turns, so that two admins cannot each remove the other.
    async fn change(&self) -> Result<DatabaseTransaction> {
        let transaction = tenancy::alone(self.database, self.tenant).await?;
        match tenant::Entity::find_by_id(self.tenant.as_str()).one(&transaction).await? {
            Some(row) if row.erased_at.is_none() => Ok(transaction),
            row => Err(absent(self.tenant, row.is_some()).into()),
        }
    }

    async fn record(&self, transaction: &DatabaseTransaction, act: Act<'_>) -> Result<()> {
        audit::append(transaction, self.tenant, act.by(self.by)).await
    }

    async fn record_about(&self, transaction: &DatabaseTransaction, action: &'static str, user: &User) -> Result<()> {
        let person = audit::person(transaction, self.tenant, &user.name).await?;
        self.record(transaction, Act::new(action).about(&person).detail(user.role.name())).await
    }
}

fn absent(tenant: &TenantId, is_erased: bool) -> Refusal {
    if is_erased {
        Refusal::Gone(format!("the tenant {tenant} has been erased, and its name is never used again"))
    } else {
        Refusal::NotFound(format!("there is no tenant {tenant}; `assay tenants create {tenant}` makes it"))
    }
}
