//! Creating, finding and cancelling runs.

use assay_contracts::RunId;
use assay_contracts::api::{CreateRun, NO_MODEL, Page, Run};
use assay_contracts::control::RunView;
use assay_contracts::fork::Ancestor;
use assay_contracts::journal::Journal;
use assay_contracts::request::NewRun;
use assay_contracts::spec::{NamedDataset, RunSpec};
use assay_contracts::team::Role;
use assay_db::rollouts;
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

use super::datasets;
use super::quotas::{self, Storage};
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
    let _turn = caller.turn_to_submit().await;
    // Before the key is claimed, so that a corrected request can reuse it.
    let spec = specify(&caller, &request, &[]).await?;
    submit_once(&caller, &key, &request, spec).await
}

pub async fn start(caller: &Caller, request: &CreateRun) -> Reply<Run> {
    start_as(caller, &RunId::random(), request).await
}

/// Safe to repeat: a run that already has this id is returned.
pub async fn start_as(caller: &Caller, id: &RunId, request: &CreateRun) -> Reply<Run> {
    submit(caller, id, request, specify(caller, request, &[]).await?).await
}

/// `known` are files that may be used though they are not uploads, such as those of a local command's run.
pub(crate) async fn specify(caller: &Caller, request: &CreateRun, known: &[NamedDataset]) -> Reply<RunSpec> {
    caller.require(Role::Analyst)?;
    assay_client::checks::files(1 + request.related.len())?;
    let mut files = Vec::new();
    for id in [&request.dataset].into_iter().chain(&request.related) {
        files.push(match known.iter().find(|file| file.dataset == *id) {
            Some(file) => file.clone(),
            None => NamedDataset { dataset: id.clone(), name: datasets::uploaded(caller, id).await?.name },
        });
    }
    let first = files.remove(0);
    let mut spec = RunSpec {
        dataset: first.dataset,
        dataset_name: first.name,
        related: files,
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
        prompts: Default::default(),
        rollout: None,
    };
    assay_client::checks::spec(&spec)?;
    choose_edition(caller, &mut spec).await?;
    Ok(spec)
}

/// A replay needs the prompts of its original. Any other run may fall to an operator's rollout.
async fn choose_edition(caller: &Caller, spec: &mut RunSpec) -> Reply<()> {
    let (client, api) = (caller.client(), &caller.app.api);
    if let Some(journal) = spec.options.replay.last()
        && let Ok(Journal { task, .. }) = client.document(journal).await
        && let Ok(RunSpec { prompts, rollout, .. }) = client.document(&task.spec).await
    {
        (spec.prompts, spec.rollout) = (prompts, rollout);
    }
    let (parent, asked) = (client.parent_of(spec).await?, spec.clone());
    let may_use = |model: &str| (api.admits)(caller.tenant(), &asked, model);
    Ok(rollouts::enrol(&*api.database, spec, parent.as_ref(), may_use).await?)
}

pub(crate) async fn submit(caller: &Caller, id: &RunId, request: &CreateRun, spec: RunSpec) -> Reply<Run> {
    // A repeat starts nothing, so it needs no room.
    if let Err(full) = Storage::of(&**caller.database(), caller.tenant()).await?.ensure_room(1)
        && caller.client().run(id).await.is_err()
    {
        return Err(full);
    }
    let run = caller.nats.start_as(id, &NewRun { spec, reuse: request.reuse, stop_after: request.stop_after }).await?;
    caller.take(&run.id).await?;
    describe(caller, run).await
}

pub(super) async fn submit_once(
    caller: &Caller,
    key: &Idempotency,
    request: &CreateRun,
    spec: RunSpec,
) -> Reply<Response> {
    let id = key.claim(caller, request).await?;
    let run = submit(caller, &id, request, spec).await?;
    if run.view.id != id {
        key.point_to(caller, &run.view.id).await?;
    }
    let location = [(header::LOCATION, format!("/v1/runs/{}", run.view.id))];
    Ok((StatusCode::CREATED, location, Json(quotas::warn(caller, run).await?)).into_response())
}

/// The operator pays for models, so a client chooses only among theirs.
pub(super) fn offered(api: &Api, wanted: Option<&str>) -> Reply<Option<String>> {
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
    stop(&caller, &run).await.map(Json)
}

pub async fn stop(caller: &Caller, run: &RunId) -> Reply<Run> {
    caller.require(Role::Analyst)?;
    let run = caller.client().cancel(run).await?;
    caller.take(&run.id).await?;
    describe(caller, run).await
}

pub async fn describe(caller: &Caller, view: RunView) -> Reply<Run> {
    let client = caller.client();
    let RunSpec { dataset, related, goal, model, user, .. } = client.document(&view.spec).await?;
    let related = related.into_iter().map(|file| file.dataset).collect();
    Ok(Run {
        dataset,
        related,
        goal,
        model,
        user,
        question: client.question(&view).await?,
        error: client.error(&view).await?,
        view,
    })
}
