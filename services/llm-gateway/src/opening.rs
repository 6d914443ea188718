//! What can be done for a call before its lease is held: the route, the cache's answer and the masked prompt.

use anyhow::Result;
use assay_artifacts::Artifacts;
use assay_contracts::envelope::Envelope;
use assay_contracts::llm::{LlmOutcome, LlmRequest, Price, Prompt};
use assay_contracts::spec::Privacy;

use crate::policy::Policy;
use crate::prices::Prices;
use crate::{Gateway, cache, privacy};

pub struct Opening<'a> {
    pub route: Vec<&'a str>,
    /// The first model's.
    pub price: Option<Price>,
    pub entry: cache::Entry<'a>,
    pub cached: Result<Option<LlmOutcome>>,
    /// As given, and masked if anything had to be hidden. A cached call needs neither.
    pub prompts: Result<(Prompt, Option<Prompt>)>,
}

impl<'a> Opening<'a> {
    /// An error says why the tenant's policy refuses the call.
    pub async fn prepare(
        gateway: &'a Gateway,
        Envelope { context, payload: request, .. }: &'a Envelope<LlmRequest>,
        policy: Policy<'a>,
        artifacts: &'a Artifacts,
    ) -> Result<Self> {
        policy.allow_privacy(request.privacy)?;
        let route = policy.route(&request.model, request.tier)?;
        let (first, hours) = (gateway.settings.target(route[0]).ok(), gateway.settings.cache_hours);
        let price = first.as_ref().and_then(|first| first.prices).map(Prices::headline);
        let address = first.filter(|_| hours > 0.0).map(|first| first.address());
        let database = &gateway.unsynced;
        let entry = cache::Entry { database, artifacts, context, request, model: route[0], address, hours };
        let prompts = async {
            let given: Prompt = artifacts.get_json(&request.prompt).await?;
            let masked = if request.privacy == Privacy::Full { None } else { privacy::masked(&given)? };
            Ok((given, masked))
        };
        // Not `try_join`, which would drop a query half way.
        let (cached, prompts) = tokio::join!(entry.find(), prompts);
        Ok(Self { route, price, entry, cached, prompts })
    }
}
