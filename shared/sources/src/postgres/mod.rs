//! PostgreSQL databases.

mod address;
mod earlier;
mod forms;
#[cfg(test)]
mod on_servers;
mod reach;
mod session;
mod structure;

use std::time::Duration;

use crate::sql::Statement;
use crate::{Limits, Result, Rows, Table};
pub(crate) use address::{ADDRESS_FORM, Server};
use session::Session;

/// For reading PostgreSQL's own catalogue.
const CATALOGUE_SECONDS: u32 = 30;
/// Gives one row: whether the role is a superuser, and whether it can write.
const POWERS: &str = "
    SELECT current_setting('is_superuser') = 'on',
        has_database_privilege(current_database(), 'CREATE')
        OR EXISTS (SELECT FROM pg_namespace WHERE nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE'))
        OR EXISTS (SELECT FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'f') AND (
            has_table_privilege(oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(oid, 'INSERT, UPDATE')))";

pub(crate) async fn query(
    server: &Server,
    statement: &Statement<'_>,
    earlier: &[(&str, &Rows)],
    limits: &Limits,
) -> Result<Rows> {
    let sql = earlier::supply(statement, earlier)?;
    let mut session = Session::begin(server, limits.seconds).await?;
    let deadline = session.last_call();
    let work = async {
        reach::check(&mut session, &sql).await?;
        session.select(&sql, limits).await
    };
    let outcome = tokio::time::timeout_at(deadline, work).await;
    session.end(outcome).await
}

pub(crate) async fn check(server: &Server) -> Result<Vec<String>> {
    let mut session = Session::begin(server, CATALOGUE_SECONDS).await?;
    let outcome = tokio::time::timeout_at(session.last_call(), warnings(&mut session)).await;
    session.end(outcome).await
}

/// With the warnings of [`check`].
pub(crate) async fn tables(server: &Server, patience: Duration) -> Result<(Vec<Table>, Vec<String>)> {
    let mut session = Session::begin(server, CATALOGUE_SECONDS + patience.as_secs() as u32).await?;
    let deadline = session.last_call();
    let work = async {
        let warnings = warnings(&mut session).await?;
        Ok((structure::tables(&mut session, patience).await?, warnings))
    };
    let outcome = tokio::time::timeout_at(deadline, work).await;
    session.end(outcome).await
}

async fn warnings(session: &mut Session) -> Result<Vec<String>> {
    let powers = session.texts(POWERS).await?.concat();
    let held = ["is a superuser", "can write"].into_iter().zip(powers).find(|(_, held)| held.as_deref() == Some("t"));
    let advice = "Assay only reads, but a role with nothing more than SELECT is safer.";
    Ok(Vec::from_iter(held.map(|(power, _)| format!("The database role {power}. {advice}"))))
}
