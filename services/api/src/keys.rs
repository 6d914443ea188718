//! API keys. Each belongs to one tenant, and only its hash is stored.

use anyhow::Result;
use assay_bus::now;
use assay_client::{Refusal, checks};
use assay_contracts::api::Identity;
use assay_contracts::{Digest, Millis, TenantId};
use assay_db::Database;
use assay_db::entities::api_key::{ActiveModel, Column, Entity, Model};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Set};
use serde::Serialize;

pub struct Keys<'a>(pub &'a Database);

#[derive(Debug, Serialize)]
pub struct Key {
    /// Also the middle part of the key, so that a leaked one can be found and revoked.
    pub id: String,
    pub tenant: String,
    pub name: String,
    pub created_at: Millis,
    pub revoked_at: Option<Millis>,
}

impl From<Model> for Key {
    fn from(Model { id, tenant, name, created_at, revoked_at, hash: _ }: Model) -> Self {
        Self { id, tenant, name, created_at, revoked_at }
    }
}

impl Keys<'_> {
    /// Returns the record, and the key itself, which cannot be had again.
    pub async fn create(&self, tenant: &TenantId, name: &str) -> Result<(Key, String)> {
        checks::name("the key's name", name)?;
        let id = hex::encode(rand::random::<[u8; 6]>());
        let secret = format!("assay_{id}_{}", hex::encode(rand::random::<[u8; 32]>()));
        let row = ActiveModel {
            id: Set(id),
            tenant: Set(tenant.to_string()),
            name: Set(name.to_owned()),
            hash: Set(Digest::of(&secret).to_string()),
            created_at: Set(now()),
            revoked_at: Set(None),
        };
        Ok((Entity::insert(row).exec_with_returning(&**self.0).await?.into(), secret))
    }

    pub async fn list(&self) -> Result<Vec<Key>> {
        Ok(Entity::find().order_by_asc(Column::CreatedAt).all(&**self.0).await?.into_iter().map(Key::from).collect())
    }

    /// Takes effect on the next request, in every replica.
    pub async fn revoke(&self, id: &str) -> Result<Key> {
        let live = Entity::update_many().filter(Column::Id.eq(id)).filter(Column::RevokedAt.is_null());
        live.col_expr(Column::RevokedAt, Expr::value(now())).exec(&**self.0).await?;
        let row = Entity::find_by_id(id).one(&**self.0).await?;
        Ok(row
            .ok_or_else(|| Refusal::NotFound(format!("there is no key {id:?}; `assay keys list` gives the ids")))?
            .into())
    }

    pub async fn identify(&self, secret: &str) -> Result<Option<Identity>> {
        let live =
            Entity::find().filter(Column::Hash.eq(Digest::of(secret).as_str())).filter(Column::RevokedAt.is_null());
        live.one(&**self.0).await?.map(|row| Ok(Identity { tenant: row.tenant.parse()?, name: row.name })).transpose()
    }
}
