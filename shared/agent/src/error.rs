//! Why a stage stops.

use std::fmt;

use assay_contracts::plan::Question;

/// `?` turns any other error into [`StageError::Trouble`].
#[derive(Debug)]
pub enum StageError {
    /// The user's file, goal or options cannot be used. The text names the cause and the remedy.
    BadInput(String),
    /// No proposal passed the gates. The text says why the last one failed.
    Rejected(String),
    /// A budget is spent, and a person must say how to go on.
    Paused(Question),
    /// A fault of the service or of what it relies on. The stage is tried again.
    Trouble(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for StageError {
    fn from(error: E) -> Self {
        Self::Trouble(error.into())
    }
}

impl fmt::Display for StageError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadInput(text) | Self::Rejected(text) => formatter.write_str(text),
            Self::Paused(question) => formatter.write_str(&question.text),
            Self::Trouble(error) => write!(formatter, "{error:#}"),
        }
    }
}

/// Runs work that blocks or computes for long away from the threads that keep heartbeats going.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StageError> + Send + 'static,
) -> Result<T, StageError> {
    tokio::task::spawn_blocking(work).await?
}
