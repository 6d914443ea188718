//! All that a transition writes, stored together or not at all.

#[cfg(test)]
mod on_servers;
mod one_statement;

use anyhow::Result;
use assay_bus::wire::Outgoing;
use assay_contracts::control::RunStatus;
use assay_contracts::lineage::LineageEntry;
use assay_db::entities::event;
use assay_db::entities::run::{ActiveModel, Column, Entity};
use assay_db::tenancy::{self, Work};
use assay_db::{Database, outbox};
use sea_orm::{ColumnTrait, DbBackend, EntityTrait, QueryFilter, Set};

use crate::runs::StoredRun;
use crate::{events, lineage};

pub struct Commit<'a> {
    /// Its version is one more than the stored row's.
    pub run: &'a StoredRun,
    pub events: Vec<event::Model>,
    pub lineage: Vec<LineageEntry>,
    /// For the month's usage.
    pub jobs: u32,
    pub messages: Vec<Outgoing>,
}

impl Commit<'_> {
    /// False if the stored row is no longer the one that this follows.
    pub async fn store(&self, database: &Database) -> Result<bool> {
        match (database.get_database_backend(), self.messages.as_slice()) {
            (DbBackend::Postgres, [] | [_]) => self.store_in_one_statement(database).await,
            _ => self.store_in_a_transaction(database).await,
        }
    }

    async fn store_in_a_transaction(&self, database: &Database) -> Result<bool> {
        let (StoredRun { row, state }, context) = (self.run, self.run.context()?);
        let mut changes = ActiveModel {
            version: Set(row.version),
            state: Set(serde_json::to_string(state)?),
            phase: Set(row.phase.clone()),
            phase_since: Set(row.phase_since),
            due_at: Set(state.phase.due_at()),
            ..Default::default()
        };
        if self.frees_identity() {
            changes.identity = Set(None);
        }
        let update = Entity::update_many().set(changes).filter(Column::Id.eq(&row.id));
        let transaction = database.write().await?;
        if update.filter(Column::Version.eq(row.version - 1)).exec(&transaction).await?.rows_affected == 0 {
            transaction.rollback().await?;
            return Ok(false);
        }
        events::log(&transaction, &self.events).await?;
        lineage::record(&transaction, &context.run, &self.lineage).await?;
        if self.jobs > 0 {
            let work = Work { jobs: self.jobs.into(), ..Work::default() };
            tenancy::count(&transaction, &context.tenant, &context.run, row.user_name.as_deref(), work).await?;
        }
        for message in &self.messages {
            outbox::enqueue(&transaction, &row.id, message).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// A run that can be neither continued nor reused leaves its identity to a new one.
    fn frees_identity(&self) -> bool {
        let status = self.run.state.status();
        status.has_ended() && !matches!(status, RunStatus::Published | RunStatus::Completed)
    }
}
