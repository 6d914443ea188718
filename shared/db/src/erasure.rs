//! The database's part in an erasure. Each step is one transaction, and safe to repeat after a crash.
//!
//! A tombstone comes first, and from then on nothing new may derive from its subject. The rows go next, from every
//! table in the registry. The caller then sweeps the store, and marks the tombstone finished.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use assay_bus::now;
use assay_contracts::erasure::{Erasable, Tombstone};
use assay_contracts::{Millis, TenantId};
use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, QueryFilter, QueryOrder, Select, Set,
    Statement, TryInsertResult,
};

use crate::audit::{self, Act};
use crate::entities::tombstone::{ActiveModel, Column, Entity, Model};
use crate::entities::{dataset, tenant};
use crate::registry::{NAMES_IN_KEPT_ROWS, TABLES, Table};
use crate::sql::{execute, texts};
use crate::{Database, tenancy};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub tenant: TenantId,
    pub kind: Erasable,
    pub id: String,
}

/// An erasure that was asked for, and is not finished.
#[derive(Clone, Debug)]
pub struct Pending {
    pub subject: Subject,
    pub by: Option<String>,
    /// None while its rows remain.
    pub quiet_at: Option<Millis>,
}

impl Subject {
    pub fn new(tenant: &TenantId, kind: Erasable, id: impl ToString) -> Self {
        Self { tenant: tenant.clone(), kind, id: id.to_string() }
    }

    fn row(&self) -> Select<Entity> {
        Entity::find_by_id((self.tenant.to_string(), self.kind.name().to_owned(), self.id.clone()))
    }

    pub async fn tombstone(&self, connection: &impl ConnectionTrait) -> Result<Option<Tombstone>> {
        let Some(row) = self.row().one(connection).await? else { return Ok(None) };
        let family = of_tenant(&self.tenant).filter(Column::Cause.eq(&row.cause)).order_by_asc(Column::Id);
        let derived = family.all(connection).await?.into_iter().map(|member| member.id);
        Ok(Some(Tombstone {
            derived: derived.filter(|id| row.id == row.cause && *id != row.id).collect(),
            id: row.id,
            kind: self.kind,
            by: row.actor,
            requested_at: row.requested_at,
            finished_at: row.finished_at,
        }))
    }

    /// Leaves the tombstone. The transaction must be from [`tenancy::alone`].
    pub async fn condemn(&self, transaction: &DatabaseTransaction, by: Option<&str>) -> Result<()> {
        if self.row().one(transaction).await?.is_some_and(|earlier| earlier.finished_at.is_none()) {
            return Ok(());
        }
        // A dataset can be uploaded again after its erasure, and erased again.
        let mut afresh = OnConflict::columns([Column::Tenant, Column::Kind, Column::Id]);
        afresh.update_columns([Column::Cause, Column::Actor, Column::RequestedAt, Column::QuietAt, Column::FinishedAt]);
        Entity::insert(self.stone(self.kind, &self.id, by))
            .on_conflict(afresh)
            .exec_without_returning(transaction)
            .await?;
        if self.kind == Erasable::Tenant {
            let erased = tenant::Entity::update_many().col_expr(tenant::Column::ErasedAt, Expr::value(now()));
            erased.filter(tenant::Column::Tenant.eq(&self.id)).exec(transaction).await?;
        }
        let run = if self.kind == Erasable::Run { Some(self.id.parse()?) } else { None };
        let act = Act::new(if by.is_some() { "erased" } else { "erased_by_retention" }).about(&self.id);
        audit::append(transaction, &self.tenant, Act { run: run.as_ref(), ..act.detail(self.kind.name()).by_any(by) })
            .await
    }

    fn stone(&self, kind: Erasable, id: &str, by: Option<&str>) -> ActiveModel {
        ActiveModel {
            tenant: Set(self.tenant.to_string()),
            kind: Set(kind.name().to_owned()),
            id: Set(id.to_owned()),
            cause: Set(self.id.clone()),
            actor: Set(by.map(str::to_owned)),
            requested_at: Set(now()),
            quiet_at: Set(None),
            finished_at: Set(None),
        }
    }

    /// Whether it is one of the tenant's runs, conversations or turns.
    pub async fn is_an_owner(&self, connection: &impl ConnectionTrait) -> Result<bool> {
        for table in TABLES.iter().filter(|table| table.owner() == Some("id")) {
            let sql = format!("SELECT id FROM {} WHERE {} AND id = $2", table.name, table.in_tenant());
            if !texts(connection, &sql, vec![self.tenant.as_str().into(), self.id.as_str().into()]).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The runs, conversations and turns that go with it. A run is among its own.
    pub async fn owners(&self, connection: &impl ConnectionTrait) -> Result<BTreeSet<String>> {
        let tenant = || self.tenant.as_str().into();
        let (mut found, mut unexplored) = match self.kind {
            Erasable::Dataset => (BTreeSet::new(), vec![self.id.clone()]),
            Erasable::Run => (BTreeSet::from([self.id.clone()]), vec![self.id.clone()]),
            Erasable::Tenant => (BTreeSet::new(), Vec::new()),
        };
        for table in TABLES.iter().filter(|table| self.kind == Erasable::Tenant && table.owner() == Some("id")) {
            let sql = format!("SELECT id FROM {} WHERE {}", table.name, table.in_tenant());
            found.extend(texts(connection, &sql, vec![tenant()]).await?);
        }
        while let Some(id) = unexplored.pop() {
            for table in TABLES {
                let Some((owner, source)) = table.owner().zip(table.deriving_from) else { continue };
                let (name, in_tenant, narrowed) = (table.name, table.in_tenant(), table.only_where);
                let sql = format!("SELECT {owner} FROM {name} WHERE {in_tenant} AND {source} = $2 AND ({narrowed})");
                let derived = texts(connection, &sql, vec![tenant(), id.as_str().into()]).await?;
                unexplored.extend(derived.into_iter().filter(|owner| found.insert(owner.clone())));
            }
        }
        Ok(found)
    }
}

impl Pending {
    /// Deletes every row of the subject and of what derives from it, and returns the owners that went. None if
    /// another replica has done so. The transaction must be from [`tenancy::alone`].
    pub async fn remove_rows(
        &self,
        transaction: &DatabaseTransaction,
        quiet_at: Millis,
    ) -> Result<Option<BTreeSet<String>>> {
        let subject = &self.subject;
        if subject.row().one(transaction).await?.is_none_or(|row| row.quiet_at.is_some()) {
            return Ok(None);
        }
        let owners = subject.owners(transaction).await?;
        for owner in &owners {
            let stone = Entity::insert(subject.stone(Erasable::Run, owner, self.by.as_deref()));
            let is_new = stone.on_conflict_do_nothing().exec_without_returning(transaction).await?;
            // So that a published run's own trail says what became of it.
            if matches!(is_new, TryInsertResult::Inserted(1)) && subject.kind == Erasable::Dataset {
                let run = owner.parse()?;
                let act = Act::new("erased").of(&run).about(&subject.id).detail("derived").by_any(self.by.as_deref());
                audit::append(transaction, &subject.tenant, act).await?;
            }
        }
        if subject.kind == Erasable::Dataset {
            dataset::Entity::delete_by_id((subject.tenant.to_string(), subject.id.clone())).exec(transaction).await?;
        }
        remove_rows_of_the_erased(transaction, &subject.tenant).await?;
        self.mark(transaction, Column::QuietAt, quiet_at).await?;
        Ok(Some(owners))
    }

    /// Goes back a step if something has come to derive from the subject: a request can be checked before the tombstone,
    /// and stored after the rows went.
    pub async fn reopen_if_overtaken(&mut self, connection: &impl ConnectionTrait) -> Result<()> {
        let Subject { tenant, id, .. } = &self.subject;
        if self.quiet_at.is_some() && self.subject.owners(connection).await?.iter().any(|owner| owner != id) {
            let sql = "UPDATE tombstones SET quiet_at = NULL WHERE tenant = $1 AND id = $2 AND finished_at IS NULL";
            execute(connection, sql, vec![tenant.as_str().into(), id.as_str().into()]).await?;
            self.quiet_at = None;
        }
        Ok(())
    }

    pub async fn finish(&self, connection: &impl ConnectionTrait) -> Result<()> {
        self.mark(connection, Column::FinishedAt, now()).await
    }

    async fn mark(&self, connection: &impl ConnectionTrait, column: Column, time: Millis) -> Result<()> {
        let family = Entity::update_many()
            .filter(Column::Tenant.eq(self.subject.tenant.as_str()))
            .filter(Column::Cause.eq(&self.subject.id));
        family.filter(column.is_null()).col_expr(column, Expr::value(time)).exec(connection).await?;
        Ok(())
    }
}

/// Also removes the rows that a late worker has added since the last time. The transaction must be from
/// [`tenancy::alone`].
pub async fn remove_rows_of_the_erased(connection: &DatabaseTransaction, tenant: &TenantId) -> Result<()> {
    let is_all = Subject::new(tenant, Erasable::Tenant, tenant).row().one(connection).await?.is_some();
    for table in Table::erasable() {
        let narrowed = match table.owner() {
            _ if is_all => "TRUE".to_owned(),
            Some(owner) => format!("{owner} IN (SELECT id FROM tombstones WHERE tenant = $1 AND kind = 'run')"),
            None => continue,
        };
        let sql = format!("DELETE FROM {} WHERE {} AND {narrowed}", table.name, table.in_tenant());
        execute(connection, &sql, vec![tenant.as_str().into()]).await?;
    }
    for sql in NAMES_IN_KEPT_ROWS.iter().filter(|_| is_all) {
        execute(connection, sql, vec![tenant.as_str().into()]).await?;
    }
    Ok(())
}

fn of_tenant(tenant: &TenantId) -> Select<Entity> {
    Entity::find().filter(Column::Tenant.eq(tenant.as_str()))
}

/// Whether a run, conversation or dataset with this id was erased. A dataset may have been uploaded again since.
pub async fn is_erased(connection: &impl ConnectionTrait, tenant: &TenantId, id: &str) -> Result<bool> {
    let kinds = Column::Kind.is_in([Erasable::Dataset.name(), Erasable::Run.name()]);
    Ok(of_tenant(tenant).filter(kinds).filter(Column::Id.eq(id)).one(connection).await?.is_some())
}

/// Whether nothing new may derive from one of these ids. The answer holds until the end of a transaction from
/// [`tenancy::shared`] or [`tenancy::alone`].
pub async fn forbids(connection: &impl ConnectionTrait, tenant: &TenantId, ids: &[&str]) -> Result<bool> {
    let named = Column::Id.is_in(ids.iter().copied().chain([tenant.as_str()]));
    let stones = of_tenant(tenant).filter(Column::Kind.is_in(Erasable::ALL.map(Erasable::name))).filter(named);
    Ok(stones.all(connection).await?.iter().any(|stone| match kind_of(stone) {
        Erasable::Tenant => true,
        Erasable::Run => ids.contains(&stone.id.as_str()),
        Erasable::Dataset => stone.finished_at.is_none(),
    }))
}

fn kind_of(row: &Model) -> Erasable {
    Erasable::ALL.into_iter().find(|kind| kind.name() == row.kind).unwrap_or(Erasable::Run)
}

/// Every tenant's, oldest first.
pub async fn pending(database: &Database) -> Result<Vec<Pending>> {
    let rows = Entity::find().filter(Column::FinishedAt.is_null()).order_by_asc(Column::RequestedAt);
    let asked = rows.all(&**database).await?.into_iter().filter(|row| row.id == row.cause);
    let describe = |row: Model| {
        let subject = Subject::new(&row.tenant.parse()?, kind_of(&row), &row.id);
        Ok(Pending { subject, by: row.actor, quiet_at: row.quiet_at })
    };
    asked.map(describe).collect()
}

pub async fn owners_erased(database: &Database, tenant: &TenantId) -> Result<BTreeSet<String>> {
    let sql = "SELECT id FROM tombstones WHERE tenant = $1 AND kind = 'run'";
    Ok(texts(&**database, sql, vec![tenant.as_str().into()]).await?.into_iter().collect())
}

/// When the tenant last began to erase something.
pub async fn latest(database: &Database, tenant: &TenantId) -> Result<Option<Millis>> {
    Ok(of_tenant(tenant).order_by_desc(Column::RequestedAt).one(&**database).await?.map(|row| row.requested_at))
}

/// Condemns the runs, conversations and datasets that nothing has touched since `cutoff`, unless something newer
/// derives from them. Returns how many.
pub async fn condemn_expired(database: &Database, tenant: &TenantId, cutoff: Millis) -> Result<u64> {
    let transaction = tenancy::alone(database, tenant).await?;
    let values = || vec![tenant.as_str().into(), cutoff.into()];
    let datasets = texts(&transaction, "SELECT digest FROM datasets WHERE tenant = $1 AND uploaded_at < $2", values());
    let mut old = Vec::from_iter(datasets.await?.into_iter().map(|id| Subject::new(tenant, Erasable::Dataset, id)));
    let mut in_use = BTreeSet::new();
    for table in TABLES {
        let Some((owner, time)) = table.owner().zip(table.expiring) else { continue };
        let rows = format!("SELECT {owner} FROM {} WHERE {}", table.name, table.in_tenant());
        let is_in_use = format!("({time} >= $2 OR {})", table.unless);
        in_use.extend(texts(&transaction, &format!("{rows} AND {is_in_use}"), values()).await?);
        let expired = texts(&transaction, &format!("{rows} AND NOT {is_in_use}"), values()).await?;
        old.extend(expired.into_iter().map(|id| Subject::new(tenant, Erasable::Run, id)));
    }
    let mut count = 0;
    for subject in old {
        if subject.owners(&transaction).await?.is_disjoint(&in_use) {
            subject.condemn(&transaction, None).await?;
            count += 1;
        }
    }
    transaction.commit().await?;
    Ok(count)
}

/// SQLite leaves deleted text in free pages and in its log, so both are rewritten. PostgreSQL's files are beyond reach.
pub async fn scrub(database: &Database) -> Result<()> {
    if database.get_database_backend() == DbBackend::Sqlite {
        database.execute_unprepared("VACUUM").await?;
        let checkpoint = Statement::from_string(DbBackend::Sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
        let was_blocked = database.query_one_raw(checkpoint).await?.map(|row| row.try_get_by_index::<i64>(0));
        ensure!(was_blocked.transpose()? == Some(0), "another process keeps SQLite's log from being emptied");
    }
    Ok(())
}
