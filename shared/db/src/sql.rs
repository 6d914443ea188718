//! Statements that SQLite and PostgreSQL both take as they are written, with parameters from `$1`.

use anyhow::Result;
use sea_orm::{ConnectionTrait, Statement, Value};

/// Returns the number of rows that changed.
pub async fn execute(connection: &impl ConnectionTrait, sql: &str, values: Vec<Value>) -> Result<u64> {
    let statement = Statement::from_sql_and_values(connection.get_database_backend(), sql, values);
    Ok(connection.execute_raw(statement).await?.rows_affected())
}

/// The first column, which must be text, without its nulls.
pub async fn texts(connection: &impl ConnectionTrait, sql: &str, values: Vec<Value>) -> Result<Vec<String>> {
    let statement = Statement::from_sql_and_values(connection.get_database_backend(), sql, values);
    let rows = connection.query_all_raw(statement).await?;
    Ok(rows.iter().filter_map(|row| row.try_get_by_index::<Option<String>>(0).transpose()).collect::<Result<_, _>>()?)
}
