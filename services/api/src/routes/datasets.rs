//! Uploads. A file streams to disk, and is never held in memory.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use assay_artifacts::Staged;
use assay_bus::now;
use assay_client::checks;
use assay_contracts::Digest;
use assay_contracts::api::{Dataset, Page};
use assay_contracts::team::Role;
use assay_db::entities::dataset::{ActiveModel, Column, Entity, Model};
use assay_db::{erasure, hold, tenancy};
use axum::Json;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use futures::{Stream, StreamExt};
use schemars::JsonSchema;
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Set};
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::quotas::{self, Storage};
use crate::auth::Caller;
use crate::extract::{BODY_SILENCE, Ids, Paging, Parameters};
use crate::idempotency::Idempotency;
use crate::problem::{ApiError, Kind, Reply};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// The file's name, for the report. Required.
    name: String,
}

pub async fn upload(
    caller: Caller,
    Parameters(Upload { name }): Parameters<Upload>,
    key: Idempotency,
    headers: HeaderMap,
    body: Body,
) -> Reply<impl IntoResponse> {
    checks::name("the file's name", &name)?;
    if headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        return Err(Kind::Invalid.because("send the file itself as the body, not a form: `curl --data-binary @FILE`"));
    }
    let staged = receive(&caller, body.size_hint().lower(), body.into_data_stream()).await?;
    key.claim(&caller, &(staged.digest(), &name)).await?;
    let dataset = keep(&caller, &name, staged).await?;
    let location = [(header::LOCATION, format!("/v1/datasets/{}", dataset.id))];
    Ok((StatusCode::CREATED, location, Json(quotas::warn(&caller, dataset).await?)))
}

pub async fn store<E: Send + 'static>(
    caller: &Caller,
    name: &str,
    chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
) -> Reply<Dataset> {
    caller.require(Role::Analyst)?;
    checks::name("the file's name", name)?;
    keep(caller, name, receive(caller, 0, chunks).await?).await
}

/// Any error in the stream makes the store discard what it has written.
async fn receive<E: Send + 'static>(
    caller: &Caller,
    declared_bytes: u64,
    chunks: impl Stream<Item = Result<Bytes, E>> + Send + 'static,
) -> Reply<Staged> {
    let (megabytes, storage) =
        (caller.app.api.settings.max_upload_mb, Storage::of(&**caller.database(), caller.tenant()).await?);
    let largest = u64::from(megabytes) << 20;
    let (limit, received) = (Ord::min(largest, storage.most_worth_receiving()), Arc::new(AtomicU64::new(0)));
    let too_large = |bytes| match bytes > largest {
        true => Kind::TooLarge.because(format!("this server takes files of at most {megabytes} MB")),
        false => storage.refusal(),
    };
    if declared_bytes > limit {
        return Err(too_large(declared_bytes));
    }

    let counter = received.clone();
    let chunks = futures::stream::try_unfold(Box::pin(chunks), move |mut chunks| {
        let counter = counter.clone();
        async move {
            match tokio::time::timeout(BODY_SILENCE, chunks.next()).await {
                Ok(Some(Ok(chunk))) if counter.fetch_add(chunk.len() as u64, Relaxed) + chunk.len() as u64 <= limit => {
                    Ok(Some((chunk, chunks)))
                }
                Ok(None) if counter.load(Relaxed) > 0 => Ok(None),
                _ => Err(io::Error::from(io::ErrorKind::ConnectionAborted)),
            }
        }
    });
    match caller.artifacts.stage(SyncIoBridge::new(StreamReader::new(Box::pin(chunks)))).await {
        Err(assay_artifacts::Error::Io(error)) if error.kind() == io::ErrorKind::ConnectionAborted => {
            Err(match received.load(Relaxed) {
                0 => Kind::Invalid.because("the file is empty"),
                bytes if bytes > limit => too_large(bytes),
                _ => Kind::Malformed.because("the file did not arrive whole, and nothing was kept; send it again"),
            })
        }
        staged => Ok(staged?),
    }
}

async fn keep(caller: &Caller, name: &str, staged: Staged) -> Reply<Dataset> {
    let bytes = staged.bytes();
    admit(caller, &**caller.database(), staged.digest(), bytes).await?;
    let keeping = async { register(caller, &caller.artifacts.put_staged(staged).await?, name, bytes, &[]).await };
    hold::during(caller.database(), caller.tenant(), keeping).await?
}

/// Makes an artifact a dataset. It is erased with any of the datasets that it is `derived_from`.
pub async fn register(caller: &Caller, id: &Digest, name: &str, bytes: u64, derived_from: &[Digest]) -> Reply<Dataset> {
    caller.require(Role::Analyst)?;
    checks::name("the file's name", name)?;
    let sources = Vec::from_iter(derived_from.iter().map(Digest::as_str));
    let row = ActiveModel {
        tenant: Set(caller.tenant().to_string()),
        digest: Set(id.to_string()),
        name: Set(name.to_owned()),
        bytes: Set(bytes as i64),
        created_at: Set(now()),
        uploaded_at: Set(now()),
        derived_from: Set(sources.join(" ")),
    };
    let mut renaming = OnConflict::columns([Column::Tenant, Column::Digest]);
    renaming.update_columns([Column::Name, Column::UploadedAt]);
    let transaction = tenancy::alone(caller.database(), caller.tenant()).await?;
    admit(caller, &transaction, id, bytes).await?;
    if !sources.is_empty() && erasure::forbids(&transaction, caller.tenant(), &sources).await? {
        return Err(Kind::Gone.because("the data that this was made from is being erased"));
    }
    let stored = Entity::insert(row).on_conflict(renaming).exec_with_returning(&transaction).await?;
    transaction.commit().await?;
    describe(stored)
}

async fn admit(caller: &Caller, connection: &impl ConnectionTrait, id: &Digest, bytes: u64) -> Reply<()> {
    if erasure::forbids(connection, caller.tenant(), &[id.as_str()]).await? {
        return Err(Kind::Conflict.because("this file is being erased; upload it again once that has finished"));
    }
    match Entity::find_by_id((caller.tenant().to_string(), id.to_string())).one(connection).await? {
        Some(_) => Ok(()),
        None => Storage::of(connection, caller.tenant()).await?.ensure_room(bytes),
    }
}

/// For an id in a request's body.
pub async fn uploaded(caller: &Caller, id: &Digest) -> Reply<Dataset> {
    find(caller, id).await?.ok_or_else(|| Kind::Invalid.because(format!("there is no dataset {id}; upload it first")))
}

pub(super) async fn is_being_erased(caller: &Caller, id: &Digest) -> Reply<bool> {
    Ok(erasure::forbids(&**caller.database(), caller.tenant(), &[id.as_str()]).await?)
}

pub(super) fn gone(id: &Digest) -> ApiError {
    Kind::Gone.because(format!("dataset {id} has been erased"))
}

pub async fn find(caller: &Caller, digest: &Digest) -> Reply<Option<Dataset>> {
    let row =
        Entity::find_by_id((caller.identity.tenant.to_string(), digest.to_string())).one(&**caller.database()).await?;
    row.map(describe).transpose()
}

pub async fn get(caller: Caller, Ids(digest): Ids<Digest>) -> Reply<Json<Dataset>> {
    match find(&caller, &digest).await? {
        Some(dataset) => Ok(Json(dataset)),
        None if erasure::is_erased(&**caller.database(), caller.tenant(), digest.as_str()).await? => Err(gone(&digest)),
        None => Err(Kind::NotFound.because(format!("there is no dataset {digest}"))),
    }
}

pub async fn list(caller: Caller, Parameters(paging): Parameters<Paging<Digest>>) -> Reply<Json<Page<Dataset>>> {
    page(&caller, &paging).await.map(Json)
}

pub async fn page(caller: &Caller, paging: &Paging<Digest>) -> Reply<Page<Dataset>> {
    let mut query = Entity::find().filter(Column::Tenant.eq(caller.identity.tenant.as_str()));
    if let Some(cursor) = &paging.cursor {
        let last = find(caller, cursor)
            .await?
            .ok_or_else(|| Kind::Malformed.because("the cursor is not one that this list gave"))?;
        let position = Expr::tuple([Expr::val(last.created_at), Expr::val(cursor.as_str())]);
        query = query.filter(Expr::tuple([Expr::col(Column::CreatedAt), Expr::col(Column::Digest)]).lt(position));
    }
    let newest_first = query.order_by_desc(Column::CreatedAt).order_by_desc(Column::Digest);
    let rows = newest_first.limit(u64::from(paging.limit.to_fetch())).all(&**caller.database()).await?;
    let datasets = rows.into_iter().map(describe).collect::<Reply<Vec<_>>>()?;
    Ok(paging.limit.page(datasets, |dataset| dataset.id.to_string()))
}

/// In no order.
pub async fn all(caller: &Caller) -> Reply<Vec<Dataset>> {
    let rows = Entity::find().filter(Column::Tenant.eq(caller.tenant().as_str())).all(&**caller.database()).await?;
    rows.into_iter().map(describe).collect()
}

fn describe(row: Model) -> Reply<Dataset> {
    Ok(Dataset { id: row.digest.parse()?, name: row.name, bytes: row.bytes as u64, created_at: row.created_at })
}
