//! Who is signed in, and the links that sign someone in. Only the hash of each secret is stored.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::api::Identity;
use assay_contracts::{Digest, Millis, TenantId};
use assay_db::Database;
use assay_db::entities::{session, sign_in_link};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Set};

const HOUR: Millis = 3_600_000;
pub(super) const SESSION_LIFE: Millis = 7 * 24 * HOUR;
const LINK_LIFE: Millis = 24 * HOUR;

pub struct Sessions<'a>(pub &'a Database);

/// Whom a session or a link stands for. Their role is read afresh on every request.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub tenant: TenantId,
    pub user: String,
    /// The id of the key that it ends with.
    pub key: Option<String>,
}

impl From<Identity> for Holder {
    fn from(identity: Identity) -> Self {
        Self { tenant: identity.tenant, user: identity.name, key: identity.key }
    }
}

fn new_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

fn hash(secret: &str) -> String {
    Digest::of(secret).to_string()
}

impl Sessions<'_> {
    /// The path of a link that signs `holder` in, once.
    pub async fn invite(&self, holder: Holder) -> Result<String> {
        let secret = new_secret();
        let row = sign_in_link::ActiveModel {
            hash: Set(hash(&secret)),
            tenant: Set(holder.tenant.to_string()),
            user_name: Set(holder.user),
            api_key: Set(holder.key),
            expires_at: Set(now() + LINK_LIFE),
        };
        sign_in_link::Entity::insert(row).exec_without_returning(&**self.0).await?;
        Ok(format!("/sign-in/{secret}"))
    }

    /// Looks at a link without spending it.
    pub(super) async fn invited(&self, secret: &str) -> Result<Option<Holder>> {
        let live = sign_in_link::Entity::find_by_id(hash(secret)).filter(sign_in_link::Column::ExpiresAt.gt(now()));
        let row = live.one(&**self.0).await?;
        row.map(|row| Ok(Holder { tenant: row.tenant.parse()?, user: row.user_name, key: row.api_key })).transpose()
    }

    /// Of several who spend a link at once, only one gets its holder.
    pub(super) async fn spend(&self, secret: &str) -> Result<Option<Holder>> {
        let holder = self.invited(secret).await?;
        let deleted = sign_in_link::Entity::delete_by_id(hash(secret)).exec(&**self.0).await?;
        Ok(holder.filter(|_| deleted.rows_affected == 1))
    }

    /// Returns the cookie's value.
    pub(super) async fn open(&self, holder: Holder) -> Result<String> {
        let secret = new_secret();
        let row = session::ActiveModel {
            hash: Set(hash(&secret)),
            tenant: Set(holder.tenant.to_string()),
            user_name: Set(holder.user),
            api_key: Set(holder.key),
            expires_at: Set(now() + SESSION_LIFE),
        };
        session::Entity::insert(row).exec_without_returning(&**self.0).await?;
        Ok(secret)
    }

    pub(super) async fn find(&self, secret: &str) -> Result<Option<Holder>> {
        let live = session::Entity::find_by_id(hash(secret)).filter(session::Column::ExpiresAt.gt(now()));
        let row = live.one(&**self.0).await?;
        row.map(|row| Ok(Holder { tenant: row.tenant.parse()?, user: row.user_name, key: row.api_key })).transpose()
    }

    pub(super) async fn close(&self, secret: &str) -> Result<()> {
        session::Entity::delete_by_id(hash(secret)).exec(&**self.0).await?;
        Ok(())
    }

    /// Ends a user's sessions and unused links, so that enabling them again revives none.
    pub async fn close_all(&self, tenant: &TenantId, user: &str) -> Result<()> {
        let sessions = session::Entity::delete_many().filter(session::Column::Tenant.eq(tenant.as_str()));
        sessions.filter(session::Column::UserName.eq(user)).exec(&**self.0).await?;
        let links = sign_in_link::Entity::delete_many().filter(sign_in_link::Column::Tenant.eq(tenant.as_str()));
        links.filter(sign_in_link::Column::UserName.eq(user)).exec(&**self.0).await?;
        Ok(())
    }

    pub(crate) async fn forget_expired(&self) -> Result<()> {
        session::Entity::delete_many().filter(session::Column::ExpiresAt.lte(now())).exec(&**self.0).await?;
        sign_in_link::Entity::delete_many().filter(sign_in_link::Column::ExpiresAt.lte(now())).exec(&**self.0).await?;
        Ok(())
    }
}
