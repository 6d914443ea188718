//! Tests against the real server that `scripts/with-servers` starts, as a superuser unless they say otherwise.

mod reading;
mod walls;

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, Row};

use super::Server;
use crate::{Limits, Result, Rows, Source};

/// A database of one test's own.
struct Fixture {
    url: String,
    source: Source,
    server: Server,
    /// For setting up, and for looking without the code under test.
    owner: PgConnection,
}

impl Fixture {
    async fn new(name: &str, script: &str) -> Self {
        let url = std::env::var("TEST_POSTGRES_URL").expect("run this test under scripts/with-servers");
        let name = format!("{name}_{}", std::process::id());
        let create = sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")));
        PgConnection::connect(&url).await.unwrap().execute(create).await.unwrap();
        let url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
        let (source, server) = (Source::parse(&url).unwrap(), Server::parse(&url).unwrap());
        let mut fixture = Self { source, server, owner: PgConnection::connect(&url).await.unwrap(), url };
        fixture.run(script).await;
        fixture
    }

    /// Gives the first cell, if it is text.
    async fn run(&mut self, sql: &str) -> String {
        let rows = self.owner.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql))).await.expect(sql);
        rows.first().and_then(|row| row.try_get(0).ok()).unwrap_or_default()
    }

    async fn ask(&self, sql: &str) -> Result<Rows> {
        self.source.query(sql, &[], &Limits::default()).await
    }

    async fn cells(&self, sql: &str) -> Value {
        json!(self.ask(sql).await.expect(sql).rows)
    }
}
