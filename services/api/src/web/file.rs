//! An uploaded file: its profile, and the form that starts a run on it.
//!
//! A profile is a run that stops after its first stage, so the API's process never reads a table. Its id starts with
//! the file's digest, which is how the page finds the latest one.

use std::sync::Arc;

use askama::Template;
use assay_contracts::api::{CreateRun, Dataset, NO_MODEL};
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::joining::Profiled;
use assay_contracts::request::Reuse;
use assay_contracts::spec::{RunOptions, RunSpec};
use assay_contracts::stage::Stage;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;

use super::form::{self, Choice, Entries, Group, Setting, settings};
use super::goal::{Goal, GoalFields};
use super::profile::ProfileView;
use super::words::{self, Markup};
use super::{Frame, Ids, Page, Posted, Section, Visitor, render_form};
use crate::App;
use crate::extract::{Limit, Paging};
use crate::problem::Kind;
use crate::routes::{datasets, runs};

const PROFILE_PREFIX: &str = "profile-";
const READING: [(&str, &[Setting]); 2] = [("The file", settings::READING), ("Several tables", settings::JOINING)];

pub fn routes() -> Router<Arc<App>> {
    let page = async |visitor: Visitor, Ids(id): Ids<Digest>| show(&visitor, &id, None).await;
    Router::new().route("/files/{dataset}", get(page).post(act))
}

#[derive(Template)]
#[template(path = "web/file.html")]
struct FilePage {
    frame: Frame,
    file: Dataset,
    size: String,
    uploaded: Markup,
    may_run: bool,
    may_erase: bool,
    fault: Option<String>,
    state: State,
    reading: Vec<Group>,
    /// The other files that could be joined to this one.
    others: Vec<Choice>,
    is_rereading: bool,
}

enum State {
    Unread,
    Reading,
    Unreadable(String),
    Read(Box<Read>),
}

struct Read {
    run: RunId,
    profile: ProfileView,
    goal: GoalFields,
}

pub fn is_profile(run: &RunId) -> bool {
    run.as_str().starts_with(PROFILE_PREFIX)
}

fn prefix(file: &Digest) -> String {
    format!("{PROFILE_PREFIX}{}-", &file.as_str()[..24])
}

/// Of the first of `files`, joined to the others.
pub async fn start_profile(visitor: &Visitor, files: &[Dataset], options: RunOptions) -> Page<()> {
    let request = CreateRun {
        dataset: files[0].id.clone(),
        related: files[1..].iter().map(|file| file.id.clone()).collect(),
        goal: "Describe the file's columns".to_owned(),
        options,
        model: Some(NO_MODEL.to_owned()),
        reuse: Reuse::Never,
        stop_after: Some(Stage::Profile),
        supersedes: None,
        edits: Vec::new(),
    };
    let id = format!("{}{}", prefix(&request.dataset), RunId::random()).parse()?;
    runs::start_as(&visitor.caller, &id, &request).await?;
    Ok(())
}

pub async fn find(visitor: &Visitor, id: &Digest) -> Page<Dataset> {
    datasets::find(&visitor.caller, id).await?.ok_or_else(|| Kind::NotFound.because("there is no such file"))
}

/// A profile's spec, as the start of a new run's.
async fn blank_spec(visitor: &Visitor, profile: &RunView) -> Page<RunSpec> {
    let spec = visitor.caller.client().document(&profile.spec).await?;
    Ok(RunSpec { goal: String::new(), model: visitor.caller.app.api.default_model.clone(), ..spec })
}

/// `refused` is a form that was sent, and what is wrong with it.
async fn show(visitor: &Visitor, id: &Digest, refused: Option<(&Entries, String)>) -> Page {
    let (file, client) = (find(visitor, id).await?, visitor.caller.client());
    let (sent, fault) = refused.unzip();
    let (sent_goal, sent_reading) = if sent.is_some_and(is_goal) { (sent, None) } else { (None, sent) };
    let mut frame = visitor.frame(Section::Other, &file.name).await;
    let (mut state, mut options, mut joined) = (State::Unread, RunOptions::default(), Vec::new());
    if let Some(run) = client.runs(Some(&prefix(id)), 1).await?.pop() {
        let spec = blank_spec(visitor, &run).await?;
        state = match (client.output::<Profiled>(&run).await?, client.error(&run).await?) {
            (Some(Profiled { main, .. }), _) => {
                let columns = Vec::from_iter(main.profile.columns.iter().map(|column| column.name.clone()));
                let goal = Goal::new(visitor, &spec).fields(sent_goal, &columns);
                State::Read(Box::new(Read { run: run.id, profile: ProfileView::of(&main), goal }))
            }
            (None, Some(cause)) => State::Unreadable(words::sentence(&cause)),
            (None, None) if run.status == RunStatus::Running => {
                frame = frame.refreshing();
                State::Reading
            }
            (None, None) => State::Unread,
        };
        (options, joined) = (spec.options, spec.related);
    }

    let mut others = Vec::from_iter(joined.iter().map(|file| Choice::new(file.dataset.as_str(), &file.name, true)));
    let recent = datasets::page(&visitor.caller, &Paging { cursor: None, limit: Limit::default() }).await?.items;
    let unjoined = recent.iter().filter(|other| other.id != *id && joined.iter().all(|file| file.dataset != other.id));
    others.extend(unjoined.map(|other| Choice::new(other.id.as_str(), &other.name, false)));
    let page = FilePage {
        frame,
        size: words::bytes(file.bytes),
        uploaded: words::when(file.created_at),
        file,
        may_run: visitor.may(Role::Analyst),
        may_erase: visitor.may(Role::Admin),
        is_rereading: sent_reading.is_some()
            || matches!(&state, State::Unreadable(cause) if !settings::legend(cause).is_empty()),
        reading: form::groups(&READING, &options, sent_reading, &[]),
        fault,
        state,
        others,
    };
    render_form(&page, page.fault.is_some())
}

fn is_goal(sent: &Entries) -> bool {
    !sent.one("profile").is_empty()
}

async fn act(Ids(id): Ids<Digest>, Posted(visitor, sent): Posted<Entries>) -> Page {
    visitor.must(Role::Analyst)?;
    let next =
        if is_goal(&sent) { analyse(&visitor, &id, &sent).await } else { read_again(&visitor, &id, &sent).await };
    match next {
        Ok(address) => Ok(Redirect::to(&address).into_response()),
        Err(refusal) => show(&visitor, &id, Some((&sent, refusal.mendable()?))).await,
    }
}

/// The run reads the file as the profile that its sender saw did, even if there is a later one.
async fn analyse(visitor: &Visitor, id: &Digest, sent: &Entries) -> Page<String> {
    let named = sent.one("profile").parse().ok().filter(|run: &RunId| run.as_str().starts_with(&prefix(id)));
    let profile = named.ok_or_else(|| Kind::Invalid.because("that profile is not this file's"))?;
    let spec = blank_spec(visitor, &visitor.caller.client().run(&profile).await?).await?;
    let request = Goal::new(visitor, &spec).read(sent)?;
    Ok(format!("/runs/{}", runs::start(&visitor.caller, &request).await?.view.id))
}

async fn read_again(visitor: &Visitor, id: &Digest, sent: &Entries) -> Page<String> {
    let options = form::apply(&RunOptions::default(), READING.iter().flat_map(|(_, these)| *these), sent)?;
    assay_client::checks::files(1 + sent.all("joined").count())?;
    let mut files = vec![find(visitor, id).await?];
    for other in sent.all("joined") {
        files.push(find(visitor, &other.parse().map_err(|_| Kind::Invalid.because("that is no file"))?).await?);
    }
    start_profile(visitor, &files, options).await?;
    Ok(format!("/files/{id}"))
}
