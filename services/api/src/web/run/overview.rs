//! The live page of a run: where it stands, and what to do next.

use askama::Template;
use assay_contracts::RunId;
use assay_contracts::control::RunStatus;
use assay_contracts::oversight::ApprovalRequest;
use assay_contracts::plan::Plan;
use assay_contracts::record::Usage;
use assay_contracts::report::{Draft, Publication};
use assay_contracts::result::FirstScreen;
use assay_contracts::team::Role;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use futures::StreamExt;
use serde::de::IgnoredAny;

use super::decision::Asking;
use super::history::{self, Entry};
use super::stages::StageGraph;
use super::{Heading, Opened, go_to};
use crate::routes::{approvals, events, runs};
use crate::web::form::settings;
use crate::web::{Frame, Ids, Page, Posted, Visitor, names, render, words};

#[derive(Template)]
#[template(path = "web/run/overview.html")]
struct OverviewPage {
    frame: Frame,
    run: Heading,
    stages: StageGraph,
    /// The state, as a heading.
    title: String,
    state: State,
    history: Vec<Entry>,
    spend: Vec<(&'static str, String)>,
    assumptions: Vec<String>,
    /// Remembered corrections, which the run did not apply.
    offers: Vec<String>,
    may_take_offers: bool,
    has_ended: bool,
    has_report: bool,
    may_correct: bool,
    may_cancel: bool,
    may_erase: bool,
}

enum State {
    /// With the name of the stage, as its live news gives it.
    Working(&'static str),
    Asking(Asking),
    /// With the draft's answer, and whether the visitor may decide.
    Paused(Option<FirstScreen>, bool),
    /// With the answer, and who signed it.
    Published(Option<FirstScreen>, String),
    /// With the cause, and the fields that its flags stand for.
    Failed(String, String),
    Replaced(RunId),
    Ended(&'static str),
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let (title, state) = state(&opened).await?;
    let (mut frame, run) = opened.top("Overview", &words::clipped(&title, 40)).await?;
    frame.is_refreshing = matches!(state, State::Working(_));
    let (view, plan) = (&opened.view, opened.output::<Plan>().await?);
    render(&OverviewPage {
        frame,
        run,
        stages: StageGraph::of(view),
        title,
        history: history::of(&opened).await?,
        spend: spend(&opened, plan.as_ref()),
        assumptions: plan.iter().flat_map(|plan| &plan.assumptions).map(|text| words::without_override(text)).collect(),
        offers: plan.iter().flat_map(|plan| &plan.offers).map(|offer| words::capital(&offer.words())).collect(),
        may_take_offers: opened.visitor.may(Role::Analyst),
        has_ended: view.status.has_ended(),
        has_report: matches!(state, State::Published(..) | State::Paused(Some(_), _)),
        may_correct: opened.may_correct(),
        may_cancel: opened.visitor.may(Role::Analyst) && !view.status.has_ended(),
        may_erase: opened.visitor.may(Role::Admin),
        state,
    })
}

async fn state(opened: &Opened) -> Page<(String, State)> {
    let (view, caller) = (&opened.view, &opened.visitor.caller);
    let answer = opened.output::<Draft>().await?.and_then(|draft| draft.analysis.answer);
    let ended = |title: &str, advice| (title.to_owned(), State::Ended(advice));
    Ok(match (view.status, view.stage) {
        (RunStatus::Running, Some(stage)) => (names::activity(stage).to_owned(), State::Working(stage.name())),
        (RunStatus::Running | RunStatus::AwaitingAnswer | RunStatus::AwaitingApproval, _) => {
            // Between a decision and the run's next stage, nothing waits and nothing runs.
            match approvals::request(caller, &view.id).await?.filter(|_| !opened.is_running()) {
                None => ("Moving on".to_owned(), State::Working("")),
                Some(request) => match Asking::of(&request) {
                    Some(asking) => ("Assay has a question".to_owned(), State::Asking(asking)),
                    None => paused(&request, answer),
                },
            }
        }
        (RunStatus::Published, _) => {
            let signature = opened.output::<Publication>().await?.map(|publication| publication.signature);
            let signed = signature.map(|signature| match signature.automatic {
                true => format!("No person has checked this report. It was signed automatically for {}.", signature.by),
                false => format!("Signed by {}.", signature.by),
            });
            let title = view.retraction.as_ref().map_or("published", |retraction| retraction.kind.name());
            (
                format!("The report {} {title}", if view.is_approved() { "is" } else { "was" }),
                State::Published(answer, signed.unwrap_or_default()),
            )
        }
        (RunStatus::Failed, _) => {
            let cause = caller.client().error(view).await?.unwrap_or_default();
            ("The run could not finish".to_owned(), State::Failed(words::sentence(&cause), settings::legend(&cause)))
        }
        (RunStatus::Replaced, _) => {
            let successor = view.replaced_by.clone().unwrap_or_else(|| view.id.clone());
            ("An approver corrected this run".to_owned(), State::Replaced(successor))
        }
        (RunStatus::Completed, _) => ended("The run stopped where it was asked to", "Run it again to get a report."),
        (RunStatus::Rejected, _) => ended("The run was rejected", "Nothing was published. Any reason is given below."),
        (RunStatus::Expired, _) => ended("Nobody decided in time", "Nothing was published. Run it again to ask anew."),
        (RunStatus::Cancelled, _) => {
            ended("The run was cancelled", "Nothing was published. Running it again keeps the stages that it finished.")
        }
    })
}

fn paused(request: &ApprovalRequest, answer: Option<FirstScreen>) -> (String, State) {
    let title = match request.pending.pause {
        Some(pause) if answer.is_none() => format!("The {pause} is ready to be approved"),
        _ => "The report is ready to be signed".to_owned(),
    };
    (title, State::Paused(answer, request.cannot_decide.is_none()))
}

fn spend(opened: &Opened, plan: Option<&Plan>) -> Vec<(&'static str, String)> {
    let mut usage = Usage::default();
    opened.view.history.iter().for_each(|attempt| usage += attempt.usage);
    let mut facts = vec![("Language model", opened.spec.model.clone().unwrap_or_else(|| "None".to_owned()))];
    if opened.spec.model.is_some() {
        facts.push(("Requests", words::count(usage.llm_calls.into())));
        facts.push(("Spent", words::dollars(usage.cost_usd)));
        facts.extend(opened.spec.options.max_cost_usd.map(|limit| ("Limit at the start", words::dollars(limit))));
        let expected = plan.and_then(|plan| plan.estimate?.cost_usd).filter(|_| !opened.view.status.has_ended());
        facts.extend(expected.map(|range| ("Expected", range.map(words::dollars).join(" to "))));
    }
    facts.push(("Sandbox jobs", words::count(usage.executions.into())));
    facts
}

/// The API's event stream, which here also ends with the session.
pub async fn follow(visitor: Visitor, run: Ids<RunId>, headers: HeaderMap) -> Page {
    let stream = events::follow(visitor.caller.clone(), run, headers).await?;
    if stream.status() == StatusCode::NO_CONTENT {
        return Ok(stream);
    }
    Ok(stream.map(|body| Body::from_stream(body.into_data_stream().take_until(visitor.signed_out()))))
}

pub async fn cancel(Ids(id): Ids<RunId>, Posted(visitor, _): Posted<IgnoredAny>) -> Page {
    runs::stop(&visitor.caller, &id).await?;
    go_to(&id)
}
