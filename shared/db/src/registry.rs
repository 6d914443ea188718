//! Every table, with what erasure and garbage collection must know of it. A test fails if one is missing.

pub(crate) const TABLES: &[Table] = &[
    Table::of_run("runs").by("id").naming(&["state"]).expiring("phase_since").unless("phase <> 'ended'"),
    Table::of_run("events").without_tenant(),
    Table::of_run("outbox").without_tenant(),
    Table::of_run("artifacts")
        .without_tenant()
        .naming(&["digest"])
        .deriving_from("digest")
        .only_where(r#"kind = '"dataset"'"#),
    Table::of_run("edges").without_tenant().naming(&["parent"]),
    Table::of_run("calls").naming(&["reply"]),
    Table::of_run("replies").naming(&["outcome"]),
    Table::of_run("idempotency"),
    Table::of_run("conversations").by("id").following(&["spec"]).expiring("asked_at"),
    Table::of_run("conversation_origins").by("conversation").deriving_from("origin"),
    Table::of_run("turns").by("conversation").naming(&["spec"]).following(&["answer"]),
    Table::of_run("turn_steps").by("conversation").following(&["outcome"]),
    Table::of_tenant("datasets").naming(&["digest"]),
    Table::of_tenant("users"),
    Table::of_tenant("api_keys"),
    Table::of_tenant("holds"),
    Table::of_tenant("sessions"),
    Table::of_tenant("sign_in_links"),
    Table::of_tenant("sources"),
    Table::of_tenant("memories"),
    Table::of_tenant("memory_keys"),
    Table::of_tenant("tools"),
    Table::of_run("tool_calls"),
    Table::kept("rollouts").without_tenant(),
    Table::kept("tenants"),
    Table::kept("tombstones"),
    Table::kept("usage"),
    Table::kept("ledger"),
    Table::kept("accounts").without_tenant(),
    Table::of_run("requests").naming(&["subject", "decision"]),
    Table::of_run("publications").naming(&["digest"]),
    Table::of_run("retractions"),
    Table::of_run("decision_links"),
    Table::of_run("deliveries"),
    Table::of_tenant("policies"),
    Table::of_tenant("channels"),
    Table::of_tenant("audit_actors"),
    Table::kept("audit_entries"),
    Table::kept("audit_heads"),
];

/// Takes the users' names out of the rows that outlive the tenant `$1`.
pub(crate) const NAMES_IN_KEPT_ROWS: &[&str] = &[
    "UPDATE ledger SET user_name = NULL WHERE tenant = $1 AND user_name IS NOT NULL",
    "DELETE FROM accounts WHERE id LIKE $1 || '/%'",
    "UPDATE tombstones SET actor = '' WHERE tenant = $1 AND kind <> 'tenant' AND actor <> ''",
    "INSERT INTO usage (tenant, month, run, user_name, runs, jobs, predictions) \
     SELECT tenant, month, run, '', SUM(runs), SUM(jobs), SUM(predictions) FROM usage WHERE tenant = $1 \
     GROUP BY tenant, month, run ON CONFLICT (tenant, month, run, user_name) DO UPDATE SET \
     runs = excluded.runs, jobs = excluded.jobs, predictions = excluded.predictions",
    "DELETE FROM usage WHERE tenant = $1 AND user_name <> ''",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// A row is erased with the run, conversation or turn whose id is in this column.
    WithOwner(&'static str),
    WithTenant,
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub name: &'static str,
    pub fate: Fate,
    has_tenant: bool,
    pub naming: &'static [&'static str],
    pub following: &'static [&'static str],
    pub deriving_from: Option<&'static str>,
    pub only_where: &'static str,
    pub expiring: Option<&'static str>,
    pub unless: &'static str,
}

impl Table {
    /// Its rows are never erased, so they must hold only ids, digests and numbers. They keep no artifact alive.
    const fn kept(name: &'static str) -> Self {
        Self {
            name,
            fate: Fate::Kept,
            has_tenant: true,
            naming: &[],
            following: &[],
            deriving_from: None,
            only_where: "TRUE",
            expiring: None,
            unless: "FALSE",
        }
    }

    const fn of_tenant(name: &'static str) -> Self {
        Self { fate: Fate::WithTenant, ..Self::kept(name) }
    }

    const fn of_run(name: &'static str) -> Self {
        Self::kept(name).by("run")
    }

    /// The owner's id is in this column.
    const fn by(self, column: &'static str) -> Self {
        Self { fate: Fate::WithOwner(column), ..self }
    }

    /// A row's tenant is that of its run.
    const fn without_tenant(self) -> Self {
        Self { has_tenant: false, ..self }
    }

    /// Each digest anywhere in these columns keeps its artifact alive.
    const fn naming(self, columns: &'static [&'static str]) -> Self {
        Self { naming: columns, ..self }
    }

    /// The same, and so does each digest inside those artifacts, and inside those.
    const fn following(self, columns: &'static [&'static str]) -> Self {
        Self { following: columns, ..self }
    }

    /// A row's owner is erased with the dataset or other owner whose id is in this column.
    const fn deriving_from(self, column: &'static str) -> Self {
        Self { deriving_from: Some(column), ..self }
    }

    /// Narrows the rows that [`Self::deriving_from`] reads.
    const fn only_where(self, condition: &'static str) -> Self {
        Self { only_where: condition, ..self }
    }

    /// The owner is erased once the time in this column is further back than the tenant's retention period.
    const fn expiring(self, column: &'static str) -> Self {
        Self { expiring: Some(column), ..self }
    }

    /// Rows that meet this never expire.
    const fn unless(self, condition: &'static str) -> Self {
        Self { unless: condition, ..self }
    }

    pub fn owner(&self) -> Option<&'static str> {
        match self.fate {
            Fate::WithOwner(column) => Some(column),
            Fate::WithTenant | Fate::Kept => None,
        }
    }

    /// The condition for the rows of the tenant `$1`.
    pub fn in_tenant(&self) -> &'static str {
        if self.has_tenant { "tenant = $1" } else { "run IN (SELECT id FROM runs WHERE tenant = $1)" }
    }

    /// The tables that erasure deletes from. Those that find their tenant through `runs` come before it.
    pub fn erasable() -> impl Iterator<Item = &'static Self> {
        let having = |has_tenant| TABLES.iter().filter(move |table| table.has_tenant == has_tenant);
        having(false).chain(having(true)).filter(|table| table.fate != Fate::Kept)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Database;
    use crate::sql::texts;

    #[tokio::test]
    async fn every_table_is_registered_once_with_columns_that_it_has() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::sqlite(&folder.path().join("test.db")).await.unwrap();
        let ours = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%' \
                    AND name <> 'seaql_migrations' ORDER BY name";
        let mut registered = Vec::from_iter(TABLES.iter().map(|table| table.name));
        registered.sort_unstable();
        assert_eq!(texts(&*database, ours, Vec::new()).await.unwrap(), registered, "add each table to TABLES");

        for table in TABLES {
            let columns = texts(&*database, "SELECT name FROM pragma_table_info($1)", vec![table.name.into()]).await;
            let columns = BTreeSet::from_iter(columns.unwrap());
            let single = [table.owner(), table.deriving_from, table.expiring].into_iter().flatten();
            for column in single.chain(table.naming.iter().chain(table.following).copied()) {
                assert!(columns.contains(column), "{} has no column {column}", table.name);
            }
            assert_eq!(columns.contains("tenant"), table.has_tenant, "{}", table.name);
            assert!(table.owner().is_some() || table.deriving_from.or(table.expiring).is_none(), "{}", table.name);
        }
    }
}
