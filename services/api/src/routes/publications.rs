//! Withdrawing and superseding published reports. Their bytes never change; a row beside them says how they stand.

use assay_bus::now;
use assay_contracts::RunId;
use assay_contracts::channel::Happening;
use assay_contracts::oversight::{Retraction, Standing, SupersedeRequest, WithdrawRequest};
use assay_contracts::team::Role;
use assay_db::audit::{self, Act};
use assay_db::entities::{publication, retraction};
use assay_db::oversight;
use axum::Json;
use axum::http::{HeaderMap, HeaderValue, header};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter};

use crate::auth::Caller;
use crate::extract::{Document, Ids};
use crate::problem::{Kind, Reply};

const STANDING_HEADER: &str = "assay-standing";

pub async fn get(caller: Caller, Ids(run): Ids<RunId>) -> Reply<Json<Standing>> {
    standing(&caller, &run).await.map(Json)
}

pub async fn withdraw(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<WithdrawRequest>,
) -> Reply<Json<Standing>> {
    retract(&caller, &run, None, body.reason).await.map(Json)
}

pub async fn supersede(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Document(body): Document<SupersedeRequest>,
) -> Reply<Json<Standing>> {
    retract(&caller, &run, Some(body.successor), body.reason).await.map(Json)
}

pub async fn standing(caller: &Caller, run: &RunId) -> Reply<Standing> {
    match find(&**caller.database(), caller, run).await? {
        Some(standing) => Ok(standing),
        None => {
            let status = caller.client().run(run).await?.status;
            Err(Kind::Conflict.because(format!("run {run} is not published: its status is {status}")))
        }
    }
}

/// With no successor, it withdraws. A superseded report can still be withdrawn, but nothing can be taken back.
pub async fn retract(caller: &Caller, run: &RunId, successor: Option<RunId>, reason: String) -> Reply<Standing> {
    caller.require(Role::Approver)?;
    standing(caller, run).await?;
    assay_client::checks::text("the reason", &reason)?;
    if reason.contains('\0') {
        return Err(Kind::Invalid.because("the reason holds a NUL character"));
    }
    let (tenant, by) = (caller.tenant(), &caller.identity.name);
    let transaction = audit::begin(caller.database(), tenant).await?;
    let gone = || Kind::NotFound.because(format!("there is no run {run}"));
    let before = find(&transaction, caller, run).await?.ok_or_else(gone)?;
    match &before.retraction {
        Some(done) if done.successor == successor => return Ok(before),
        Some(done) if successor.is_some() => {
            return Err(Kind::Conflict.because(format!("the report of run {run} is already {done}")));
        }
        _ => {}
    }
    if let Some(successor) = &successor {
        let stands = find(&transaction, caller, successor).await?.is_some_and(|other| other.retraction.is_none());
        if successor == run || !stands {
            return Err(Kind::Invalid.because("the successor must be another run, whose published report still stands"));
        }
    }
    let row = retraction::Model {
        run: run.to_string(),
        tenant: tenant.to_string(),
        at: now(),
        successor: successor.as_ref().map(RunId::to_string),
        actor: by.clone(),
        reason,
    };
    retraction::Entity::delete_by_id(run.as_str()).exec(&transaction).await?;
    retraction::Entity::insert(row.into_active_model()).exec_without_returning(&transaction).await?;
    let (act, happening) = match &successor {
        Some(successor) => (Act::new("report_superseded").about(successor.as_str()), Happening::Superseded),
        None => (Act::new("report_withdrawn").about(before.publication.as_str()), Happening::Withdrawn),
    };
    audit::append(&transaction, tenant, act.of(run).by(by)).await?;
    oversight::announce(&transaction, tenant, happening, run, None).await?;
    transaction.commit().await?;
    standing(caller, run).await
}

async fn find(connection: &impl ConnectionTrait, caller: &Caller, run: &RunId) -> Reply<Option<Standing>> {
    let own =
        publication::Entity::find_by_id(run.as_str()).filter(publication::Column::Tenant.eq(caller.tenant().as_str()));
    let Some(publication) = own.one(connection).await? else { return Ok(None) };
    let row = retraction::Entity::find_by_id(run.as_str()).one(connection).await?;
    Ok(Some(Standing {
        run: run.clone(),
        publication: publication.digest.parse()?,
        published_at: publication.at,
        retraction: row.as_ref().map(oversight::retraction_of).transpose()?,
        by: row.as_ref().map(|row| row.actor.clone()),
        reason: row.map(|row| row.reason),
    }))
}

/// For each file of a report that no longer stands.
pub fn headers(retraction: Option<&Retraction>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if let Some(Retraction { kind, successor, .. }) = retraction {
        headers.insert(STANDING_HEADER, HeaderValue::from_static(kind.name()));
        let link = successor.as_ref().map(|run| format!("</v1/runs/{run}/report>; rel=\"successor-version\""));
        headers.extend(link.and_then(|link| HeaderValue::try_from(link).ok()).map(|link| (header::LINK, link)));
    }
    headers
}
