//! A database that can be asked.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::postgres::Server;
use crate::sql::Statement;
use crate::{Catalogue, Dialect, Error, Limits, Result, Rows, postgres, sqlite};

/// It holds no connection: each query makes its own, and closes it.
#[derive(Clone)]
pub struct Source(Engine);

#[derive(Clone)]
enum Engine {
    Sqlite(PathBuf),
    Postgres(Box<Server>),
}

/// What a source will open, for whoever decides if it may.
#[derive(Debug, PartialEq, Eq)]
pub enum Place<'a> {
    File(&'a Path),
    Server { host: &'a str, port: u16 },
}

impl Source {
    /// Whether `text` is a URL, or the path of a SQLite file, and so no table for Assay's own readers.
    pub fn is_address(text: &str) -> bool {
        scheme(text).is_some() || sqlite::is_database(Path::new(text))
    }

    /// A user's own address. What it leaves out is taken from `PGPASSWORD`, `~/.pgpass` and the like, as `psql` does.
    pub fn parse(address: &str) -> Result<Self> {
        Self::read(address, Server::parse)
    }

    /// Someone else's address. It must be complete, and can borrow none of this machine's credentials or files.
    pub fn parse_foreign(address: &str) -> Result<Self> {
        Self::read(address, Server::parse_foreign)
    }

    fn read(address: &str, server: fn(&str) -> Result<Server>) -> Result<Self> {
        Ok(Self(match scheme(address) {
            Some(("postgres" | "postgresql", _)) => Engine::Postgres(Box::new(server(address)?)),
            Some(("sqlite", path)) => Engine::Sqlite(path.into()),
            // `host=... password=...` is no path, and must not be shown as one.
            None if !address.contains("password=") && !address.contains('\0') => Engine::Sqlite(address.into()),
            _ => return Err(Error::invalid(format!("a database is a SQLite file, or {}", postgres::ADDRESS_FORM))),
        }))
    }

    pub fn dialect(&self) -> Dialect {
        match self.0 {
            Engine::Sqlite(_) => Dialect::Sqlite,
            Engine::Postgres(_) => Dialect::Postgres,
        }
    }

    pub fn place(&self) -> Place<'_> {
        match &self.0 {
            Engine::Sqlite(path) => Place::File(path),
            Engine::Postgres(server) => server.place(),
        }
    }

    /// The name of the file or the database.
    pub fn label(&self) -> String {
        match &self.0 {
            Engine::Sqlite(path) => sqlite::label(path),
            Engine::Postgres(server) => server.label().to_owned(),
        }
    }

    /// Tells sources apart, and holds no password.
    pub fn identity(&self) -> String {
        match &self.0 {
            Engine::Sqlite(path) => path.display().to_string(),
            Engine::Postgres(server) => server.identity(),
        }
    }

    /// Runs one SELECT, in which each of `earlier` is a table. Dropping the future stops the database's work.
    pub async fn query(&self, sql: &str, earlier: &[(&str, &Rows)], limits: &Limits) -> Result<Rows> {
        let statement = Statement::read(sql, self.dialect())?;
        let is_used = |name: &str| statement.mentions(name) && !statement.defines(name);
        let earlier: Vec<_> = earlier.iter().copied().filter(|(name, _)| is_used(name)).collect();
        let mut result = match &self.0 {
            Engine::Sqlite(path) => sqlite::query(path, statement.text, &earlier, limits).await?,
            Engine::Postgres(server) => postgres::query(server, &statement, &earlier, limits).await?,
        };
        for (name, rows) in earlier.iter().filter(|(_, rows)| rows.truncated.is_some()) {
            result.warnings.push(format!("This reads {name}, which holds only its first {} rows.", rows.rows.len()));
        }
        Ok(result)
    }

    /// Connects, and gives what its owner should be warned of.
    pub async fn check(&self) -> Result<Vec<String>> {
        match &self.0 {
            Engine::Sqlite(path) => sqlite::check(path).await.map(|()| Vec::new()),
            Engine::Postgres(server) => postgres::check(server).await,
        }
    }

    /// Every table and view. Those that `patience` leaves no time to sample have no statistics, and a warning says so.
    pub async fn catalogue(&self, patience: Duration) -> Result<Catalogue> {
        let (tables, warnings) = match &self.0 {
            Engine::Sqlite(path) => (sqlite::tables(path, patience).await?, Vec::new()),
            Engine::Postgres(server) => postgres::tables(server, patience).await?,
        };
        Ok(Catalogue::new(self.dialect(), tables, warnings))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.dialect(), self.label())
    }
}

/// With what follows it.
fn scheme(address: &str) -> Option<(&str, &str)> {
    let is_scheme = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "+:".contains(letter));
    address.split_once("://").filter(|(name, _)| is_scheme(name))
}
