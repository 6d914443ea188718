//! Opening the database and starting transactions.

use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use sea_orm::sqlx::postgres::PgPoolOptions;
use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sea_orm::{
    ConnectOptions, ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, SqliteTransactionMode,
    Statement, TransactionOptions, TransactionTrait,
};
use sea_orm_migration::MigratorTrait;

use crate::migrations::Migrator;

/// For each process. PostgreSQL allows 100 in all by default.
const POSTGRES_CONNECTIONS: u32 = 6;
const UNSYNCED_POSTGRES_CONNECTIONS: u32 = 4;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that was used more recently than this is taken to be alive, which saves a round trip.
const IDLE_BEFORE_PING: Duration = Duration::from_millis(500);
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Database {
    connection: DatabaseConnection,
}

impl Deref for Database {
    type Target = DatabaseConnection;

    fn deref(&self) -> &DatabaseConnection {
        &self.connection
    }
}

impl Database {
    /// Creates the file if need be, and brings its tables up to date. Safe beside other processes that do the same.
    pub async fn sqlite(path: &Path) -> Result<Self> {
        // Switching a new file to WAL fails at once, without waiting, if another process is doing it too.
        let opening = std::fs::File::create(path.with_extension("lock"))?;
        let opening = tokio::task::spawn_blocking(move || opening.lock().map(|()| opening)).await??;

        let file = path.to_owned();
        let mut options = ConnectOptions::new("sqlite:");
        options.max_connections(4).sqlx_logging(false).test_before_acquire(false).map_sqlx_sqlite_opts(move |sqlite| {
            sqlite
                .filename(&file)
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
                .busy_timeout(BUSY_TIMEOUT)
        });
        let opened = async {
            let database = Self { connection: sea_orm::Database::connect(options).await? };
            database.migrate().await?;
            anyhow::Ok(database)
        };
        let database = opened.await.with_context(|| format!("cannot open the database {}", path.display()));
        drop(opening);
        database
    }

    /// Brings the tables up to date. Safe beside other replicas that do the same.
    pub async fn postgres(url: &str) -> Result<Self> {
        let mut options = ConnectOptions::new(url);
        options.max_connections(POSTGRES_CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT).sqlx_logging(false);
        options.test_before_acquire_if_idle_for(IDLE_BEFORE_PING);
        // The address holds the password, and sea-orm quotes it when it cannot be parsed.
        let connection = sea_orm::Database::connect(options)
            .await
            .map_err(|error| anyhow!(error.to_string().replace(url, "the address")));
        let database = Self { connection: connection.context("cannot connect to PostgreSQL")? };
        database.migrate().await.context("cannot prepare the PostgreSQL database")?;
        Ok(database)
    }

    /// The same database, through connections whose commits do not wait for the disk. Such a commit outlives the
    /// process, but a power cut can undo it until a later, ordinary commit has flushed the log that both are in.
    pub fn unsynced(&self) -> Self {
        let connection = if self.get_database_backend() == DbBackend::Postgres {
            let options = (*self.get_postgres_connection_pool().connect_options()).clone();
            let pool =
                PgPoolOptions::new().max_connections(UNSYNCED_POSTGRES_CONNECTIONS).acquire_timeout(BUSY_TIMEOUT);
            pool.connect_lazy_with(options.options([("synchronous_commit", "off")])).into()
        } else {
            let options = (*self.get_sqlite_connection_pool().connect_options()).clone();
            // With one connection, writers queue in order instead of sleeping on SQLite's lock.
            let pool = SqlitePoolOptions::new().max_connections(1).acquire_timeout(2 * BUSY_TIMEOUT);
            pool.test_before_acquire(false).connect_lazy_with(options.synchronous(SqliteSynchronous::Normal)).into()
        };
        Self { connection }
    }

    /// A transaction that no other with the same `name` runs beside, in any replica.
    pub async fn write_alone(&self, name: &str) -> Result<DatabaseTransaction> {
        let transaction = self.write().await?;
        // In SQLite every writer is alone already.
        if transaction.get_database_backend() == DbBackend::Postgres {
            let lock = Statement::from_sql_and_values(
                DbBackend::Postgres,
                "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))",
                [name.into()],
            );
            transaction.execute_raw(lock).await?;
        }
        Ok(transaction)
    }

    async fn migrate(&self) -> Result<()> {
        let transaction = self.write_alone("migrations").await?;
        let known: Vec<String> = Migrator::migrations().iter().map(|migration| migration.name().to_owned()).collect();
        if Migrator::get_migration_models(&transaction).await?.iter().any(|applied| !known.contains(&applied.version)) {
            bail!("it was written by a newer version of Assay, and is left untouched; upgrade to open it");
        }
        Migrator::up(&transaction, None).await?;
        Ok(transaction.commit().await?)
    }

    /// A transaction that will write. SQLite takes its lock at the start, because upgrading a read would fail at once.
    pub async fn write(&self) -> Result<DatabaseTransaction> {
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        Ok(self.connection.begin_with_options(options).await?)
    }
}
