//! Doing each call's work once: lease its id, store the result, and replay that to whoever asks again.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context as _, Result};
use assay_bus::{now, outlast};
use assay_contracts::MessageId;
use assay_contracts::envelope::{Envelope, Payload};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, Set, TryInsertResult, UpdateMany};

use crate::entities::call::{ActiveModel, Column, Entity};
use crate::{Database, Scope, is_outage};

/// What is not renewed for this long belongs to a dead worker.
const LEASE: Duration = Duration::from_secs(9);
pub const LEASE_RENEWAL: Duration = Duration::from_secs(3);

/// How a worker came by a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    First,
    /// An earlier worker failed or died, and may have done some of the work.
    TakenOver,
}

pub struct Calls {
    database: Database,
    /// Names this process.
    holder: String,
    /// This process holds the locks of the runs it serves, so any other holder is dead and need not be waited for.
    is_alone: bool,
    in_hand: Mutex<HashSet<String>>,
}

/// While it lives, a repeat of the call that reaches this process is dropped.
struct InHand<'a>(&'a Calls, &'a str);

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.0.in_hand.lock().expect("no holder panics").remove(self.1);
    }
}

impl Calls {
    pub fn new(database: Database, scope: &Scope) -> Self {
        let (holder, is_alone) = (MessageId::random().to_string(), matches!(scope, Scope::Owned(_)));
        Self { database, holder, is_alone, in_hand: Mutex::default() }
    }

    /// The call's recorded reply, from `work` if there is none yet. None while another worker holds the lease: its
    /// reply will reach the same inbox.
    pub async fn once<P: Payload>(
        &self,
        envelope: &Envelope<P>,
        work: impl Future<Output = Result<P::Reply>>,
    ) -> Result<Option<P::Reply>> {
        self.once_admitted(envelope, async {}, work).await
    }

    /// The same, but the lease waits for `admission`, so that meanwhile another replica is free to take the call.
    pub async fn once_admitted<P: Payload>(
        &self,
        envelope: &Envelope<P>,
        admission: impl Future,
        work: impl Future<Output = Result<P::Reply>>,
    ) -> Result<Option<P::Reply>> {
        let Some(in_hand) = self.take_in_hand(envelope)? else { return Ok(None) };
        let _admitted = admission.await;
        self.carry_out(in_hand.1, envelope, async {}, |(), _| work).await
    }

    /// The same as [`Self::once`], but `prepare` runs while the lease is being taken, so it must be harmless to repeat.
    pub async fn once_prepared<P: Payload, T, Work: Future<Output = Result<P::Reply>>>(
        &self,
        envelope: &Envelope<P>,
        prepare: impl Future<Output = T>,
        work: impl FnOnce(T, Turn) -> Work,
    ) -> Result<Option<P::Reply>> {
        let Some(in_hand) = self.take_in_hand(envelope)? else { return Ok(None) };
        self.carry_out(in_hand.1, envelope, prepare, work).await
    }

    fn take_in_hand<'a, P>(&'a self, envelope: &'a Envelope<P>) -> Result<Option<InHand<'a>>> {
        let id = envelope.call.as_ref().context("the request has no call id")?.as_str();
        let is_new = self.in_hand.lock().expect("no holder panics").insert(id.to_owned());
        Ok(is_new.then(|| InHand(self, id)))
    }

    async fn carry_out<P: Payload, T, Work: Future<Output = Result<P::Reply>>>(
        &self,
        id: &str,
        envelope: &Envelope<P>,
        prepare: impl Future<Output = T>,
        work: impl FnOnce(T, Turn) -> Work,
    ) -> Result<Option<P::Reply>> {
        let (turn, prepared) = tokio::join!(self.lease(id, envelope), prepare);
        if let Some(turn) = turn? {
            let outcome = tokio::select! {
                outcome = work(prepared, turn) => outcome,
                () = self.keep_leased(id) => unreachable!("renewal never ends"),
            };
            match outcome {
                // If the lease was lost and two workers finished, the first record stands.
                Ok(reply) => {
                    let record = unfinished(id).col_expr(Column::Reply, Expr::value(serde_json::to_string(&reply)?));
                    let recording = || async { Ok(record.clone().exec(&*self.database).await?) };
                    if outlast(is_outage, recording).await?.rows_affected == 1 {
                        return Ok(Some(reply));
                    }
                }
                Err(error) => {
                    let _ = self.extend(id, 0).await;
                    return Err(error);
                }
            }
        }
        let record = Entity::find_by_id(id).one(&*self.database).await?.and_then(|call| call.reply);
        Ok(record.map(|reply| serde_json::from_str(&reply)).transpose()?)
    }

    async fn lease<P: Payload>(&self, id: &str, envelope: &Envelope<P>) -> Result<Option<Turn>> {
        let row = ActiveModel {
            id: Set(id.to_owned()),
            queue: Set(envelope.payload.queue().name().to_owned()),
            tenant: Set(envelope.context.tenant.to_string()),
            run: Set(envelope.context.run.to_string()),
            holder: Set(self.holder.clone()),
            leased_until: Set(lease_end()),
            reply: Set(None),
        };
        if let TryInsertResult::Inserted(1) =
            Entity::insert(row).on_conflict_do_nothing().exec_without_returning(&*self.database).await?
        {
            return Ok(Some(Turn::First));
        }
        let abandoned = Condition::any()
            .add(Column::LeasedUntil.lt(now()))
            // It is not in hand here, so this process failed at it and could not give the lease back.
            .add(Column::Holder.eq(&self.holder))
            .add_option(self.is_alone.then(|| Column::Holder.ne(&self.holder)));
        let taken = unfinished(id)
            .filter(abandoned)
            .col_expr(Column::Holder, Expr::value(&self.holder))
            .col_expr(Column::LeasedUntil, Expr::value(lease_end()))
            .exec(&*self.database)
            .await?;
        Ok((taken.rows_affected == 1).then_some(Turn::TakenOver))
    }

    async fn keep_leased(&self, id: &str) {
        loop {
            tokio::time::sleep(LEASE_RENEWAL).await;
            if let Err(error) = self.extend(id, lease_end()).await {
                tracing::warn!("a lease was not renewed: {error:#}");
            }
        }
    }

    async fn extend(&self, id: &str, until: i64) -> Result<()> {
        unfinished(id)
            .filter(Column::Holder.eq(&self.holder))
            .col_expr(Column::LeasedUntil, Expr::value(until))
            .exec(&*self.database)
            .await?;
        Ok(())
    }
}

fn unfinished(id: &str) -> UpdateMany<Entity> {
    Entity::update_many().filter(Column::Id.eq(id)).filter(Column::Reply.is_null())
}

/// When a lease that is taken or renewed now runs out.
pub fn lease_end() -> i64 {
    now() + LEASE.as_millis() as i64
}
