//! What waits for a person, and who has claimed it.

use assay_contracts::api::Page;
use assay_contracts::approval::LeaseAction;
use assay_contracts::oversight::{ApprovalRequest, InboxItem, LeaseRequest, Pause, Pending, ReleaseRequest};
use assay_contracts::team::Role;
use assay_contracts::{Digest, Millis, RunId};
use axum::Json;

pub use super::publications::{retract, standing};
use crate::auth::Caller;
use crate::extract::{Document, Ids, Limit, Paging, Parameters};
use crate::problem::{Kind, Reply};

pub async fn list(caller: Caller, Parameters(paging): Parameters<Paging<String>>) -> Reply<Json<Page<InboxItem>>> {
    inbox(&caller, paging.cursor, paging.limit).await.map(Json)
}

pub async fn get(caller: Caller, Ids(run): Ids<RunId>) -> Reply<Json<Option<ApprovalRequest>>> {
    request(&caller, &run).await.map(Json)
}

pub async fn claim(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<LeaseRequest>,
) -> Reply<Json<Pending>> {
    lease(&caller, &run, body.subject, LeaseAction::Claim).await.map(Json)
}

pub async fn renew(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<LeaseRequest>,
) -> Reply<Json<Pending>> {
    lease(&caller, &run, body.subject, LeaseAction::Renew).await.map(Json)
}

pub async fn release(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<ReleaseRequest>,
) -> Reply<Json<Pending>> {
    let action = if body.force { LeaseAction::Revoke } else { LeaseAction::Release };
    lease(&caller, &run, body.subject, action).await.map(Json)
}

/// Oldest first.
pub async fn inbox(caller: &Caller, cursor: Option<String>, limit: Limit) -> Reply<Page<InboxItem>> {
    let position = |cursor: String| {
        let parsed =
            cursor.split_once('.').and_then(|(at, run)| at.parse::<Millis>().ok().zip(run.parse::<RunId>().ok()));
        parsed.ok_or_else(|| Kind::Malformed.because("the cursor is not one that this list gave"))
    };
    let items = caller.nats.inbox_after(cursor.map(position).transpose()?, limit.to_fetch()).await?;
    Ok(limit.page(items, |item| format!("{}.{}", item.pending.opened_at, item.pending.run)))
}

/// None if the run waits for nobody.
pub async fn request(caller: &Caller, run: &RunId) -> Reply<Option<ApprovalRequest>> {
    let Some(mut request) = caller.client().approval_request(run, &caller.identity.name).await? else {
        return Ok(None);
    };
    let (to_decide, to_approve) = match request.pending.pause {
        None => (Role::Analyst, Role::Analyst),
        Some(Pause::Overspend) => (Role::Analyst, Role::Approver),
        Some(_) => (Role::Approver, Role::Approver),
    };
    let lacks = |role| caller.require(role).err().map(|error| error.detail);
    request.cannot_decide = lacks(to_decide).or(request.cannot_decide);
    request.cannot_approve = lacks(to_approve).or(request.cannot_approve);
    Ok(Some(request))
}

pub async fn lease(caller: &Caller, run: &RunId, subject: Digest, action: LeaseAction) -> Reply<Pending> {
    caller.require(if action == LeaseAction::Revoke { Role::Admin } else { Role::Approver })?;
    Ok(caller.client().lease(run, &subject, &caller.identity.name, action).await?)
}
