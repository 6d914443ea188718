//! The `[gateway]` part of `assay.toml`. Nothing here is `Debug`, because addresses and variables hold credentials.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::{Context, Result, ensure};
use assay_contracts::TenantId;
use assay_contracts::budget::Budget;
use assay_contracts::spec::Privacy;
use serde::Deserialize;

/// The tenant, or the user, whose settings the others inherit.
pub(crate) const EVERYONE: &str = "*";

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GatewaySettings {
    /// For each limit that a run does not set itself.
    pub run_budget: Budget,
    /// No run may ask for more.
    pub run_ceiling: Budget,
    /// For how long a reply serves the tenant's other runs.
    pub cache_hours: f64,
    /// Requests to one model for one call, the first included.
    pub tries: NonZeroU32,
    /// Calls in a row that a model must fail before it is left alone.
    pub breaker_calls: NonZeroU32,
    pub breaker_seconds: u32,
    pub providers: BTreeMap<String, ProviderSettings>,
    /// By `provider/name`.
    pub models: BTreeMap<String, ModelSettings>,
    pub tenants: BTreeMap<String, TenantSettings>,
    /// The environment, where addresses and keys are looked up.
    #[serde(skip)]
    pub variables: BTreeMap<String, String>,
}

impl Default for GatewaySettings {
    fn default() -> Self {
        let three = NonZeroU32::new(3).expect("not zero");
        Self {
            run_budget: Budget::default(),
            run_ceiling: Budget::default(),
            cache_hours: 24.0,
            tries: three,
            breaker_calls: three,
            breaker_seconds: 30,
            providers: BTreeMap::new(),
            models: BTreeMap::new(),
            tenants: BTreeMap::new(),
            variables: BTreeMap::new(),
        }
    }
}

/// Changes a built-in provider, or names another.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    pub protocol: Option<ProtocolName>,
    pub url: Option<String>,
    pub key_variable: Option<String>,
    pub rate: Rate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProtocolName {
    OpenAi,
    Anthropic,
}

/// From each replica.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rate {
    pub requests_per_minute: Option<NonZeroU32>,
    pub tokens_per_minute: Option<NonZeroU32>,
    pub requests_at_once: Option<NonZeroU32>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Takes the cheap tier's calls, in runs that name this model.
    pub cheap: Option<String>,
    /// Tried in order when this model cannot answer.
    pub fallbacks: Vec<String>,
    /// Finds memories by meaning, for runs and questions that name this model.
    pub embedding: Option<String>,
    pub context_tokens: Option<NonZeroU32>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub timeout_seconds: Option<NonZeroU32>,
    pub structured_output: Structure,
    pub token_limit_field: Option<TokenField>,
    pub input_usd_per_million: Option<f64>,
    pub cached_input_usd_per_million: Option<f64>,
    pub cache_write_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
}

/// What holds a reply to its schema, weakest first. The prompt shows the schema in every mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Structure {
    Prompt,
    JsonObject,
    #[default]
    JsonSchema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenField {
    MaxTokens,
    MaxCompletionTokens,
}

impl TokenField {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::MaxTokens => "max_tokens",
            Self::MaxCompletionTokens => "max_completion_tokens",
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TenantSettings {
    /// The only ones that its prompts may go to.
    pub providers: Option<Vec<String>>,
    pub loosest_privacy: Option<Privacy>,
    pub monthly_budget: Budget,
    /// Each user's own, by name.
    pub user_monthly_budgets: BTreeMap<String, Budget>,
    pub rate: Rate,
}

impl GatewaySettings {
    /// Finds the mistakes that need neither a key nor a provider to see.
    pub fn validate(&self) -> Result<()> {
        amount(Some(self.cache_hours), "cache_hours").context("[gateway]")?;
        amount(self.run_budget.usd, "run_budget.usd").context("[gateway]")?;
        amount(self.run_ceiling.usd, "run_ceiling.usd").context("[gateway]")?;
        for (name, provider) in &self.providers {
            self.validate_provider(name, provider).with_context(|| format!("[gateway.providers.{name:?}]"))?;
        }
        for (name, model) in &self.models {
            self.validate_model(name, model).with_context(|| format!("[gateway.models.{name:?}]"))?;
        }
        for (name, tenant) in &self.tenants {
            self.validate_tenant(name, tenant).with_context(|| format!("[gateway.tenants.{name:?}]"))?;
        }
        Ok(())
    }

    fn validate_provider(&self, name: &str, provider: &ProviderSettings) -> Result<()> {
        ensure!(!name.is_empty() && !name.contains('/'), "a provider's name cannot be empty or hold a slash");
        ensure!(self.knows_provider(name), "a provider that is not built in needs a protocol and a url");
        // The value is not quoted, in case it is the key.
        let is_name = |text: &String| text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        ensure!(
            provider.key_variable.iter().all(is_name),
            "key_variable must be the name of an environment variable, in capitals, and not the key"
        );
        Ok(())
    }

    fn validate_model(&self, name: &str, model: &ModelSettings) -> Result<()> {
        for name in [name]
            .into_iter()
            .chain(model.cheap.iter().chain(&model.fallbacks).chain(&model.embedding).map(String::as_str))
        {
            self.split(name)?;
        }
        let (input, output) = (model.input_usd_per_million, model.output_usd_per_million);
        let prices = [input, output, model.cached_input_usd_per_million, model.cache_write_usd_per_million];
        ensure!(
            input.and(output).is_some() || prices.iter().all(Option::is_none),
            "a price needs both input_usd_per_million and output_usd_per_million"
        );
        prices.into_iter().try_for_each(|price| amount(price, "a price"))
    }

    fn validate_tenant(&self, name: &str, tenant: &TenantSettings) -> Result<()> {
        if name != EVERYONE {
            name.parse::<TenantId>()?;
        }
        for provider in tenant.providers.iter().flatten() {
            ensure!(self.knows_provider(provider), "there is no provider named {provider:?}");
        }
        let mut budgets = tenant.user_monthly_budgets.values().chain([&tenant.monthly_budget]);
        budgets.try_for_each(|budget| amount(budget.usd, "usd"))
    }
}

fn amount(value: Option<f64>, what: &str) -> Result<()> {
    ensure!(value.is_none_or(|value| value.is_finite() && value >= 0.0), "{what} must be a number, zero or more");
    Ok(())
}
