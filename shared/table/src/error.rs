//! What can go wrong with a table.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's input cannot be used. The text names the cause and the remedy.
    #[error("{0}")]
    Unusable(String),
    #[error("the table has no column named {0:?}")]
    NoColumn(String),
    #[error("column {column:?} holds {found}, not {expected}")]
    WrongType { column: String, expected: &'static str, found: String },
    #[error("column {column:?} has {found} rows, but its table has {expected}")]
    WrongLength { column: String, expected: usize, found: usize },
    #[error("cannot read or write a table")]
    Io(#[from] io::Error),
    #[error("a stored table is not valid Parquet")]
    Parquet(#[source] parquet::errors::ParquetError),
    #[error("a table's columns do not fit together")]
    Arrow(#[from] arrow_schema::ArrowError),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<parquet::errors::ParquetError> for Error {
    /// Unwraps I/O errors, so that callers can recognise a full disk.
    fn from(error: parquet::errors::ParquetError) -> Self {
        match error {
            parquet::errors::ParquetError::External(cause) => match cause.downcast::<io::Error>() {
                Ok(cause) => Self::Io(*cause),
                Err(cause) => Self::Parquet(parquet::errors::ParquetError::External(cause)),
            },
            other => Self::Parquet(other),
        }
    }
}
