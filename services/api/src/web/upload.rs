//! Files that a browser sends. Each streams into the store as the API's uploads do.

use std::io;

use assay_contracts::api::Dataset;
use assay_contracts::spec::RunOptions;
use assay_contracts::team::Role;
use axum::extract::Multipart;
use axum::extract::multipart::{Field, MultipartRejection};
use axum::response::{IntoResponse, Redirect};
use futures::SinkExt;
use futures::channel::mpsc;
use tokio::time::timeout;

use super::visitor::TOKEN_FIELD;
use super::{Page, Visitor, file, home};
use crate::extract::BODY_SILENCE;
use crate::problem::{ApiError, Kind};
use crate::routes::datasets;

const LONGEST_TOKEN: usize = 128;

pub async fn receive(visitor: Visitor, form: Result<Multipart, MultipartRejection>) -> Page {
    visitor.must(Role::Analyst)?;
    let mut form = form.map_err(|rejection| Kind::Malformed.because(rejection.body_text()))?;
    // The token comes first, so that nothing is stored before it is checked.
    let mut token = Vec::new();
    if let Some(mut field) = next(&mut form).await?.filter(|field| field.name() == Some(TOKEN_FIELD)) {
        while token.len() < LONGEST_TOKEN
            && let Some(chunk) = timeout(BODY_SILENCE, field.chunk()).await.map_err(broken)?.map_err(broken)?
        {
            token.extend_from_slice(&chunk);
        }
    }
    visitor.check_token(&token)?;

    match store_all(&visitor, &mut form).await {
        Ok(files) => {
            // The files are kept even if they cannot be read now, and their page offers to try again.
            if let Err(refusal) = file::start_profile(&visitor, &files, RunOptions::default()).await {
                refusal.mendable()?;
            }
            Ok(Redirect::to(&format!("/files/{}", files[0].id)).into_response())
        }
        Err(refusal) => home::show(&visitor, Some(refusal.mendable()?)).await,
    }
}

fn broken<E>(_: E) -> ApiError {
    Kind::Invalid.because("the upload did not arrive whole; choose the file again")
}

async fn next(form: &mut Multipart) -> Page<Option<Field<'_>>> {
    timeout(BODY_SILENCE, form.next_field()).await.map_err(broken)?.map_err(broken)
}

/// Never empty.
async fn store_all(visitor: &Visitor, form: &mut Multipart) -> Page<Vec<Dataset>> {
    let mut files: Vec<Dataset> = Vec::new();
    while let Some(field) = next(form).await? {
        let name = field.file_name().unwrap_or_default().rsplit(['/', '\\']).next().unwrap_or_default();
        // This is how a browser writes a quote in a file's name.
        let name = name.replace("%22", "\"");
        if !name.is_empty() {
            assay_client::checks::files(files.len() + 1)?;
            let stored = store(visitor, &name, field).await;
            let file =
                stored.map_err(|refusal| refusal.kind.because(format!("“{name}” was refused: {}", refusal.detail)))?;
            if files.iter().all(|other| other.id != file.id) {
                files.push(file);
            }
        }
    }
    if files.is_empty() { Err(Kind::Invalid.because("choose a file first")) } else { Ok(files) }
}

/// The field borrows the request, and the store needs a stream of its own, so a channel joins them.
async fn store(visitor: &Visitor, name: &str, mut field: Field<'_>) -> Page<Dataset> {
    let (mut sender, chunks) = mpsc::channel(4);
    let feed = async move {
        while let Some(chunk) = field.chunk().await.map_err(io::Error::other).transpose() {
            let has_failed = chunk.is_err();
            if sender.send(chunk).await.is_err() || has_failed {
                break;
            }
        }
        drop(sender);
        std::future::pending().await
    };
    tokio::select! {
        stored = datasets::store(&visitor.caller, name, chunks) => stored,
        never = feed => never,
    }
}
