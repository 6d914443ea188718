//! The Chat Completions protocol, which OpenAI, Ollama, vLLM, llama.cpp and Gemini all speak.

use std::time::Duration;

use assay_contracts::llm::Prompt;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde_json::{Value, json};

use crate::provider::{Completion, Provider, ProviderError, Tokens};
use crate::{Endpoint, ModelSettings, schema};

const LONGEST_BODY: usize = 4 << 20;
const LONGEST_ERROR: usize = 600;

pub struct OpenAiCompatible<'a> {
    pub http: &'a reqwest::Client,
    pub endpoint: &'a Endpoint,
    pub model: &'a ModelSettings,
}

impl Provider for OpenAiCompatible<'_> {
    async fn complete(&self, prompt: &Prompt) -> Result<Completion, ProviderError> {
        let schema = schema::strict(&prompt.schema);
        // Some servers enforce the schema without ever showing it to the model.
        let system = format!("{}\nYour reply's JSON Schema:\n{schema}", prompt.system);
        let body = json!({
            "model": self.endpoint.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt.user}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "proposal", "strict": true, "schema": schema}},
            self.endpoint.token_limit_field: self.model.max_output_tokens,
        });
        let mut request = self
            .http
            .post(self.endpoint.url.clone())
            .json(&body)
            .timeout(Duration::from_secs(self.model.timeout_seconds));
        if let Some(key) = &self.endpoint.key {
            request = request.bearer_auth(key);
        }
        let response = request.send().await.map_err(transport_error)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = read_capped(response).await?;
        if status.is_success() {
            completion(&body)
        } else {
            Err(http_error(status, &headers, &self.endpoint.redact(&body)))
        }
    }
}

async fn read_capped(mut response: Response) -> Result<String, ProviderError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(transport_error)? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_BODY {
            return Err(ProviderError::Lost("the reply is too large".to_owned()));
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

fn transport_error(error: reqwest::Error) -> ProviderError {
    let (was_sent, is_timeout) = (!error.is_connect(), error.is_timeout());
    // The address may hold credentials.
    let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
    match (was_sent, is_timeout) {
        (false, _) => ProviderError::Busy { reason: format!("cannot connect: {cause}"), retry_after: None },
        (true, true) => {
            ProviderError::Lost("no reply in time; raise the model's timeout_seconds in assay.toml".to_owned())
        }
        (true, false) => ProviderError::Lost(cause),
    }
}

fn completion(body: &str) -> Result<Completion, ProviderError> {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let choice = &reply["choices"][0];
    if !choice.is_object() {
        return Err(ProviderError::Lost("the reply is not a chat completion".to_owned()));
    }
    let count = |name| reply["usage"][name].as_u64().and_then(|count| u32::try_from(count).ok());
    let tokens = count("prompt_tokens").zip(count("completion_tokens")).map(|(input, output)| Tokens { input, output });
    let text = match (choice["finish_reason"].as_str(), choice["message"]["content"].as_str()) {
        _ if choice["message"]["refusal"].is_string() => Err("the model declined to answer"),
        (Some("length"), _) => Err("the reply was cut off at the token limit; make it shorter"),
        (Some("content_filter"), _) => Err("the provider's filter withheld the reply"),
        (_, Some(text)) if !text.trim().is_empty() => Ok(text.to_owned()),
        _ => Err("the reply was empty"),
    };
    Ok(Completion { text: text.map_err(str::to_owned), tokens })
}

fn http_error(status: StatusCode, headers: &HeaderMap, body: &str) -> ProviderError {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini wraps its error in an array.
    let error = &reply.get(0).unwrap_or(&reply)["error"];
    let message: String =
        error["message"].as_str().or(error.as_str()).unwrap_or(body).chars().take(LONGEST_ERROR).collect();
    let reason = format!("HTTP {}: {message}", status.as_u16());

    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_quota_spent = error["code"] == "insufficient_quota" || error["type"] == "insufficient_quota";
    let may_pass = match header("x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status.as_u16(), 408 | 409 | 429) || status.is_server_error(),
    };
    if is_quota_spent || !may_pass {
        return ProviderError::Refused(reason);
    }
    let seconds = |name, scale: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * scale).ok();
    ProviderError::Busy {
        reason,
        retry_after: seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(status: u16, headers: &[(&'static str, &str)], body: &str) -> ProviderError {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        http_error(StatusCode::from_u16(status).unwrap(), &headers, body)
    }

    #[test]
    fn only_errors_that_may_pass_are_retried() {
        let busy =
            ProviderError::Busy { reason: "HTTP 429: slow".to_owned(), retry_after: Some(Duration::from_secs(2)) };
        assert_eq!(error(429, &[("retry-after", "2")], r#"{"error": {"message": "slow"}}"#), busy);
        assert!(matches!(
            error(503, &[("retry-after", "-1")], "<html>"),
            ProviderError::Busy { retry_after: None, .. }
        ));
        assert!(matches!(error(429, &[], r#"{"error": {"code": "insufficient_quota"}}"#), ProviderError::Refused(_)));
        assert!(matches!(error(500, &[("x-should-retry", "false")], ""), ProviderError::Refused(_)));
        assert_eq!(
            error(400, &[], r#"[{"error": {"message": "field"}}]"#),
            ProviderError::Refused("HTTP 400: field".to_owned())
        );
    }

    #[test]
    fn a_cut_reply_is_paid_for_but_not_used() {
        let body = r#"{"choices": [{"finish_reason": "length", "message": {"content": "{}"}}],
                       "usage": {"prompt_tokens": 7, "completion_tokens": 3}}"#;
        let cut = completion(body).unwrap();
        assert!(cut.text.is_err());
        assert_eq!(cut.tokens, Some(Tokens { input: 7, output: 3 }));
    }

    #[test]
    fn an_unknown_finish_reason_is_tolerated_and_another_shape_is_not() {
        let body = r#"{"choices": [{"finish_reason": "eos", "message": {"content": "{}", "refusal": null}}]}"#;
        assert_eq!(completion(body).unwrap(), Completion { text: Ok("{}".to_owned()), tokens: None });
        assert!(matches!(completion("<html>"), Err(ProviderError::Lost(_))));
    }
}
