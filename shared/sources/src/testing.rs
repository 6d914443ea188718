//! What the tests of several modules build.

use serde_json::Value;
use tempfile::TempDir;

use crate::{Dialect, Field, Kind, Rows, Source};

/// As Python or DuckDB would have given them.
pub fn rows(fields: &[(&str, Kind)], cells: Value) -> Rows {
    let field = |(name, kind): &(&str, Kind)| Field { name: (*name).to_owned(), kind: *kind, native: String::new() };
    Rows {
        dialect: Dialect::DuckDb,
        columns: fields.iter().map(field).collect(),
        rows: serde_json::from_value(cells).unwrap(),
        truncated: None,
        warnings: Vec::new(),
    }
}

/// A SQLite file, alone in its folder.
pub fn sqlite(script: &str) -> (TempDir, Source) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("shop #1?.db");
    let connection = rusqlite::Connection::open(&path).unwrap();
    connection.execute_batch(&format!("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; {script}")).unwrap();
    drop(connection);
    (folder, Source::parse(path.to_str().unwrap()).unwrap())
}
