//! Messages that are committed with the change that caused them, and published afterwards.

use std::time::Duration;

use anyhow::Result;
use assay_bus::wire::Outgoing;
use assay_bus::{Bus, Shutdown};
use assay_contracts::envelope::{Envelope, Payload};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, NotSet, QueryFilter, QueryOrder, QuerySelect, Set};
use tokio::sync::Notify;

use crate::entities::outbox::{ActiveModel, Column, Entity};
use crate::{Database, Scope};

/// Finds rows that a crashed replica left; a commit wakes the relay at once.
const POLL: Duration = Duration::from_secs(1);
const BATCH: u64 = 100;

pub async fn enqueue<P: Payload>(transaction: &DatabaseTransaction, envelope: &Envelope<P>) -> Result<()> {
    let Outgoing { subject, message_id, traceparent, body } = Outgoing::new(envelope)?;
    let row = ActiveModel {
        id: NotSet,
        run: Set(envelope.context.run.to_string()),
        subject: Set(subject),
        message_id: Set(message_id),
        traceparent: Set(traceparent),
        body: Set(body),
    };
    Entity::insert(row).exec_without_returning(transaction).await?;
    Ok(())
}

/// Publishes rows and then deletes them, until shutdown. Two relays may send one row; the broker drops the repeat.
pub async fn relay(database: &Database, bus: &Bus, scope: &Scope, committed: &Notify, shutdown: &Shutdown) {
    loop {
        let growth = scope.growth();
        if let Err(error) = drain(database, bus, scope).await {
            tracing::warn!("the outbox will be tried again: {error:#}");
        }
        let wake = async {
            tokio::select! { () = committed.notified() => {}, () = growth => {} }
        };
        if !shutdown.pause(POLL, wake).await {
            return;
        }
    }
}

async fn drain(database: &Database, bus: &Bus, scope: &Scope) -> Result<()> {
    loop {
        let rows = Entity::find()
            .filter(scope.covers(Column::Run))
            .order_by_asc(Column::Id)
            .limit(BATCH)
            .all(&**database)
            .await?;
        if rows.is_empty() {
            return Ok(());
        }
        let ids: Vec<i64> = rows.iter().map(|row| row.id).collect();
        for row in rows {
            bus.send(&Outgoing {
                subject: row.subject,
                message_id: row.message_id,
                traceparent: row.traceparent,
                body: row.body,
            })
            .await?;
        }
        Entity::delete_many().filter(Column::Id.is_in(ids)).exec(&**database).await?;
    }
}
