//! Reads databases without writing to them, and finds the tables that a question needs.
//!
//! A [`Source`] is a SQLite file or a PostgreSQL database. Files are queried by DuckDB, in the sandbox, through
//! [`QUERY_JOB`]. All three give [`Rows`] and a [`Catalogue`], which an [`Index`] searches.

mod catalogue;
mod columnar;
mod dialect;
mod error;
mod files;
mod index;
mod postgres;
mod probes;
mod rows;
mod source;
mod sql;
mod sqlite;
#[cfg(test)]
mod testing;

pub use catalogue::{Catalogue, Column, Link, Table};
pub use dialect::Dialect;
pub use error::{Error, ErrorKind, Result};
pub use files::{CATALOGUE_JOB, FileReply, FileRequest, QUERY_JOB};
pub use index::words::terms;
pub use index::{Disclosure, Index, Match, Selection};
pub use probes::Probe;
pub use rows::{Field, Kind, Limits, Rows, Truncation};
pub use source::{Place, Source};
pub use sql::{guard, mentions, without_values};
