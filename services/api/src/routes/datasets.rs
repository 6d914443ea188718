//! Uploads. A file streams to disk, and is never held in memory.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use assay_bus::now;
use assay_client::checks;
use assay_contracts::Digest;
use assay_contracts::api::{Dataset, Page};
use assay_db::entities::dataset::{ActiveModel, Column, Entity, Model};
use axum::Json;
use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use futures::StreamExt;
use schemars::JsonSchema;
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Set};
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::auth::Caller;
use crate::extract::{BODY_SILENCE, Ids, Paging, Parameters};
use crate::idempotency::Idempotency;
use crate::problem::{Kind, Reply};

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
    let (digest, bytes) = receive(&caller, body).await?;
    key.claim(&caller, &(&digest, &name)).await?;

    let row = ActiveModel {
        tenant: Set(caller.identity.tenant.to_string()),
        digest: Set(digest.to_string()),
        name: Set(name),
        bytes: Set(bytes as i64),
        created_at: Set(now()),
    };
    let renaming = OnConflict::columns([Column::Tenant, Column::Digest]).update_column(Column::Name).to_owned();
    let stored = Entity::insert(row).on_conflict(renaming).exec_with_returning(&**caller.database()).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/datasets/{digest}"))], Json(describe(stored)?)))
}

/// Any error in the stream makes the store discard what it has written.
async fn receive(caller: &Caller, body: Body) -> Reply<(Digest, u64)> {
    let megabytes = caller.app.api.settings.max_upload_mb;
    let (limit, received) = (u64::from(megabytes) << 20, Arc::new(AtomicU64::new(0)));
    let too_large = || Kind::TooLarge.because(format!("this server takes files of at most {megabytes} MB"));
    if body.size_hint().lower() > limit {
        return Err(too_large());
    }

    let counter = received.clone();
    let chunks = futures::stream::try_unfold(body.into_data_stream(), move |mut chunks| {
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
    let stored = caller.artifacts.put_reader(SyncIoBridge::new(StreamReader::new(Box::pin(chunks)))).await;
    match (stored, received.load(Relaxed)) {
        (Ok(digest), bytes) => Ok((digest, bytes)),
        (Err(assay_artifacts::Error::Io(error)), bytes) if error.kind() == io::ErrorKind::ConnectionAborted => {
            Err(match bytes {
                0 => Kind::Invalid.because("the file is empty"),
                _ if bytes > limit => too_large(),
                _ => Kind::Malformed.because("the file did not arrive whole, and nothing was kept; send it again"),
            })
        }
        (Err(error), _) => Err(error.into()),
    }
}

pub async fn find(caller: &Caller, digest: &Digest) -> Reply<Option<Dataset>> {
    let row =
        Entity::find_by_id((caller.identity.tenant.to_string(), digest.to_string())).one(&**caller.database()).await?;
    row.map(describe).transpose()
}

pub async fn get(caller: Caller, Ids(digest): Ids<Digest>) -> Reply<Json<Dataset>> {
    find(&caller, &digest)
        .await?
        .map(Json)
        .ok_or_else(|| Kind::NotFound.because(format!("there is no dataset {digest}")))
}

pub async fn list(caller: Caller, Parameters(paging): Parameters<Paging<Digest>>) -> Reply<Json<Page<Dataset>>> {
    let mut query = Entity::find().filter(Column::Tenant.eq(caller.identity.tenant.as_str()));
    if let Some(cursor) = &paging.cursor {
        let last = find(&caller, cursor)
            .await?
            .ok_or_else(|| Kind::Malformed.because("the cursor is not one that this list gave"))?;
        let position = Expr::tuple([Expr::val(last.created_at), Expr::val(cursor.as_str())]);
        query = query.filter(Expr::tuple([Expr::col(Column::CreatedAt), Expr::col(Column::Digest)]).lt(position));
    }
    let newest_first = query.order_by_desc(Column::CreatedAt).order_by_desc(Column::Digest);
    let rows = newest_first.limit(u64::from(paging.limit.to_fetch())).all(&**caller.database()).await?;
    let datasets = rows.into_iter().map(describe).collect::<Reply<Vec<_>>>()?;
    Ok(Json(paging.limit.page(datasets, |dataset| dataset.id.to_string())))
}

fn describe(row: Model) -> Reply<Dataset> {
    Ok(Dataset { id: row.digest.parse()?, name: row.name, bytes: row.bytes as u64, created_at: row.created_at })
}
