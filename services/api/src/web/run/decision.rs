//! The page on which a person answers, approves, rejects, corrects or asks for changes.

use askama::Template;
use assay_bus::now;
use assay_contracts::approval::LeaseAction;
use assay_contracts::budget::{FINISH, RETRY};
use assay_contracts::control::RunStatus;
use assay_contracts::correction::Correction;
use assay_contracts::oversight::{ApprovalRequest, Pause};
use assay_contracts::plan::Topic;
use assay_contracts::request::Action;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use super::{Heading, Opened, columns, go_to};
use crate::problem::Kind;
use crate::routes::{approvals, decisions};
use crate::web::form::{Choice, Words, settings};
use crate::web::words::{self, Markup};
use crate::web::{Frame, Ids, Page, Posted, Visitor, names, render_form};

const STALE: &str =
    "The run has moved on since that page was opened, so nothing was decided. This is how it stands now.";
const CORRECTIONS: Words = &[
    ("exclude", "Leave it out"),
    ("include", "Use it anyway"),
    ("keep", "Repair nothing in it"),
    ("target", "Make it the outcome"),
    ("time", "Order the rows by it"),
    ("group", "Group the rows by it"),
];

#[derive(Template)]
#[template(path = "web/run/decision.html")]
struct DecisionPage {
    frame: Frame,
    run: Heading,
    open: Option<Open>,
    sent: Sent,
    fault: Option<String>,
}

struct Open {
    title: &'static str,
    request: ApprovalRequest,
    asking: Option<Asking>,
    is_report: bool,
    claim: Claim,
    may_claim: bool,
    may_revoke: bool,
    expires: Option<Markup>,
    columns: Vec<Choice>,
    corrections: Vec<Choice>,
    tasks: Vec<Choice>,
}

/// Each with the time at which it ends.
enum Claim {
    Nobody,
    Mine(Markup),
    Lapsed(Markup),
    Another(String, Markup),
}

/// A question, with the answers that the visitor may give.
pub struct Asking {
    pub subject: Digest,
    pub text: String,
    /// The fields that its flags stand for.
    pub legend: String,
    /// Empty if they may give none.
    pub options: Vec<Choice>,
    /// Why some or all are not offered.
    pub limitation: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sent {
    action: String,
    subject: Option<Digest>,
    choice: String,
    note: String,
    reason: String,
    column: String,
    correction: String,
    task: String,
    positive: String,
}

impl Asking {
    pub fn of(request: &ApprovalRequest) -> Option<Self> {
        let question = request.question.as_ref()?;
        let words = |option: &str| match (question.topic, option) {
            (Topic::Budget, FINISH) => "Finish with the built-in playbooks".to_owned(),
            (Topic::Budget, RETRY) => "Try again".to_owned(),
            (Topic::Budget, limit) => format!("Raise the limit to {limit}"),
            (Topic::Task, "explain") => "Breakdown".to_owned(),
            (Topic::Task, task) => words::capital(task),
            (Topic::Target | Topic::Time, column) => column.to_owned(),
        };
        // The first answer about a budget is the one that spends nothing.
        let barred_from_spending = request.cannot_approve.as_ref().filter(|_| question.topic == Topic::Budget);
        let (offered, why) = match (&request.cannot_decide, barred_from_spending) {
            (Some(why), _) => (0, Some(why)),
            (None, Some(why)) => (1, Some(why)),
            (None, None) => (question.options.len(), None),
        };
        let options = question.options.iter().take(offered).enumerate();
        Some(Self {
            subject: request.pending.subject.clone(),
            text: question.text.clone(),
            legend: settings::legend(&question.text),
            options: options.map(|(at, option)| Choice::new(option, words(option), at == 0)).collect(),
            limitation: why.map(|why| words::sentence(why)),
        })
    }
}

pub async fn show(visitor: Visitor, Ids(id): Ids<RunId>) -> Page {
    page(&Opened::load(visitor, &id).await?, Sent::default(), None).await
}

async fn page(opened: &Opened, sent: Sent, fault: Option<String>) -> Page {
    let open = match approvals::request(&opened.visitor.caller, &opened.view.id).await? {
        Some(request) if matches!(opened.view.status, RunStatus::AwaitingAnswer | RunStatus::AwaitingApproval) => {
            Some(open(opened, request, &sent).await?)
        }
        _ => None,
    };
    let has_moved_on = sent.subject != opened.view.waiting_on;
    let fault = fault.map(|fault| if has_moved_on { STALE.to_owned() } else { fault });
    let (frame, run) = opened.top("", open.as_ref().map_or("Decision", |open| open.title)).await?;
    let page = DecisionPage { frame, run, open, sent, fault };
    render_form(&page, page.fault.is_some())
}

async fn open(opened: &Opened, mut request: ApprovalRequest, sent: &Sent) -> Page<Open> {
    let (visitor, pause) = (&opened.visitor, request.pending.pause);
    let claim = match request.pending.lease.as_ref().map(|lease| (lease, lease.holder == visitor.caller.identity.name))
    {
        Some((lease, true)) if lease.is_live(now()) => Claim::Mine(words::when(lease.until)),
        Some((lease, true)) => Claim::Lapsed(words::when(lease.until)),
        Some((lease, false)) if lease.is_live(now()) => Claim::Another(lease.holder.clone(), words::when(lease.until)),
        _ => Claim::Nobody,
    };
    if matches!(claim, Claim::Another(..)) && visitor.may(Role::Approver) && request.cannot_decide.is_some() {
        request.cannot_decide = Some("someone else is deciding".to_owned());
    }
    // Facts in a row that share a label show it once.
    let mut last = String::new();
    for fact in &mut request.summary.facts {
        if std::mem::replace(&mut last, fact.label.clone()) == fact.label {
            fact.label.clear();
        }
    }
    for why in [&mut request.cannot_decide, &mut request.cannot_approve].into_iter().flatten() {
        *why = words::sentence(why);
    }
    let column = |column: columns::Column| {
        Choice::new(&column.profile.name, &column.profile.name, column.profile.name == sent.column)
    };
    let retypes = settings::TYPES[1..]
        .iter()
        .map(|(kind, words)| (format!("retype:{kind}"), format!("Read it as {}", words.to_lowercase())));
    let corrections =
        CORRECTIONS.iter().map(|(value, words)| ((*value).to_owned(), (*words).to_owned())).chain(retypes);
    Ok(Open {
        title: names::request(pause),
        asking: Asking::of(&request),
        is_report: pause == Some(Pause::Report),
        claim,
        may_claim: visitor.may(Role::Approver),
        may_revoke: visitor.may(Role::Admin),
        expires: request.pending.expires_at.map(words::when),
        columns: columns::of(opened).await?.into_iter().map(column).collect(),
        corrections: corrections.map(|(value, words)| Choice::new(&value, words, value == sent.correction)).collect(),
        tasks: settings::TASKS[1..]
            .iter()
            .map(|(value, words)| Choice::new(*value, *words, *value == sent.task))
            .collect(),
        request,
    })
}

pub async fn decide(Ids(id): Ids<RunId>, Posted(visitor, sent): Posted<Sent>) -> Page {
    match carry_out(&visitor, &id, &sent).await {
        Err(refusal) => page(&Opened::load(visitor, &id).await?, sent, Some(refusal.mendable()?)).await,
        done => done,
    }
}

async fn carry_out(visitor: &Visitor, run: &RunId, sent: &Sent) -> Page {
    let caller = &visitor.caller;
    let subject = sent.subject.clone().ok_or_else(|| Kind::Malformed.because("the form does not say what was seen"))?;
    let action = match sent.action.as_str() {
        "answer" => Action::Answer { choice: sent.choice.clone() },
        "approve" => Action::Approve,
        "reject" => Action::Reject { reason: Some(sent.reason.clone()).filter(|reason| !reason.trim().is_empty()) },
        "changes" => Action::RequestChanges { note: sent.note.clone(), stage: None },
        "correct" => return go_to(&decisions::correct(caller, run, subject, sent.corrections()?).await?.view.id),
        lease => {
            let action = match lease {
                "claim" => LeaseAction::Claim,
                "renew" => LeaseAction::Renew,
                "release" => LeaseAction::Release,
                "revoke" => LeaseAction::Revoke,
                _ => return Err(Kind::Malformed.because("the form does not say what to do")),
            };
            approvals::lease(caller, run, subject, action).await?;
            return Ok(Redirect::to(&format!("/runs/{run}/decision")).into_response());
        }
    };
    decisions::decide(caller, run, subject, action, false).await?;
    go_to(run)
}

impl Sent {
    fn corrections(&self) -> Page<Vec<Correction>> {
        let of_column = match self.correction.split_once(':') {
            Some((kind, to)) => json!({"type": kind, "column": self.column, "to": to}),
            None => json!({"type": self.correction, "column": self.column}),
        };
        let parts = [
            (&self.column, of_column),
            (&self.task, json!({"type": "task", "task": self.task})),
            (&self.positive, json!({"type": "positive", "label": self.positive.trim()})),
        ];
        let given =
            Vec::from_iter(parts.into_iter().filter(|(field, _)| !field.trim().is_empty()).map(|(_, part)| part));
        if given.is_empty() {
            return Err(Kind::Invalid.because("nothing is changed yet; choose a column, or another kind of analysis"));
        }
        serde_json::from_value(given.into()).map_err(|error| Kind::Malformed.because(error.to_string()))
    }
}
