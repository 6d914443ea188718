//! Calling a tool: its limits, its meter and its bypass all read one table, so they hold across replicas.

use std::time::Instant;

use anyhow::Result;
use assay_agent::Workbench;
use assay_contracts::library::ToolOutcome;
use assay_contracts::tool::{NewTool, ToolMeter};
use assay_contracts::usage::Month;
use assay_contracts::wording::counted;
use assay_contracts::{CallId, Digest, Millis, RunId};
use assay_db::entities::tool;
use assay_db::entities::tool_call::{Column, Entity, Model};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect,
    Select,
};
use serde_json::Value;

use super::running::{self, Fault};
use super::{Tools, checks, package};

const MINUTE: Millis = 60_000;
const MOST_CALLS_IN_A_RUN: u64 = 50;
const FAILURES_TO_BYPASS: u64 = 3;
/// From the last failure. After it, a call may try the tool again.
const BYPASSED_FOR: Millis = 10 * MINUTE;
const LONGEST_ARGUMENTS: usize = 20_000;

const STARTED: &str = "started";
const RETURNED: &str = "returned";
const FAILED: &str = "failed";
const REFUSED: &str = "refused";

pub struct ToolCall<'a> {
    pub id: &'a CallId,
    pub run: &'a RunId,
    pub user: Option<&'a str>,
    pub name: &'a str,
    pub arguments: &'a Value,
    pub table: Option<&'a Digest>,
}

impl Tools<'_> {
    /// Safe to repeat: one call is metered once.
    pub async fn call(&self, bench: &Workbench, call: &ToolCall<'_>) -> Result<ToolOutcome> {
        let failed = |reason| Ok(ToolOutcome::Failed { reason });
        let named = self.enabled().filter(tool::Column::Name.eq(call.name));
        let found = if checks::is_name(call.name) { named.one(&**self.database).await? } else { None };
        let Some(row) = found else { return failed("there is no such tool; search for one".to_owned()) };
        let tool = package(&row)?;
        if let Some(refusal) = self.admit(&row, &tool, call).await? {
            return failed(refusal);
        }
        let with_table =
            |job: assay_agent::Job| call.table.into_iter().fold(job, |job, it| job.input("table.parquet", it));
        let started = Instant::now();
        let ran = running::run(bench, call.id.as_str(), &tool, call.arguments, with_table).await?;
        Entity::update_many()
            .filter(Column::Id.eq(call.id.as_str()))
            .col_expr(Column::Outcome, Expr::value(if ran.is_ok() { RETURNED } else { FAILED }))
            .col_expr(Column::Milliseconds, Expr::value(started.elapsed().as_millis() as i64))
            .exec(&**self.database)
            .await?;
        match ran {
            Ok(output) => {
                let (package, read_table) = (Digest::of(&row.package).to_string(), tool.manifest.takes_table);
                Ok(ToolOutcome::Returned { tool: row.id, package, output, read_table })
            }
            Err(Fault::Job(error)) => failed(format!("{} failed, because {}; go on without it", row.id, error.failure)),
            Err(Fault::Output(_)) => failed(format!("{} broke its own output_schema; go on without it", row.id)),
        }
    }

    /// Meters the call, and says why it may not run.
    async fn admit(&self, row: &tool::Model, tool: &NewTool, call: &ToolCall<'_>) -> Result<Option<String>> {
        let (manifest, misfit) = (&tool.manifest, misfit(tool, call));
        let transaction = self.database.write_alone(&format!("tool calls {}", self.tenant)).await?;
        let earlier = Entity::find_by_id(call.id.as_str()).one(&transaction).await?;
        if misfit.is_none() && earlier.is_some_and(|earlier| earlier.outcome != REFUSED) {
            return Ok(None);
        }
        let ran = |calls: Select<Entity>| calls.filter(Column::Outcome.ne(REFUSED)).count(&transaction);
        let lately = self.calls_to(row).filter(Column::At.gt(self.now - MINUTE));
        let refusal = if misfit.is_some() {
            misfit
        } else if self.is_broken(&transaction, row).await? {
            Some(format!("{} keeps failing, and is bypassed; go on without it", row.id))
        } else if ran(lately).await? >= manifest.calls_per_minute.into() {
            let rate = counted(manifest.calls_per_minute.into(), "call");
            Some(format!("{} has had its {rate} in this minute; go on without it", row.id))
        } else if ran(Entity::find().filter(Column::Run.eq(call.run.as_str()))).await? >= MOST_CALLS_IN_A_RUN {
            Some(format!("this work has had its {MOST_CALLS_IN_A_RUN} calls to tools; go on without them"))
        } else {
            None
        };
        let metered = Model {
            id: call.id.to_string(),
            tenant: row.tenant.clone(),
            tool: row.id.clone(),
            run: call.run.to_string(),
            user_name: call.user.map(str::to_owned),
            at: self.now,
            outcome: if refusal.is_some() { REFUSED } else { STARTED }.to_owned(),
            milliseconds: 0,
        };
        Entity::delete_by_id(call.id.as_str()).exec(&transaction).await?;
        Entity::insert(metered.into_active_model()).exec_without_returning(&transaction).await?;
        transaction.commit().await?;
        Ok(refusal)
    }

    fn calls_to(&self, row: &tool::Model) -> Select<Entity> {
        Entity::find().filter(Column::Tenant.eq(&row.tenant)).filter(Column::Tool.eq(&row.id))
    }

    pub(super) async fn is_broken(&self, connection: &impl ConnectionTrait, row: &tool::Model) -> Result<bool> {
        let since_enabled = self.calls_to(row).filter(Column::At.gte(row.enabled_at.unwrap_or_default()));
        let last = since_enabled.filter(Column::Outcome.is_in([RETURNED, FAILED])).order_by_desc(Column::At);
        let last = last.limit(FAILURES_TO_BYPASS).all(connection).await?;
        let failures = last.iter().filter(|call| call.outcome == FAILED).count() as u64;
        Ok(failures == FAILURES_TO_BYPASS && last[0].at > self.now - BYPASSED_FOR)
    }

    pub(super) async fn meter(&self, row: &tool::Model) -> Result<ToolMeter> {
        let sums = self
            .calls_to(row)
            .filter(Column::At.gte(Ord::max(Month::of(self.now).span().start, row.published_at)))
            .select_only()
            .column(Column::Outcome)
            .column_as(Column::Id.count(), "calls")
            .column_as(Expr::col(Column::Milliseconds).sum().cast_as("bigint"), "time")
            .group_by(Column::Outcome);
        let mut meter = ToolMeter::default();
        for (outcome, calls, time) in sums.into_tuple::<(String, i64, i64)>().all(&**self.database).await? {
            let count = if outcome == REFUSED { &mut meter.refusals } else { &mut meter.calls };
            *count += calls as u64;
            meter.failures += if outcome == FAILED { calls as u64 } else { 0 };
            meter.seconds += time as f64 / 1000.0;
        }
        Ok(meter)
    }
}

fn misfit(NewTool { manifest, .. }: &NewTool, call: &ToolCall<'_>) -> Option<String> {
    if !call.arguments.is_object() || call.arguments.to_string().len() > LONGEST_ARGUMENTS {
        return Some(format!("the arguments must be a JSON object of at most {LONGEST_ARGUMENTS} bytes"));
    }
    if manifest.takes_table && call.table.is_none() {
        return Some("the tool takes a table, and this call has none to give it".to_owned());
    }
    checks::fits(&manifest.input_schema, call.arguments)
        .err()
        .map(|why| format!("the arguments do not fit input_schema: {why}"))
}
