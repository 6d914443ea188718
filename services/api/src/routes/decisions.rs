//! Answers, approvals and edits. Each is made in the name of the caller's user.

use assay_contracts::api::{AnswerRequest, ApproveRequest, ChangesRequest, RejectRequest, Run};
use assay_contracts::budget::Limit;
use assay_contracts::control::RunView;
use assay_contracts::correction::{Correction, EditRequest};
use assay_contracts::plan::{Question, Topic};
use assay_contracts::request::{Action, Response};
use assay_contracts::stage::Outcome;
use assay_contracts::team::Role;
use assay_contracts::{Digest, RunId};
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use super::runs;
use crate::auth::Caller;
use crate::extract::{Document, Ids};
use crate::problem::{Kind, Reply};

type Decided = Reply<(StatusCode, Json<Run>)>;

fn accepted(run: Run) -> (StatusCode, Json<Run>) {
    (StatusCode::ACCEPTED, Json(run))
}

pub async fn answer(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<AnswerRequest>) -> Decided {
    decide(&caller, &run, body.subject, Action::Answer { choice: body.choice }, body.automatic).await.map(accepted)
}

pub async fn approve(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<ApproveRequest>) -> Decided {
    decide(&caller, &run, body.subject, Action::Approve, body.automatic).await.map(accepted)
}

pub async fn reject(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<RejectRequest>) -> Decided {
    decide(&caller, &run, body.subject, Action::Reject { reason: body.reason }, false).await.map(accepted)
}

pub async fn request_changes(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(ChangesRequest { subject, note, stage }): Document<ChangesRequest>,
) -> Decided {
    decide(&caller, &run, subject, Action::RequestChanges { note, stage }, false).await.map(accepted)
}

pub async fn edit(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<EditRequest>,
) -> Reply<impl IntoResponse> {
    let successor = correct(&caller, &run, body.subject, body.corrections).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/runs/{}", successor.view.id))], Json(successor)))
}

pub async fn decide(caller: &Caller, run: &RunId, subject: Digest, action: Action, automatic: bool) -> Reply<Run> {
    decide_by_link(caller, run, subject, action, automatic, None).await
}

/// `link` is the digest of the token that the decision spends.
pub async fn decide_by_link(
    caller: &Caller,
    run: &RunId,
    subject: Digest,
    action: Action,
    automatic: bool,
    link: Option<Digest>,
) -> Reply<Run> {
    caller.require(if matches!(action, Action::Answer { .. }) { Role::Analyst } else { Role::Approver })?;
    let view = take(caller, run).await?;
    if let Action::Answer { choice } = &action
        && caller.identity.role < Role::Approver
        && raises_budget(caller, &view, &subject, choice).await?
    {
        let why = "raising a budget needs the role approver; answer `finish`, or leave the question to an approver";
        return Err(Kind::Forbidden.because(why));
    }
    caller.nats.decide(run, &Response { subject, action, by: caller.identity.name.clone(), automatic }, link).await?;
    runs::describe(caller, caller.client().run(run).await?).await
}

/// Gives the run that takes this one's place.
pub async fn correct(caller: &Caller, run: &RunId, subject: Digest, corrections: Vec<Correction>) -> Reply<Run> {
    caller.require(Role::Approver)?;
    take(caller, run).await?;
    let successor = caller.client().edit(run, &subject, &caller.identity.name, &corrections).await?;
    caller.take(&successor.id).await?;
    runs::describe(caller, successor).await
}

async fn take(caller: &Caller, run: &RunId) -> Reply<RunView> {
    let view = caller.client().run(run).await?;
    if view.waiting_on.is_some() && !caller.take(run).await? {
        return Err(
            Kind::Conflict.because(format!("run {run} is open in a command on the server's machine; decide there"))
        );
    }
    Ok(view)
}

/// It reads the question that the answer names, and not the one that waits, which may change meanwhile.
async fn raises_budget(caller: &Caller, run: &RunView, subject: &Digest, choice: &str) -> Reply<bool> {
    let asked = Outcome::Asked { question: subject.clone() };
    if !run.history.iter().any(|attempt| attempt.outcome == asked) {
        return Err(
            Kind::Conflict.because(format!("run {} is not waiting for an answer to that; look at it again", run.id))
        );
    }
    let question: Question = caller.client().document(subject).await?;
    Ok(question.topic == Topic::Budget && Limit::parse(&assay_client::checks::option(&question, choice)?).is_some())
}
