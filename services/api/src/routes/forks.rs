//! Correcting a run, and comparing two.

use assay_client::{Comparison, Snapshot, corrected};
use assay_contracts::RunId;
use assay_contracts::api::{CreateRun, NO_MODEL, Run};
use assay_contracts::fork::ForkRequest;
use assay_contracts::request::Reuse;
use assay_contracts::spec::RunSpec;
use assay_contracts::team::Role;
use assay_contracts::usage::Warned;
use axum::Json;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::runs;
use crate::auth::Caller;
use crate::extract::{Document, Ids};
use crate::idempotency::Idempotency;
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

pub fn routes(routes: Routes) -> Routes {
    let fork = "Run again with a correction. The stages that it does not touch are inherited, and cost nothing.";
    let diff = "Show what changed from one run to another: request, data, prompts, code, findings, scores and cost.";
    routes
        .add(
            Operation::post(Role::Analyst, "/v1/runs/{run}/fork", "forkRun", fork)
                .idempotent()
                .takes::<ForkRequest>()
                .example(json!({"options": {"exclude": ["region"]}}))
                .gives::<Warned<Run>>(201, "The new run")
                .may(Kind::Conflict)
                .may(Kind::OverQuota),
            create,
        )
        .add(
            Operation::get(Role::Viewer, "/v1/runs/{run}/diff/{other_run}", "compareRuns", diff)
                .gives::<Comparison>(200, "What differs"),
            async |caller: Caller, Ids((before, after)): Ids<(RunId, RunId)>| {
                compare(&caller, &before, &after).await.map(Json)
            },
        )
}

async fn create(
    caller: Caller,
    Ids(run): Ids<RunId>,
    key: Idempotency,
    Document(correction): Document<ForkRequest>,
) -> Reply<impl IntoResponse> {
    let (request, spec) = prepare(&caller, &run, &correction).await?;
    runs::submit_once(&caller, &key, &request, spec).await
}

pub async fn start(caller: &Caller, run: &RunId, correction: &ForkRequest) -> Reply<Run> {
    let (request, spec) = prepare(caller, run, correction).await?;
    runs::submit(caller, &RunId::random(), &request, spec).await
}

async fn prepare(caller: &Caller, run: &RunId, correction: &ForkRequest) -> Reply<(CreateRun, RunSpec)> {
    let parent = caller.client().run(run).await?;
    let before = caller.client().document::<RunSpec>(&parent.spec).await?.as_asked();
    let goal = correction.goal.clone().unwrap_or_else(|| before.goal.clone());
    let has_new_target = correction.options.get("target").is_some_and(|target| *target != json!(before.options.target));
    let mut options = corrected(
        &before.options,
        &Value::Object(correction.options.clone()),
        None,
        goal != before.goal || has_new_target,
    )?;
    if correction.remembered {
        options = caller.client().take_offers(&parent, options).await?;
    }

    let mut edits = before.edits.clone();
    edits.retain(|edit| correction.edits.iter().all(|newer| newer.step != edit.step));
    edits.extend(correction.edits.iter().filter(|edit| !edit.code.is_empty()).cloned());
    let (dataset, related) = match correction.datasets.split_first() {
        Some((first, others)) => (first.clone(), others.to_vec()),
        None => (before.dataset.clone(), before.related.iter().map(|file| file.dataset.clone()).collect()),
    };
    // The server's default must not send a run's data to a provider that it never used.
    let model = correction.model.clone().or(before.model.clone()).or(Some(NO_MODEL.to_owned()));
    let (supersedes, reuse) = (Some(run.clone()), Reuse::Unfinished);
    let request = CreateRun { dataset, related, goal, options, model, reuse, stop_after: None, supersedes, edits };
    let spec = runs::specify(caller, &request, &before.files()).await?;
    Ok((request, spec))
}

pub async fn compare(caller: &Caller, before: &RunId, after: &RunId) -> Reply<Comparison> {
    Ok(Comparison::of(
        &Snapshot::of_run(caller.client(), before).await?,
        &Snapshot::of_run(caller.client(), after).await?,
    ))
}
