//! Running again with another goal or other options. The new run reuses the stages that the change does not touch.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::api::CreateRun;
use assay_contracts::team::Role;

use super::{Heading, Opened, columns, go_to};
use crate::routes::runs;
use crate::web::form::Entries;
use crate::web::goal::{Goal, GoalFields};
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
    let request = CreateRun { supersedes: Some(opened.view.id.clone()), ..request };
    let caller = &opened.visitor.caller;
    let spec = runs::specify(caller, &request, &opened.spec.files()).await?;
    go_to(&runs::submit(caller, &RunId::random(), &request, spec).await?.view.id)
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
    let started = async { fork(&opened, Goal::new(&opened.visitor, &opened.spec).with_reading().read(&sent)?).await };
    match started.await {
        Err(refusal) => page(&opened, Some((&sent, refusal.mendable()?))).await,
        started => started,
    }
}
