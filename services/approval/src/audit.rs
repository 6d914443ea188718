//! The audit trail. Each entry is written in the transaction of the act that it records.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::approval::{AuditEntry, Decision};
use assay_contracts::{RunId, TenantId};
use assay_db::Database;
use assay_db::entities::audit::{ActiveModel, Column, Entity, Model};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, NotSet, QueryFilter, QueryOrder, Set};

pub async fn append(
    transaction: &DatabaseTransaction,
    tenant: &TenantId,
    run: &RunId,
    action: &str,
    subject: &str,
    decision: Option<&Decision>,
) -> Result<()> {
    let row = ActiveModel {
        id: NotSet,
        tenant: Set(tenant.to_string()),
        run: Set(run.to_string()),
        at: Set(now()),
        action: Set(action.to_owned()),
        subject: Set(subject.to_owned()),
        actor: Set(decision.map(|decision| decision.by.clone())),
        automatic: Set(decision.is_some_and(|decision| decision.automatic)),
    };
    Entity::insert(row).exec_without_returning(transaction).await?;
    Ok(())
}

pub async fn trail(database: &Database, tenant: &TenantId, run: &RunId) -> Result<Vec<AuditEntry>> {
    let query = Entity::find().filter(Column::Tenant.eq(tenant.as_str())).filter(Column::Run.eq(run.as_str()));
    let entry = |row: Model| {
        Ok(AuditEntry {
            at: row.at,
            action: row.action,
            subject: row.subject.parse()?,
            by: row.actor,
            automatic: row.automatic,
        })
    };
    query.order_by_asc(Column::Id).all(&**database).await?.into_iter().map(entry).collect()
}
