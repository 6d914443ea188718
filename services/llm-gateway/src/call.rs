//! One call, from the tenant's policy through the cache to each model on its route.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::CallId;
use assay_contracts::budget::{Holder, Limit, Spent, Unit};
use assay_contracts::envelope::Context;
use assay_contracts::llm::{LlmFailure, LlmOutcome, LlmRequest, LlmResult, Price, Prompt};
use assay_db::Turn;
use assay_telemetry::measure;

use crate::exchange::Answer;
use crate::ledger::Tally;
use crate::opening::Opening;
use crate::policy::{Policy, ensure_price};
use crate::prices::dollars;
use crate::throttle::Throttle;
use crate::{Gateway, patiently};

pub struct Call<'a> {
    pub gateway: &'a Gateway,
    pub context: &'a Context,
    pub id: &'a CallId,
    pub request: &'a LlmRequest,
    pub policy: Policy<'a>,
    /// The tenant's.
    pub throttle: &'a Throttle,
    pub artifacts: &'a Artifacts,
    pub tally: Tally,
}

impl Call<'_> {
    /// An error is the gateway's own trouble, and has the call delivered again.
    pub async fn answer(mut self, opening: Result<Opening<'_>>, turn: Turn) -> Result<LlmResult> {
        let (request, artifacts) = (self.request, self.artifacts);
        let Opening { route, price, entry, cached, prompts } = match opening {
            Ok(opening) => opening,
            Err(refusal) => {
                let outcome = self.failed(LlmFailure::Refused, format!("{refusal:#}")).await?;
                return Ok(self.result("failed", outcome, None));
            }
        };
        if turn == Turn::TakenOver {
            self.tally = self.gateway.ledger.spent_on(self.id).await?;
        }
        if let Some(outcome) = cached? {
            return Ok(self.result("cached", outcome, price));
        }
        if request.budget.calls == Some(0) {
            let spent = Spent { holder: Holder::Run, limit: Limit { unit: Unit::Calls, amount: 0.0 } };
            return Ok(self.result("over_budget", LlmOutcome::OverBudget { spent }, price));
        }

        let (given, masked) = prompts?;
        let prompt = masked.as_ref().unwrap_or(&given);
        let (model, answer) = self.follow(&route, prompt).await?;
        let (label, outcome) = match answer {
            Answer::Reply { text, holds_an_object, storing } => {
                // A fallback's reply must not outlast the outage for other runs.
                let is_for_others = model == route[0] && holds_an_object;
                let sent = match &masked {
                    Some(masked) => Some(patiently(|| async { Ok(artifacts.put_json(masked).await?) }).await?),
                    None => None,
                };
                let outcome = LlmOutcome::Replied { text, model: model.to_owned(), sent };
                // The cache passes over an entry whose text is missing, so it need not wait for the disk.
                patiently(|| entry.keep(&outcome, is_for_others)).await?;
                storing.await??;
                (if model == route[0] { "replied" } else { "fell_back" }, outcome)
            }
            Answer::TooLong(most_tokens) => {
                // Masking may have made the prompt longer than the caller knows.
                let most_tokens = most_tokens.saturating_sub(prompt.tokens().saturating_sub(given.tokens()));
                let outcome = LlmOutcome::TooLong { most_tokens };
                entry.keep(&outcome, false).await?;
                ("too_long", outcome)
            }
            Answer::OverBudget(spent) if self.policy.is_ceiling(request.budget, spent) => {
                let reason = format!("{spent}, the most that run_ceiling under [gateway] in assay.toml allows");
                ("over_budget", self.failed(LlmFailure::Refused, reason).await?)
            }
            Answer::OverBudget(spent) => ("over_budget", LlmOutcome::OverBudget { spent }),
            Answer::Failed(failure, reason) => ("failed", self.failed(failure, reason).await?),
        };
        Ok(self.result(label, outcome, price))
    }

    /// The first model's answer that another could not improve on, or else every model's reason for giving none.
    async fn follow<'m>(&mut self, route: &[&'m str], prompt: &Prompt) -> Result<(&'m str, Answer)> {
        let limits_cost = self.policy.limits_cost(self.request.budget, self.request.user.as_deref());
        let (mut reasons, mut failure, mut would_fit) = (Vec::new(), LlmFailure::Refused, None);
        for &model in route {
            let usable = self.gateway.settings.target(model).and_then(|it| ensure_price(&it, limits_cost).map(|()| it));
            let answer = match usable {
                Ok(target) => self.ask(&target, prompt).await?,
                Err(error) => Answer::Failed(LlmFailure::Refused, format!("{error:#}")),
            };
            match answer {
                Answer::Failed(kind @ (LlmFailure::Unavailable | LlmFailure::Refused), reason) => {
                    // The reason is not logged, because a provider may quote the prompt in it.
                    tracing::warn!(model, failure = ?kind, "a model did not answer");
                    failure = if kind == LlmFailure::Unavailable { kind } else { failure };
                    reasons.push(reason);
                }
                Answer::TooLong(most_tokens) if model != route[0] => would_fit = would_fit.max(Some(most_tokens)),
                answer => return Ok((model, answer)),
            }
        }
        Ok((route[0], would_fit.map_or_else(|| Answer::Failed(failure, reasons.join("; then ")), Answer::TooLong)))
    }

    async fn failed(&self, failure: LlmFailure, reason: String) -> Result<LlmOutcome> {
        Ok(LlmOutcome::Failed { failure, detail: self.artifacts.put(reason).await? })
    }

    fn result(&self, label: &'static str, outcome: LlmOutcome, price: Option<Price>) -> LlmResult {
        measure::llm_call(label);
        LlmResult { outcome, requests: self.tally.requests, cost_usd: dollars(self.tally.nanodollars), price }
    }
}
