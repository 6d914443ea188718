//! Storing runs, and committing each transition with its event and its messages.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::control::{RunStatus, RunView, Signal, Submission};
use assay_contracts::envelope::{Context, Envelope};
use assay_contracts::notice::Notice;
use assay_contracts::stage::StageReport;
use assay_contracts::{RunId, TenantId};
use assay_db::entities::event;
use assay_db::entities::run::{ActiveModel, Column, Entity, Model};
use assay_db::outbox;
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Set};

use crate::machine::{self, Effect, Event, Run};
use crate::{Orchestrator, lineage};

/// Keeps a reply well under the broker's limit on a message.
const LONGEST_LIST: u32 = 100;

pub struct StoredRun {
    row: Model,
    pub state: Run,
}

impl StoredRun {
    pub fn parse(row: Model) -> Result<Self> {
        Ok(Self { state: serde_json::from_str(&row.state)?, row })
    }

    pub fn view(&self) -> Result<RunView> {
        Ok(self.state.view(self.row.id.parse()?, self.row.created_at))
    }

    fn context(&self) -> Result<Context> {
        let Model { tenant, id, trace, .. } = &self.row;
        Ok(Context {
            tenant: tenant.parse()?,
            run: id.parse()?,
            trace: trace.parse()?,
            sequence: self.state.sequence,
            attempt: 0,
            deadline: None,
        })
    }
}

impl Orchestrator {
    pub(crate) async fn find(&self, tenant: &TenantId, run: &RunId) -> Result<Option<StoredRun>> {
        let row =
            Entity::find_by_id(run.as_str()).filter(Column::Tenant.eq(tenant.as_str())).one(&*self.database).await?;
        row.map(StoredRun::parse).transpose()
    }

    pub(crate) async fn list(&self, tenant: &TenantId, prefix: Option<&str>, limit: u32) -> Result<Vec<RunView>> {
        let rows = Entity::find()
            .filter(Column::Tenant.eq(tenant.as_str()))
            .apply_if(prefix, |query, prefix| query.filter(Column::Id.starts_with(prefix)))
            .order_by_desc(Column::CreatedAt)
            .order_by_desc(Column::Id)
            .limit(u64::from(limit.min(LONGEST_LIST)))
            .all(&*self.database)
            .await?;
        rows.into_iter().map(|row| StoredRun::parse(row)?.view()).collect()
    }

    /// The new run, or the one that the submission continues.
    pub(crate) async fn submit(&self, context: &Context, submission: &Submission) -> Result<Option<StoredRun>> {
        let identity = submission.identity.as_ref().map(ToString::to_string);
        if let Some(identity) = &identity
            && let Some(earlier) = self.with_identity(&context.tenant, identity).await?
        {
            if !(submission.again && earlier.state.status().has_ended()) {
                return Ok(Some(earlier));
            }
            let released = Entity::update_many().col_expr(Column::Identity, Expr::value(None::<String>));
            released.filter(Column::Id.eq(earlier.row.id)).exec(&*self.database).await?;
        }

        let state = Run::new(submission);
        let row = ActiveModel {
            id: Set(context.run.to_string()),
            tenant: Set(context.tenant.to_string()),
            trace: Set(context.trace.to_string()),
            identity: Set(identity.clone()),
            created_at: Set(now()),
            version: Set(0),
            state: Set(serde_json::to_string(&state)?),
            phase: Set(state.phase.name().to_owned()),
            due_at: Set(None),
        };
        let transaction = self.database.write().await?;
        // A conflict is this message's repeat, or a twin that got here first.
        let insert = Entity::insert(row).on_conflict(OnConflict::new().do_nothing().to_owned());
        if insert.exec_without_returning(&transaction).await? == 1 {
            lineage::record(&transaction, &context.run, &lineage::roots(submission)).await?;
        }
        transaction.commit().await?;
        self.backlog_changed.notify_one();
        match (self.find(&context.tenant, &context.run).await?, identity) {
            (None, Some(identity)) => self.with_identity(&context.tenant, &identity).await,
            (found, _) => Ok(found),
        }
    }

    async fn with_identity(&self, tenant: &TenantId, identity: &str) -> Result<Option<StoredRun>> {
        let query = Entity::find().filter(Column::Tenant.eq(tenant.as_str())).filter(Column::Identity.eq(identity));
        query.one(&*self.database).await?.map(StoredRun::parse).transpose()
    }

    /// Feeds `event` to the run, and returns the run as it then stands.
    pub(crate) async fn apply(&self, mut stored: StoredRun, event: &Event) -> Result<StoredRun> {
        loop {
            let Some((state, effects)) = machine::step(&stored.state, event, now()) else { return Ok(stored) };
            let is_step = state.sequence > stored.state.sequence;
            let next = StoredRun { row: Model { version: stored.row.version + 1, ..stored.row }, state };
            let context = next.context()?;

            let transaction = self.database.write().await?;
            if !save(&transaction, &next).await? {
                transaction.rollback().await?;
                // Another replica moved the run on; the event may mean something else now.
                stored = self
                    .find(&context.tenant, &context.run)
                    .await?
                    .ok_or_else(|| anyhow::anyhow!("the run is gone"))?;
                continue;
            }
            if is_step {
                log(&transaction, &context, event).await?;
                lineage::record(&transaction, &context.run, &lineage::brought_by(event)).await?;
            }
            for effect in &effects {
                enqueue(&transaction, &context, effect).await?;
            }
            transaction.commit().await?;

            if is_step {
                self.outbox_filled.notify_one();
                self.backlog_changed.notify_one();
                let notice = if effects.contains(&Effect::Abandon) { Notice::Cancelled } else { Notice::Changed };
                self.bus.notify(&context.tenant, &context.run, &notice).await;
                tracing::info!(run = %context.run, sequence = context.sequence, phase = next.state.phase.name(), "transition");
            }
            return Ok(next);
        }
    }
}

/// False if the stored row is no longer the one that `next` follows.
async fn save(transaction: &DatabaseTransaction, next: &StoredRun) -> Result<bool> {
    let mut changes = ActiveModel {
        version: Set(next.row.version),
        state: Set(serde_json::to_string(&next.state)?),
        phase: Set(next.state.phase.name().to_owned()),
        due_at: Set(next.state.phase.due_at()),
        ..Default::default()
    };
    if matches!(next.state.status(), RunStatus::Failed | RunStatus::Cancelled | RunStatus::Rejected) {
        changes.identity = Set(None);
    }
    let update = Entity::update_many()
        .set(changes)
        .filter(Column::Id.eq(&next.row.id))
        .filter(Column::Version.eq(next.row.version - 1));
    Ok(update.exec(transaction).await?.rows_affected == 1)
}

async fn log(transaction: &DatabaseTransaction, context: &Context, event: &Event) -> Result<()> {
    let event = match event {
        // Lineage has its own tables.
        Event::Signal(Signal::Finished { report }) => {
            &Event::Signal(Signal::Finished { report: StageReport { lineage: Vec::new(), ..report.clone() } })
        }
        other => other,
    };
    let row = event::ActiveModel {
        run: Set(context.run.to_string()),
        sequence: Set(context.sequence as i64),
        at: Set(now()),
        event: Set(serde_json::to_string(event)?),
    };
    event::Entity::insert(row).exec_without_returning(transaction).await?;
    Ok(())
}

async fn enqueue(transaction: &DatabaseTransaction, context: &Context, effect: &Effect) -> Result<()> {
    match effect {
        Effect::Assign { attempt, task } => {
            outbox::enqueue(transaction, &Envelope::new(Context { attempt: *attempt, ..context.clone() }, task.clone()))
                .await
        }
        Effect::Oversee(oversight) => {
            outbox::enqueue(transaction, &Envelope::new(context.clone(), oversight.clone())).await
        }
        // A notice is enough: a worker that misses it finds out at its next heartbeat.
        Effect::Abandon => Ok(()),
    }
}
