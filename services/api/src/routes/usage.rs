//! A month's usage, by user, run and model. It is read from tables of numbers, which erasure leaves.

use std::collections::BTreeMap;

use assay_bus::now;
use assay_contracts::team::Role;
use assay_contracts::usage::{Month, UsageLine, UsageReport};
use assay_db::entities::{ledger, usage};
use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use serde::Deserialize;

use super::tables::{self, Format};
use crate::auth::Caller;
use crate::extract::Parameters;
use crate::openapi::{Operation, Routes};
use crate::problem::Reply;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Query {
    /// `YYYY-MM`, in UTC. Default: this month.
    month: Option<Month>,
    #[serde(default)]
    format: Format,
}

pub fn routes(routes: Routes) -> Routes {
    let about = "Report a month's usage, by user, run and model. An admin sees everyone's, and anyone else their own.";
    routes.add(
        Operation::get(Role::Viewer, "/v1/usage", "getUsage", about)
            .query::<Query>()
            .gives::<UsageReport>(200, "The report; as CSV, its `lines`")
            .or_csv(),
        get,
    )
}

async fn get(caller: Caller, Parameters(Query { month, format }): Parameters<Query>) -> Reply<Response> {
    let report = report(&caller, month).await?;
    Ok(match format {
        Format::Json => Json(report).into_response(),
        Format::Csv => {
            let name = format!("attachment; filename=\"usage-{}.csv\"", report.month);
            ([(header::CONTENT_DISPOSITION, name)], tables::reply(to_csv(&report.lines))).into_response()
        }
    })
}

pub async fn report(caller: &Caller, month: Option<Month>) -> Reply<UsageReport> {
    let (month, database) = (month.unwrap_or_else(|| Month::of(now())), &**caller.database());
    let only = (caller.identity.role < Role::Admin).then_some(caller.identity.name.as_str());
    let work = usage::Entity::find()
        .filter(usage::Column::Tenant.eq(caller.tenant().as_str()))
        .filter(usage::Column::Month.eq(month.to_string()))
        .apply_if(only, |query, user| query.filter(usage::Column::UserName.eq(user)));
    let mut lines = Vec::from_iter(work.all(database).await?.into_iter().map(|row| UsageLine {
        user: Some(row.user_name).filter(|name| !name.is_empty()),
        run: Some(row.run),
        runs: row.runs as u64,
        jobs: row.jobs as u64,
        predictions: row.predictions as u64,
        ..UsageLine::default()
    }));

    let key = [ledger::Column::UserName, ledger::Column::Run, ledger::Column::Model];
    let sum = |column: ledger::Column| Expr::col(column).sum().cast_as("bigint");
    let calls = ledger::Entity::find()
        .filter(ledger::Column::Tenant.eq(caller.tenant().as_str()))
        .filter(ledger::Column::At.between(month.span().start, month.span().end - 1))
        .apply_if(only, |query, user| query.filter(ledger::Column::UserName.eq(user)))
        .select_only()
        .columns(key)
        .column_as(ledger::Column::Run.count(), "calls")
        .column_as(sum(ledger::Column::InputTokens), "input")
        .column_as(sum(ledger::Column::OutputTokens), "output")
        .column_as(ledger::Column::CostUsd.sum(), "cost");
    let calls = key.into_iter().fold(calls, |query, column| query.group_by(column));
    type Row = (Option<String>, String, String, i64, Option<i64>, Option<i64>, f64);
    for (user, run, model, calls, input, output, cost_usd) in calls.into_tuple::<Row>().all(database).await? {
        let [llm_calls, input_tokens, output_tokens] =
            [Some(calls), input, output].map(|count| count.unwrap_or(0) as u64);
        let (run, model) = (Some(run), Some(model));
        lines.push(UsageLine {
            user,
            run,
            model,
            llm_calls,
            input_tokens,
            output_tokens,
            cost_usd,
            ..UsageLine::default()
        });
    }

    let mut by_model = summed(&lines, |line| [None, None, line.model.clone()]);
    by_model.retain(|line| line.model.is_some());
    Ok(UsageReport {
        month,
        total: summed(&lines, |_| [None, None, None]).pop().unwrap_or_default(),
        by_user: summed(&lines, |line| [line.user.clone(), None, None]),
        by_run: summed(&lines, |line| [None, line.run.clone(), None]),
        by_model,
        lines: summed(&lines, |line| [line.user.clone(), line.run.clone(), line.model.clone()]),
    })
}

/// One line for each user, run and model that `key` gives, in their order.
fn summed(lines: &[UsageLine], key: fn(&UsageLine) -> [Option<String>; 3]) -> Vec<UsageLine> {
    let mut sums = BTreeMap::new();
    for line in lines {
        let [user, run, model] = key(line);
        let sum = sums.entry(key(line)).or_insert(UsageLine { user, run, model, ..UsageLine::default() });
        sum.runs += line.runs;
        sum.jobs += line.jobs;
        sum.predictions += line.predictions;
        sum.llm_calls += line.llm_calls;
        sum.input_tokens += line.input_tokens;
        sum.output_tokens += line.output_tokens;
        // Charges are whole nanodollars, so rounding only takes off the error of adding floats.
        sum.cost_usd = ((sum.cost_usd + line.cost_usd) * 1e9).round() / 1e9;
    }
    sums.into_values().collect()
}

pub fn to_csv(lines: &[UsageLine]) -> Vec<u8> {
    let header = "user run model runs jobs predictions llm_calls input_tokens output_tokens cost_usd".split(' ');
    let row = |line: &UsageLine| {
        let names = [&line.user, &line.run, &line.model].map(|name| name.clone().unwrap_or_default());
        let counts = [line.runs, line.jobs, line.predictions, line.llm_calls, line.input_tokens, line.output_tokens];
        Vec::from_iter(
            names.into_iter().chain(counts.map(|count| count.to_string())).chain([line.cost_usd.to_string()]),
        )
    };
    tables::csv([header.map(str::to_owned).collect()].into_iter().chain(lines.iter().map(row)))
}
