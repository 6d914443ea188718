//! Creating and finding runs.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::control::{CommandReply, RunView, Submission};
use assay_contracts::envelope::Context;
use assay_contracts::{RunId, TenantId};
use assay_db::entities::run::{ActiveModel, Column, Entity, Model};
use assay_db::erasure;
use assay_db::tenancy::{self, Work};
use assay_telemetry::{measure, trace};
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Set};

use crate::machine::Run;
use crate::{Orchestrator, events, lineage};

/// Keeps a reply well under the broker's limit on a message.
const LONGEST_LIST: u32 = 128;

pub struct StoredRun {
    pub row: Model,
    pub state: Run,
}

impl StoredRun {
    pub fn parse(row: Model) -> Result<Self> {
        Ok(Self { state: serde_json::from_str(&row.state)?, row })
    }

    pub fn view(&self) -> Result<RunView> {
        Ok(self.state.view(self.row.id.parse()?, self.row.trace.parse()?, self.row.created_at))
    }

    pub fn reply(&self) -> Result<CommandReply> {
        Ok(CommandReply::Run { run: Box::new(self.view()?) })
    }

    pub fn context(&self) -> Result<Context> {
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

    pub(crate) async fn list(
        &self,
        tenant: &TenantId,
        prefix: Option<&str>,
        before: Option<&RunId>,
        limit: u32,
    ) -> Result<Vec<RunView>> {
        let before = match before {
            Some(run) => match self.find(tenant, run).await? {
                Some(found) => Some(found.row),
                None => return Ok(Vec::new()),
            },
            None => None,
        };
        let rows = Entity::find()
            .filter(Column::Tenant.eq(tenant.as_str()))
            .apply_if(prefix, |query, prefix| query.filter(Column::Id.starts_with(prefix)))
            .apply_if(before, |query, row| {
                query.filter(
                    Expr::tuple([Expr::col(Column::CreatedAt), Expr::col(Column::Id)])
                        .lt(Expr::tuple([Expr::val(row.created_at), Expr::val(row.id)])),
                )
            })
            .order_by_desc(Column::CreatedAt)
            .order_by_desc(Column::Id)
            .limit(u64::from(Ord::min(limit, LONGEST_LIST)))
            .all(&*self.database)
            .await?;
        rows.into_iter().map(|row| StoredRun::parse(row)?.view()).collect()
    }

    /// What to say of a run that is not there.
    pub(crate) async fn absence(&self, tenant: &TenantId, run: &RunId) -> Result<CommandReply> {
        let is_erased = erasure::is_erased(&*self.database, tenant, run.as_str()).await?;
        Ok(if is_erased { CommandReply::Erased } else { CommandReply::NotFound })
    }

    /// The new run, the one that the submission continues, or why there is neither.
    pub(crate) async fn submit(&self, context: &Context, submission: &Submission) -> Result<CommandReply> {
        if let Some(repeated) = self.find(&context.tenant, &context.run).await? {
            return repeated.reply();
        }
        let identity = submission.identity.as_ref().map(ToString::to_string);
        if let Some(identity) = &identity
            && let Some(earlier) = self.with_identity(&context.tenant, identity).await?
        {
            if !(submission.again && earlier.state.status().has_ended()) {
                return earlier.reply();
            }
            let released = Entity::update_many().col_expr(Column::Identity, Expr::value(None::<String>));
            released.filter(Column::Id.eq(earlier.row.id)).exec(&*self.database).await?;
        }

        if self.has_full_backlog(&context.tenant) {
            return Ok(CommandReply::BacklogFull { limit: self.capacity.queued_per_tenant });
        }
        let (mut state, mut entries) = (Run::new(submission), lineage::roots(submission));
        if let Some(inheritance) = &submission.inherits {
            let Some(parent) = self.find(&context.tenant, &inheritance.run).await? else {
                return self.absence(&context.tenant, &inheritance.run).await;
            };
            state.inherit(&parent.state, inheritance);
            entries.extend(lineage::inherited(&self.database, &inheritance.run, &state).await?);
        }
        let root = trace::Span::run(&context.tenant, &context.run);
        let (trace, created_at) = (root.trace_id().unwrap_or_else(|| context.trace.clone()), now());
        let row = ActiveModel {
            id: Set(context.run.to_string()),
            tenant: Set(context.tenant.to_string()),
            trace: Set(trace.to_string()),
            traceparent: Set(root.traceparent()),
            identity: Set(identity.clone()),
            created_at: Set(created_at),
            user_name: Set(submission.user.clone()),
            edition: Set(submission.edition.clone()),
            model: Set(submission.model.clone()),
            version: Set(0),
            state: Set(serde_json::to_string(&state)?),
            phase: Set(state.phase.name().to_owned()),
            phase_since: Set(created_at),
            due_at: Set(None),
        };
        let (tenant, run) = (&context.tenant, &context.run);
        let limit = tenancy::limits(&*self.database, tenant).await?.max_concurrent_runs;
        let transaction = match limit {
            Some(_) => tenancy::alone(&self.database, tenant).await?,
            None => tenancy::shared(&self.database, tenant).await?,
        };
        let parent = submission.inherits.iter().map(|inheritance| inheritance.run.as_str());
        let needed = submission.datasets.iter().map(|dataset| dataset.as_str()).chain(parent).chain([run.as_str()]);
        let needed = Vec::from_iter(needed);
        if erasure::forbids(&transaction, tenant, &needed).await? {
            return Ok(CommandReply::Erased);
        }
        // A conflict is this message's repeat, or a twin that got here first.
        let insert = Entity::insert(row).on_conflict(OnConflict::new().do_nothing().to_owned());
        if insert.exec_without_returning(&transaction).await? == 1 {
            if let Some(limit) = limit
                && tenancy::runs_in_progress(&transaction, tenant).await? > u64::from(limit)
            {
                transaction.rollback().await?;
                return Ok(CommandReply::TooManyRuns { limit });
            }
            lineage::record(&transaction, run, &entries).await?;
            let submitted = events::entry(None, &state.view(run.clone(), trace, created_at), None)?;
            events::log(&transaction, &[submitted]).await?;
            let started = Work { runs: 1, ..Work::default() };
            tenancy::count(&transaction, tenant, run, submission.user.as_deref(), started).await?;
            measure::run_started();
        }
        transaction.commit().await?;
        self.backlog_changed.notify_one();
        let found = match (self.find(tenant, run).await?, identity) {
            (None, Some(identity)) => self.with_identity(tenant, &identity).await?,
            (found, _) => found,
        };
        found.map_or(Ok(CommandReply::NotFound), |run| run.reply())
    }

    async fn with_identity(&self, tenant: &TenantId, identity: &str) -> Result<Option<StoredRun>> {
        let query = Entity::find().filter(Column::Tenant.eq(tenant.as_str())).filter(Column::Identity.eq(identity));
        query.one(&*self.database).await?.map(StoredRun::parse).transpose()
    }
}
