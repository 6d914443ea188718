//! The pool on the bus: each job runs once, however often it is asked for.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use assay_artifacts::Store;
use assay_bus::{Bus, Delivery, Handler, Shutdown};
use assay_contracts::envelope::{Envelope, Queue};
use assay_contracts::job::{JobRequest, JobResult};
use assay_contracts::notice::Notice;
use assay_db::Calls;
use assay_telemetry::{measure, trace};
use tokio::sync::mpsc;

use crate::Pool;
use crate::turns::Turns;

struct Service {
    pool: Pool,
    bus: Bus,
    store: Store,
    calls: Calls,
    turns: Turns,
}

/// Serves until shutdown, then shuts the pool down.
pub async fn serve(pool: Pool, slots: usize, bus: Bus, store: Store, calls: Calls, shutdown: Shutdown) {
    let service = Service { pool: pool.clone(), bus: bus.clone(), store, calls, turns: Turns::new(slots) };
    measure::sandbox_slots(slots);
    bus.consume(Queue::Jobs, slots, Arc::new(service), &shutdown).await;
    pool.shutdown().await;
}

impl Handler<JobRequest> for Service {
    const CANCELLABLE: bool = true;
    /// Enough to see past a flood: by default a tenant has at most 16 jobs out, and all tenants 64.
    const WAITING_ROOM: usize = 128;

    async fn handle(&self, delivery: &Delivery<JobRequest>) -> Result<Option<JobResult>> {
        let envelope = &delivery.envelope;
        self.calls.once_admitted(envelope, self.turns.take(&envelope.context.tenant), self.run(envelope)).await
    }
}

impl Service {
    async fn run(&self, Envelope { context, payload: request, .. }: &Envelope<JobRequest>) -> Result<JobResult> {
        let artifacts = self.store.tenant(&context.tenant);
        // Unbounded, but the log's cap bounds what is sent.
        let (sender, mut lines) = mpsc::unbounded_channel();
        let job = self.pool.run(&artifacts, request, move |line: &str| drop(sender.send(line.to_owned())));
        let stream = async {
            while let Some(text) = lines.recv().await {
                self.bus.notify(&context.tenant, &context.run, &Notice::JobLog { text }).await;
            }
        };
        let (_busy, started) = (measure::BusySlot::take(), Instant::now());
        let result = tokio::join!(job, stream).0?;
        let failure = serde_json::json!(result.failure);
        let outcome = failure.as_str().unwrap_or("ok");
        measure::job_ended(outcome, started.elapsed());
        trace::outcome(outcome);
        Ok(result)
    }
}
