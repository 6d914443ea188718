//! What a client can do with runs, carried over NATS or over HTTP.

mod approvals;
pub mod checks;
mod comparison;
mod conversing;
mod correction;
mod fork;
mod over_http;
mod over_nats;
mod reading;

use std::path::Path;

use anyhow::Result;
use assay_contracts::approval::AuditEntry;
use assay_contracts::control::RunView;
use assay_contracts::lineage::LineageEntry;
use assay_contracts::notice::Notice;
use assay_contracts::request::{NewRun, Response};
use assay_contracts::{Digest, RunId};
use async_trait::async_trait;
use futures::stream::BoxStream;

pub use approvals::Approvals;
pub use comparison::{Change, Comparison, Snapshot};
pub use conversing::{Conversations, analysable, check_turn};
pub use correction::corrected;
pub use over_http::HttpClient;
pub use over_nats::NatsClient;
pub use reading::Deliverables;
pub use reqwest::Method;

/// A request that was understood and turned down. It travels inside the `anyhow::Error`.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// The run is not in a state that allows it.
    #[error("{0}")]
    Conflict(String),
    /// The caller's role does not allow it.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    OverQuota(String),
    /// There is no room now, but there will be.
    #[error("{0}")]
    Busy(String),
    /// It has been erased.
    #[error("{0}")]
    Gone(String),
}

/// One tenant's view of Assay.
#[async_trait]
pub trait Client: Approvals + Conversations {
    async fn upload(&self, file: &Path, name: &str) -> Result<Digest>;
    async fn start(&self, request: &NewRun) -> Result<RunView>;
    async fn run(&self, run: &RunId) -> Result<RunView>;
    /// Newest first, narrowed to the ids that start with `prefix`.
    async fn runs(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<RunView>>;
    /// A run that is signed or has ended otherwise is a conflict.
    async fn cancel(&self, run: &RunId) -> Result<RunView>;
    /// Returns once the decision is durable. The run moves on shortly after. Repeating it is no error.
    async fn respond(&self, run: &RunId, response: &Response) -> Result<()>;
    async fn audit(&self, run: &RunId) -> Result<Vec<AuditEntry>>;
    async fn lineage(&self, run: &RunId) -> Result<Vec<LineageEntry>>;
    async fn notices(&self, run: &RunId) -> Result<BoxStream<'static, Notice>>;
    async fn artifact(&self, digest: &Digest) -> Result<Vec<u8>>;
    /// Replaces `path` atomically.
    async fn save_artifact(&self, digest: &Digest, path: &Path) -> Result<()>;
}
