//! The home page, and the longer lists of runs and files behind it.

use std::sync::Arc;

use askama::Template;
use assay_contracts::api::{Dataset, Page as Listed};
use assay_contracts::control::RunView;
use assay_contracts::spec::RunSpec;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use futures::future::try_join_all;
use serde::Deserialize;

use super::words::{self, Markup};
use super::{Asked, Frame, Page, Section, Visitor, file, names, render, render_form, upload};
use crate::App;
use crate::auth::Caller;
use crate::extract::{Limit, Paging};
use crate::routes::datasets;

const ON_THE_HOME_PAGE: Limit = Limit(8);

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(async |visitor: Visitor| show(&visitor, None).await))
        .route("/runs", get(all_runs))
        .route("/files", get(all_files).post(upload::receive).layer(DefaultBodyLimit::disable()))
}

#[derive(Template)]
#[template(path = "web/home.html")]
struct HomePage {
    frame: Frame,
    is_home: bool,
    may_upload: bool,
    megabytes: u32,
    fault: Option<String>,
    runs: Option<Listed<RunLine>>,
    files: Option<Listed<FileLine>>,
}

pub struct RunLine {
    pub id: RunId,
    pub goal: String,
    pub file: String,
    pub user: Option<String>,
    pub is_correction: bool,
    pub status: Markup,
    pub is_approved: bool,
    pub started: Markup,
}

impl RunLine {
    /// Tells it from the others in a menu.
    pub fn label(&self) -> String {
        let id = String::from_iter(self.id.as_str().chars().take(8));
        format!("{id} · {} · {}", words::clipped(&self.goal, 60), words::clipped(&self.file, 40))
    }
}

struct FileLine {
    id: Digest,
    name: String,
    size: String,
    uploaded: Markup,
}

#[derive(Deserialize)]
struct After<T> {
    after: Option<T>,
}

impl HomePage {
    async fn new(visitor: &Visitor, title: &str) -> Self {
        Self {
            frame: visitor.frame(Section::Home, title).await,
            is_home: false,
            may_upload: visitor.may(Role::Analyst),
            megabytes: visitor.caller.app.api.settings.max_upload_mb,
            fault: None,
            runs: None,
            files: None,
        }
    }
}

/// `fault` is why an upload was refused.
pub async fn show(visitor: &Visitor, fault: Option<String>) -> Page {
    let (runs, files) = tokio::try_join!(
        runs(&visitor.caller, None, ON_THE_HOME_PAGE),
        files(&visitor.caller, None, ON_THE_HOME_PAGE)
    )?;
    let page = HomePage::new(visitor, "Home").await;
    let page = HomePage { is_home: true, fault, runs: Some(runs), files: Some(files), ..page };
    render_form(&page, page.fault.is_some())
}

async fn all_runs(visitor: Visitor, Asked(After { after }): Asked<After<RunId>>) -> Page {
    let runs = runs(&visitor.caller, after, Limit::default()).await?;
    render(&HomePage { runs: Some(runs), ..HomePage::new(&visitor, "Runs").await })
}

async fn all_files(visitor: Visitor, Asked(After { after }): Asked<After<Digest>>) -> Page {
    let files = files(&visitor.caller, after, Limit::default()).await?;
    render(&HomePage { files: Some(files), ..HomePage::new(&visitor, "Files").await })
}

/// Newest first, without those that only profile a file.
pub async fn runs(caller: &Caller, mut after: Option<RunId>, limit: Limit) -> Page<Listed<RunLine>> {
    const BATCH: u32 = 30;
    let mut views = Vec::new();
    while views.len() < limit.to_fetch() as usize {
        let batch = caller.nats.runs_before(None, after, BATCH).await?;
        after = batch.last().filter(|_| batch.len() == BATCH as usize).map(|view| view.id.clone());
        views.extend(batch.into_iter().filter(|view| !file::is_profile(&view.id)));
        if after.is_none() {
            break;
        }
    }
    let Listed { items, next_cursor } = limit.page(views, |view| view.id.to_string());
    Ok(Listed { items: try_join_all(items.iter().map(|view| line(caller, view))).await?, next_cursor })
}

pub async fn line(caller: &Caller, view: &RunView) -> Page<RunLine> {
    let spec: RunSpec = caller.client().document(&view.spec).await?;
    let files = spec.files();
    Ok(RunLine {
        id: view.id.clone(),
        goal: words::clipped(&spec.goal, 140),
        file: Vec::from_iter(files.iter().map(|file| file.name.as_str())).join(", "),
        user: spec.user,
        is_correction: spec.supersedes.is_some(),
        status: names::status(view),
        is_approved: view.is_approved(),
        started: words::when(view.created_at),
    })
}

async fn files(caller: &Caller, cursor: Option<Digest>, limit: Limit) -> Page<Listed<FileLine>> {
    let Listed { items, next_cursor } = datasets::page(caller, &Paging { cursor, limit }).await?;
    let line = |Dataset { id, name, bytes, created_at, .. }| FileLine {
        id,
        name,
        size: words::bytes(bytes),
        uploaded: words::when(created_at),
    };
    Ok(Listed { items: items.into_iter().map(line).collect(), next_cursor })
}
