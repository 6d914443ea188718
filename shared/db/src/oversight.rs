//! What other services may read of the approval service's tables, and add to them.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_bus::now;
use assay_contracts::channel::{ChannelKind, Happening};
use assay_contracts::oversight::{ApprovalPolicy, Retraction, RetractionKind};
use assay_contracts::team::Role;
use assay_contracts::{MessageId, RunId, TenantId};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter};

use crate::entities::{channel, delivery, policy, retraction};
use crate::people;

/// The state of a delivery that is still to be sent.
pub const PENDING: &str = "pending";

pub async fn policy(connection: &impl ConnectionTrait, tenant: &TenantId) -> Result<ApprovalPolicy> {
    let row = policy::Entity::find_by_id(tenant.as_str()).one(connection).await?;
    Ok(row.map(|row| serde_json::from_str(&row.policy)).transpose()?.unwrap_or_default())
}

pub async fn retraction(connection: &impl ConnectionTrait, run: &RunId) -> Result<Option<Retraction>> {
    Ok(retractions(connection, vec![run.clone()]).await?.remove(run))
}

pub async fn retractions(connection: &impl ConnectionTrait, runs: Vec<RunId>) -> Result<BTreeMap<RunId, Retraction>> {
    if runs.is_empty() {
        return Ok(BTreeMap::new());
    }
    let query = retraction::Entity::find().filter(retraction::Column::Run.is_in(runs.iter().map(RunId::to_string)));
    query.all(connection).await?.iter().map(|row| Ok((row.run.parse()?, retraction_of(row)?))).collect()
}

pub fn retraction_of(row: &retraction::Model) -> Result<Retraction> {
    let successor = row.successor.clone().map(RunId::try_from).transpose()?;
    let kind = if successor.is_some() { RetractionKind::Superseded } else { RetractionKind::Withdrawn };
    Ok(Retraction { kind, at: row.at, successor })
}

/// Queues the news for each of the tenant's channels, to be sent if the transaction commits.
pub async fn announce(
    transaction: &DatabaseTransaction,
    tenant: &TenantId,
    happening: Happening,
    run: &RunId,
    request: Option<i64>,
) -> Result<()> {
    let channels = channel::Entity::find()
        .filter(channel::Column::Tenant.eq(tenant.as_str()))
        .filter(channel::Column::DisabledAt.is_null())
        .all(transaction)
        .await?;
    let is_overdue = matches!(happening, Happening::Escalated | Happening::Expired);
    for channel in channels.iter().filter(|channel| is_overdue || !channel.escalations_only) {
        // People hear of what needs them, and of reports. Programs hear of each decision too.
        if happening != Happening::Decided
            || serde_json::from_str::<ChannelKind>(&channel.kind)? == ChannelKind::Webhook
        {
            enqueue(transaction, channel, happening, Some(run), request).await?;
        }
    }
    Ok(())
}

/// One delivery, or for a channel to every approver, one for each who has an address.
pub async fn enqueue(
    transaction: &DatabaseTransaction,
    channel: &channel::Model,
    happening: Happening,
    run: Option<&RunId>,
    request: Option<i64>,
) -> Result<Vec<delivery::Model>> {
    let mut recipients = vec![channel.user_name.clone()];
    if channel.address.is_none() && channel.user_name.is_none() {
        let approvers = people::with_role(transaction, &channel.tenant.parse()?, Role::Approver).await?;
        recipients = approvers.into_iter().filter(|user| user.email.is_some()).map(|user| Some(user.name)).collect();
    }
    let (created_at, mut rows) = (now(), Vec::new());
    for user_name in recipients {
        let row = delivery::Model {
            id: format!("msg_{}", MessageId::random()),
            tenant: channel.tenant.clone(),
            channel: channel.id.clone(),
            user_name,
            happening: serde_json::to_string(&happening)?,
            run: run.map(RunId::to_string),
            request,
            created_at,
            state: PENDING.to_owned(),
            attempts: 0,
            due_at: Some(created_at),
            error: None,
        };
        delivery::Entity::insert(row.clone().into_active_model()).exec_without_returning(transaction).await?;
        rows.push(row);
    }
    Ok(rows)
}
