//! SQLite files, read in this process.

mod cells;
mod math;
mod open;
mod structure;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode};

use crate::{Dialect, Error, Limits, Result, Rows, Table};
pub(crate) use open::is_database;

/// Instructions between two looks at the clock.
const STEPS: i32 = 2000;
/// For one instruction that outlasts the deadline, such as a search in a huge string.
const GRACE: Duration = Duration::from_secs(6);
/// They describe tables, or the full-text modules read them. `database_list` would give the file's path away.
const DESCRIBING_PRAGMAS: [&str; 7] =
    ["table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list"];
const READ_ONLY: &str = "the query would write, or reach outside the database; only a plain SELECT can run";

pub(crate) fn label(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) async fn check(path: &Path) -> Result<()> {
    on_a_thread(path, |_, _| Ok(())).await
}

pub(crate) async fn tables(path: &Path, patience: Duration) -> Result<Vec<Table>> {
    on_a_thread(path, move |connection, caller| structure::tables(connection, caller, patience)).await
}

pub(crate) async fn query(path: &Path, sql: &str, earlier: &[(&str, &Rows)], limits: &Limits) -> Result<Rows> {
    let (sql, limits, time) = (sql.to_owned(), *limits, Duration::from_secs(limits.seconds.into()));
    let earlier: Vec<_> = earlier.iter().map(|(name, rows)| ((*name).to_owned(), (*rows).clone())).collect();
    let deadline = Instant::now() + time;
    let work = on_a_thread(path, move |connection, caller| {
        let failed = |error| failure(error, &limits, false);
        caller.stop_at(connection, deadline).map_err(failed)?;
        earlier.iter().try_for_each(|(name, rows)| cells::supply(connection, name, rows)).map_err(failed)?;
        lock_down(connection).map_err(failed)?;
        select(connection, &sql, &limits)
    });
    tokio::time::timeout(time + GRACE, work).await.unwrap_or_else(|_| Err(Error::timeout(limits.seconds)))
}

/// Whoever awaits the work. When they stop, so does it.
struct Caller(Weak<()>);

impl Caller {
    fn stop_at(&self, connection: &mut Connection, deadline: Instant) -> rusqlite::Result<()> {
        let caller = self.0.clone();
        connection.progress_handler(STEPS, Some(move || caller.strong_count() == 0 || Instant::now() > deadline))
    }
}

async fn on_a_thread<T: Send + 'static>(
    path: &Path,
    mut work: impl FnMut(&mut Connection, &Caller) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (path, waiting) = (path.to_owned(), Arc::new(()));
    let caller = Caller(Arc::downgrade(&waiting));
    let outcome =
        tokio::task::spawn_blocking(move || open::reading(&path, |connection| work(connection, &caller))).await;
    // The driver panics at such a name.
    outcome.unwrap_or_else(|_| Err(Error::invalid("the database could not be read; a name in it may not be UTF-8")))
}

fn lock_down(connection: &mut Connection) -> rusqlite::Result<()> {
    // On first use, a virtual table prepares the statements that it would write with, which the authorizer refuses.
    let listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage = 0";
    let names: Vec<String> = connection.prepare(listing)?.query_map([], |row| row.get(0))?.flatten().collect();
    for name in names {
        let _ = connection.prepare(&format!("SELECT * FROM main.{}", Dialect::Sqlite.quote(&name)));
    }
    connection.execute_batch("PRAGMA query_only = ON")?;
    connection.authorizer(Some(authorize))
}

fn authorize(context: AuthContext<'_>) -> Authorization {
    let is_allowed = match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !matches!(function_name, "load_extension" | "fts3_tokenizer"),
        AuthAction::Pragma { pragma_name: "data_version" | "page_size", pragma_value: None } => true,
        AuthAction::Pragma { pragma_name, .. } => DESCRIBING_PRAGMAS.contains(&pragma_name),
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}

fn select(connection: &Connection, sql: &str, limits: &Limits) -> Result<Rows> {
    let prepare = |quotes_may_be_text| {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, quotes_may_be_text)?;
        connection.prepare(sql)
    };
    // SQLite reads a quoted name that is no column as text. Many queries rely on that, but it also hides a typo.
    let (prepared, warning) = match prepare(false) {
        Err(error) if error.to_string().contains("should this be a string literal") => {
            let name = error.to_string().split('"').nth(1).unwrap_or_default().to_owned();
            (prepare(true), Some(format!("\"{name}\" is no column, so SQLite read it as text, as it would '{name}'.")))
        }
        prepared => (prepared, None),
    };
    let mut statement = prepared.map_err(|error| failure(error, limits, false))?;
    if !statement.readonly() {
        return Err(Error::refused(READ_ONLY));
    }
    if statement.parameter_count() > 0 {
        return Err(Error::invalid("the query has a parameter; write its value in its place"));
    }
    let mut rows = cells::collect(&mut statement, limits).map_err(|error| failure(error, limits, true))?;
    rows.warnings.extend(warning);
    Ok(rows)
}

fn failure(error: rusqlite::Error, limits: &Limits, was_reading: bool) -> Error {
    let (code, message) = match error {
        rusqlite::Error::MultipleStatement => return Error::refused("only one statement can run at a time"),
        // Its own wording repeats the whole query.
        rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg),
        other => (other.sqlite_error_code(), other.to_string()),
    };
    match code {
        Some(ErrorCode::OperationInterrupted) => Error::timeout(limits.seconds),
        Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => Error::refused(READ_ONLY),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::SystemIoFailure | ErrorCode::DatabaseBusy) => {
            Error::unreachable(format!("the database cannot be read: {message}"))
        }
        _ if message.starts_with("not authorized") => Error::refused(READ_ONLY),
        _ => Error { may_quote_data: was_reading, ..Error::invalid(message) },
    }
}
