//! A run's report, its other files, and withdrawing it.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::control::RunStatus;
use assay_contracts::team::Role;
use axum::http::header;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::{Absence, Heading, Opened};
use crate::extract::Limit;
use crate::problem::Kind;
use crate::routes::{approvals, files};
use crate::web::form::Choice;
use crate::web::{Frame, Ids, Page, Posted, Visitor, home, render_form};

const REPORT: &str = "report.html";

#[derive(Template)]
#[template(path = "web/run/report.html")]
struct ReportPage {
    frame: Frame,
    run: Heading,
    /// The names of its files.
    found: Result<Vec<String>, Absence>,
    is_draft: bool,
    is_waiting: bool,
    /// The reports that could take its place. None unless the visitor may retract it.
    successors: Option<Vec<Choice>>,
    reason: String,
    fault: Option<String>,
}

#[derive(Deserialize)]
pub struct Retraction {
    reason: String,
    /// Empty to withdraw the report with nothing in its place.
    #[serde(default)]
    successor: String,
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    page(&Opened::load(visitor, &id).await?, None).await
}

async fn page(opened: &Opened, refused: Option<(Retraction, String)>) -> Page {
    let (view, caller, (sent, fault)) = (&opened.view, &opened.visitor.caller, refused.unzip());
    let (mut frame, run) = opened.top("Report", "Report").await?;
    let files = caller.client().deliverables(view).await?.files;
    let absence = opened.absence("The report", &mut frame);
    let mut successors = None;
    if view.is_approved() && opened.visitor.may(Role::Approver) {
        let others = home::runs(caller, None, Limit::default()).await?.items.into_iter();
        let is_chosen = |id: &RunId| sent.as_ref().is_some_and(|sent| sent.successor == id.as_str());
        let choice = |other: home::RunLine| Choice::new(other.id.as_str(), other.label(), is_chosen(&other.id));
        successors = Some(others.filter(|other| other.is_approved && other.id != view.id).map(choice).collect());
    }
    let page = ReportPage {
        frame,
        run,
        found: if files.contains_key(REPORT) { Ok(files.into_keys().collect()) } else { Err(absence) },
        is_draft: view.status != RunStatus::Published,
        is_waiting: view.status == RunStatus::AwaitingApproval,
        successors,
        reason: sent.map(|sent| sent.reason).unwrap_or_default(),
        fault,
    };
    render_form(&page, page.fault.is_some())
}

pub async fn retract(Ids(id): Ids<RunId>, Posted(visitor, sent): Posted<Retraction>) -> Page {
    let successor = Some(&sent.successor).filter(|run| !run.is_empty()).map(|run| run.parse()).transpose();
    let successor = successor.map_err(|_| Kind::Malformed.because("the report that takes its place is no run"))?;
    match approvals::retract(&visitor.caller, &id, successor, sent.reason.clone()).await {
        Ok(_) => Ok(Redirect::to(&format!("/runs/{id}/report")).into_response()),
        Err(refusal) => page(&Opened::load(visitor, &id).await?, Some((sent, refusal.mendable()?))).await,
    }
}

/// As the API serves it, with its own policy: the report's script gets no origin, and so no session.
pub async fn file(visitor: Visitor, Ids((id, name)): Ids<(RunId, String)>) -> Page {
    let disposition = [(header::CONTENT_DISPOSITION, if name == REPORT { "inline" } else { "attachment" })];
    Ok((disposition, files::file(visitor.caller, Ids((id, name))).await?).into_response())
}
