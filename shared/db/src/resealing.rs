//! Moving every stored secret to the operator's newest key, so that the older ones can be dropped.

use anyhow::Result;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ModelTrait, QueryFilter};
use serde::Serialize;

use crate::entities::{channel, memory_key, source};
use crate::{Database, Sealer};

#[derive(Debug, Default, Serialize)]
pub struct Resealed {
    pub resealed: u64,
    /// No key that is set opens these. They are left as they are.
    pub unreadable: u64,
}

/// Safe to repeat, and beside running services.
pub async fn reseal(database: &Database, sealer: &Sealer) -> Result<Resealed> {
    let mut work = Resealing { database, sealer, tally: Resealed::default() };
    let secrets = [channel::Column::Url, channel::Column::Secret, channel::Column::OldSecret];
    work.table::<channel::Entity>(&secrets, |row| row.seal_context().to_vec()).await?;
    work.table::<source::Entity>(&[source::Column::SealedAddress], |row| row.seal_context().to_vec()).await?;
    work.table::<memory_key::Entity>(&[memory_key::Column::SealedKey], |row| row.seal_context().to_vec()).await?;
    Ok(work.tally)
}

struct Resealing<'a> {
    database: &'a Database,
    sealer: &'a Sealer,
    tally: Resealed,
}

impl Resealing<'_> {
    async fn table<E: EntityTrait>(
        &mut self,
        columns: &[E::Column],
        bound_to: fn(&E::Model) -> Vec<&str>,
    ) -> Result<()> {
        for row in E::find().all(&**self.database).await? {
            for &column in columns {
                let sea_orm::Value::String(Some(sealed)) = row.get(column) else { continue };
                let Ok(secret) = self.sealer.open(&bound_to(&row), &sealed) else {
                    self.tally.unreadable += 1;
                    continue;
                };
                // Its nonce makes a sealed value name its row, and one that was changed meanwhile is passed over.
                let unchanged = E::update_many().filter(column.eq(sealed.as_str()));
                let renewed = unchanged.col_expr(column, Expr::value(self.sealer.seal(&bound_to(&row), &secret)?));
                self.tally.resealed += renewed.exec(&**self.database).await?.rows_affected;
            }
        }
        Ok(())
    }
}
