//! Which runs a process looks after.

use std::collections::BTreeSet;
use std::sync::Arc;

use assay_contracts::RunId;
use sea_orm::{ColumnTrait, Condition};
use tokio::sync::watch;

/// Cheap to clone; clones share the set of owned runs.
#[derive(Clone, Debug)]
pub enum Scope {
    /// A replica on a shared broker, which may pick up any run's work.
    Everything,
    /// A local command. Its broker is private, so it must leave other commands' runs alone.
    Owned(Arc<watch::Sender<BTreeSet<RunId>>>),
}

impl Scope {
    pub fn nothing_yet() -> Self {
        Self::Owned(Arc::new(watch::Sender::default()))
    }

    /// Call it only while holding the run's lock.
    pub fn own(&self, run: &RunId) {
        if let Self::Owned(runs) = self {
            runs.send_if_modified(|runs| runs.insert(run.clone()));
        }
    }

    pub fn release(&self, run: &RunId) {
        if let Self::Owned(runs) = self {
            runs.send_if_modified(|runs| runs.remove(run));
        }
    }

    /// Narrows a query to the rows whose run is in scope.
    pub fn covers(&self, run_column: impl ColumnTrait) -> Condition {
        match self {
            Self::Everything => Condition::all(),
            Self::Owned(runs) => Condition::all().add(run_column.is_in(runs.borrow().iter().map(RunId::as_str))),
        }
    }

    /// Finishes when a run is taken after this call. Call it before reading, so that none is missed.
    pub fn growth(&self) -> impl Future<Output = ()> + use<> {
        let changes = match self {
            Self::Everything => None,
            Self::Owned(runs) => Some(runs.subscribe()),
        };
        async move {
            if let Some(mut changes) = changes
                && changes.changed().await.is_ok()
            {
                return;
            }
            std::future::pending().await
        }
    }
}
