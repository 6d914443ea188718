//! One read-only transaction, on a connection that ends with it.

use std::time::{Duration, Instant};

use futures::TryStreamExt;
use sqlx::postgres::{PgDatabaseError, PgErrorPosition, PgRow};
use sqlx::{AssertSqlSafe, Column, Connection, Executor, PgConnection, Row, ValueRef};
use tokio::time::error::Elapsed;

use super::Server;
use super::forms::Form;
use crate::rows::Collector;
use crate::{Dialect, Error, ErrorKind, Field, Limits, Result, Rows};

/// How long the server gets to honour its own timeout.
const GRACE: Duration = Duration::from_secs(1);
const FIRST_BATCH: usize = 100;
const BATCH: usize = 5000;
const CURSOR: &str = "DECLARE assay NO SCROLL CURSOR FOR ";
/// The first SELECT also fixes the transaction's mode: until then, `SET TRANSACTION READ WRITE` would undo it.
const BEGIN: &str = "
    BEGIN READ ONLY;
    SET LOCAL standard_conforming_strings = on;
    SET LOCAL IntervalStyle = iso_8601;
    SET LOCAL bytea_output = hex;
    SET LOCAL cursor_tuple_fraction = 1;
    SET LOCAL idle_in_transaction_session_timeout = '60s';
    SELECT pg_backend_pid(), extract(epoch FROM now()), (
        SELECT set_config(name, '1000', true) FROM pg_settings
        WHERE name = 'client_connection_check_interval' AND version() LIKE '%linux%')";

pub(super) struct Session {
    connection: PgConnection,
    seconds: u32,
    deadline: Instant,
    backend: Backend,
}

impl Session {
    pub async fn begin(server: &Server, seconds: u32) -> Result<Self> {
        let connection = server.connect().await?;
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        let mut session = Self { connection, seconds, deadline, backend: Backend(None) };
        let started = tokio::time::timeout_at(session.last_call(), session.texts(BEGIN)).await;
        let started = started.map_err(|_| Error::timeout(seconds))??;
        if let Some([Some(pid), Some(start), _]) = started.first().map(Vec::as_slice) {
            let [pid, start] = [pid, start].map(|text| Dialect::Postgres.literal(text));
            let condition = format!("pid = {pid} AND extract(epoch FROM xact_start) = {start}");
            session.backend.0 = Some((server.clone(), condition));
        }
        Ok(session)
    }

    /// When to stop waiting for the server: a function can catch its timeout, and go on.
    pub fn last_call(&self) -> tokio::time::Instant {
        (self.deadline + GRACE).into()
    }

    /// Leaves nothing running on the server. Closing the connection rolls the transaction back.
    pub async fn end<T>(mut self, outcome: Result<Result<T>, Elapsed>) -> Result<T> {
        let backend = self.backend.0.take();
        let Ok(outcome) = outcome else {
            terminate(backend).await;
            return Err(Error::timeout(self.seconds));
        };
        let _ = tokio::time::timeout(GRACE, self.connection.close()).await;
        outcome
    }

    /// One of Assay's own queries, with every cell as text.
    pub async fn texts(&mut self, sql: &str) -> Result<Vec<Vec<Option<String>>>> {
        let rows = self.fetch(sql).await?;
        Ok(rows.iter().map(|row| cells(row).map(|cell| cell.map(str::to_owned)).collect()).collect())
    }

    pub async fn fetch(&mut self, sql: &str) -> Result<Vec<PgRow>> {
        let sql = self.within_deadline(sql);
        self.connection.fetch_all(sqlx::raw_sql(sql)).await.map_err(|error| failure(error, self.seconds, None))
    }

    /// Undoes a failure, releases the locks taken since the savepoint, and gives what follows `time` to run.
    pub async fn rewind(&mut self, savepoint: &str, time: Duration) -> Result<()> {
        self.deadline = Instant::now() + time;
        let sql = AssertSqlSafe(format!("ROLLBACK TO {savepoint}"));
        self.connection.execute(sqlx::raw_sql(sql)).await.map(drop).map_err(|error| failure(error, self.seconds, None))
    }

    fn within_deadline(&self, sql: &str) -> AssertSqlSafe<String> {
        let left = self.deadline.saturating_duration_since(Instant::now()).as_millis().clamp(1, i32::MAX as u128);
        let timeout = format!("SET LOCAL statement_timeout = {left};");
        AssertSqlSafe(if sql == BEGIN { format!("{sql}; {timeout}") } else { format!("{timeout} {sql}") })
    }

    /// Runs someone's query as a cursor. The server's own grammar then admits only a SELECT that writes nothing, and
    /// the extended protocol only one statement. Rows come as text, which every type has.
    pub async fn select(&mut self, sql: &str, limits: &Limits) -> Result<Rows> {
        let (seconds, declaration) = (self.seconds, format!("{CURSOR}{sql}"));
        let declare = sqlx::query(AssertSqlSafe(declaration.clone())).persistent(false);
        self.connection.execute(declare).await.map_err(|error| failure(error, seconds, Some(&declaration)))?;
        // One row of NULLs, for which nothing is read: the driver tells the columns only with a row.
        let blank = self.fetch(&format!("SELECT q.* FROM (SELECT) AS one LEFT JOIN (\n{sql}\n) AS q ON false")).await?;
        let (fields, forms) = self.describe(blank.first()).await?;

        let (mut collector, mut batch) = (Collector::new(limits), FIRST_BATCH);
        'batches: loop {
            let (wanted, mut received) = (collector.wanted().min(batch), 0);
            let fetch = self.within_deadline(&format!("FETCH {wanted} FROM assay"));
            let mut rows = self.connection.fetch(sqlx::raw_sql(fetch));
            while let Some(row) = rows.try_next().await.map_err(|error| failure(error, seconds, None))? {
                received += 1;
                if !collector.push(cells(&row).zip(&forms).map(|(cell, form)| form.of(cell))) {
                    break 'batches;
                }
            }
            if received < wanted {
                break;
            }
            batch = BATCH;
        }
        Ok(collector.finish(Dialect::Postgres, fields))
    }

    async fn describe(&mut self, row: Option<&PgRow>) -> Result<(Vec<Field>, Vec<Form>)> {
        let columns = row.map(Row::columns).unwrap_or_default();
        let ids: Vec<_> =
            columns.iter().map(|column| column.type_info().oid().map_or(0, |id| id.0).to_string()).collect();
        let sql = format!(
            "SELECT CASE WHEN t.typtype = 'p' THEN 'text' ELSE format_type(t.oid, -1) END, t.typoutput, e.typoutput, e.typdelim
             FROM unnest('{{{}}}'::oid[]) WITH ORDINALITY AS c(id, place)
             LEFT JOIN pg_type t ON t.oid = c.id LEFT JOIN pg_type e ON e.oid = t.typelem ORDER BY place",
            ids.join(",")
        );
        let types = self.texts(&sql).await?;
        let described = columns.iter().zip(types).map(|(column, facts)| {
            let (form, native) = (Form::new(&facts[1..]), facts[0].clone().unwrap_or_default());
            (Field { name: column.name().to_owned(), kind: form.kind(), native }, form)
        });
        Ok(described.unzip())
    }
}

/// The server checks that what it sends is UTF-8.
pub(super) fn cells(row: &PgRow) -> impl Iterator<Item = Option<&str>> {
    (0..row.len()).map(|at| row.try_get_raw(at).ok().filter(|value| !value.is_null())?.as_str().ok())
}

/// The server's process for a session, by a condition on `pg_stat_activity`. It is ended if this is dropped while set.
struct Backend(Option<(Server, String)>);

impl Drop for Backend {
    fn drop(&mut self) {
        if let (Some(backend), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(terminate(Some(backend)));
        }
    }
}

async fn terminate(backend: Option<(Server, String)>) {
    let Some((server, condition)) = backend else { return };
    let Ok(mut connection) = server.connect().await else { return };
    let sql = AssertSqlSafe(format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {condition}"));
    let _ = tokio::time::timeout(GRACE, connection.execute(sqlx::raw_sql(sql))).await;
    let _ = connection.close().await;
}

fn failure(error: sqlx::Error, seconds: u32, declaration: Option<&str>) -> Error {
    let Some(error) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return Error::unreachable("the connection to PostgreSQL was lost; try again");
    };
    let code = error.code();
    let kind = match code {
        "57014" => return Error::timeout(seconds),
        "25006" => ErrorKind::Refused,
        _ if code.starts_with("08") && code != "08P01" || code.starts_with("57P") => ErrorKind::Unreachable,
        _ => ErrorKind::Invalid,
    };
    let mut message = error.message().to_owned();
    if let (Some(PgErrorPosition::Original(place)), Some(sql)) = (error.position(), declaration) {
        let near: String = sql.chars().skip(place.saturating_sub(1)).take(40).collect();
        message += &if near.is_empty() { String::new() } else { format!(", at: {near}") };
    }
    message.extend(error.hint().map(|hint| format!(". Hint: {hint}")));
    // A function words its own errors, and may open with a cell.
    if error.r#where().is_some() {
        message = format!("error in a function: {message}");
    }
    let was_reading = declaration.is_none() || error.r#where().is_some();
    Error { kind, message, may_quote_data: was_reading && kind == ErrorKind::Invalid }
}
