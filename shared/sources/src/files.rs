//! The sandbox jobs that query Parquet files with DuckDB. Each reads `request.json`, a [`FileRequest`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Limits, Result, Rows};

/// Writes `result.json`, a [`FileReply`].
pub const QUERY_JOB: &str = include_str!("../jobs/query_files.py");
/// Writes `tables.json`, for [`crate::Catalogue::of_files`].
pub const CATALOGUE_JOB: &str = include_str!("../jobs/describe_files.py");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRequest {
    /// Each table's name, and the job's input that holds it.
    pub tables: BTreeMap<String, String>,
    pub sql: String,
    pub limits: Limits,
}

/// A bad query is an answer, and no failure of the job.
pub type FileReply = Result<Rows>;
