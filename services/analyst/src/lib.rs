//! Answers questions about files, runs and databases, in conversations that last.
//!
//! The desk records a question, and a worker answers it. A turn is straight-line code that may be run again from the
//! top at any moment: finished model calls, jobs and queries are then replayed from their records.

mod chart;
mod data;
mod desk;
mod inquiry;
mod narrative;
pub mod registry;
mod result;
mod turn;
mod work;
mod worker;

use std::sync::Arc;

use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_contracts::MessageId;
use assay_contracts::envelope::Queue;
use assay_db::{Database, Scope};

use crate::desk::Clerk;
use crate::registry::Registry;
use crate::worker::Worker;

const DESK_SLOTS: usize = 16;
/// Turns that one replica works on at once. They mostly wait for a model, a job or a database.
const TURN_SLOTS: usize = 16;

pub struct Analyst {
    pub database: Database,
    pub bus: Bus,
    pub store: Store,
    pub registry: Registry,
    pub scope: Scope,
    /// A server finishes every interrupted turn that a server took. A local command finishes only those in its scope.
    pub is_server: bool,
}

impl Analyst {
    pub async fn serve(self, shutdown: Shutdown) {
        let (analyst, hastily) = (Arc::new(self), shutdown.without_grace());
        let worker = Arc::new(Worker { analyst: analyst.clone(), name: MessageId::random().to_string() });
        tokio::join!(
            analyst.bus.consume(Queue::Conversations, DESK_SLOTS, Arc::new(Clerk(analyst.clone())), &shutdown),
            analyst.bus.consume(Queue::Turns, TURN_SLOTS, worker.clone(), &hastily),
            worker.sweep(&shutdown),
        );
    }
}
