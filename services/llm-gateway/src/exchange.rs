//! Putting one prompt to one model: pacing, reserving, sending, settling and trying again.

use std::time::{Duration, Instant};

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::budget::Spent;
use assay_contracts::llm::{LlmFailure, Prompt};
use assay_telemetry::{measure, trace};
use tokio::task::JoinHandle;

use crate::accounts::Payer;
use crate::cache::holds_an_object;
use crate::call::Call;
use crate::fault::Fault;
use crate::patiently;
use crate::prices::{Charge, Tokens, dollars};
use crate::protocol::{Completion, Shape};
use crate::target::Target;
use crate::transport::Failure;

const FIRST_BACKOFF: Duration = Duration::from_millis(400);
/// A provider that asks for a longer wait counts as unavailable.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The output limit, its field, the context and two modes of structured output can each be wrong.
pub const MOST_ADJUSTMENTS: u32 = 5;

pub enum Answer {
    Reply {
        text: Digest,
        holds_an_object: bool,
        /// The text is an artifact once this has finished.
        storing: JoinHandle<Result<Digest>>,
    },
    TooLong(u32),
    OverBudget(Spent),
    /// With the cause and the remedy.
    Failed(LlmFailure, String),
}

impl Call<'_> {
    pub async fn ask(&mut self, target: &Target, prompt: &Prompt) -> Result<Answer> {
        let gateway = self.gateway;
        if let Err(most_tokens) = gateway.lessons.shape(target, prompt) {
            return Ok(Answer::TooLong(most_tokens));
        }
        let Some(pass) = gateway.breakers.admit(&target.name, Instant::now()) else {
            let reason = format!("{} is unavailable: it keeps failing; `assay doctor` says why", target.name);
            return Ok(Answer::Failed(LlmFailure::Unavailable, reason));
        };
        let answer = self.persist(target, prompt, if pass.is_probe { 1 } else { gateway.settings.tries.get() }).await?;
        if !matches!(answer, Answer::OverBudget(_)) {
            let is_open = pass.record(!matches!(answer, Answer::Failed(LlmFailure::Unavailable, _)), Instant::now());
            measure::llm_breaker(&target.provider, &target.model, is_open);
        }
        Ok(answer)
    }

    async fn persist(&mut self, target: &Target, prompt: &Prompt, most_tries: u32) -> Result<Answer> {
        let (lessons, mut tries, mut adjustments) = (&self.gateway.lessons, 0, 0);
        loop {
            let shape = match lessons.shape(target, prompt) {
                Ok(shape) => shape,
                Err(most_tokens) => return Ok(Answer::TooLong(most_tokens)),
            };
            let failure = match self.request(target, prompt, &shape).await? {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let asked_for = match failure.fault {
                Fault::Busy(wait) => wait,
                Fault::Unreachable | Fault::Lost | Fault::TimedOut => None,
                Fault::Unsuited(misfit) => {
                    lessons.learn(target, prompt, &shape, misfit);
                    adjustments += 1;
                    if adjustments <= MOST_ADJUSTMENTS && lessons.shape(target, prompt) != Ok(shape) {
                        continue;
                    }
                    return Ok(Answer::Failed(LlmFailure::Refused, failure.explained(target)));
                }
                Fault::BadKey | Fault::NotFound | Fault::QuotaSpent | Fault::Refused => {
                    return Ok(Answer::Failed(LlmFailure::Refused, failure.explained(target)));
                }
            };
            tries += 1;
            match pause(tries, asked_for).filter(|_| tries < most_tries) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Ok(Answer::Failed(LlmFailure::Unavailable, failure.explained(target))),
            }
        }
    }

    /// At most one request.
    async fn request(&mut self, target: &Target, prompt: &Prompt, shape: &Shape) -> Result<Result<Answer, Failure>> {
        let gateway = self.gateway;
        let (tenant, provider) = (self.throttle, gateway.throttles.provider(target));
        // The tenant's limits come first, so that it holds nothing of the provider's while it waits for its own.
        let tokens = prompt.tokens().saturating_add(shape.output_tokens);
        tenant.pace(tokens).await;
        provider.pace(tokens).await;
        let provider = &*provider;
        let slots = || async move { (tenant.slot().await, provider.slot().await) };

        let prepared = gateway.transport.prepare(target, prompt, shape).await?;
        let prices = target.prices.unwrap_or_default();
        let most = prices.most(prepared.most_input_tokens, shape.output_tokens);
        let payer = Payer::new(&self.policy, self.context, self.id, self.request.user.as_deref(), self.request.budget);
        let (reservation, slots) = match gateway.ledger.reserve(&payer, target, most, slots).await? {
            Ok(granted) => granted,
            Err(spent) => return Ok(Ok(Answer::OverBudget(spent))),
        };

        let (span, started) = (trace::Span::chat(&target.provider, &target.model), Instant::now());
        let (sent, time) = reservation.held_during(async { (prepared.send(shape).await, started.elapsed()) }).await;
        drop(slots);
        let (result, tokens, charge) = match &sent {
            Ok(Completion { text, tokens }) => {
                (if text.is_ok() { "ok" } else { "incomplete" }, *tokens, tokens.map_or(most, |it| prices.charge(it)))
            }
            // If the provider may have done the work, the reservation stands.
            Err(Failure { fault, .. }) => {
                (fault.outcome(), None, if fault.may_have_cost() { most } else { Charge::default() })
            }
        };
        finish(span, result, tokens);
        measure::llm_request(&measure::LlmRequest {
            provider: &target.provider,
            model: &target.model,
            result,
            time,
            tokens: tokens.map(|tokens| (tokens.input, tokens.output)),
            cost_usd: dollars(charge.nanodollars),
        });
        let answer = sent.map(|completion| self.store(completion));
        patiently(|| reservation.settle(result, tokens, charge)).await?;
        self.tally.requests += 1;
        self.tally.nanodollars += charge.nanodollars;
        Ok(answer)
    }

    /// In the background, so that the database's work is done while the reply waits for the disk.
    fn store(&self, completion: Completion) -> Answer {
        match completion.text {
            Ok(text) => {
                let (digest, holds_an_object) = (Digest::of(&text), holds_an_object(&text));
                let artifacts = self.artifacts.clone();
                let storing = tokio::spawn(async move {
                    patiently(|| async { Ok(artifacts.put_ahead(text.clone().into_bytes()).await?) }).await
                });
                Answer::Reply { text: digest, holds_an_object, storing }
            }
            Err(reason) => Answer::Failed(LlmFailure::Incomplete, reason.to_owned()),
        }
    }
}

fn finish(span: trace::Span, result: &'static str, tokens: Option<Tokens>) {
    if let Some(tokens) = tokens {
        span.tokens(tokens.input, tokens.output);
        span.cached_tokens(tokens.cached, tokens.written_to_cache);
    }
    if result != "ok" {
        span.fail(result);
    }
}

/// Jittered, so that calls which failed together do not return together. None if the provider asks for too long.
fn pause(tries: u32, asked_for: Option<Duration>) -> Option<Duration> {
    let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(tries - 1)).min(LONGEST_WAIT);
    match asked_for {
        Some(wait) => (wait <= LONGEST_WAIT).then(|| wait.mul_f64(rand::random_range(1.0..1.25))),
        None => Some(backoff.mul_f64(rand::random_range(0.5..1.5))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_never_shorter_than_was_asked_for_and_otherwise_doubles() {
        let seconds =
            |tries, asked: Option<u64>| pause(tries, asked.map(Duration::from_secs)).map(|it| it.as_secs_f64());
        assert!((8.0..=10.0).contains(&seconds(1, Some(8)).unwrap()));
        assert!((0.79..2.41).contains(&seconds(3, None).unwrap()));
        assert!(seconds(99, None).unwrap() <= 90.0);
        assert_eq!(seconds(1, Some(61)), None);
    }
}
