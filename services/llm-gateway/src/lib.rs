//! The only door to language model providers, and the only holder of their keys.
//!
//! Start at `call`, which takes a call along its route. `exchange` puts it to one model.

mod accounts;
mod breaker;
mod cache;
mod call;
mod embedding;
mod exchange;
mod fault;
mod ledger;
mod lessons;
mod opening;
mod policy;
mod prices;
mod privacy;
mod protocol;
mod secrets;
mod settings;
mod target;
mod throttle;
mod transport;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use assay_artifacts::Store;
use assay_bus::{Bus, Delivery, Handler, Shutdown};
use assay_contracts::envelope::Queue;
use assay_contracts::llm::{EmbeddingRequest, LlmRequest, LlmResult};
use assay_db::{Calls, Database, Scope};

use crate::breaker::Breakers;
use crate::call::Call;
use crate::ledger::{Ledger, Tally};
use crate::lessons::Lessons;
use crate::opening::Opening;
pub use crate::settings::GatewaySettings;
use crate::throttle::Throttles;
use crate::transport::Transport;
pub use crate::trial::Trial;

pub struct Gateway {
    settings: GatewaySettings,
    /// For what a power cut may take: at worst a call is repeated, and its reservation stays spent.
    unsynced: Database,
    store: Store,
    calls: Calls,
    ledger: Ledger,
    transport: Transport,
    lessons: Lessons,
    breakers: Breakers,
    throttles: Throttles,
}

impl Gateway {
    pub fn new(settings: GatewaySettings, database: Database, store: Store, scope: &Scope) -> Result<Self> {
        settings.validate()?;
        let unsynced = database.unsynced();
        Ok(Self {
            calls: Calls::new(unsynced.clone(), scope),
            ledger: Ledger::new(database, unsynced.clone()),
            transport: Transport::default(),
            lessons: Lessons::default(),
            breakers: Breakers::new(settings.breaker_calls.get(), Duration::from_secs(settings.breaker_seconds.into())),
            throttles: Throttles::default(),
            settings,
            unsynced,
            store,
        })
    }

    /// Serves until shutdown.
    pub async fn serve(self, bus: Bus, shutdown: Shutdown) {
        let this = Arc::new(self);
        tokio::join!(
            bus.consume::<LlmRequest, _>(Queue::Llm, throttle::CALLS_IN_HAND, this.clone(), &shutdown),
            bus.consume::<EmbeddingRequest, _>(Queue::Embeddings, throttle::CALLS_IN_HAND, this, &shutdown),
        );
    }
}

/// For what follows a provider's reply: giving up on that would mean paying for the reply again.
async fn patiently<T, Work: Future<Output = Result<T>>>(work: impl Fn() -> Work) -> Result<T> {
    assay_bus::outlast(|error| assay_db::is_outage(error) || assay_artifacts::is_outage(error.as_ref()), work).await
}

impl Handler<LlmRequest> for Gateway {
    const CANCELLABLE: bool = true;

    async fn handle(&self, Delivery { envelope, .. }: &Delivery<LlmRequest>) -> Result<Option<LlmResult>> {
        let policy = self.settings.policy(&envelope.context.tenant);
        let tenant = self.throttles.tenant(&envelope.context.tenant, policy.rate());
        // The rest of a tenant's backlog waits with its callers, who ask again when they hear nothing.
        let Ok(_in_hand) = tenant.in_hand.try_acquire() else { return Ok(None) };
        let artifacts = &self.store.tenant(&envelope.context.tenant);
        let opening = Opening::prepare(self, envelope, self.settings.policy(&envelope.context.tenant), artifacts);
        let call = Call {
            gateway: self,
            context: &envelope.context,
            id: envelope.call.as_ref().context("the request has no call id")?,
            request: &envelope.payload,
            policy,
            throttle: &tenant.throttle,
            artifacts,
            tally: Tally::default(),
        };
        self.calls
            .once_prepared(envelope, Box::pin(opening), |opening, turn| Box::pin(call.answer(opening, turn)))
            .await
    }
}
