//! Where each provider is, and what each model costs and allows.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use assay_contracts::llm::Prompt;
use reqwest::Url;
use serde::Deserialize;

use crate::provider::Tokens;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GatewaySettings {
    /// Retries included.
    pub max_requests_per_run: u32,
    /// For each provider, from each replica.
    pub requests_per_minute: NonZeroU32,
    /// By `provider/name`.
    pub models: BTreeMap<String, ModelSettings>,
}

impl Default for GatewaySettings {
    fn default() -> Self {
        Self {
            max_requests_per_run: 80,
            requests_per_minute: NonZeroU32::new(600).expect("not zero"),
            models: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub input_usd_per_million: Option<f64>,
    pub output_usd_per_million: Option<f64>,
    pub max_output_tokens: u32,
    pub timeout_seconds: u64,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            input_usd_per_million: None,
            output_usd_per_million: None,
            max_output_tokens: 8192,
            timeout_seconds: 180,
        }
    }
}

impl ModelSettings {
    pub(crate) fn cost(&self, tokens: Tokens) -> f64 {
        let price = |per_million: Option<f64>, count| per_million.unwrap_or_default() * f64::from(count) / 1e6;
        price(self.input_usd_per_million, tokens.input) + price(self.output_usd_per_million, tokens.output)
    }

    /// No token is shorter than a byte.
    pub(crate) fn most_it_can_cost(&self, prompt: &Prompt) -> f64 {
        let bytes = prompt.system.len() + prompt.user.len() + 2 * prompt.schema.to_string().len();
        self.cost(Tokens { input: bytes.try_into().unwrap_or(u32::MAX), output: self.max_output_tokens })
    }
}

struct KnownProvider {
    name: &'static str,
    url_variable: &'static str,
    default_url: &'static str,
    key_variable: Option<&'static str>,
    /// OpenAI's reasoning models refuse `max_tokens`; Ollama reads nothing else.
    token_limit_field: &'static str,
}

const PROVIDERS: [KnownProvider; 3] = [
    KnownProvider {
        name: "openai",
        url_variable: "OPENAI_BASE_URL",
        default_url: "https://api.openai.com/v1",
        key_variable: Some("OPENAI_API_KEY"),
        token_limit_field: "max_completion_tokens",
    },
    KnownProvider {
        name: "ollama",
        url_variable: "OLLAMA_BASE_URL",
        default_url: "http://127.0.0.1:11434/v1",
        key_variable: None,
        token_limit_field: "max_tokens",
    },
    KnownProvider {
        name: "gemini",
        url_variable: "GEMINI_BASE_URL",
        default_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable: Some("GEMINI_API_KEY"),
        token_limit_field: "max_tokens",
    },
];

/// Not `Debug`: it holds a key.
pub struct Endpoint {
    pub provider: &'static str,
    pub url: Url,
    pub(crate) model: String,
    pub(crate) key: Option<String>,
    pub(crate) token_limit_field: &'static str,
}

impl Endpoint {
    /// Providers sometimes quote the key in an error.
    pub(crate) fn redact(&self, text: &str) -> String {
        match self.key.as_deref() {
            // A placeholder such as "none" is no secret, and would garble ordinary words.
            Some(key) if key.len() > 8 => text.replace(key, "[key]"),
            _ => text.to_owned(),
        }
    }
}

impl GatewaySettings {
    /// Finds `provider/name` from the environment, sending nothing. The error names what to set.
    pub fn resolve(&self, model: &str, max_cost_usd: Option<f64>) -> Result<(Endpoint, ModelSettings)> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let split = model.split_once('/').filter(|(_, name)| !name.is_empty());
        let Some((provider, name)) =
            split.and_then(|(prefix, name)| Some((PROVIDERS.iter().find(|known| known.name == prefix)?, name)))
        else {
            bail!(
                "cannot use the model {model:?}: write openai/NAME (any OpenAI-compatible server), ollama/NAME or gemini/NAME"
            );
        };

        let own_url = variable(provider.url_variable);
        let key = provider.key_variable.and_then(variable);
        if let (Some(key_variable), None, None) = (provider.key_variable, &key, &own_url) {
            bail!("the model {model} needs a key: set {key_variable}");
        }
        let base = own_url.as_deref().unwrap_or(provider.default_url).trim_end_matches('/');
        let url =
            Url::parse(&format!("{base}/chat/completions")).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.with_context(|| format!("{} must be an http:// or https:// address", provider.url_variable))?;

        let settings = self.models.get(model).cloned().unwrap_or_default();
        ensure!(
            max_cost_usd.is_none()
                || (settings.input_usd_per_million.is_some() && settings.output_usd_per_million.is_some()),
            "--max-cost needs the price of {model}: in assay.toml, under [gateway.models.{model:?}], \
             set input_usd_per_million and output_usd_per_million"
        );
        let endpoint = Endpoint {
            provider: provider.name,
            url,
            model: name.to_owned(),
            key,
            token_limit_field: provider.token_limit_field,
        };
        Ok((endpoint, settings))
    }
}
