//! Requests for a person's decision: opening, deciding and withdrawing them.

use std::time::Duration;

use anyhow::Result;
use assay_bus::{Delivery, Handler, now};
use assay_contracts::approval::{Decision, Oversight, RequestKind, Review, ReviewReply, Ruling};
use assay_contracts::control::{Signal, SignalReply};
use assay_contracts::envelope::{Context, Envelope};
use assay_contracts::{CallId, Digest, RunId, TenantId};
use assay_db::Database;
use assay_db::entities::request::{ActiveModel, Column, Entity, Model};
use assay_telemetry::{measure, trace};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, Select, Set, TryInsertResult,
};

use crate::{Desk, audit};

const OPEN: &str = "open";
const WITHDRAWN: &str = "withdrawn";
pub const DECIDED: &str = "decided";
pub const DELIVERED: &str = "delivered";

impl Handler<Oversight> for Desk {
    async fn handle(&self, delivery: &Delivery<Oversight>) -> Result<Option<()>> {
        let Envelope { context, payload, .. } = &delivery.envelope;
        match payload {
            Oversight::Open { request, kind, subject } => {
                self.open(context, *request, *kind, subject).await?;
                // The run may have been cancelled since, with its withdrawal overtaking this message.
                if self.bus.call(context, &CallId::random(), Signal::Opened { request: *request }).await?
                    == SignalReply::Superseded
                {
                    let row =
                        Entity::find_by_id((context.run.to_string(), *request as i64)).one(&*self.database).await?;
                    self.withdraw(context, row).await?;
                }
            }
            Oversight::Withdraw => {
                self.withdraw(context, latest(&self.database, &context.tenant, &context.run).await?).await?
            }
        }
        Ok(None)
    }
}

impl Handler<Review> for Desk {
    async fn handle(&self, delivery: &Delivery<Review>) -> Result<Option<ReviewReply>> {
        let Envelope { context, payload, .. } = &delivery.envelope;
        Ok(Some(match payload {
            Review::Decide(decision) => self.decide(context, decision).await?,
            Review::Audit => {
                ReviewReply::Audit { entries: audit::trail(&self.database, &context.tenant, &context.run).await? }
            }
        }))
    }
}

impl Desk {
    pub(crate) async fn measure_waiting(&self) -> Result<()> {
        for (kind, name) in [(RequestKind::Question, "question"), (RequestKind::SignOff, "sign_off")] {
            let waiting =
                Entity::find().filter(Column::State.eq(OPEN)).filter(Column::Kind.eq(serde_json::to_string(&kind)?));
            measure::approvals_waiting(name, waiting.count(&*self.database).await?);
        }
        Ok(())
    }

    async fn open(&self, context: &Context, number: u64, kind: RequestKind, subject: &Digest) -> Result<()> {
        let row = ActiveModel {
            run: Set(context.run.to_string()),
            number: Set(number as i64),
            tenant: Set(context.tenant.to_string()),
            trace: Set(context.trace.to_string()),
            traceparent: Set(trace::current_traceparent()),
            opened_at: Set(now()),
            kind: Set(serde_json::to_string(&kind)?),
            subject: Set(subject.to_string()),
            state: Set(OPEN.to_owned()),
            decision: Set(None),
            decided_at: Set(None),
        };
        let transaction = self.database.write().await?;
        if let TryInsertResult::Inserted(1) =
            Entity::insert(row).on_conflict_do_nothing().exec_without_returning(&transaction).await?
        {
            audit::append(&transaction, &context.tenant, &context.run, "opened", subject.as_str(), None).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn withdraw(&self, context: &Context, request: Option<Model>) -> Result<()> {
        let Some(request) = request else { return Ok(()) };
        let transaction = self.database.write().await?;
        if change_state(&transaction, &request, OPEN, WITHDRAWN, ActiveModel::default()).await? {
            audit::append(&transaction, &context.tenant, &context.run, WITHDRAWN, &request.subject, None).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn decide(&self, context: &Context, decision: &Decision) -> Result<ReviewReply> {
        let (kind, json) = (serde_json::to_string(&decision.ruling.settles())?, serde_json::to_string(decision)?);
        let about_it = of_run(&context.tenant, &context.run)
            .filter(Column::Subject.eq(decision.subject.as_str()))
            .filter(Column::Kind.eq(kind));
        let Some(request) = about_it.one(&*self.database).await? else { return Ok(ReviewReply::NotWaiting) };
        let transaction = self.database.write().await?;
        let changes =
            ActiveModel { decision: Set(Some(json.clone())), decided_at: Set(Some(now())), ..Default::default() };
        if change_state(&transaction, &request, OPEN, DECIDED, changes).await? {
            let action = match decision.ruling {
                Ruling::Answered { .. } => "answered",
                Ruling::Approved => "approved",
                Ruling::Rejected { .. } => "rejected",
                Ruling::ChangesRequested { .. } => "changes_requested",
            };
            audit::append(&transaction, &context.tenant, &context.run, action, &request.subject, Some(decision))
                .await?;
            measure::decided(action, Duration::from_millis((now() - request.opened_at).max(0) as u64));
        }
        // The first decision stands; its own repeat is told the same as it was.
        let standing =
            Entity::find_by_id((request.run, request.number)).one(&transaction).await?.and_then(|row| row.decision);
        transaction.commit().await?;
        self.decided.notify_one();
        Ok(if standing == Some(json) { ReviewReply::Recorded } else { ReviewReply::NotWaiting })
    }
}

/// Newest first.
fn of_run(tenant: &TenantId, run: &RunId) -> Select<Entity> {
    Entity::find()
        .filter(Column::Tenant.eq(tenant.as_str()))
        .filter(Column::Run.eq(run.as_str()))
        .order_by_desc(Column::Number)
}

pub async fn latest(database: &Database, tenant: &TenantId, run: &RunId) -> Result<Option<Model>> {
    Ok(of_run(tenant, run).one(&**database).await?)
}

/// False if the request was not in the state `from`: someone else got there first.
pub async fn change_state(
    connection: &impl ConnectionTrait,
    request: &Model,
    from: &str,
    to: &str,
    changes: ActiveModel,
) -> Result<bool> {
    let update = Entity::update_many()
        .set(ActiveModel { state: Set(to.to_owned()), ..changes })
        .filter(Column::Run.eq(&request.run))
        .filter(Column::Number.eq(request.number))
        .filter(Column::State.eq(from));
    Ok(update.exec(connection).await?.rows_affected == 1)
}

pub fn decision_of(request: &Model) -> Result<Option<Decision>> {
    Ok(request.decision.as_deref().map(serde_json::from_str).transpose()?)
}
