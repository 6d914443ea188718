//! Looking a tenant's users up. Disabled users are left out.

use anyhow::Result;
use assay_contracts::TenantId;
use assay_contracts::team::{Role, User};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};

use crate::entities::user::{Column, Entity, Model};

pub async fn find(connection: &impl ConnectionTrait, tenant: &TenantId, name: &str) -> Result<Option<User>> {
    // PostgreSQL refuses to compare with such text, and no name holds it.
    if name.contains('\0') {
        return Ok(None);
    }
    enabled(tenant).filter(Column::Name.eq(name)).one(connection).await?.map(describe).transpose()
}

/// Those whose role is at least `least`, by name.
pub async fn with_role(connection: &impl ConnectionTrait, tenant: &TenantId, least: Role) -> Result<Vec<User>> {
    let roles = Role::ALL.into_iter().filter(|role| *role >= least).map(Role::name);
    let users = enabled(tenant).filter(Column::Role.is_in(roles)).order_by_asc(Column::Name);
    users.all(connection).await?.into_iter().map(describe).collect()
}

pub fn describe(Model { name, email, role, created_at, disabled_at, tenant: _ }: Model) -> Result<User> {
    Ok(User { name, email, role: role.parse()?, created_at, disabled: disabled_at.is_some() })
}

fn enabled(tenant: &TenantId) -> Select<Entity> {
    Entity::find().filter(Column::Tenant.eq(tenant.as_str())).filter(Column::DisabledAt.is_null())
}
