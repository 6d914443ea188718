//! Requests for a person's decision: opening, finding and closing them.
//!
//! Every change to one is made in a transaction from [`audit::begin`], so a tenant's changes never overlap.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use assay_bus::now;
use assay_contracts::approval::{Decision, RequestKind, Ruling};
use assay_contracts::budget::FINISH;
use assay_contracts::channel::Happening;
use assay_contracts::envelope::Context;
use assay_contracts::oversight::{Lease, Pause, Pending};
use assay_contracts::plan::{Answer, Question, Topic};
use assay_contracts::{Digest, Millis, RunId, TenantId};
use assay_db::audit::{self, Act};
use assay_db::entities::request::{ActiveModel, Column, Entity, Model};
use assay_db::oversight;
use assay_telemetry::{measure, trace};
use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter,
    QueryOrder, QuerySelect, QueryTrait, Select, Set,
};

use crate::{Desk, links};

const OPEN: &str = "open";
const WITHDRAWN: &str = "withdrawn";
pub const DECIDED: &str = "decided";
pub const DELIVERED: &str = "delivered";
const LONGEST_LIST: u32 = 128;

pub struct Opening<'a> {
    pub number: i64,
    pub kind: RequestKind,
    pub pause: Option<Pause>,
    pub subject: &'a Digest,
    pub spec: &'a Digest,
    /// All of the run's.
    pub pauses: &'a BTreeSet<Pause>,
}

impl Desk {
    pub(crate) async fn measure_waiting(&self) -> Result<()> {
        let kinds = [
            (RequestKind::Question, "question"),
            (RequestKind::Checkpoint, "checkpoint"),
            (RequestKind::SignOff, "sign_off"),
        ];
        for (kind, name) in kinds {
            let waiting =
                Entity::find().filter(Column::State.eq(OPEN)).filter(Column::Kind.eq(serde_json::to_string(&kind)?));
            measure::approvals_waiting(name, waiting.count(&*self.database).await?);
        }
        Ok(())
    }

    /// False if nobody need be asked.
    pub(crate) async fn open(&self, context: &Context, opening: Opening<'_>) -> Result<bool> {
        let (tenant, run, artifacts) = (&context.tenant, &context.run, self.store.tenant(&context.tenant));
        let Opening { number, kind, mut pause, subject, spec, pauses } = opening;
        if kind == RequestKind::Question {
            pause = match artifacts.get_json::<Question>(subject).await {
                // The run was erased.
                Err(assay_artifacts::Error::Missing(_)) => return Ok(false),
                question => (question?.topic == Topic::Budget).then_some(Pause::Overspend),
            };
        }
        let finish = if pause == Some(Pause::Overspend) && !pauses.contains(&Pause::Overspend) {
            let answer = Answer { topic: Topic::Budget, choice: FINISH.to_owned(), automatic: true };
            Some(Ruling::Answered { answer: artifacts.put_json(&answer).await? })
        } else {
            None
        };

        let transaction = audit::begin(&self.database, tenant).await?;
        if numbered(&transaction, run.as_str(), number).await?.is_some() {
            return Ok(finish.is_none());
        }
        let (policy, opened_at) = (oversight::policy(&transaction, tenant).await?, now());
        let after = |seconds: Option<u32>| seconds.map(|seconds| opened_at + 1000 * Millis::from(seconds));
        let expires_at = after(policy.expire_after_seconds);
        let request = Model {
            run: run.to_string(),
            number,
            tenant: tenant.to_string(),
            trace: context.trace.to_string(),
            traceparent: trace::current_traceparent(),
            opened_at,
            kind: serde_json::to_string(&kind)?,
            subject: subject.to_string(),
            state: OPEN.to_owned(),
            decision: None,
            decided_at: None,
            spec: spec.to_string(),
            pause: pause.as_ref().map(serde_json::to_string).transpose()?,
            holder: None,
            leased_until: None,
            escalated_at: None,
            expires_at,
            due_at: after(policy.escalate_after_seconds).into_iter().chain(expires_at).min(),
        };
        Entity::insert(request.clone().into_active_model()).exec_without_returning(&transaction).await?;
        record(&transaction, &request, Act::new("opened")).await?;
        let is_asked = finish.is_none();
        match finish {
            Some(ruling) => settle(&transaction, &request, &by_nobody(&request, ruling)?).await?,
            None => announce(&transaction, &request, Happening::Opened).await?,
        }
        transaction.commit().await?;
        self.decided.notify_one();
        Ok(is_asked)
    }

    pub(crate) async fn withdraw(&self, request: Option<Model>) -> Result<()> {
        let Some(request) = request else { return Ok(()) };
        let transaction = audit::begin(&self.database, &request.tenant.parse()?).await?;
        if close(&transaction, &request, WITHDRAWN, ActiveModel::default()).await? {
            record(&transaction, &request, Act::new(WITHDRAWN)).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub(crate) async fn describe(&self, tenant: &TenantId, requests: Vec<Model>) -> Result<Vec<Pending>> {
        let four_eyes = oversight::policy(&*self.database, tenant).await?.four_eyes;
        let describe = |request: &Model| {
            Ok(Pending {
                run: request.run.parse()?,
                spec: request.spec.parse()?,
                pause: pause_of(request)?,
                subject: request.subject.parse()?,
                opened_at: request.opened_at,
                lease: lease_of(request),
                escalated_at: request.escalated_at,
                expires_at: request.expires_at,
                four_eyes,
            })
        };
        requests.iter().map(describe).collect()
    }
}

/// The service's own ruling, which is never an approval.
pub fn by_nobody(request: &Model, ruling: Ruling) -> Result<Decision> {
    Ok(Decision { subject: request.subject.parse()?, ruling, by: String::new(), automatic: false, link: None })
}

/// Records the decision on an open request, for the courier to carry.
pub async fn settle(transaction: &DatabaseTransaction, request: &Model, decision: &Decision) -> Result<()> {
    let changes = ActiveModel {
        decision: Set(Some(serde_json::to_string(decision)?)),
        decided_at: Set(Some(now())),
        ..Default::default()
    };
    anyhow::ensure!(close(transaction, request, DECIDED, changes).await?, "the request is no longer open");
    let (action, by) = (decision.ruling.name(), Some(decision.by.as_str()).filter(|by| !by.is_empty()));
    record(transaction, request, Act { automatic: decision.automatic, ..Act::new(action).by_any(by) }).await?;
    match (&decision.ruling, by) {
        (Ruling::Expired, _) => announce(transaction, request, Happening::Expired).await?,
        (_, Some(_)) => announce(transaction, request, Happening::Decided).await?,
        (_, None) => {}
    }
    measure::decided(action, Duration::from_millis((now() - request.opened_at).max(0) as u64));
    Ok(())
}

async fn close(transaction: &DatabaseTransaction, request: &Model, state: &str, changes: ActiveModel) -> Result<bool> {
    links::spend_all(transaction, request).await?;
    change_state(transaction, request, OPEN, state, ActiveModel { due_at: Set(None), ..changes }).await
}

pub async fn record(transaction: &DatabaseTransaction, request: &Model, act: Act<'_>) -> Result<()> {
    let (run, pause) = (request.run.parse()?, pause_of(request)?.map_or("question", Pause::name));
    audit::append(transaction, &request.tenant.parse()?, act.of(&run).about(&request.subject).detail(pause)).await
}

pub async fn announce(transaction: &DatabaseTransaction, request: &Model, happening: Happening) -> Result<()> {
    let (tenant, run) = (request.tenant.parse()?, request.run.parse()?);
    oversight::announce(transaction, &tenant, happening, &run, Some(request.number)).await
}

/// Newest first.
pub fn of_run(tenant: &TenantId, run: &RunId) -> Select<Entity> {
    Entity::find()
        .filter(Column::Tenant.eq(tenant.as_str()))
        .filter(Column::Run.eq(run.as_str()))
        .order_by_desc(Column::Number)
}

pub fn inbox(tenant: &TenantId, after: Option<&(Millis, RunId)>, limit: u32) -> Select<Entity> {
    Entity::find()
        .filter(Column::Tenant.eq(tenant.as_str()))
        .filter(Column::State.eq(OPEN))
        .apply_if(after, |query, (opened_at, run)| {
            let position = Expr::tuple([Expr::col(Column::OpenedAt), Expr::col(Column::Run)]);
            query
                .filter(sea_orm::ExprTrait::gt(position, Expr::tuple([Expr::val(*opened_at), Expr::val(run.as_str())])))
        })
        .order_by_asc(Column::OpenedAt)
        .order_by_asc(Column::Run)
        .limit(u64::from(limit.min(LONGEST_LIST)))
}

pub async fn latest(connection: &impl ConnectionTrait, tenant: &TenantId, run: &RunId) -> Result<Option<Model>> {
    Ok(of_run(tenant, run).one(connection).await?)
}

pub async fn numbered(connection: &impl ConnectionTrait, run: &str, number: i64) -> Result<Option<Model>> {
    Ok(Entity::find_by_id((run.to_owned(), number)).one(connection).await?)
}

/// Changes an open request, and leaves it open.
pub async fn amend(transaction: &DatabaseTransaction, request: &Model, changes: ActiveModel) -> Result<()> {
    change_state(transaction, request, OPEN, OPEN, changes).await.map(drop)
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

pub fn is_open(request: &Model) -> bool {
    request.state == OPEN
}

pub fn lease_of(request: &Model) -> Option<Lease> {
    request.holder.clone().zip(request.leased_until).map(|(holder, until)| Lease { holder, until })
}

pub fn pause_of(request: &Model) -> Result<Option<Pause>> {
    Ok(request.pause.as_deref().map(serde_json::from_str).transpose()?)
}

pub fn decision_of(request: &Model) -> Result<Option<Decision>> {
    Ok(request.decision.as_deref().map(serde_json::from_str).transpose()?)
}
