//! `usage` and `quotas`.

use anyhow::Result;
use assay_api::routes::{quotas, usage};
use assay_contracts::TenantId;
use assay_contracts::usage::{Meter, Quotas, UsageLine, UsageReport};
use assay_contracts::wording::{counted, thousands};

use crate::args::team::{Grouping, UsageArgs};
use crate::office::{self, Office, outcome};
use crate::settings::Settings;
use crate::terminal;

pub async fn run(settings: &Settings, UsageArgs { month, by, csv, whose }: UsageArgs) -> Result<()> {
    let report: UsageReport = office::with(settings, whose.tenant.as_ref(), async |office| match office {
        Office::Server(server) => server.read("usage", &[("month", month)]).await,
        Office::Here(caller) => outcome(usage::report(caller, month).await),
    })
    .await?;
    let lines = match by {
        _ if settings.json => return terminal::print_json(&report),
        None => report.lines,
        Some(Grouping::User) => report.by_user,
        Some(Grouping::Run) => report.by_run,
        Some(Grouping::Model) => report.by_model,
    };
    if csv {
        return terminal::print(String::from_utf8(usage::to_csv(&lines))?.trim_end());
    }
    if lines.is_empty() {
        return terminal::print(format_args!("Nothing was used in {}.", report.month));
    }
    let row = |line: UsageLine| {
        let [user, run, model] = [line.user, line.run, line.model].map(Option::unwrap_or_default);
        let counts = [line.runs, line.jobs, line.predictions, line.llm_calls, line.input_tokens + line.output_tokens];
        let [runs, jobs, predictions, calls, tokens] = counts.map(thousands);
        [user, run, model, runs, jobs, predictions, calls, tokens, format!("${:.4}", line.cost_usd)]
    };
    let total = UsageLine { user: Some(format!("All of {}", report.month)), ..report.total };
    let header = ["User", "Run", "Model", "Runs", "Jobs", "Predictions", "Requests", "Tokens", "Cost"];
    terminal::print_table(header, lines.into_iter().chain([total]).map(row))
}

pub async fn quotas(settings: &Settings, tenant: Option<&TenantId>) -> Result<()> {
    let standing: Quotas = office::with(settings, tenant, async |office| match office {
        Office::Server(server) => server.read("quotas", &()).await,
        Office::Here(caller) => outcome(quotas::standing(caller).await),
    })
    .await?;
    standing.warnings.iter().for_each(terminal::warning);
    if settings.json {
        return terminal::print_json(&standing);
    }
    let row = |Meter { resource, used, limit, .. }| {
        let limit = limit.map_or_else(|| "none".to_owned(), |limit| resource.amount(limit));
        [resource.label().to_owned(), resource.amount(used), limit]
    };
    terminal::print_table(["Quota", "Used", "Limit"], standing.meters.into_iter().map(row))?;
    let Some(days) = standing.retention_days else { return Ok(()) };
    terminal::print(format_args!("\nEnded runs and unused datasets are erased after {}.", counted(days.into(), "day")))
}
