//! The control plane: state machine, dispatch, deadlines and lineage.
//!
//! It sees only ids and digests, and never opens an artifact.

mod backlog;
mod commit;
mod dispatch;
mod events;
mod handlers;
mod lineage;
mod machine;
mod measures;
mod runs;
mod transitions;

use std::sync::{Arc, Mutex};

use assay_bus::{Bus, Shutdown};
use assay_contracts::control::{Command, Signal};
use assay_contracts::envelope::Queue;
use assay_db::outbox::Outbox;
use assay_db::{Database, Scope};
use tokio::sync::Notify;

use crate::backlog::Backlog;

/// Messages handled at once on each queue.
const SLOTS: usize = 8;

/// Caps on stages in flight. The rest wait in the database.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub total: u32,
    pub per_tenant: u32,
    /// With this many runs waiting, a tenant's new ones are refused.
    pub queued_per_tenant: u32,
}

struct Orchestrator {
    database: Database,
    bus: Bus,
    scope: Scope,
    capacity: Capacity,
    outbox: Outbox,
    /// As dispatch last counted it, at most a second ago.
    backlog: Mutex<Backlog>,
    backlog_changed: Notify,
}

/// Serves until shutdown.
pub async fn serve(database: Database, bus: Bus, scope: Scope, capacity: Capacity, shutdown: Shutdown) {
    let outbox = Outbox::new(database.clone(), bus.clone(), scope.clone());
    let (backlog, backlog_changed) = Default::default();
    let this = Arc::new(Orchestrator { database, bus, scope, capacity, outbox, backlog, backlog_changed });
    measures::start_at_zero();
    tokio::join!(
        this.bus.consume::<Command, _>(Queue::Commands, SLOTS, this.clone(), &shutdown),
        this.bus.consume::<Signal, _>(Queue::Signals, SLOTS, this.clone(), &shutdown),
        this.outbox.relay(&shutdown),
        this.dispatch_and_sweep(&shutdown),
        shutdown.keep_measuring(|| this.measure_backlog()),
    );
}
