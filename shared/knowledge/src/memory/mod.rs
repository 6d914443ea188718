//! Memories: one user's and their team's, each sealed under its owner's key.

mod fading;
mod keys;
mod query;
mod recall;
#[cfg(test)]
mod tests;
mod writing;

use anyhow::Result;
use assay_client::Refusal;
use assay_contracts::memory::{ColumnCorrection, Memory, MemoryKind, MemoryScope};
use assay_contracts::{Digest, MemoryId, Millis, TenantId};
use assay_db::entities::memory::{Column, Entity, Model};
use assay_db::{Database, Sealer};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};

pub use self::fading::MemorySettings;
pub use self::query::in_own_words;
pub use self::recall::Topic;
use crate::search::Vector;

/// The owner of the team's memories. No user has this name.
const TEAM: &str = "";

/// What one user can reach.
pub struct Memories<'a> {
    pub database: &'a Database,
    /// The operator's key, which seals each owner's.
    pub sealer: Option<&'a Sealer>,
    pub settings: &'a MemorySettings,
    pub tenant: &'a TenantId,
    /// With none, only the team's memories are reached.
    pub user: Option<&'a str>,
    /// Whether they may replace what another user told the team.
    pub is_approver: bool,
    pub now: Millis,
}

/// All that a memory says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub text: String,
    pub sql: Option<String>,
    pub correction: Option<ColumnCorrection>,
    /// Of the table that the correction was made to.
    pub layout: Option<Digest>,
}

/// A row, opened.
pub struct Held {
    pub memory: Memory,
    pub vector: Option<Vector>,
    content: Content,
    row: Model,
    key: Sealer,
}

#[derive(Default)]
pub struct Shelf {
    /// Newest first.
    pub held: Vec<Held>,
    /// Those that the operator's key does not open.
    pub unreadable: usize,
}

impl Memories<'_> {
    /// Newest first.
    pub async fn list(&self) -> Result<Vec<Memory>> {
        Ok(self.readable(&**self.database).await?.into_iter().map(|held| held.memory).collect())
    }

    pub async fn get(&self, id: &MemoryId) -> Result<Memory> {
        Ok(self.find(&**self.database, id).await?.memory)
    }

    pub async fn shelf(&self, connection: &impl ConnectionTrait) -> Result<Shelf> {
        let mut shelf = Shelf::default();
        let rows = Entity::find().filter(self.within_reach()).order_by_desc(Column::WrittenAt).order_by_asc(Column::Id);
        let rows = rows.all(connection).await?;
        let keys = if rows.is_empty() { Vec::new() } else { self.keys(connection).await? };
        for row in rows {
            let key = keys.iter().find(|(owner, _)| *owner == row.owner);
            match key.and_then(|(_, key)| self.open(row, key).ok()) {
                Some(held) => shelf.held.push(held),
                None => shelf.unreadable += 1,
            }
        }
        Ok(shelf)
    }

    async fn readable(&self, connection: &impl ConnectionTrait) -> Result<Vec<Held>> {
        match self.shelf(connection).await? {
            Shelf { held, unreadable: 0 } => Ok(held),
            _ => Err(keys::wrong_key()),
        }
    }

    /// Another user's is as unknown as one that never was.
    async fn find(&self, connection: &impl ConnectionTrait, id: &MemoryId) -> Result<Held> {
        let found = self.readable(connection).await?.into_iter().find(|held| held.memory.id == *id);
        found
            .ok_or_else(|| Refusal::NotFound(format!("there is no memory {id}; `assay memory list` names them")).into())
    }

    fn owners(&self) -> impl Iterator<Item = &str> {
        self.user.into_iter().chain([TEAM])
    }

    fn within_reach(&self) -> sea_orm::Condition {
        sea_orm::Condition::all().add(Column::Tenant.eq(self.tenant.as_str())).add(Column::Owner.is_in(self.owners()))
    }

    fn open(&self, row: Model, key: &Sealer) -> Result<Held> {
        let content: Content = serde_json::from_str(&key.open(&place(&row, "content"), &row.sealed)?)?;
        let vector = row.sealed_vector.as_ref().and_then(|sealed| key.open(&place(&row, "vector"), sealed).ok());
        let importance = serde_json::from_value(row.importance.as_str().into())?;
        let strength = self.settings.strength(importance, row.written_at, row.used_at, self.now);
        let memory = Memory {
            id: row.id.parse()?,
            kind: match (&content.sql, &content.correction) {
                (Some(_), _) => MemoryKind::Query,
                (None, Some(_)) => MemoryKind::Correction,
                (None, None) => MemoryKind::Definition,
            },
            scope: if row.owner == TEAM { MemoryScope::Team } else { MemoryScope::Personal },
            text: content.text.clone(),
            sql: content.sql.clone(),
            correction: content.correction.clone(),
            importance,
            strength,
            faded: strength < fading::FADED,
            author: row.author.clone(),
            written_at: row.written_at,
            used_at: row.used_at,
            uses: row.uses as u64,
        };
        let vector = vector.and_then(|json| serde_json::from_str(&json).ok());
        Ok(Held { memory, vector, content, row, key: key.clone() })
    }
}

/// A sealed value opens only in its own row.
fn place<'a>(row: &'a Model, part: &'a str) -> [&'a str; 5] {
    ["memories", &row.tenant, &row.owner, &row.id, part]
}
