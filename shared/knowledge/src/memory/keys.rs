//! Each owner's key. Without it, no copy of their memories can be read.

use anyhow::Result;
use assay_client::Refusal;
use assay_db::Sealer;
use assay_db::entities::memory_key::{Column, Entity, Model};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter};

use super::Memories;

pub(super) fn wrong_key() -> anyhow::Error {
    let why = "the memories were encrypted under a key that is no longer set. The operator can put it back in \
               ASSAY_SECRET_KEY; `assay memory forget --all` starts afresh without them";
    Refusal::Conflict(why.to_owned()).into()
}

impl Memories<'_> {
    /// Those that open, by owner.
    pub(super) async fn keys(&self, connection: &impl ConnectionTrait) -> Result<Vec<(String, Sealer)>> {
        let rows = Entity::find().filter(Column::Tenant.eq(self.tenant.as_str()));
        let rows = rows.filter(Column::Owner.is_in(self.owners())).all(connection).await?;
        let open = |row: Model| {
            let key = self.sealer?.open(&row.seal_context(), &row.sealed_key).ok()?;
            Some((row.owner, Sealer::from_keys(&key).ok()?))
        };
        Ok(rows.into_iter().filter_map(open).collect())
    }

    /// Makes the key if there is none, and seals it anew, under the operator's newest.
    pub(super) async fn key_for(&self, transaction: &DatabaseTransaction, owner: &str) -> Result<Sealer> {
        let unset = "memories are encrypted, and no key is set; the operator must set ASSAY_SECRET_KEY";
        let sealer = self.sealer.ok_or(Refusal::Conflict(unset.to_owned()))?;
        let key = match Entity::find_by_id((self.tenant.to_string(), owner.to_owned())).one(transaction).await? {
            Some(row) => sealer.open(&row.seal_context(), &row.sealed_key).map_err(|_| wrong_key())?,
            None => Sealer::new_key()?,
        };
        let mut row = Model { tenant: self.tenant.to_string(), owner: owner.to_owned(), sealed_key: String::new() };
        row.sealed_key = sealer.seal(&row.seal_context(), &key)?;
        let replace = OnConflict::columns([Column::Tenant, Column::Owner]).update_column(Column::SealedKey).to_owned();
        Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(transaction).await?;
        Sealer::from_keys(&key)
    }

    pub(super) async fn destroy_key(&self, transaction: &DatabaseTransaction, owner: &str) -> Result<()> {
        Entity::delete_by_id((self.tenant.to_string(), owner.to_owned())).exec(transaction).await?;
        Ok(())
    }
}
