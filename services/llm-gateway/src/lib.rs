//! The only door to language model providers, and the only holder of their keys.

mod ledger;
mod openai;
mod provider;
mod schema;
mod settings;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use assay_artifacts::Store;
use assay_bus::{Bus, Delivery, Handler, Shutdown};
use assay_contracts::envelope::{Envelope, Queue};
use assay_contracts::llm::{LlmFailure, LlmOutcome, LlmRequest, LlmResult, Prompt};
use assay_db::{Calls, Database, Scope};
use assay_telemetry::{measure, trace};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::ledger::Account;
use crate::provider::{Completion, Provider, ProviderError};
pub use crate::settings::{Endpoint, GatewaySettings, ModelSettings};

const SLOTS: usize = 16;
/// Requests for one call, the first included.
const MAX_TRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(400);
/// A provider that asks for a longer wait counts as unavailable.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Gateway {
    settings: GatewaySettings,
    database: Database,
    store: Store,
    calls: Calls,
    http: reqwest::Client,
    /// By provider.
    rate: DefaultKeyedRateLimiter<&'static str>,
}

impl Gateway {
    pub fn new(settings: GatewaySettings, database: Database, store: Store, scope: &Scope) -> Result<Self> {
        // A redirect would carry the prompt to a host that nobody named.
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .build()?;
        let rate = RateLimiter::keyed(Quota::per_minute(settings.requests_per_minute));
        Ok(Self { calls: Calls::new(database.clone(), scope), settings, database, store, http, rate })
    }

    /// Serves until shutdown.
    pub async fn serve(self, bus: Bus, shutdown: Shutdown) {
        bus.consume(Queue::Llm, SLOTS, Arc::new(self), &shutdown).await;
    }

    async fn answer(&self, envelope: &Envelope<LlmRequest>) -> Result<LlmResult> {
        let artifacts = self.store.tenant(&envelope.context.tenant);
        let call = envelope.call.as_ref().context("the request has no call id")?;
        let account =
            Account { database: &self.database, context: &envelope.context, call, request: &envelope.payload };
        let outcome = match self.complete(&account, &artifacts.get_json(&envelope.payload.prompt).await?).await? {
            Ok(Ok(text)) => LlmOutcome::Replied {
                text: artifacts.put(text).await?,
                model: envelope.payload.model.clone(),
                sent: None,
            },
            Ok(Err(spent)) => LlmOutcome::OverBudget { spent },
            Err((failure, detail)) => LlmOutcome::Failed { failure, detail: artifacts.put(detail).await? },
        };
        let (requests, cost_usd) = account.spent_on_call().await?;
        Ok(LlmResult { outcome, requests, cost_usd, price: None })
    }

    /// The outer error is the gateway's own trouble; the inner one is the call's recorded failure.
    async fn complete(
        &self,
        account: &Account<'_>,
        prompt: &Prompt,
    ) -> Result<Result<Result<String, assay_contracts::budget::Spent>, (LlmFailure, String)>> {
        let name = &account.request.model;
        let (endpoint, model) = match self.settings.resolve(name, account.request.budget.usd) {
            Ok(found) => found,
            Err(error) => return Ok(Err((LlmFailure::Refused, format!("{error:#}")))),
        };
        let provider = openai::OpenAiCompatible { http: &self.http, endpoint: &endpoint, model: &model };
        let mut tries = 0;
        loop {
            tries += 1;
            self.rate.until_key_ready(&endpoint.provider).await;
            let reserved = model.most_it_can_cost(prompt);
            let reservation = match account.reserve(reserved, self.settings.max_requests_per_run).await? {
                Ok(reservation) => reservation,
                Err(spent) => return Ok(Ok(Err(spent))),
            };
            let (span, started) = (trace::Span::chat(endpoint.provider, &endpoint.model), Instant::now());
            let sent = provider.complete(prompt).await;
            let (result, tokens, cost_usd) = match &sent {
                Ok(Completion { tokens, .. }) => ("ok", *tokens, tokens.map_or(reserved, |tokens| model.cost(tokens))),
                Err(ProviderError::Refused(_)) => ("refused", None, 0.0),
                Err(ProviderError::Busy { .. }) => ("busy", None, 0.0),
                // The provider may have done the work, so the reservation stands.
                Err(ProviderError::Lost(_)) => ("lost", None, reserved),
            };
            let counts = tokens.map(|tokens| (tokens.input, tokens.output));
            match counts {
                Some((input, output)) => span.tokens(input, output),
                None if sent.is_err() => span.fail(result),
                None => {}
            }
            drop(span);
            measure::llm_request(&measure::LlmRequest {
                provider: endpoint.provider,
                model: &endpoint.model,
                result,
                time: started.elapsed(),
                tokens: counts,
                cost_usd,
            });
            reservation.settle(tokens, cost_usd).await?;

            let (reason, wait) = match sent {
                Ok(completion) => {
                    return Ok(completion.text.map(Ok).map_err(|reason| (LlmFailure::Incomplete, reason)));
                }
                Err(ProviderError::Refused(reason)) => {
                    return Ok(Err((
                        LlmFailure::Refused,
                        format!("{name} refused the request: {}", endpoint.redact(&reason)),
                    )));
                }
                Err(ProviderError::Busy { reason, retry_after }) => (reason, retry_after),
                Err(ProviderError::Lost(reason)) => (reason, None),
            };
            let wait =
                wait.unwrap_or_else(|| (FIRST_BACKOFF * 2u32.pow(tries - 1)).mul_f64(rand::random_range(0.5..1.5)));
            if tries == MAX_TRIES || wait > LONGEST_WAIT {
                return Ok(Err((
                    LlmFailure::Unavailable,
                    format!("{name} is unavailable: {}", endpoint.redact(&reason)),
                )));
            }
            tokio::time::sleep(wait).await;
        }
    }
}

impl Handler<LlmRequest> for Gateway {
    const CANCELLABLE: bool = true;

    async fn handle(&self, delivery: &Delivery<LlmRequest>) -> Result<Option<LlmResult>> {
        self.calls.once(&delivery.envelope, self.answer(&delivery.envelope)).await
    }
}
