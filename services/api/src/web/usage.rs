//! A month's usage, and how near the limits are.

use std::sync::Arc;

use askama::Template;
use assay_bus::now;
use assay_contracts::RunId;
use assay_contracts::spec::RunSpec;
use assay_contracts::team::Role;
use assay_contracts::usage::{Level, Meter, Month, UsageLine};
use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use chrono::DateTime;
use futures::future::join_all;
use serde::Deserialize;

use super::words::{self, Markup, badge};
use super::{Asked, Frame, Page, Section, Visitor, file, render};
use crate::App;
use crate::routes::{quotas, usage};

const MOST_RUNS: usize = 20;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/usage", get(show)).route("/usage.csv", get(download))
}

#[derive(Template)]
#[template(path = "web/usage.html")]
struct UsagePage {
    frame: Frame,
    month: Month,
    month_name: String,
    next: Option<Month>,
    is_everyones: bool,
    gauges: Vec<Gauge>,
    warnings: Vec<String>,
    retention: Option<String>,
    totals: [(&'static str, String); 4],
    /// Each has a title, the heading of its first column, and rows.
    tables: Vec<(String, &'static str, Vec<Row>)>,
}

struct Gauge {
    label: String,
    amount: String,
    /// What is used, and the limit.
    scale: Option<(f64, f64)>,
    alert: Option<Markup>,
}

struct Row {
    name: String,
    address: Option<String>,
    /// Each with its column's heading.
    cells: Vec<(&'static str, String)>,
}

#[derive(Deserialize)]
struct Period {
    month: Option<Month>,
}

impl Row {
    fn new(name: String, line: &UsageLine) -> Self {
        let cells = vec![
            ("Runs", words::count(line.runs)),
            ("Jobs", words::count(line.jobs)),
            ("Requests", words::count(line.llm_calls)),
            ("Tokens", words::count(line.input_tokens + line.output_tokens)),
            ("Cost", words::dollars(line.cost_usd)),
        ];
        Self { name, address: None, cells }
    }
}

fn gauge(Meter { resource, used, limit, level }: Meter) -> Gauge {
    let rest = limit.map_or_else(|| ", no limit".to_owned(), |limit| format!(" of {}", resource.amount(limit)));
    Gauge {
        label: resource.label().replace("The tenant's", "The team's"),
        amount: format!("{}{rest}", resource.amount(used)),
        scale: limit.map(|limit| if limit > 0.0 { (used, limit) } else { (1.0, 1.0) }),
        alert: match level {
            Level::Fine => None,
            Level::Near => Some(badge("Nearly full", "waiting")),
            Level::Reached => Some(badge("At the limit", "bad")),
        },
    }
}

async fn run_row(visitor: &Visitor, line: &UsageLine) -> Row {
    let (client, id) = (visitor.caller.client(), line.run.clone().unwrap_or_default());
    let described = async {
        let run: RunId = id.parse().ok()?;
        let spec: RunSpec = client.document(&client.run(&run).await.ok()?.spec).await.ok()?;
        Some(match file::is_profile(&run) {
            true => (format!("Profile of {}", spec.dataset_name), format!("/files/{}", spec.dataset)),
            false => (words::clipped(&spec.goal, 90), format!("/runs/{run}")),
        })
    };
    // A question in a conversation is no run, and a run may have been deleted. Both still count.
    let (name, address) = described.await.unzip();
    Row { address, ..Row::new(name.unwrap_or_else(|| id.clone()), line) }
}

async fn show(visitor: Visitor, Asked(Period { month }): Asked<Period>) -> Page {
    let (mut report, quotas) = (usage::report(&visitor.caller, month).await?, quotas::standing(&visitor.caller).await?);
    let of_model = |line: &UsageLine| {
        let mut row = Row::new(line.model.clone()?, line);
        // Runs and jobs belong to no model.
        row.cells.drain(..2);
        Some(row)
    };
    report.by_run.sort_by(|one, other| other.cost_usd.total_cmp(&one.cost_usd).then(other.jobs.cmp(&one.jobs)));
    let by_run = match report.by_run.len() {
        0..=MOST_RUNS => "By run".to_owned(),
        all => format!("The {MOST_RUNS} costliest of {} runs", words::count(all as u64)),
    };
    let unnamed = |line: &UsageLine| Row::new(line.user.clone().unwrap_or_else(|| "No name".to_owned()), line);
    let mut tables = vec![
        ("By person".to_owned(), "Person", report.by_user.iter().map(unnamed).collect()),
        ("By language model".to_owned(), "Model", report.by_model.iter().filter_map(of_model).collect()),
        (by_run, "Run", join_all(report.by_run.iter().take(MOST_RUNS).map(|line| run_row(&visitor, line))).await),
    ];
    tables.retain(|(.., rows): &(_, _, Vec<Row>)| !rows.is_empty());
    let (month, total) = (report.month, &report.total);
    let frame = visitor.frame(Section::Usage, "Usage").await;
    render(&UsagePage {
        frame,
        month,
        month_name: DateTime::from_timestamp_millis(month.span().start).unwrap_or_default().format("%B %Y").to_string(),
        next: Some(month.next()).filter(|next| next.span().start <= now()),
        is_everyones: visitor.may(Role::Admin),
        gauges: quotas
            .meters
            .into_iter()
            .filter(|meter| meter.limit.is_some() || meter.used > 0.0)
            .map(gauge)
            .collect(),
        warnings: quotas.warnings,
        retention: quotas.retention_days.map(|days| words::counted(days.into(), "day")),
        totals: [
            ("Spent on language models", words::dollars(total.cost_usd)),
            ("Runs and profiles", words::count(total.runs)),
            ("Sandbox jobs", words::count(total.jobs)),
            ("Rows predicted", words::count(total.predictions)),
        ],
        tables,
    })
}

async fn download(visitor: Visitor, Asked(Period { month }): Asked<Period>) -> Page {
    let report = usage::report(&visitor.caller, month).await?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"usage-{}.csv\"", report.month)),
    ];
    Ok((headers, usage::to_csv(&report.lines)).into_response())
}
