//! Answers and sign-off. Each is made in the name of the caller's key.

use assay_contracts::api::{AnswerRequest, ApproveRequest, ChangesRequest, RejectRequest, Run};
use assay_contracts::request::{Action, Response};
use assay_contracts::{Digest, RunId};
use axum::Json;
use axum::http::StatusCode;

use super::runs;
use crate::auth::Caller;
use crate::extract::{Document, Ids};
use crate::problem::{Kind, Reply};

type Decided = Reply<(StatusCode, Json<Run>)>;

pub async fn answer(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<AnswerRequest>) -> Decided {
    decide(caller, run, body.subject, Action::Answer { choice: body.choice }, body.automatic).await
}

pub async fn approve(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<ApproveRequest>) -> Decided {
    decide(caller, run, body.subject, Action::Approve, body.automatic).await
}

pub async fn reject(caller: Caller, Ids(run): Ids<RunId>, Document(body): Document<RejectRequest>) -> Decided {
    decide(caller, run, body.subject, Action::Reject { reason: body.reason }, false).await
}

pub async fn request_changes(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<ChangesRequest>,
) -> Decided {
    decide(caller, run, body.subject, Action::RequestChanges { note: body.note }, false).await
}

async fn decide(caller: Caller, run: RunId, subject: Digest, action: Action, automatic: bool) -> Decided {
    let client = caller.client();
    if client.run(&run).await?.waiting_on.is_some() && !caller.take(&run).await? {
        return Err(
            Kind::Conflict.because(format!("run {run} is open in a command on the server's machine; decide there"))
        );
    }
    client.respond(&run, &Response { subject, action, by: caller.identity.name.clone(), automatic }).await?;
    Ok((StatusCode::ACCEPTED, Json(runs::describe(&caller, client.run(&run).await?).await?)))
}
