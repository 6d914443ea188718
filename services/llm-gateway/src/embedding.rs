//! Turning texts into vectors, under the same policy, rates and budgets as any call.
//!
//! One request is all that is tried: whoever asks can search by words instead.

use std::time::Instant;

use anyhow::{Context as _, Result};
use assay_bus::{Delivery, Handler};
use assay_contracts::Digest;
use assay_contracts::envelope::Envelope;
use assay_contracts::llm::{BYTES_PER_TOKEN, Embedded, EmbeddingRequest, EmbeddingResult};
use assay_contracts::spec::Privacy;
use assay_db::Sealer;
use assay_telemetry::measure;
use serde_json::{Value, json};

use crate::accounts::Payer;
use crate::fault::Fault;
use crate::policy::{Policy, ensure_price};
use crate::prices::{Charge, Tokens, dollars};
use crate::target::Target;
use crate::transport::Failure;
use crate::{Gateway, patiently, privacy};

impl Handler<EmbeddingRequest> for Gateway {
    const CANCELLABLE: bool = true;

    async fn handle(&self, Delivery { envelope, .. }: &Delivery<EmbeddingRequest>) -> Result<Option<EmbeddingResult>> {
        let policy = self.settings.policy(&envelope.context.tenant);
        match self.embedding_target(&policy, &envelope.payload) {
            Ok(Some(target)) => {
                return self.calls.once(envelope, Box::pin(self.embed(envelope, &policy, &target))).await;
            }
            Ok(None) => {}
            Err(error) => tracing::warn!("memories are searched by their words alone: {error:#}"),
        }
        Ok(Some(EmbeddingResult::default()))
    }
}

impl Gateway {
    fn embedding_target(
        &self,
        policy: &Policy<'_>,
        EmbeddingRequest { asker, .. }: &EmbeddingRequest,
    ) -> Result<Option<Target>> {
        let Some(name) = asker.model.as_ref().and_then(|model| policy.embedding_model(model)) else { return Ok(None) };
        policy.allow_privacy(asker.privacy)?;
        let target = self.settings.embedding_target(name)?;
        ensure_price(&target, policy.limits_cost(asker.budget, asker.user.as_deref()))?;
        Ok(Some(target))
    }

    async fn embed(
        &self,
        envelope: &Envelope<EmbeddingRequest>,
        policy: &Policy<'_>,
        target: &Target,
    ) -> Result<EmbeddingResult> {
        let Envelope { context, payload: EmbeddingRequest { texts, key, asker }, .. } = envelope;
        let (artifacts, sealer) = (self.store.tenant(&context.tenant), Sealer::from_keys(key)?);
        let mut texts: Vec<String> = serde_json::from_str(&sealer.open(&[], &artifacts.get_text(texts).await?)?)?;
        if asker.privacy != Privacy::Full {
            texts = texts.into_iter().map(privacy::masked_text).collect();
        }
        let Some(pass) = self.breakers.admit(&target.name, Instant::now()) else {
            return Ok(EmbeddingResult::default());
        };
        let prepared = self.transport.post(target, &json!({"model": target.model, "input": texts})).await?;
        let (tenant, provider) =
            (self.throttles.tenant(&context.tenant, policy.rate()), self.throttles.provider(target));
        let (tenant, provider) = (&tenant.throttle, &*provider);
        for throttle in [tenant, provider] {
            throttle.pace(prepared.most_input_tokens / BYTES_PER_TOKEN as u32).await;
        }
        let prices = target.prices.unwrap_or_default();
        let (most, call) = (prices.most(prepared.most_input_tokens, 0), envelope.call.as_ref().context("no call id")?);
        let payer = Payer::new(policy, context, call, asker.user.as_deref(), asker.budget);
        let slots = || async move { (tenant.slot().await, provider.slot().await) };
        let Ok((reservation, slots)) = self.ledger.reserve(&payer, target, most, slots).await? else {
            return Ok(EmbeddingResult::default());
        };

        let started = Instant::now();
        let sent = reservation.held_during(prepared.exchange(None, |reply, _| vectors_in(reply, texts.len()))).await;
        drop(slots);
        let (result, tokens, charge) = match &sent {
            Ok((_, tokens)) => ("ok", *tokens, tokens.map_or(most, |tokens| prices.charge(tokens))),
            Err(Failure { fault, .. }) => {
                (fault.outcome(), None, if fault.may_have_cost() { most } else { Charge::default() })
            }
        };
        let is_down = |failure: &Failure| {
            matches!(failure.fault, Fault::Busy(_) | Fault::Unreachable) || failure.fault.may_have_cost()
        };
        pass.record(!sent.as_ref().is_err_and(is_down), Instant::now());
        let cost_usd = dollars(charge.nanodollars);
        measure::llm_request(&measure::LlmRequest {
            provider: &target.provider,
            model: &target.model,
            result,
            time: started.elapsed(),
            tokens: tokens.map(|tokens| (tokens.input, 0)),
            cost_usd,
        });
        patiently(|| reservation.settle(result, tokens, charge)).await?;
        let embedded = match sent {
            Ok((vectors, _)) => {
                let vectors = artifacts.put(sealer.seal(&[], &serde_json::to_string(&vectors)?)?).await?;
                Some(Embedded { space: Digest::of_parts([target.address().as_str(), &target.model]), vectors })
            }
            Err(_) => {
                // The cause is not logged, because a provider may quote the texts in it.
                tracing::warn!(
                    model = target.name,
                    result,
                    "an embedding model did not answer; `assay doctor` says why"
                );
                None
            }
        };
        Ok(EmbeddingResult { embedded, requests: 1, cost_usd })
    }
}

/// None unless there is a vector for each text.
pub fn vectors_in(reply: &Value, texts: usize) -> Option<(Vec<Vec<f32>>, Option<Tokens>)> {
    let mut items = Vec::from_iter(reply["data"].as_array().filter(|items| items.len() == texts)?);
    items.sort_by_key(|item| item["index"].as_u64());
    let vector = |item: &Value| serde_json::from_value::<Vec<f32>>(item["embedding"].clone()).ok();
    let is_sound = |vector: &Vec<f32>| !vector.is_empty() && vector.iter().all(|value| value.is_finite());
    let vectors = items.into_iter().map(|item| vector(item).filter(is_sound)).collect::<Option<_>>()?;
    let input = reply["usage"]["prompt_tokens"].as_u64().and_then(|count| u32::try_from(count).ok());
    Some((vectors, input.filter(|input| *input > 0).map(|input| Tokens { input, ..Tokens::default() })))
}
