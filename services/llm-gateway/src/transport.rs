//! One HTTP request to a provider. Nothing that leaves here holds a credential.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::Result;
use assay_contracts::llm::Prompt;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Request, Response, Url};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::fault::{self, Fault};
use crate::protocol::{Completion, Shape};
use crate::secrets::Secrets;
use crate::target::Target;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_BODY: usize = 4 << 20;
const LONGEST_ERROR: usize = 600;
/// For what a server adds to a prompt, such as a chat template.
const HIDDEN_TOKENS: u32 = 256;

pub struct Failure {
    pub fault: Fault,
    pub cause: String,
}

impl Failure {
    /// The cause and the remedy.
    pub fn explained(&self, target: &Target) -> String {
        let (name, cause) = (&target.name, self.cause.trim_end_matches('.'));
        match self.fault {
            Fault::Busy(_) => format!("{name} is unavailable: {cause}"),
            Fault::Unreachable => {
                format!("{name} cannot be reached at {}: {cause}; check {}", target.origin(), target.url_setting)
            }
            Fault::Lost => format!("{name} gave no usable answer: {cause}; check {}", target.url_setting),
            Fault::TimedOut => format!("{name} {cause}; {}", target.advice("a longer timeout_seconds")),
            Fault::BadKey => format!("{name} refused the key: {cause}; check {}", target.key_setting),
            Fault::NotFound => {
                format!("{name} was not found: {cause}; check the model's name and {}", target.url_setting)
            }
            Fault::QuotaSpent => format!("the quota for {name} is spent: {cause}; raise it with the provider"),
            Fault::Unsuited(_) | Fault::Refused => format!("{name} refused the request: {cause}"),
        }
    }
}

/// Clients are made on first use, because loading certificates would slow every run that has no model.
#[derive(Default)]
pub struct Transport {
    loopback: OnceCell<Client>,
    remote: OnceCell<Client>,
}

pub struct Prepared<'a> {
    client: &'a Client,
    request: Request,
    target: &'a Target,
    /// No token is shorter than a byte.
    pub most_input_tokens: u32,
}

impl Transport {
    pub async fn prepare<'a>(&'a self, target: &'a Target, prompt: &Prompt, shape: &Shape) -> Result<Prepared<'a>> {
        self.post(target, &target.protocol.body(&target.model, prompt, shape)).await
    }

    pub async fn post<'a>(&'a self, target: &'a Target, body: &Value) -> Result<Prepared<'a>> {
        let client = self.client(is_loopback(&target.url)).await?;
        let body = serde_json::to_vec(body)?;
        let most_input_tokens = u32::try_from(body.len()).unwrap_or(u32::MAX).saturating_add(HIDDEN_TOKENS);
        let post = client.post(target.url.clone()).timeout(target.timeout).header(CONTENT_TYPE, "application/json");
        let mut request = post.body(body).build().map_err(reqwest::Error::without_url)?;
        for (name, value) in target.protocol.headers(target.key.as_deref()) {
            let mut value = HeaderValue::try_from(value)?;
            value.set_sensitive(true);
            // A password in the address has taken this header already.
            request.headers_mut().entry(name).or_insert(value);
        }
        Ok(Prepared { client, request, target, most_input_tokens })
    }

    async fn client(&self, is_loopback: bool) -> reqwest::Result<&Client> {
        // A redirect, or a proxy in front of this machine's own server, would carry the prompt where nobody named.
        let builder = || Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        if is_loopback {
            self.loopback.get_or_try_init(|| async { builder().no_proxy().build() }).await
        } else {
            self.remote.get_or_try_init(|| async { builder().build() }).await
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

impl Prepared<'_> {
    pub async fn send(self, shape: &Shape) -> Result<Completion, Failure> {
        let protocol = self.target.protocol;
        let read = |reply: &Value, secrets: &Secrets| {
            let Completion { text, tokens } = protocol.completion(reply)?;
            Some(Completion { text: text.map(|text| secrets.hide_in_reply(text)), tokens })
        };
        self.exchange(Some(shape), read).await
    }

    /// `read` gives None for a reply that is not in the protocol.
    pub async fn exchange<T>(
        self,
        shape: Option<&Shape>,
        read: impl FnOnce(&Value, &Secrets) -> Option<T>,
    ) -> Result<T, Failure> {
        let Self { client, request, target, .. } = self;
        let secrets = Secrets::of(target, request.headers());
        // Hidden before it is cut, so that no half of a key is left.
        let failure = |fault, cause: &str| Failure {
            fault,
            cause: secrets.hide_in_error(cause).chars().take(LONGEST_ERROR).collect(),
        };
        let broken = |error: reqwest::Error| {
            if error.is_timeout() && !error.is_connect() {
                return failure(Fault::TimedOut, &format!("did not reply in {} s", target.timeout.as_secs()));
            }
            let fault = if error.is_connect() { Fault::Unreachable } else { Fault::Lost };
            failure(fault, &anyhow::Error::from(error.without_url()).root_cause().to_string())
        };

        let mut response = client.execute(request).await.map_err(broken)?;
        let body = read_capped(&mut response).await.map_err(broken)?;
        let body = body.ok_or_else(|| failure(Fault::Lost, "the reply is too large"))?;
        let reply: Value = serde_json::from_str(&body).unwrap_or_default();
        let (status, message) = (response.status(), fault::message_of(&reply));
        if !status.is_success() {
            let fault = fault::classify(status.as_u16(), response.headers(), &body, shape);
            // Written again, so that no escape disguises a key.
            let whole = if reply.is_null() { body } else { reply.to_string() };
            let words: Vec<&str> = message.unwrap_or(&whole).split_whitespace().collect();
            return Err(failure(fault, &format!("HTTP {}: {}", status.as_u16(), words.join(" "))));
        }
        let unknown = || failure(Fault::Lost, message.unwrap_or("the reply is not in the provider's protocol"));
        read(&reply, &secrets).ok_or_else(unknown)
    }
}

/// None if the body is too long.
async fn read_capped(response: &mut Response) -> reqwest::Result<Option<String>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_BODY {
            return Ok(None);
        }
    }
    Ok(Some(String::from_utf8_lossy(&body).into_owned()))
}
