//! Questions, pauses, leases, deadlines, notifications and publishing.
//!
//! This service alone knows what a person decided, and it publishes nothing that its own records do not show signed.

mod courier;
mod deadlines;
mod decisions;
mod handlers;
mod links;
mod notify;
mod publish;
mod requests;
mod rules;
mod settings;

use std::sync::Arc;

use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_contracts::approval::{Oversight, Review};
use assay_contracts::envelope::Queue;
use assay_db::{Database, Scope};
use tokio::sync::Notify;

pub use crate::notify::Notifier;
pub use crate::settings::ApprovalSettings;

/// Messages handled at once on each queue.
const SLOTS: usize = 4;

struct Desk {
    database: Database,
    store: Store,
    bus: Bus,
    scope: Scope,
    decided: Notify,
}

/// Serves until shutdown.
pub async fn serve(database: Database, bus: Bus, store: Store, scope: Scope, shutdown: Shutdown) {
    let publisher = publish::Publisher { database: database.clone() };
    let desk = Arc::new(Desk { database, store: store.clone(), bus: bus.clone(), scope, decided: Notify::new() });
    let actions = ["answered", "approved", "rejected", "changes_requested", "edited", "expired"];
    assay_telemetry::measure::expect_decisions(&actions);
    let at_once = shutdown.without_grace();
    tokio::join!(
        bus.consume::<Oversight, _>(Queue::Oversight, SLOTS, desk.clone(), &at_once),
        bus.consume::<Review, _>(Queue::Reviews, SLOTS, desk.clone(), &shutdown),
        desk.deliver_decisions(&shutdown),
        desk.watch_deadlines(&shutdown),
        shutdown.keep_measuring(|| desk.measure_waiting()),
        assay_agent::serve(publisher, bus.clone(), store, SLOTS, shutdown.clone()),
    );
}
