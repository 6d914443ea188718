//! Tries a model with one tiny request, outside any run or budget, and says what is wrong.

use anyhow::{Result, anyhow, bail};
use assay_contracts::TenantId;
use assay_contracts::budget::Budget;
use assay_contracts::llm::{Prompt, Tier};
use assay_contracts::wording::thousands;
use serde_json::{Value, json};

use crate::embedding::vectors_in;
use crate::exchange::MOST_ADJUSTMENTS;
use crate::fault::Fault;
use crate::lessons::Lessons;
use crate::policy::ensure_price;
use crate::protocol::{Completion, Format, Shape};
use crate::settings::{GatewaySettings, Structure};
use crate::target::Target;
use crate::transport::Transport;

/// With less, the steps that write code have too little room for their instructions and the table.
const COMFORTABLE_CONTEXT: u32 = 16_000;

pub struct Trial {
    /// `model`, `cheap model`, `fallback` or `embeddings`.
    pub role: &'static str,
    /// That it answered, or the cause and the remedy.
    pub outcome: Result<String>,
    /// What would make it work better, each with its remedy.
    pub warnings: Vec<String>,
}

impl GatewaySettings {
    /// Tries each model that the tenant's runs on `model` could be routed to, and no other.
    pub async fn try_models(&self, tenant: &TenantId, model: &str) -> Vec<Trial> {
        let policy = self.policy(tenant);
        let (mut route, cheap) = match (policy.route(model, Tier::Strong), policy.route(model, Tier::Cheap)) {
            (Ok(strong), Ok(cheap)) => (strong, cheap[0]),
            (Err(error), _) | (_, Err(error)) => {
                return vec![Trial { role: "model", outcome: Err(error), warnings: Vec::new() }];
            }
        };
        if !route.contains(&cheap) {
            route.insert(1, cheap);
        }
        let (transport, limits_cost) = (Transport::default(), policy.limits_cost(Budget::default(), Some("")));
        let mut trials = Vec::new();
        for &name in &route {
            let role = match name {
                _ if name == route[0] => "model",
                _ if name == cheap => "cheap model",
                _ => "fallback",
            };
            let mut warnings = Vec::new();
            let outcome = async {
                let target = self.target(name)?;
                let (shape, completion) = request(&transport, &target).await?;
                warnings = shortcomings(&target, &shape, &completion);
                ensure_price(&target, limits_cost)?;
                Ok(format!("{name} answered at {}", target.origin()))
            };
            let outcome = outcome.await;
            trials.push(Trial { role, outcome, warnings });
        }
        if let Some(name) = policy.embedding_model(model) {
            let outcome = async {
                let target = self.embedding_target(name)?;
                let prepared = transport.post(&target, &json!({"model": target.model, "input": ["ready"]})).await?;
                prepared
                    .exchange(None, |reply, _| vectors_in(reply, 1))
                    .await
                    .map_err(|it| anyhow!(it.explained(&target)))?;
                ensure_price(&target, limits_cost)?;
                Ok(format!("{name} answered at {}", target.origin()))
            };
            trials.push(Trial { role: "embeddings", outcome: outcome.await, warnings: Vec::new() });
        }
        trials
    }
}

/// The shape that the provider accepted, and its reply.
async fn request(transport: &Transport, target: &Target) -> Result<(Shape, Completion)> {
    let prompt = Prompt {
        system: "Say that you are ready.".to_owned(),
        user: json!({"question": "Are you ready?"}).to_string(),
        schema: json!({"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]}),
    };
    let too_small = |_| anyhow!("the context of {} holds no prompt; {}", target.name, target.advice("context_tokens"));
    let (lessons, mut adjustments) = (Lessons::default(), 0);
    loop {
        let shape = lessons.shape(target, &prompt).map_err(too_small)?;
        let failure = match transport.prepare(target, &prompt, &shape).await?.send(&shape).await {
            Ok(completion) => return Ok((shape, completion)),
            Err(failure) => failure,
        };
        match failure.fault {
            Fault::Unsuited(misfit) if adjustments < MOST_ADJUSTMENTS => lessons.learn(target, &prompt, &shape, misfit),
            _ => bail!(failure.explained(target)),
        }
        adjustments += 1;
    }
}

fn shortcomings(target: &Target, shape: &Shape, completion: &Completion) -> Vec<String> {
    let (name, mut found) = (&target.name, Vec::new());
    let is_enforced = matches!(shape.format, Format::Schema(_));
    let fits = |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|reply| reply["ready"].is_boolean());
    match &completion.text {
        Err(reason) => found.push(format!("{name}: {reason}; {}", target.advice("a larger max_output_tokens"))),
        Ok(text) if is_enforced && !fits(text) => found.push(format!(
            "{name} has no structured output: its server ignored the schema, so more replies will need repair; \
             upgrade the server, or reach it through its other protocol"
        )),
        Ok(_) => {}
    }
    if !is_enforced && target.structure == Structure::JsonSchema {
        let mode = if shape.format == Format::AnyObject { "json_object" } else { "prompt" };
        let advice = target.advice(&format!("structured_output = {mode:?}"));
        found.push(format!("{name} has no structured output for a schema; to save a request in each run, {advice}"));
    }
    if shape.token_field != target.token_field {
        let advice = target.advice(&format!("token_limit_field = {:?}", shape.token_field.name()));
        found.push(format!("{name} refused {}; {advice}", target.token_field.name()));
    }
    if target.context_tokens < COMFORTABLE_CONTEXT {
        let how = if target.cuts_silently { "start Ollama with OLLAMA_CONTEXT_LENGTH=32768" } else { "give it more" };
        found.push(format!(
            "{name} has a small context, {} tokens, so the playbooks will take the larger steps; {how} and, {}",
            thousands(target.context_tokens.into()),
            target.advice("context_tokens")
        ));
    } else if shape.output_tokens < target.output_tokens.min(target.context_tokens / 4) {
        let advice = target.advice("context_tokens and max_output_tokens");
        found.push(format!("{name} allows a reply of only {} tokens; {advice}", thousands(shape.output_tokens.into())));
    }
    if completion.tokens.is_none() {
        found.push(format!("{name} reports no token counts, so each request is charged the most that it could use"));
    }
    if target.prices.is_none() {
        found.push(format!("{name} has no price, so its cost is recorded as zero; {}", target.price_advice()));
    }
    found
}
