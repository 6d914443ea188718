//! The control plane: state machine, dispatch, deadlines and lineage.
//!
//! It sees only ids and digests, and never opens an artifact.

mod dispatch;
mod events;
mod handlers;
mod lineage;
mod machine;
mod measures;
mod runs;

use std::sync::Arc;

use assay_bus::{Bus, Shutdown};
use assay_contracts::control::{Command, Signal};
use assay_contracts::envelope::Queue;
use assay_db::{Database, Scope, outbox};
use tokio::sync::Notify;

/// Messages handled at once on each queue.
const SLOTS: usize = 8;

/// Caps on stages in flight. The rest wait in the database.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub total: u32,
    pub per_tenant: u32,
}

struct Orchestrator {
    database: Database,
    bus: Bus,
    scope: Scope,
    outbox_filled: Notify,
    backlog_changed: Notify,
}

/// Serves until shutdown.
pub async fn serve(database: Database, bus: Bus, scope: Scope, capacity: Capacity, shutdown: Shutdown) {
    let this =
        Arc::new(Orchestrator { database, bus, scope, outbox_filled: Notify::new(), backlog_changed: Notify::new() });
    measures::start_at_zero();
    tokio::join!(
        this.bus.consume::<Command>(Queue::Commands, SLOTS, this.clone(), &shutdown),
        this.bus.consume::<Signal>(Queue::Signals, SLOTS, this.clone(), &shutdown),
        outbox::relay(&this.database, &this.bus, &this.scope, &this.outbox_filled, &shutdown),
        this.dispatch_and_sweep(capacity, &shutdown),
        shutdown.keep_measuring(|| this.measure_backlog()),
    );
}
