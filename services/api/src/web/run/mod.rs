//! The pages of one run.

mod artifact;
mod changes;
mod cleaning;
mod columns;
mod decision;
mod graph;
mod history;
mod lineage;
mod overview;
mod report;
mod rerun;
mod stages;
mod step;
mod steps;
mod work;

use std::sync::Arc;

use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::spec::{NamedDataset, RunSpec};
use assay_contracts::stage::StageOutput;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use serde::de::DeserializeOwned;

use super::words::{self, Markup};
use super::{Frame, Link, Page, Section, Visitor, names};
use crate::App;
use crate::routes::{approvals, datasets};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/runs/{run}", get(overview::show))
        .route("/runs/{run}/events", get(overview::follow))
        .route("/runs/{run}/cancel", post(overview::cancel))
        .route("/runs/{run}/decision", get(decision::show).post(decision::decide))
        .route("/runs/{run}/report", get(report::show).post(report::retract))
        .route("/runs/{run}/files/{name}", get(report::file))
        .route("/runs/{run}/steps", get(steps::show))
        .route("/runs/{run}/steps/{attempt}", get(step::show).post(step::edit))
        .route("/runs/{run}/cleaning", get(cleaning::show))
        .route("/runs/{run}/columns", get(columns::list))
        .route("/runs/{run}/columns/{column}", get(columns::show).post(columns::correct))
        .route("/runs/{run}/again", get(rerun::show).post(rerun::start))
        .route("/runs/{run}/remembered", post(rerun::take_offers))
        .route("/runs/{run}/lineage", get(lineage::show))
        .route("/runs/{run}/artifacts/{digest}", get(artifact::show))
        .route("/runs/{run}/artifacts/{digest}/download", get(artifact::download))
}

/// Each with the end of its address.
const TABS: [(&str, &str); 6] = [
    ("Overview", ""),
    ("Report", "/report"),
    ("Columns", "/columns"),
    ("Cleaning", "/cleaning"),
    ("Steps", "/steps"),
    ("Lineage", "/lineage"),
];

/// A run, as one visitor may see it.
struct Opened {
    visitor: Visitor,
    view: RunView,
    spec: RunSpec,
}

/// What every page of a run starts with.
struct Heading {
    id: RunId,
    /// The address of the overview.
    base: String,
    goal: String,
    status: Markup,
    /// Each says whether it is an upload, and so has a page. A local command's file is none.
    files: Vec<(NamedDataset, bool)>,
    user: Option<String>,
    started: Markup,
    corrects: Option<RunId>,
    retracted: Option<Retracted>,
    tabs: Vec<Link>,
}

struct Retracted {
    kind: &'static str,
    at: Markup,
    by: Option<String>,
    reason: Option<String>,
    successor: Option<RunId>,
}

/// What a page shows in place of something that the run has not made.
struct Absence {
    is_coming: bool,
    title: String,
    advice: &'static str,
}

impl Opened {
    async fn load(visitor: Visitor, run: &RunId) -> Page<Self> {
        let view = visitor.caller.client().run(run).await?;
        let spec = visitor.caller.client().document(&view.spec).await?;
        Ok(Self { visitor, view, spec })
    }

    async fn output<T: StageOutput>(&self) -> Page<Option<T>> {
        Ok(self.visitor.caller.client().output(&self.view).await?)
    }

    async fn document<T: DeserializeOwned>(&self, digest: &Digest) -> Page<T> {
        Ok(self.visitor.caller.client().document(digest).await?)
    }

    fn is_running(&self) -> bool {
        self.view.status == RunStatus::Running
    }

    /// A run at work cannot be corrected until it pauses.
    fn may_correct(&self) -> bool {
        self.visitor.may(Role::Analyst) && !self.is_running()
    }

    /// `tab` is the words of the one to mark.
    async fn top(&self, tab: &str, title: &str) -> Page<(Frame, Heading)> {
        let (view, base) = (&self.view, format!("/runs/{}", self.view.id));
        let frame =
            self.visitor.frame(Section::Other, format!("{title} · {}", words::clipped(&self.spec.goal, 60))).await;
        let mut retracted = None;
        if let Some(retraction) = &view.retraction {
            let standing = approvals::standing(&self.visitor.caller, &view.id).await?;
            retracted = Some(Retracted {
                kind: retraction.kind.name(),
                at: words::when(retraction.at),
                by: standing.by,
                reason: standing.reason,
                successor: retraction.successor.clone(),
            });
        }
        let mut files = Vec::new();
        for file in self.spec.files() {
            let is_uploaded = datasets::find(&self.visitor.caller, &file.dataset).await?.is_some();
            files.push((file, is_uploaded));
        }
        let heading = Heading {
            id: view.id.clone(),
            goal: words::clipped(&self.spec.goal, 300),
            status: names::status(view),
            files,
            user: self.spec.user.clone(),
            started: words::when(view.created_at),
            corrects: self.spec.supersedes.as_ref().map(|ancestor| ancestor.run.clone()),
            retracted,
            tabs: TABS.iter().map(|(words, end)| Link::new(*words, format!("{base}{end}"), *words == tab)).collect(),
            base,
        };
        Ok((frame, heading))
    }

    /// `what` is the subject of a sentence, such as "The report". The page waits for it if it is on its way.
    fn absence(&self, what: &str, frame: &mut Frame) -> Absence {
        frame.is_refreshing = self.is_running();
        let (title, advice) = match self.view.status {
            RunStatus::Running => ("is on its way", "This page will show it as soon as it is there."),
            status if status.has_ended() => {
                ("was not made", "The run ended first. Its overview says why, and what to do next.")
            }
            _ => ("is not there yet", "The run is waiting for a person. Its overview says for what."),
        };
        Absence { is_coming: self.is_running(), title: format!("{what} {title}"), advice }
    }
}

fn go_to(run: &RunId) -> Page {
    Ok(Redirect::to(&format!("/runs/{run}")).into_response())
}
