//! Gives agents their tenant's memories and tools.
//!
//! Each lookup is a call with a record, so a stage that starts over is told what it was told before.

mod recall;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use assay_artifacts::Store;
use assay_bus::{Bus, Delivery, Handler, Shutdown, now};
use assay_contracts::envelope::{Envelope, Queue};
use assay_contracts::library::{Lookup, LookupRequest, LookupResult, Recollection};
use assay_contracts::record::Usage;
use assay_db::{Calls, Database, Sealer};
use assay_knowledge::memory::{Memories, MemorySettings};
use assay_knowledge::tools::{ToolCall, Tools, bench};
use serde_json::json;

use crate::recall::Recall;

/// Most of them only wait, for a tool's job or an embedding.
const SLOTS: usize = 128;

pub struct Library {
    pub database: Database,
    pub bus: Bus,
    pub store: Store,
    pub calls: Calls,
    /// None if the operator has set no key.
    pub sealer: Option<Sealer>,
    pub settings: MemorySettings,
}

impl Library {
    /// Serves until shutdown.
    pub async fn serve(self, shutdown: Shutdown) {
        self.bus.clone().consume(Queue::Lookups, SLOTS, Arc::new(self), &shutdown).await;
    }

    async fn answer(&self, envelope: &Envelope<LookupRequest>) -> Result<LookupResult> {
        let Envelope { context, payload: LookupRequest { lookup, asker }, .. } = envelope;
        let (call, tenant) = (envelope.call.as_ref().context("the request has no call id")?, &context.tenant);
        let (database, artifacts, user) = (&self.database, self.store.tenant(tenant), asker.user.as_deref());
        let (sealer, settings) = (self.sealer.as_ref(), &self.settings);
        let memories = Memories { database, sealer, settings, tenant, user, is_approver: false, now: now() };
        let tools = Tools { database, tenant, now: now() };
        let mut usage = Usage::default();
        let mut recall =
            Recall { bus: &self.bus, artifacts: &artifacts, context, asker, memories: &memories, usage: &mut usage };
        let found = match artifacts.get_json(lookup).await? {
            Lookup::ForRun { goal, columns, target, given } => {
                json!(recall.for_run(&goal, &columns, target, &given).await?)
            }
            Lookup::ForQuestion { words, tables } => json!(recall.for_question(&words, &tables).await?),
            Lookup::Learn { columns, corrections } => {
                memories.learn(&context.run, &columns, &corrections).await?;
                json!(Recollection::default())
            }
            Lookup::FindTools { words } => json!(tools.find(&words).await?),
            Lookup::CallTool { name, arguments, table } => {
                let bench = bench(&self.bus, &artifacts, context.clone());
                let (run, table) = (&context.run, table.as_ref());
                let outcome = tools
                    .call(&bench, &ToolCall { id: call, run, user, name: &name, arguments: &arguments, table })
                    .await?;
                usage = bench.usage();
                json!(outcome)
            }
        };
        Ok(LookupResult { found: artifacts.put_json(&found).await?, usage })
    }
}

impl Handler<LookupRequest> for Library {
    const CANCELLABLE: bool = true;

    async fn handle(&self, Delivery { envelope, .. }: &Delivery<LookupRequest>) -> Result<Option<LookupResult>> {
        self.calls.once(envelope, Box::pin(self.answer(envelope))).await
    }
}
