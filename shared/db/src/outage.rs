//! Telling a database that is down from a statement that is wrong.

use sea_orm::{DbErr, RuntimeErr, sqlx};

/// PostgreSQL's codes for a lost connection, too many connections, a shutdown or start, and a demoted primary.
const CODES: [&str; 4] = ["08", "53300", "57P", "25006"];

pub fn is_outage(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| match cause.downcast_ref() {
        Some(DbErr::ConnectionAcquire(_) | DbErr::Conn(_)) => true,
        Some(DbErr::Exec(RuntimeErr::SqlxError(error)) | DbErr::Query(RuntimeErr::SqlxError(error))) => {
            match &**error {
                sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut => true,
                sqlx::Error::Database(error) => {
                    error.code().is_some_and(|code| CODES.iter().any(|start| code.starts_with(start)))
                }
                _ => false,
            }
        }
        _ => false,
    })
}
