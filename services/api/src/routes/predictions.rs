//! Scoring rows with an approved run's model. Neither the rows that a request brings nor the answer are kept.

use std::path::PathBuf;

use assay_contracts::RunId;
use assay_contracts::control::RunView;
use assay_contracts::envelope::Context;
use assay_contracts::prediction::{PredictRequest, Predictions};
use assay_contracts::reading::ReadOptions;
use assay_contracts::team::Role;
use assay_db::hold;
use assay_db::tenancy::{self, Work};
use async_trait::async_trait;
use axum::Json;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::datasets;
use super::tables::{self, Format};
use crate::auth::Caller;
use crate::extract::{Document, Ids, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

/// CSV has no other place for them.
const WARNINGS: &str = "assay-warnings";

/// Reads and cleans rows as a run did, and has the sandbox pool score them. That takes two stages' code, which only the
/// binary links.
#[async_trait]
pub trait Scorer: Send + Sync {
    /// `files` are paths with their names. Jobs are sent under `context`.
    async fn score(
        &self,
        context: Context,
        run: &RunView,
        files: &[(PathBuf, String)],
        reading: &ReadOptions,
    ) -> anyhow::Result<Predictions>;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Query {
    #[serde(default)]
    format: Format,
}

pub fn routes(routes: Routes) -> Routes {
    let about = "Score one row, several, or an uploaded dataset. The run must be published, and neither withdrawn nor \
                 superseded. The rows are cleaned as the run's were, and its model runs in the sandbox.";
    routes.add(
        Operation::post(Role::Analyst, "/v1/runs/{run}/predictions", "predict", about)
            .query::<Query>()
            .takes::<PredictRequest>()
            .example(json!({"rows": [{"visits": 12, "plan": "basic"}]}))
            .gives::<Predictions>(200, "A row for each; as CSV, the header Assay-Warnings counts the warnings")
            .or_csv()
            .may(Kind::Conflict),
        create,
    )
}

async fn create(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Parameters(Query { format }): Parameters<Query>,
    Document(request): Document<PredictRequest>,
) -> Reply<Response> {
    let predictions = predict(&caller, &run, &request).await?;
    Ok(match format {
        Format::Json => Json(predictions).into_response(),
        Format::Csv => ([(WARNINGS, predictions.warnings.len())], tables::reply(to_csv(&predictions))).into_response(),
    })
}

pub async fn predict(caller: &Caller, run: &RunId, request: &PredictRequest) -> Reply<Predictions> {
    caller.require(Role::Analyst)?;
    let view = caller.client().run(run).await?;
    if let Some(why) = view.why_unapproved() {
        return Err(Kind::Conflict.because(format!("{why}; only an approved model is served")));
    }
    let id = hold::passing_id();
    let context = Context::outside_stage(caller.tenant().clone(), id.clone());
    let predictions =
        hold::named(caller.database(), caller.tenant(), &id, score(caller, context, &view, request)).await??;
    let work = Work { predictions: predictions.rows.len() as u64, ..Work::default() };
    tenancy::count(&**caller.database(), caller.tenant(), run, Some(&caller.identity.name), work).await?;
    Ok(predictions)
}

async fn score(caller: &Caller, context: Context, run: &RunView, request: &PredictRequest) -> Reply<Predictions> {
    assay_client::checks::files(1 + request.related.len())?;
    let (scratch, mut files, mut in_use) = (caller.artifacts.scratch()?, Vec::new(), Vec::new());
    let mut reading = request.reading.clone();
    match (&request.dataset, request.rows.is_empty()) {
        (Some(_), true) => {}
        (None, false) => {
            let path = scratch.path().join("rows.json");
            tokio::fs::write(&path, serde_json::to_vec(&request.rows)?).await?;
            files.push((path, "rows".to_owned()));
            reading = ReadOptions { columns: reading.columns, ..ReadOptions::default() };
        }
        _ => return Err(Kind::Invalid.because("give either `rows`, with at least one row, or `dataset`")),
    }
    for id in request.dataset.iter().chain(&request.related) {
        let (name, file) = (datasets::uploaded(caller, id).await?.name, caller.artifacts.file(id).await?);
        files.push((file.to_path_buf(), name));
        in_use.push(file);
    }
    let predictions = caller.app.api.scorer.score(context, run, &files, &reading).await?;
    // A reader may take a line for a title or a total, and a caller matches answers to rows by their order.
    if request.dataset.is_none() && predictions.rows.len() != request.rows.len() {
        return Err(
            Kind::Invalid.because("some rows could not be read as rows of the run's table; is one of them empty?")
        );
    }
    Ok(predictions)
}

pub fn to_csv(Predictions { columns, rows, .. }: &Predictions) -> Vec<u8> {
    let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
    tables::csv([columns.clone()].into_iter().chain(rows.iter().map(|row| row.iter().map(text).collect())))
}
