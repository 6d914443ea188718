//! Why a query gave no rows, in words that a person or a language model can act on.

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The statement could change something, or reach outside the database.
    Refused,
    /// The database found a fault in it.
    Invalid,
    Timeout,
    /// The fault is the source's, and no other query would do better.
    Unreachable,
}

/// It never holds a credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// It arose while rows were being read, and the database may have quoted a cell.
    pub may_quote_data: bool,
}

impl Error {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), may_quote_data: false }
    }

    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unreachable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unreachable, message)
    }

    pub(crate) fn timeout(seconds: u32) -> Self {
        let advice = "filter or aggregate earlier, and check that each join has a condition";
        Self::new(ErrorKind::Timeout, format!("the query was stopped after {seconds} s; {advice}"))
    }

    /// For a reader who may not see cells. Engines name the fault first, and quote the value after a colon or a quote.
    pub fn without_data(&self) -> String {
        if !self.may_quote_data {
            return self.message.clone();
        }
        let is_prose = |letter: char| letter.is_ascii_alphabetic() || letter == ' ';
        let fault = self.message.split(|letter| !is_prose(letter)).next().unwrap_or_default().trim();
        format!("the query failed on a value ({fault}); the rest of the error is withheld, as it may quote the data")
    }
}
