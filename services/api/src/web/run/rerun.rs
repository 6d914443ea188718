//! Running again with another goal or other options. The new run reuses the stages that the change does not touch.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::api::CreateRun;
use assay_contracts::control::RunStatus;
use assay_contracts::stage::Stage;
use assay_contracts::team::Role;
use serde::de::IgnoredAny;

use super::{Heading, Opened, columns, go_to};
use crate::routes::runs;
use crate::web::form::Entries;
use crate::web::goal::{self, Goal, GoalFields};
use crate::web::{Frame, Ids, Page, Posted, Visitor, render_form};

#[derive(Template)]
#[template(path = "web/run/again.html")]
struct AgainPage {
    frame: Frame,
    run: Heading,
    fields: GoalFields,
    fault: Option<String>,
}

/// Starts `request` as a correction of the run, and goes to it.
pub async fn fork(opened: &Opened, request: CreateRun) -> Page {
    submit(opened, CreateRun { supersedes: Some(opened.view.id.clone()), ..request }).await
}

async fn submit(opened: &Opened, request: CreateRun) -> Page {
    let caller = &opened.visitor.caller;
    let spec = runs::specify(caller, &request, &opened.spec.files()).await?;
    go_to(&runs::submit(caller, &RunId::random(), &request, spec).await?.view.id)
}

/// A run that is still at work is given up for the corrected one.
pub async fn take_offers(Ids(id): Ids<RunId>, Posted(visitor, _): Posted<IgnoredAny>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let (caller, request) = (&opened.visitor.caller, goal::same_again(&opened.spec));
    let options = caller.client().take_offers(&opened.view, request.options.clone()).await?;
    if opened.view.status == RunStatus::Running {
        runs::stop(caller, &id).await?;
    }
    fork(&opened, CreateRun { options, ..request }).await
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    page(&Opened::load(visitor, &id).await?, None).await
}

async fn page(opened: &Opened, refused: Option<(&Entries, String)>) -> Page {
    opened.visitor.must(Role::Analyst)?;
    let ((frame, run), (sent, fault)) = (opened.top("", "Run again").await?, refused.unzip());
    let names = Vec::from_iter(columns::of(opened).await?.into_iter().map(|column| column.profile.name));
    let fields = Goal::new(&opened.visitor, &opened.spec).with_reading().fields(sent, &names);
    let page = AgainPage { frame, run, fields, fault };
    render_form(&page, page.fault.is_some())
}

pub async fn start(Ids(id): Ids<RunId>, Posted(visitor, sent): Posted<Entries>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let started = async {
        let request = Goal::new(&opened.visitor, &opened.spec).with_reading().read(&sent)?;
        let is_left_unsigned = matches!(opened.view.status, RunStatus::Expired | RunStatus::Cancelled)
            && opened.view.outputs.contains_key(&Stage::Interpret);
        // With nothing to correct and no stage left to finish, only a fresh run can ask for a signature again.
        if is_left_unsigned && request.edits.is_empty() && request == goal::same_again(&opened.spec) {
            submit(&opened, request).await
        } else {
            fork(&opened, request).await
        }
    };
    match started.await {
        Err(refusal) => page(&opened, Some((&sent, refusal.mendable()?))).await,
        started => started,
    }
}
