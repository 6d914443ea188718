//! Seeing each turn through: one worker holds it at a time, and a sweep sends again whatever nobody holds.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use assay_agent::StageError;
use assay_bus::{Delivery, Handler, Shutdown, is_disk_full, now};
use assay_contracts::Millis;
use assay_contracts::answer::{TurnAnswer, TurnStatus};
use assay_contracts::conversation::{Activity, TurnTask};
use assay_contracts::envelope::{Context, Envelope};
use assay_contracts::notice::Notice;
use assay_contracts::wording::word;
use assay_db::entities::conversation;
use assay_db::entities::turn::{Column, Entity, Model};
use assay_db::{Scope, hold};
use futures::FutureExt;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect, UpdateMany};

use crate::work::Work;
use crate::{Analyst, turn};

/// How long a queued turn may go unclaimed before it is sent again, in case the broker lost it.
pub const RESEND_AFTER: Millis = 30_000;
const LEASE: Millis = 9000;
const RENEWAL: Duration = Duration::from_secs(3);
const SWEEP_PERIOD: Duration = Duration::from_secs(3);
const SWEEP_BATCH: u64 = 100;
/// Trouble is first met by redelivery, which replays finished calls; only then does the turn fail.
const DELIVERIES_BEFORE_FAILING: u32 = 3;
/// A turn that keeps killing its worker must not come back for ever.
const MOST_PICKUPS: i64 = 8;
/// A backstop from pickup, far above what a healthy turn takes.
const ALLOWED: Millis = 3_600_000;

pub struct Worker {
    pub analyst: Arc<Analyst>,
    /// Names this process.
    pub name: String,
}

/// The turn of this context, while it has no answer.
pub fn unanswered(context: &Context) -> UpdateMany<Entity> {
    Entity::update_many()
        .filter(Column::Tenant.eq(context.tenant.as_str()))
        .filter(Column::Conversation.eq(context.run.as_str()))
        .filter(Column::Number.eq(i64::from(context.attempt)))
        .filter(Column::Answer.is_null())
}

async fn context_of(analyst: &Analyst, turn: &Model) -> Result<Context> {
    let found = conversation::Entity::find_by_id(&turn.conversation).one(&*analyst.database).await?;
    let trace = found.context("the conversation was erased")?.trace.parse()?;
    let outside = Context::outside_stage(turn.tenant.parse()?, turn.conversation.parse()?);
    Ok(Context { trace, attempt: turn.number as u32, ..outside })
}

pub async fn send(analyst: &Analyst, turn: &Model) -> Result<()> {
    analyst.bus.publish(&Envelope::new(context_of(analyst, turn).await?, TurnTask { number: turn.number as u32 })).await
}

impl Handler<TurnTask> for Worker {
    const CANCELLABLE: bool = true;

    async fn handle(&self, delivery: &Delivery<TurnTask>) -> Result<Option<()>> {
        let (attempt, deadline) = (delivery.envelope.payload.number, Some(now() + ALLOWED));
        let context = Context { attempt, deadline, ..delivery.envelope.context.clone() };
        let Some(turn) = self.claim(&context).await? else { return Ok(None) };
        let finishing = self.finish(&context, &turn, delivery.count >= DELIVERIES_BEFORE_FAILING);
        let outcome = tokio::select! {
            outcome = hold::during(&self.analyst.database, &context.tenant, finishing) => outcome.and_then(|inner| inner),
            () = self.until_lost(&context) => Ok(()),
        };
        if let Err(error) = &outcome {
            let forgiven = i64::from(self.analyst.bus.is_outage(error));
            let released = self.held(&context).col_expr(Column::Holder, Expr::value(None::<String>));
            let released = released.col_expr(Column::Pickups, Expr::col(Column::Pickups).sub(forgiven));
            let _ = released.exec(&*self.analyst.database).await;
        }
        outcome.map(|()| None)
    }
}

impl Worker {
    fn held(&self, context: &Context) -> UpdateMany<Entity> {
        unanswered(context).filter(Column::Holder.eq(&self.name))
    }

    /// On a private broker this process holds the lock for its turns, so any other holder is dead.
    fn orphaned(&self) -> Option<Condition> {
        let of_its_kind = Condition::all().add(Column::IsServed.eq(self.analyst.is_server));
        matches!(self.analyst.scope, Scope::Owned(_)).then(|| of_its_kind.add(Column::Holder.ne(&self.name)))
    }

    /// None if the turn is answered, erased or in other hands.
    async fn claim(&self, context: &Context) -> Result<Option<Model>> {
        let free = Condition::any().add(Column::Holder.is_null()).add(Column::DueAt.lt(now()));
        let claimed = unanswered(context)
            .filter(free.add_option(self.orphaned()))
            .col_expr(Column::Holder, Expr::value(&self.name))
            .col_expr(Column::DueAt, Expr::value(now() + LEASE))
            .col_expr(Column::Pickups, Expr::col(Column::Pickups).add(1))
            .exec(&*self.analyst.database)
            .await?;
        if claimed.rows_affected == 0 {
            return Ok(None);
        }
        Ok(Entity::find_by_id((context.run.to_string(), i64::from(context.attempt)))
            .one(&*self.analyst.database)
            .await?)
    }

    /// Renews the lease until the turn is erased, or another worker has taken it.
    async fn until_lost(&self, context: &Context) {
        loop {
            tokio::time::sleep(RENEWAL).await;
            let renewal = self.held(context).col_expr(Column::DueAt, Expr::value(now() + LEASE));
            match renewal.exec(&*self.analyst.database).await {
                Ok(renewed) if renewed.rows_affected == 0 => return,
                Ok(_) => {}
                Err(error) => tracing::warn!("a turn's lease was not renewed: {error:#}"),
            }
        }
    }

    async fn finish(&self, context: &Context, turn: &Model, is_last_chance: bool) -> Result<()> {
        let answering = async {
            if turn.pickups > MOST_PICKUPS {
                return Err(StageError::Rejected(
                    "every worker that took this question stopped; ask a narrower one".into(),
                ));
            }
            let work = Work::begin(&self.analyst, context, turn).await?;
            match turn::answer(&work).await {
                Err(StageError::Trouble(error)) => Err(StageError::Trouble(error)),
                outcome => Ok(work.account(outcome.unwrap_or_else(failed))),
            }
        };
        let outcome = AssertUnwindSafe(answering.boxed()).catch_unwind().await;
        let answer = match outcome.unwrap_or_else(|_| Err(anyhow!("the analyst hit a bug").into())) {
            Err(StageError::Trouble(error))
                if !is_last_chance || is_disk_full(&error) || self.analyst.bus.is_outage(&error) =>
            {
                return Err(error);
            }
            outcome => outcome.unwrap_or_else(failed),
        };
        let digest = self.analyst.store.tenant(&context.tenant).put_json(&answer).await?;
        unanswered(context)
            .col_expr(Column::Answer, Expr::value(digest.as_str()))
            .col_expr(Column::Activity, Expr::value(word(Activity::Done)))
            .col_expr(Column::DueAt, Expr::value(None::<i64>))
            .exec(&*self.analyst.database)
            .await?;
        self.analyst.bus.notify(&context.tenant, &context.run, &Notice::Changed).await;
        Ok(())
    }

    pub async fn sweep(&self, shutdown: &Shutdown) {
        loop {
            let growth = self.analyst.scope.growth();
            if let Err(error) = self.resend().await {
                tracing::warn!("interrupted turns will be looked for again: {error:#}");
            }
            if !shutdown.pause(SWEEP_PERIOD, growth).await {
                return;
            }
        }
    }

    async fn resend(&self) -> Result<()> {
        let Analyst { database, scope, is_server, .. } = &*self.analyst;
        let ours = if *is_server {
            Condition::all().add(Column::IsServed.eq(true))
        } else {
            scope.covers(Column::Conversation)
        };
        let stalled = || Condition::any().add(Column::DueAt.lt(now())).add_option(self.orphaned());
        let open = Entity::find().filter(Column::DueAt.is_not_null()).filter(ours).filter(stalled());
        for turn in open.limit(SWEEP_BATCH).all(&**database).await? {
            // Of several replicas, only the one that frees the turn sends it.
            let freed = unanswered(&context_of(&self.analyst, &turn).await?)
                .filter(stalled())
                .col_expr(Column::Holder, Expr::value(None::<String>))
                .col_expr(Column::DueAt, Expr::value(now() + RESEND_AFTER));
            if freed.exec(&**database).await?.rows_affected == 1 {
                send(&self.analyst, &turn).await?;
            }
        }
        Ok(())
    }
}

fn failed(error: StageError) -> TurnAnswer {
    let status = if matches!(error, StageError::BadInput(_)) { TurnStatus::BadInput } else { TurnStatus::Failed };
    TurnAnswer { status, text: error.to_string(), ..TurnAnswer::default() }
}
