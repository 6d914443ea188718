//! API keys. Each belongs to one user of one tenant, and only its hash is stored.

use anyhow::Result;
use assay_bus::now;
use assay_client::{Refusal, checks};
use assay_contracts::api::Identity;
use assay_contracts::team::{CreatedKey, Key, NewKey, NewUser, Role, TenantLimits};
use assay_contracts::{Digest, TenantId};
use assay_db::audit::Act;
use assay_db::entities::api_key::{ActiveModel, Column, Entity, Model};
use assay_db::{Database, people};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Select, Set};

use super::{Team, Tenants, users};

/// Every tenant's keys.
pub struct Keys<'a>(pub &'a Database);

impl Keys<'_> {
    /// For the owner of the machine, who is made an admin if they are missing. Returns the record, and the key itself.
    pub async fn create(&self, tenant: &TenantId, name: &str) -> Result<(Key, String)> {
        let role = people::find(&**self.0, tenant, name).await?.map_or(Role::Admin, |user| user.role);
        let request = NewKey { user: name.to_owned(), role: Some(role), label: None };
        let CreatedKey { record, key } = Team { database: self.0, tenant, by: name }.enrol(&request).await?;
        Ok((record, key))
    }

    pub async fn list(&self) -> Result<Vec<Key>> {
        oldest_first().all(&**self.0).await?.into_iter().map(describe).collect()
    }

    pub async fn identify(&self, secret: &str) -> Result<Option<Identity>> {
        let Some(key) = live().filter(Column::Hash.eq(Digest::of(secret).as_str())).one(&**self.0).await? else {
            return Ok(None);
        };
        let key = describe(key)?;
        self.identity(&key.tenant, &key.name, Some(&key)).await
    }

    /// What a user may do now, with one of their keys or with none. None if either is no longer accepted.
    pub async fn identify_user(&self, tenant: &TenantId, name: &str, key: Option<&str>) -> Result<Option<Identity>> {
        let Some(id) = key else { return self.identity(tenant, name, None).await };
        match live().filter(Column::Id.eq(id)).one(&**self.0).await?.map(describe).transpose()? {
            Some(key) if key.tenant == *tenant && key.name == name => self.identity(tenant, name, Some(&key)).await,
            _ => Ok(None),
        }
    }

    async fn identity(&self, tenant: &TenantId, name: &str, key: Option<&Key>) -> Result<Option<Identity>> {
        Ok(people::find(&**self.0, tenant, name).await?.map(|user| Identity {
            tenant: tenant.clone(),
            name: user.name,
            role: key.map_or(user.role, |key| key.role.min(user.role)),
            key: key.map(|key| key.id.clone()),
        }))
    }
}

impl Team<'_> {
    /// Oldest first, the revoked ones too.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let keys = oldest_first().filter(Column::Tenant.eq(self.tenant.as_str()));
        keys.all(&**self.database).await?.into_iter().map(describe).collect()
    }

    pub async fn create_key(&self, NewKey { user, role, label }: &NewKey) -> Result<CreatedKey> {
        label.iter().try_for_each(|label| checks::name("the key's label", label))?;
        let transaction = self.change().await?;
        let users = self.users_in(&transaction).await?;
        let user = users::named(&users, user)?;
        let role = role.unwrap_or(user.role);
        if user.disabled {
            return Err(Refusal::Conflict(format!("the user {:?} is disabled; enable them first", user.name)).into());
        }
        if role > user.role {
            let why =
                format!("a key's role cannot be above its user's, which is {}; raise the user's first", user.role);
            return Err(Refusal::Invalid(why).into());
        }
        let id = hex::encode(rand::random::<[u8; 6]>());
        let key = format!("assay_{id}_{}", hex::encode(rand::random::<[u8; 32]>()));
        let row = ActiveModel {
            id: Set(id),
            tenant: Set(self.tenant.to_string()),
            name: Set(user.name.clone()),
            role: Set(role.to_string()),
            label: Set(label.clone()),
            hash: Set(Digest::of(&key).to_string()),
            created_at: Set(now()),
            revoked_at: Set(None),
        };
        let record = describe(Entity::insert(row).exec_with_returning(&transaction).await?)?;
        self.record(&transaction, Act::new("key_created").about(&record.id).detail(role.name())).await?;
        transaction.commit().await?;
        Ok(CreatedKey { record, key })
    }

    /// The operator's way to a key, which also makes the tenant and the user if they are missing. Unless a role is
    /// named, a tenant's first user is its admin, and a later one an approver.
    pub async fn enrol(&self, request: &NewKey) -> Result<CreatedKey> {
        checks::name("the user's name", &request.user)?;
        Tenants(self.database).insert(self.tenant, TenantLimits::default()).await?;
        let users = self.users().await?;
        if users::named(&users, &request.user).is_err() {
            let role = request.role.unwrap_or(if users.is_empty() { Role::Admin } else { Role::Approver });
            let added = self.add_user(&NewUser { name: request.user.clone(), email: None, role }).await;
            // Another command may have added them just now.
            if added.is_err() && self.user(&request.user).await.is_err() {
                added?;
            }
        }
        self.create_key(request).await
    }

    /// Takes effect on the next request, in every replica. Revoking twice is no error.
    pub async fn revoke_key(&self, id: &str) -> Result<Key> {
        let unknown = || Refusal::NotFound(format!("there is no key {id:?}; `assay keys list` gives the ids"));
        let mut key = self.keys().await?.into_iter().find(|key| key.id == id).ok_or_else(unknown)?;
        let (transaction, time) = (self.change().await?, now());
        let live = Entity::update_many().filter(Column::Id.eq(id)).filter(Column::RevokedAt.is_null());
        if live.col_expr(Column::RevokedAt, Expr::value(time)).exec(&transaction).await?.rows_affected == 1 {
            self.record(&transaction, Act::new("key_revoked").about(id)).await?;
        }
        transaction.commit().await?;
        key.revoked_at.get_or_insert(time);
        Ok(key)
    }
}

fn live() -> Select<Entity> {
    Entity::find().filter(Column::RevokedAt.is_null())
}

fn oldest_first() -> Select<Entity> {
    Entity::find().order_by_asc(Column::CreatedAt).order_by_asc(Column::Id)
}

fn describe(Model { id, tenant, name, role, label, created_at, revoked_at, hash: _ }: Model) -> Result<Key> {
    Ok(Key { id, tenant: tenant.parse()?, name, label, role: role.parse()?, created_at, revoked_at })
}
