//! Deleting a file or a run, after a page that says what goes with it.

use std::sync::Arc;

use askama::Template;
use assay_contracts::spec::RunSpec;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use serde::de::IgnoredAny;

use super::{Frame, Ids, Page, Posted, Section, Visitor, file, render};
use crate::App;
use crate::routes::erasures;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/files/{dataset}/delete", get(ask_about_file).post(erase_file))
        .route("/runs/{run}/delete", get(ask_about_run).post(erase_run))
}

#[derive(Template)]
#[template(path = "web/erase.html")]
struct ErasePage {
    frame: Frame,
    name: String,
    consequence: &'static str,
    back: String,
}

async fn ask_about_file(visitor: Visitor, Ids(id): Ids<Digest>) -> Page {
    visitor.must(Role::Admin)?;
    render(&ErasePage {
        name: file::find(&visitor, &id).await?.name,
        frame: visitor.frame(Section::Other, "Delete this file?").await,
        consequence: "Every run and conversation that used it is stopped and erased too, published reports included.",
        back: format!("/files/{id}"),
    })
}

async fn ask_about_run(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    visitor.must(Role::Admin)?;
    let client = visitor.caller.client();
    let spec: RunSpec = client.document(&client.run(&id).await?.spec).await?;
    render(&ErasePage {
        name: spec.goal,
        frame: visitor.frame(Section::Other, "Delete this run?").await,
        consequence: "Its report, model, prompts and logs are erased, with whatever derives from them. The file stays.",
        back: format!("/runs/{id}"),
    })
}

async fn erase_file(Ids(id): Ids<Digest>, Posted(visitor, _): Posted<IgnoredAny>) -> Page {
    erasures::dataset(&visitor.caller, &id).await?;
    Ok(Redirect::to("/").into_response())
}

async fn erase_run(Ids(id): Ids<RunId>, Posted(visitor, _): Posted<IgnoredAny>) -> Page {
    erasures::run(&visitor.caller, &id).await?;
    Ok(Redirect::to("/").into_response())
}
