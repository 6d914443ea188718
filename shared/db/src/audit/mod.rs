//! The audit trail: a chain of entries for each tenant, each written in the transaction of the act that it records.
//!
//! An entry holds ids, digests and fixed words. A person is a salted hash, so erasing their name breaks no link.

mod check;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use assay_bus::now;
use assay_contracts::audit::AuditEntry;
use assay_contracts::{Digest, MessageId, Millis, RunId, TenantId};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, IntoActiveModel, QueryFilter,
    QueryOrder, QuerySelect, QueryTrait, Set, Statement,
};

pub use self::check::{Checker, check};
use crate::Database;
use crate::entities::audit_entry::{Column, Entity, Model};
use crate::entities::{audit_actor, audit_head};

const LONGEST_SUBJECT: usize = 128;

/// What is recorded. Its words are `'static` so that no user's text can be among them.
#[derive(Clone, Copy, Debug)]
pub struct Act<'a> {
    pub action: &'static str,
    pub run: Option<&'a RunId>,
    pub subject: Option<&'a str>,
    pub detail: Option<&'static str>,
    pub by: Option<&'a str>,
    pub automatic: bool,
}

impl<'a> Act<'a> {
    pub fn new(action: &'static str) -> Self {
        Self { action, run: None, subject: None, detail: None, by: None, automatic: false }
    }

    pub fn of(self, run: &'a RunId) -> Self {
        Self { run: Some(run), ..self }
    }

    /// An id or a digest. For a person, see [`person`].
    pub fn about(self, subject: &'a str) -> Self {
        Self { subject: Some(subject), ..self }
    }

    pub fn detail(self, detail: &'static str) -> Self {
        Self { detail: Some(detail), ..self }
    }

    pub fn by(self, name: &'a str) -> Self {
        self.by_any(Some(name))
    }

    pub fn by_any(self, by: Option<&'a str>) -> Self {
        Self { by, ..self }
    }
}

/// A transaction that has the tenant's trail to itself, and so runs beside no other act of the tenant.
pub async fn begin(database: &Database, tenant: &TenantId) -> Result<DatabaseTransaction> {
    let transaction = database.write().await?;
    lock(&transaction, tenant).await?;
    Ok(transaction)
}

/// Until the transaction ends. In SQLite every writer is alone already.
async fn lock(transaction: &impl ConnectionTrait, tenant: &TenantId) -> Result<()> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        let (sql, name) = ("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", format!("audit {tenant}"));
        transaction.execute_raw(Statement::from_sql_and_values(DbBackend::Postgres, sql, [name.into()])).await?;
    }
    Ok(())
}

pub async fn append(transaction: &DatabaseTransaction, tenant: &TenantId, act: Act<'_>) -> Result<()> {
    lock(transaction, tenant).await?;
    append_at(transaction, tenant, act, now()).await
}

pub(crate) async fn append_at(
    transaction: &impl ConnectionTrait,
    tenant: &TenantId,
    act: Act<'_>,
    at: Millis,
) -> Result<()> {
    let is_id = |text: &str| {
        text.len() <= LONGEST_SUBJECT && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    ensure!(act.subject.is_none_or(is_id), "the subject of an audit entry must be an id or a digest");
    let actor = match act.by {
        Some(name) => Some(pseudonym(transaction, tenant, name).await?),
        None => None,
    };
    let last = audit_head::Entity::find_by_id(tenant.as_str()).one(transaction).await?;
    let mut row = Model {
        tenant: tenant.to_string(),
        sequence: last.as_ref().map_or(0, |head| head.sequence) + 1,
        at,
        action: act.action.to_owned(),
        run: act.run.map(RunId::to_string),
        subject: act.subject.map(str::to_owned),
        detail: act.detail.map(str::to_owned),
        actor,
        automatic: act.automatic,
        previous: last.as_ref().map(|head| head.hash.clone()).unwrap_or_default(),
        hash: String::new(),
    };
    row.hash = hash_of(&entry(row.clone(), &BTreeMap::new())?).to_string();
    let head =
        audit_head::ActiveModel { sequence: Set(row.sequence), hash: Set(row.hash.clone()), ..Default::default() };
    if last.is_some() {
        let update = audit_head::Entity::update_many().set(head);
        update.filter(audit_head::Column::Tenant.eq(tenant.as_str())).exec(transaction).await?;
    } else {
        let head = audit_head::ActiveModel { tenant: Set(tenant.to_string()), ..head };
        audit_head::Entity::insert(head).exec_without_returning(transaction).await?;
    }
    Entity::insert(row.into_active_model()).exec_without_returning(transaction).await?;
    Ok(())
}

/// What stands for a name in the trail.
pub async fn person(transaction: &DatabaseTransaction, tenant: &TenantId, name: &str) -> Result<String> {
    lock(transaction, tenant).await?;
    pseudonym(transaction, tenant, name).await
}

async fn pseudonym(transaction: &impl ConnectionTrait, tenant: &TenantId, name: &str) -> Result<String> {
    if let Some(known) = audit_actor::Entity::find_by_id((tenant.to_string(), name.to_owned())).one(transaction).await?
    {
        return Ok(known.id);
    }
    let salt = MessageId::random().to_string();
    let id = actor_of(&salt, name).to_string();
    let row = audit_actor::Model { tenant: tenant.to_string(), name: name.to_owned(), salt, id: id.clone() };
    audit_actor::Entity::insert(row.into_active_model()).exec_without_returning(transaction).await?;
    Ok(id)
}

/// Their entries stay valid, and no longer say who they were.
pub async fn forget(connection: &impl ConnectionTrait, tenant: &TenantId, name: &str) -> Result<()> {
    audit_actor::Entity::delete_by_id((tenant.to_string(), name.to_owned())).exec(connection).await?;
    Ok(())
}

/// Oldest first, from the entry after `after`.
pub async fn page(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    run: Option<&RunId>,
    after: u64,
    limit: u64,
) -> Result<Vec<AuditEntry>> {
    let (rows, actors) = stored(connection, tenant, run, after, limit).await?;
    rows.into_iter().map(|row| entry(row, &actors)).collect()
}

type Actors = BTreeMap<String, audit_actor::Model>;

async fn stored(
    connection: &impl ConnectionTrait,
    tenant: &TenantId,
    run: Option<&RunId>,
    after: u64,
    limit: u64,
) -> Result<(Vec<Model>, Actors)> {
    let rows = Entity::find()
        .filter(Column::Tenant.eq(tenant.as_str()))
        .apply_if(run, |query, run| query.filter(Column::Run.eq(run.as_str())))
        .filter(Column::Sequence.gt(i64::try_from(after).unwrap_or(i64::MAX)))
        .order_by_asc(Column::Sequence)
        .limit(limit)
        .all(connection)
        .await?;
    let actors = audit_actor::Entity::find()
        .filter(audit_actor::Column::Tenant.eq(tenant.as_str()))
        .filter(audit_actor::Column::Id.is_in(rows.iter().filter_map(|row| row.actor.clone())))
        .all(connection)
        .await?;
    Ok((rows, actors.into_iter().map(|actor| (actor.id.clone(), actor)).collect()))
}

fn entry(row: Model, actors: &Actors) -> Result<AuditEntry> {
    let known = row.actor.as_ref().and_then(|id| actors.get(id));
    Ok(AuditEntry {
        tenant: row.tenant.parse()?,
        sequence: row.sequence.try_into()?,
        at: row.at,
        action: row.action,
        run: row.run.map(RunId::try_from).transpose()?,
        subject: row.subject,
        detail: row.detail,
        actor: row.actor,
        automatic: row.automatic,
        previous: row.previous,
        hash: row.hash,
        by: known.map(|actor| actor.name.clone()),
        salt: known.map(|actor| actor.salt.clone()),
    })
}

fn actor_of(salt: &str, name: &str) -> Digest {
    Digest::of(format!("{salt}{name}"))
}

/// Exports are checked by other programs too, so this is a format: docs/approvals.md states it.
fn hash_of(entry: &AuditEntry) -> Digest {
    let AuditEntry { tenant, sequence, at, action, run, subject, detail, actor, automatic, previous, .. } = entry;
    Digest::of(
        serde_json::json!([tenant, sequence, at, action, run, subject, detail, actor, automatic, previous]).to_string(),
    )
}
