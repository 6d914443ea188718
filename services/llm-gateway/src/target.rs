//! From a model's name to its address, key, limits and prices. Nothing is guessed from the name.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use assay_contracts::Digest;
use reqwest::Url;

use crate::prices::Prices;
use crate::protocol::{self, Protocol};
use crate::settings::{GatewaySettings, ProtocolName, Rate, Structure, TokenField};

const OUTPUT_TOKENS: u32 = 8192;
/// The context that is assumed holds this much beside the longest reply.
const PROMPT_TOKENS: u32 = 24_576;
const TIMEOUT_SECONDS: u32 = 180;
/// A question waits for it, and can do without.
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(30);

struct BuiltIn {
    name: &'static str,
    protocol: ProtocolName,
    url_variable: &'static str,
    url: &'static str,
    key_variable: Option<&'static str>,
    /// OpenAI's reasoning models refuse `max_tokens`; Ollama reads nothing else.
    token_field: TokenField,
    /// For a server that cuts a longer prompt without saying so.
    silent_context: Option<u32>,
}

static BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "openai",
        protocol: ProtocolName::OpenAi,
        url_variable: "OPENAI_BASE_URL",
        url: "https://api.openai.com/v1",
        key_variable: Some("OPENAI_API_KEY"),
        token_field: TokenField::MaxCompletionTokens,
        silent_context: None,
    },
    BuiltIn {
        name: "anthropic",
        protocol: ProtocolName::Anthropic,
        url_variable: "ANTHROPIC_BASE_URL",
        url: "https://api.anthropic.com",
        key_variable: Some("ANTHROPIC_API_KEY"),
        token_field: TokenField::MaxTokens,
        silent_context: None,
    },
    BuiltIn {
        name: "ollama",
        protocol: ProtocolName::OpenAi,
        url_variable: "OLLAMA_BASE_URL",
        url: "http://127.0.0.1:11434/v1",
        key_variable: None,
        token_field: TokenField::MaxTokens,
        silent_context: Some(4096),
    },
    BuiltIn {
        name: "gemini",
        protocol: ProtocolName::OpenAi,
        url_variable: "GEMINI_BASE_URL",
        url: "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable: Some("GEMINI_API_KEY"),
        token_field: TokenField::MaxTokens,
        silent_context: None,
    },
];

fn built_in(provider: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|known| known.name == provider)
}

/// Not `Debug`: it holds a key.
pub(crate) struct Target {
    /// `provider/model`.
    pub name: String,
    pub provider: String,
    pub model: String,
    pub protocol: &'static dyn Protocol,
    pub url: Url,
    pub key: Option<String>,
    /// Where a person sets the address and the key.
    pub url_setting: String,
    pub key_setting: String,
    pub rate: Rate,
    pub context_tokens: u32,
    pub cuts_silently: bool,
    pub output_tokens: u32,
    pub timeout: Duration,
    pub structure: Structure,
    pub token_field: TokenField,
    pub prices: Option<Prices>,
}

impl Target {
    /// Safe to show: it has no credentials, path or query.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// Two servers may give one name to different models.
    pub fn address(&self) -> Digest {
        Digest::of_parts([self.origin().as_str(), self.url.path()])
    }

    pub fn advice(&self, setting: &str) -> String {
        format!("in assay.toml, under [gateway.models.{:?}], set {setting}", self.name)
    }

    pub fn price_advice(&self) -> String {
        self.advice("input_usd_per_million and output_usd_per_million")
    }
}

impl GatewaySettings {
    pub(crate) fn knows_provider(&self, name: &str) -> bool {
        built_in(name).is_some() || self.providers.get(name).is_some_and(|it| it.protocol.is_some() && it.url.is_some())
    }

    /// The provider, and its own name for the model.
    pub(crate) fn split<'a>(&self, model: &'a str) -> Result<(&'a str, &'a str)> {
        let parts = model.split_once('/').filter(|(provider, name)| self.knows_provider(provider) && !name.is_empty());
        parts.with_context(|| {
            format!(
                "cannot use the model {model:?}: write openai/NAME (any OpenAI-compatible server), anthropic/NAME, \
                 ollama/NAME or gemini/NAME, or name its provider under [gateway.providers] in assay.toml"
            )
        })
    }

    /// Only servers of Chat Completions have embeddings, at the path beside theirs.
    pub(crate) fn embedding_target(&self, name: &str) -> Result<Target> {
        let mut target = self.target(name)?;
        let base = target.url.path().strip_suffix("/chat/completions").map(str::to_owned);
        let base = base.with_context(|| format!("{name} cannot embed: its provider must speak OpenAI's protocol"))?;
        target.url.set_path(&format!("{base}/embeddings"));
        target.timeout = target.timeout.min(EMBEDDING_TIMEOUT);
        Ok(target)
    }

    /// Sends nothing. The error names what to set.
    pub(crate) fn target(&self, name: &str) -> Result<Target> {
        let (provider, model) = self.split(name)?;
        let (known, own) = (built_in(provider), self.providers.get(provider).cloned().unwrap_or_default());
        let variable = |name: &str| self.variables.get(name).map(|value| value.trim()).filter(|it| !it.is_empty());
        let in_file = |setting| format!("the {setting} under [gateway.providers.{provider}] in assay.toml");

        let from_variable = known.and_then(|known| variable(known.url_variable));
        let own_url = from_variable.or(own.url.as_deref());
        let url_setting = match known {
            Some(known) if from_variable.is_some() || own_url.is_none() => known.url_variable.to_owned(),
            _ => in_file("url"),
        };
        let url = own_url.or(known.map(|known| known.url)).and_then(|url| Url::parse(url).ok());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.with_context(|| format!("{url_setting} must be an http:// or https:// address"))?;
        let protocol = own.protocol.or(known.map(|known| known.protocol)).unwrap_or(ProtocolName::OpenAi);
        let protocol = protocol::named(protocol);
        url.set_path(&protocol.path(url.path().trim_end_matches('/')));

        let key_variable = own.key_variable.as_deref().or(known.and_then(|known| known.key_variable));
        let key_setting = key_variable.map_or_else(|| in_file("key_variable"), str::to_owned);
        let key = key_variable.and_then(variable);
        // A server of one's own may need no key.
        if key.is_none() && (own.key_variable.is_some() || (key_variable.is_some() && own_url.is_none())) {
            bail!("the model {name} needs a key: set {key_setting}");
        }
        ensure!(
            key.is_none_or(|key| key.bytes().all(|byte| matches!(byte, b' '..=b'~'))),
            "{key_setting} holds a character that no key has; copy the key again"
        );

        let settings = self.models.get(name).cloned().unwrap_or_default();
        let output_tokens = settings.max_output_tokens.map_or(OUTPUT_TOKENS, NonZeroU32::get);
        let silent_context = known.and_then(|known| known.silent_context);
        let assumed = silent_context.unwrap_or(PROMPT_TOKENS.saturating_add(output_tokens.max(OUTPUT_TOKENS)));
        let token_field = settings.token_limit_field.or(known.map(|known| known.token_field));
        Ok(Target {
            name: name.to_owned(),
            provider: provider.to_owned(),
            model: model.to_owned(),
            protocol,
            url,
            key: key.map(str::to_owned),
            url_setting,
            key_setting,
            rate: own.rate,
            context_tokens: settings.context_tokens.map_or(assumed, NonZeroU32::get),
            cuts_silently: silent_context.is_some(),
            output_tokens,
            timeout: Duration::from_secs(settings.timeout_seconds.map_or(TIMEOUT_SECONDS, NonZeroU32::get).into()),
            structure: settings.structured_output,
            token_field: token_field.unwrap_or(TokenField::MaxTokens),
            prices: Prices::of(&settings, protocol.cache_write_markup()),
        })
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Only ever resolved: no unit test sends a request.
    pub fn resolved(model: &str, variables: &[(&str, &str)]) -> Result<Target> {
        let variables = variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        GatewaySettings { variables, ..GatewaySettings::default() }.target(model)
    }

    #[test]
    fn anthropics_address_may_end_in_its_version_or_not() {
        for base in ["http://host/a", "http://host/a/", "http://host/a/v1", "http://host/a/v1/"] {
            let target = resolved("anthropic/m", &[("ANTHROPIC_BASE_URL", base)]).unwrap();
            assert_eq!(target.url.as_str(), "http://host/a/v1/messages");
        }
        let target = resolved("openai/org/m", &[("OPENAI_BASE_URL", "http://host/v1/?version=2")]).unwrap();
        assert_eq!((target.url.as_str(), &*target.model), ("http://host/v1/chat/completions?version=2", "org/m"));
    }

    #[test]
    fn each_mistake_names_its_setting_and_quotes_no_value() {
        for (model, variables, expected) in [
            ("m", &[][..], "write openai/NAME"),
            ("anthropic/m", &[], "set ANTHROPIC_API_KEY"),
            ("openai/m", &[("OPENAI_BASE_URL", "me:hidden@host")], "OPENAI_BASE_URL must be"),
            ("gemini/m", &[("GEMINI_API_KEY", "hidden\nkey")], "copy the key again"),
        ] {
            let error = format!("{:#}", resolved(model, variables).err().unwrap());
            assert!(error.contains(expected) && !error.contains("hidden"), "{error}");
        }
    }
}
