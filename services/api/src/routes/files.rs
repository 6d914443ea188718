//! Downloads. They stream from disk.

use assay_client::Deliverables;
use assay_contracts::control::RunStatus;
use assay_contracts::oversight::RetractionKind;
use assay_contracts::result::RunResult;
use assay_contracts::{Digest, RunId};
use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use tokio_util::io::ReaderStream;

use super::{datasets, publications};
use crate::auth::Caller;
use crate::extract::Ids;
use crate::problem::{Kind, Reply};

const REPORT: &str = "report.html";
const BYTES: &str = "application/octet-stream";
/// Whatever a file holds, it can run nothing and reach nothing from this origin.
const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// The report may run a script, with no origin and no connection. Its own policy, which also applies, names that
/// script's hash: a report outlives the version that wrote it, so the hash cannot be given here.
const REPORT_POLICY: &str =
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

async fn deliverables(caller: &Caller, run: &RunId) -> Reply<Deliverables> {
    Ok(caller.client().deliverables(&caller.client().run(run).await?).await?)
}

pub async fn result(caller: Caller, Ids(run): Ids<RunId>) -> Reply<(HeaderMap, Json<RunResult>)> {
    let Deliverables { result, retraction, .. } = deliverables(&caller, &run).await?;
    Ok((publications::headers(retraction.as_ref()), Json(result)))
}

pub async fn report(caller: Caller, Ids(run): Ids<RunId>) -> Reply<Response> {
    let deliverables = deliverables(&caller, &run).await?;
    match deliverables.result.status {
        // A browser shows no header, and the signed bytes cannot be given a banner.
        _ if deliverables.retraction.as_ref().is_some_and(|it| it.kind == RetractionKind::Withdrawn) => Err(Kind::Gone
            .because(format!(
                "the report of run {run} was withdrawn: `publication` says why, and it is kept at files/{REPORT}"
            ))),
        RunStatus::Published => named(&caller, &deliverables, REPORT).await,
        status => Err(Kind::Conflict
            .because(format!("run {run} is not published: its status is {status}. Any draft is at files/{REPORT}"))),
    }
}

pub async fn file(caller: Caller, Ids((run, name)): Ids<(RunId, String)>) -> Reply<Response> {
    named(&caller, &deliverables(&caller, &run).await?, &name).await
}

pub async fn artifact(caller: Caller, Ids(digest): Ids<Digest>) -> Reply<Response> {
    // From the moment of its erasure, which is before its bytes have left the store.
    if datasets::is_being_erased(&caller, &digest).await? {
        return Err(datasets::gone(&digest));
    }
    download(&caller, &digest, BYTES, POLICY).await
}

pub async fn named(
    caller: &Caller,
    Deliverables { files, retraction, .. }: &Deliverables,
    name: &str,
) -> Reply<Response> {
    let missing = || Kind::NotFound.because(format!("the run has no file {name:?}; it has {:?}", files.keys()));
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("md") => "text/markdown; charset=utf-8",
        Some("csv") => "text/csv; charset=utf-8",
        Some("json") => "application/json",
        _ => BYTES,
    };
    let policy = if name == REPORT { REPORT_POLICY } else { POLICY };
    let file = download(caller, files.get(name).ok_or_else(missing)?, media_type, policy).await?;
    Ok((publications::headers(retraction.as_ref()), file).into_response())
}

pub async fn download(caller: &Caller, digest: &Digest, media_type: &str, policy: &str) -> Reply<Response> {
    let local = match caller.artifacts.file(digest).await {
        Err(assay_artifacts::Error::Missing(_)) => {
            return Err(Kind::NotFound.because(format!("there is no artifact {digest}")));
        }
        found => found?,
    };
    // Once it is open, the cache may remove its name.
    let file = tokio::fs::File::open(&local).await?;
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_LENGTH, file.metadata().await?.len().to_string()),
        (header::ETAG, format!("\"{digest}\"")),
        (header::CONTENT_SECURITY_POLICY, policy.to_owned()),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, 1 << 17))).into_response())
}
