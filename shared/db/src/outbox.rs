//! Messages that are committed with the change that caused them, and published afterwards.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use assay_bus::wire::Outgoing;
use assay_bus::{Bus, Shutdown};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, NotSet, QueryFilter, QueryOrder, QuerySelect, Set};
use tokio::sync::Notify;

use crate::entities::outbox::{ActiveModel, Column, Entity, Model};
use crate::{Database, Scope};

/// Between looks for rows that were left, by a crashed replica or for a broker that was down.
const POLL: Duration = Duration::from_secs(1);
/// Rows that were sent within this time are deleted together.
const GATHERING: Duration = Duration::from_millis(50);
const BATCH: usize = 100;

pub struct Outbox {
    database: Database,
    bus: Bus,
    scope: Scope,
    /// The ids of messages that the broker has, and whose rows are still there.
    sent: Mutex<Vec<String>>,
    has_sent: Notify,
}

pub async fn enqueue(transaction: &DatabaseTransaction, run: &str, message: &Outgoing) -> Result<()> {
    let Outgoing { subject, message_id, traceparent, body } = message.clone();
    let row = ActiveModel {
        id: NotSet,
        run: Set(run.to_owned()),
        subject: Set(subject),
        message_id: Set(message_id),
        traceparent: Set(traceparent),
        body: Set(body),
    };
    Entity::insert(row).exec_without_returning(transaction).await?;
    Ok(())
}

impl Outbox {
    pub fn new(database: Database, bus: Bus, scope: Scope) -> Self {
        Self { database, bus, scope, sent: Mutex::default(), has_sent: Notify::new() }
    }

    /// For a message whose row has just been committed. If this fails, the relay finds the row.
    pub async fn send(&self, message: Outgoing) {
        if let Err(error) = self.publish(message).await {
            tracing::warn!("a message stays in the outbox: {error:#}");
        }
    }

    /// Until shutdown. Two replicas may send one row; the broker drops the repeat.
    pub async fn relay(&self, shutdown: &Shutdown) {
        tokio::join!(self.keep_sending_leftovers(shutdown), self.keep_deleting(shutdown));
    }

    async fn publish(&self, message: Outgoing) -> Result<()> {
        self.bus.send(&message).await?;
        self.sent.lock().expect("no holder panics").push(message.message_id);
        self.has_sent.notify_one();
        Ok(())
    }

    async fn keep_deleting(&self, shutdown: &Shutdown) {
        loop {
            let goes_on = shutdown.pause(POLL, self.has_sent.notified()).await
                && shutdown.pause(GATHERING, std::future::pending()).await;
            let sent = std::mem::take(&mut *self.sent.lock().expect("no holder panics"));
            for ids in sent.chunks(BATCH) {
                if let Err(error) =
                    Entity::delete_many().filter(Column::MessageId.is_in(ids)).exec(&*self.database).await
                {
                    tracing::warn!("messages stay in the outbox, and will be sent again: {error:#}");
                    break;
                }
            }
            if !goes_on {
                return;
            }
        }
    }

    async fn keep_sending_leftovers(&self, shutdown: &Shutdown) {
        // A newer row is most likely being sent by whoever committed it.
        let mut last_seen = i64::MAX;
        loop {
            let growth = self.scope.growth();
            match self.send_up_to(last_seen).await {
                Ok(newest) => last_seen = newest,
                Err(error) => tracing::warn!("the outbox will be tried again: {error:#}"),
            }
            let taken_over = async {
                growth.await;
                last_seen = i64::MAX;
            };
            if !shutdown.pause(POLL, taken_over).await {
                return;
            }
        }
    }

    /// Returns the id of the newest row that there is.
    async fn send_up_to(&self, last: i64) -> Result<i64> {
        let rows = || Entity::find().filter(self.scope.covers(Column::Run));
        let newest = rows().select_only().column_as(Column::Id.max(), "newest").into_tuple::<Option<i64>>();
        let newest = newest.one(&*self.database).await?.flatten().unwrap_or_default();
        let (mut after, last) = (0, last.min(newest));
        while after < last {
            let left = rows().filter(Column::Id.between(after + 1, last)).order_by_asc(Column::Id);
            let left = left.limit(BATCH as u64).all(&*self.database).await?;
            after = left.last().map_or(last, |row| row.id);
            for Model { subject, message_id, traceparent, body, .. } in left {
                self.publish(Outgoing { subject, message_id, traceparent, body }).await?;
            }
        }
        Ok(newest)
    }
}
