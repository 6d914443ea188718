//! Adding, changing, evicting and erasing memories.

use anyhow::Result;
use assay_client::{Refusal, checks};
use assay_contracts::memory::{
    ColumnCorrection, Importance, Memory, MemoryChange, MemoryScope, SavedMemory, layout_of,
};
use assay_contracts::wording::{counted, word};
use assay_contracts::{MemoryId, RunId};
use assay_db::audit::{self, Act};
use assay_db::entities::memory::{Column, Entity, Model};
use assay_db::erasure;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter};

use super::{Content, Held, Memories, TEAM, place};
use crate::invalid;

const LONGEST_TEXT: usize = 1000;
const LONGEST_SQL: usize = 8000;

impl Content {
    fn check(&self) -> Result<()> {
        match &self.correction {
            Some(correction) if correction.is_empty() => return Err(invalid("the correction changes nothing")),
            Some(correction) => checks::name("the column's name", &correction.column)?,
            None => checks::text("the memory's text", &self.text)?,
        }
        let reading = self.correction.as_ref().map(|correction| serde_json::json!(correction.reading).to_string());
        let parts = [
            ("text", Some(&self.text), LONGEST_TEXT),
            ("query", self.sql.as_ref(), LONGEST_SQL),
            ("way of reading a column", reading.as_ref(), LONGEST_SQL),
        ];
        for (what, text, longest) in parts {
            if text.is_some_and(|text| text.chars().count() > longest) {
                return Err(invalid(format!("a memory's {what} is at most {longest} characters; shorten it")));
            }
        }
        match &self.sql {
            Some(sql) if sql.trim().is_empty() => Err(invalid("the query is empty")),
            _ => Ok(()),
        }
    }

    /// Whether it takes the place of `other`: a column has one correction, and a question one query.
    fn replaces(&self, other: &Self) -> bool {
        match (&self.correction, &other.correction) {
            (Some(new), Some(old)) => self.layout == other.layout && new.is_about(&old.column),
            (None, None) => self.text == other.text && self.sql.is_some() == other.sql.is_some(),
            _ => false,
        }
    }
}

impl Memories<'_> {
    /// Saying the same again renews it.
    pub async fn add(&self, content: Content, scope: MemoryScope, importance: Importance) -> Result<SavedMemory> {
        let transaction = self.begin().await?;
        let saved = self.save(&transaction, None, content, scope, importance).await?;
        self.record(&transaction, "memory_added", &saved.memory).await?;
        transaction.commit().await?;
        Ok(saved)
    }

    /// Any change renews it.
    pub async fn change(&self, id: &MemoryId, change: &MemoryChange) -> Result<SavedMemory> {
        let transaction = self.begin().await?;
        let old = self.find(&transaction, id).await?;
        if change.sql.is_some() && old.content.sql.is_none() {
            return Err(invalid("only a remembered query has SQL"));
        }
        let content = Content {
            text: change.text.clone().unwrap_or_else(|| old.content.text.clone()),
            sql: change.sql.clone().or_else(|| old.content.sql.clone()),
            ..old.content.clone()
        };
        let (scope, importance) =
            (change.scope.unwrap_or(old.memory.scope), change.importance.unwrap_or(old.memory.importance));
        let saved = self.save(&transaction, Some(&old), content, scope, importance).await?;
        self.record(
            &transaction,
            "memory_changed",
            if scope == MemoryScope::Team { &saved.memory } else { &old.memory },
        )
        .await?;
        transaction.commit().await?;
        Ok(saved)
    }

    /// Keeps a person's corrections to a run, as their own. One that does not fit is passed over: the run goes on.
    pub async fn learn(&self, run: &RunId, columns: &[String], corrections: &[ColumnCorrection]) -> Result<()> {
        let transaction = self.begin().await?;
        if self.user.is_none()
            || self.sealer.is_none()
            || erasure::forbids(&transaction, self.tenant, &[run.as_str()]).await?
        {
            return Ok(());
        }
        let most = self.settings.most_for_an_owner.get() as usize;
        // A long list of exclusions must not push out everything else.
        for correction in corrections.iter().take(most.div_ceil(4)) {
            let (correction, layout) = (Some(correction.clone()), Some(layout_of(columns)));
            let content = Content { correction, layout, ..Content::default() };
            let mut same = self.shelf(&transaction).await?.held;
            same.retain(|held| content.replaces(&held.content));
            if same.iter().any(|held| held.content.correction.iter().zip(&content.correction).any(|(a, b)| a.means(b)))
            {
                continue;
            }
            let own = same.into_iter().find(|held| held.memory.scope == MemoryScope::Personal);
            if content.correction.as_ref().is_some_and(ColumnCorrection::is_empty) {
                self.delete(&transaction, own.iter().map(|held| held.row.id.as_str())).await?;
                continue;
            }
            let importance = own.map_or(Importance::Normal, |held| held.memory.importance);
            match self.save(&transaction, None, content, MemoryScope::Personal, importance).await {
                Err(error) if error.is::<Refusal>() => {}
                saved => drop(saved?),
            }
        }
        Ok(transaction.commit().await?)
    }

    pub async fn erase(&self, id: &MemoryId) -> Result<Memory> {
        let transaction = self.begin().await?;
        let Held { memory, .. } = self.find(&transaction, id).await?;
        self.delete(&transaction, [id.as_str()]).await?;
        self.record(&transaction, "memory_erased", &memory).await?;
        self.commit_erasure(transaction).await?;
        Ok(memory)
    }

    /// Destroys the owner's key too. It needs no key itself. Returns how many there were.
    pub async fn erase_all(&self, scope: MemoryScope) -> Result<u64> {
        let (transaction, owner) = (self.begin().await?, self.owner(scope)?);
        let theirs = Entity::delete_many().filter(self.within_reach()).filter(Column::Owner.eq(owner));
        let erased = theirs.exec(&transaction).await?.rows_affected;
        self.destroy_key(&transaction, owner).await?;
        if scope == MemoryScope::Team {
            audit::append(&transaction, self.tenant, Act::new("memories_erased").by_any(self.user)).await?;
        }
        self.commit_erasure(transaction).await?;
        Ok(erased)
    }

    async fn commit_erasure(&self, transaction: DatabaseTransaction) -> Result<()> {
        transaction.commit().await?;
        // The rows are gone either way, and the next erasure scrubs again.
        if let Err(error) = erasure::scrub(self.database).await {
            tracing::warn!("an erased memory may be left, encrypted, in the database's free pages: {error:#}");
        }
        Ok(())
    }

    /// No other change to the tenant's memories runs beside it, so a quota holds across replicas.
    async fn begin(&self) -> Result<DatabaseTransaction> {
        self.database.write_alone(&format!("memories {}", self.tenant)).await
    }

    fn owner(&self, scope: MemoryScope) -> Result<&str> {
        match scope {
            MemoryScope::Team => Ok(TEAM),
            MemoryScope::Personal => self.user.ok_or_else(|| invalid("a personal memory needs a user")),
        }
    }

    /// Every refusal comes before the first write.
    async fn save(
        &self,
        transaction: &DatabaseTransaction,
        old: Option<&Held>,
        content: Content,
        scope: MemoryScope,
        importance: Importance,
    ) -> Result<SavedMemory> {
        let content = Content { text: content.text.trim().to_owned(), ..content };
        content.check()?;
        let (owner, mut others) = (self.owner(scope)?, self.readable(transaction).await?);
        others.retain(|held| held.row.owner == owner && old.is_none_or(|old| old.row.id != held.row.id));
        let twin = others.iter().position(|held| content.replaces(&held.content)).map(|at| others.remove(at));
        let is_anothers = |twin: &&Held| owner == TEAM && Some(twin.row.author.as_str()) != self.user;
        if let Some(Held { memory, .. }) = twin.as_ref().filter(is_anothers).filter(|_| !self.is_approver) {
            let why =
                format!("the team has the memory {} on this; only its author or an approver replaces it", memory.id);
            return Err(Refusal::Conflict(why).into());
        }
        let evicted = self.weakest(others)?;
        let key = self.key_for(transaction, owner).await?;
        let leaving = old.into_iter().chain(&twin).map(|held| &held.memory).chain(&evicted);
        self.delete(transaction, Vec::from_iter(leaving.map(|memory| memory.id.as_str()))).await?;
        let displaced = twin.as_ref().filter(|_| old.is_some()).map(|held| &held.memory);
        for memory in Vec::from_iter(displaced.into_iter().chain(&evicted)) {
            self.record(transaction, "memory_evicted", memory).await?;
        }

        let before = old.or(twin.as_ref());
        // No one's name stands under words that are not theirs.
        let author = before.filter(|held| held.content == content).map(|held| held.row.author.as_str());
        let before = before.map(|held| &held.row);
        let mut row = Model {
            tenant: self.tenant.to_string(),
            id: before.map_or_else(|| MemoryId::random().to_string(), |row| row.id.clone()),
            owner: owner.to_owned(),
            sealed: String::new(),
            sealed_vector: None,
            importance: word(importance),
            author: author.or(self.user).unwrap_or_default().to_owned(),
            written_at: self.now,
            used_at: before.and_then(|row| row.used_at),
            uses: before.map_or(0, |row| row.uses),
        };
        row.sealed = key.seal(&place(&row, "content"), &serde_json::to_string(&content)?)?;
        Entity::insert(row.clone().into_active_model()).exec_without_returning(transaction).await?;
        Ok(SavedMemory { memory: self.open(row, &key)?.memory, evicted })
    }

    /// Those that must go for one more to fit.
    fn weakest(&self, others: Vec<Held>) -> Result<Vec<Memory>> {
        let most = self.settings.most_for_an_owner.get();
        let excess = (others.len() + 1).saturating_sub(most as usize);
        let loose = others.into_iter().rev().map(|held| held.memory).filter(|it| it.importance != Importance::Pinned);
        let mut loose = Vec::from_iter(loose);
        if loose.len() < excess {
            let room = counted(most.into(), "place");
            return Err(Refusal::OverQuota(format!("pinned memories fill all {room}; unpin or erase one")).into());
        }
        loose.sort_by(|one, other| one.strength.total_cmp(&other.strength));
        loose.truncate(excess);
        Ok(loose)
    }

    async fn delete<'a>(
        &self,
        transaction: &DatabaseTransaction,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let rows = Entity::delete_many().filter(self.within_reach()).filter(Column::Id.is_in(ids));
        rows.exec(transaction).await?;
        Ok(())
    }

    /// What reaches everyone's analyses is in the audit trail. A person's own notes are not.
    async fn record(&self, transaction: &DatabaseTransaction, action: &'static str, memory: &Memory) -> Result<()> {
        if memory.scope == MemoryScope::Personal {
            return Ok(());
        }
        audit::append(transaction, self.tenant, Act::new(action).about(memory.id.as_str()).by_any(self.user)).await
    }
}
