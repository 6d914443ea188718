//! Creating, finding and cancelling runs.

use assay_contracts::api::{CreateRun, NO_MODEL, Page, Run};
use assay_contracts::control::RunView;
use assay_contracts::fork::Ancestor;
use assay_contracts::request::NewRun;
use assay_contracts::spec::{NamedDataset, RunSpec};
use assay_contracts::{Digest, RunId};
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

use super::datasets;
use crate::Api;
use crate::auth::Caller;
use crate::extract::{Document, Ids, Limit, Parameters};
use crate::idempotency::Idempotency;
use crate::problem::{Kind, Reply};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only the runs whose id starts with this.
    prefix: Option<RunId>,
    /// The last page's `next_cursor`.
    cursor: Option<RunId>,
    #[serde(default)]
    limit: Limit,
}

pub async fn create(
    caller: Caller,
    key: Idempotency,
    Document(request): Document<CreateRun>,
) -> Reply<impl IntoResponse> {
    assay_client::checks::files(1 + request.related.len())?;
    let first = uploaded(&caller, &request.dataset).await?;
    let spec = RunSpec {
        dataset: first.dataset,
        dataset_name: first.name,
        related: try_join_all(request.related.iter().map(|id| uploaded(&caller, id))).await?,
        goal: request.goal.clone(),
        options: request.options.clone(),
        // A replay calls no provider, and keeps the model of its original, or its lack of one.
        model: if request.options.replay.is_empty() {
            offered(&caller.app.api, request.model.as_deref())?
        } else {
            request.model.clone().filter(|model| model != NO_MODEL)
        },
        user: Some(caller.identity.name.clone()),
        supersedes: request.supersedes.clone().map(Ancestor::new),
        edits: request.edits.clone(),
    };
    // Before the key is claimed, so that a corrected request can reuse it.
    assay_client::checks::spec(&spec)?;
    let id = key.claim(&caller, &request).await?;
    let run = caller.nats.start_as(&id, &NewRun { spec, reuse: request.reuse, stop_after: request.stop_after }).await?;
    if run.id != id {
        key.point_to(&caller, &run.id).await?;
    }
    caller.take(&run.id).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/runs/{}", run.id))], Json(describe(&caller, run).await?)))
}

async fn uploaded(caller: &Caller, id: &Digest) -> Reply<NamedDataset> {
    let unknown = || Kind::Invalid.because(format!("there is no dataset {id}; upload it first"));
    let dataset = datasets::find(caller, id).await?.ok_or_else(unknown)?;
    Ok(NamedDataset { dataset: dataset.id, name: dataset.name })
}

/// The operator pays for models, so a client chooses only among theirs.
fn offered(api: &Api, wanted: Option<&str>) -> Reply<Option<String>> {
    let offers: Vec<&str> = api.default_model.iter().chain(&api.models).map(String::as_str).chain([NO_MODEL]).collect();
    match wanted {
        None => Ok(api.default_model.clone()),
        Some(NO_MODEL) => Ok(None),
        Some(model) if offers.contains(&model) => Ok(Some(model.to_owned())),
        Some(model) => Err(Kind::Invalid
            .because(format!("this server does not offer the model {model:?}; choose from: {}", offers.join(", ")))),
    }
}

pub async fn list(
    caller: Caller,
    Parameters(Filter { prefix, cursor, limit }): Parameters<Filter>,
) -> Reply<Json<Page<Run>>> {
    if let Some(cursor) = &cursor
        && caller.nats.runs_before(Some(cursor.as_str()), None, 1).await?.is_empty()
    {
        return Err(Kind::Malformed.because("the cursor is not one that this list gave"));
    }
    let views = caller.nats.runs_before(prefix.as_ref().map(RunId::as_str), cursor, limit.to_fetch()).await?;
    let Page { items, next_cursor } = limit.page(views, |run| run.id.to_string());
    Ok(Json(Page { items: try_join_all(items.into_iter().map(|run| describe(&caller, run))).await?, next_cursor }))
}

pub async fn get(caller: Caller, Ids(run): Ids<RunId>) -> Reply<Json<Run>> {
    Ok(Json(describe(&caller, caller.client().run(&run).await?).await?))
}

pub async fn cancel(caller: Caller, Ids(run): Ids<RunId>) -> Reply<Json<Run>> {
    let run = caller.client().cancel(&run).await?;
    caller.take(&run.id).await?;
    Ok(Json(describe(&caller, run).await?))
}

pub async fn describe(caller: &Caller, view: RunView) -> Reply<Run> {
    let client = caller.client();
    let RunSpec { dataset, related, goal, model, .. } = client.document(&view.spec).await?;
    let related = related.into_iter().map(|file| file.dataset).collect();
    Ok(Run {
        dataset,
        related,
        goal,
        model,
        question: client.question(&view).await?,
        error: client.error(&view).await?,
        view,
    })
}
