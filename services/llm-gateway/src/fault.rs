//! Why a request failed, and so what to do next.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::protocol::{Format, Shape};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Nothing was done or charged, and a later request may succeed. It may say when.
    Busy(Option<Duration>),
    Unreachable,
    /// The request went out, and no usable answer came back.
    Lost,
    TimedOut,
    /// The same prompt may pass if it is put differently.
    Unsuited(Misfit),
    BadKey,
    NotFound,
    QuotaSpent,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misfit {
    /// With the sizes that the provider gave, in its own tokens.
    Overflow {
        context: Option<u32>,
        input: Option<u32>,
    },
    OutputLimit(u32),
    TokenField,
    /// This schema, though another might do.
    Schema,
    StructuredOutput,
}

impl Fault {
    /// As the ledger and the metrics name it.
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Busy(_) | Self::Unreachable => "busy",
            Self::Lost | Self::TimedOut => "lost",
            Self::Unsuited(_) => "unsuited",
            Self::BadKey | Self::NotFound | Self::QuotaSpent | Self::Refused => "refused",
        }
    }

    pub fn may_have_cost(self) -> bool {
        matches!(self, Self::Lost | Self::TimedOut)
    }
}

macro_rules! patterns {
    ($($name:ident = $($form:literal)|+;)+) => {
        $(static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&[$($form),+].join("|").replace(r"\d", "[0-9]")).expect("the pattern is valid"));)+
    };
}

// Providers have no common codes, so these match the lower-case words of an error's message, type and code.
patterns! {
    QUOTA = "insufficient_quota" | "spend_limit" | "credit balance" | "usage limits" | "billing_(error|hard_limit)";
    KEY = "(invalid|incorrect|valid).(x-)?api.key" | "api.key.(is )?(not valid|invalid|expired)";
    OVERFLOW = "context.(length|size|window|limit|exceeded)" | "(prompt|input) is too long" | "input token count";
    CONTEXT_SIZE = r"context length is (?:only )?(\d+)" | r"> (\d+) maximum" | r"\+ \d+ > (\d+)" | r"context size \((\d+)"
        | r"tokens allowed \(?(\d+)" | r"limit of (\d+) tokens";
    INPUT_SIZE = r"too long: (\d+)" | r"resulted in (\d+)" | r"(\d+) in (?:the messages|your prompt)"
        | r"has (\d+) input tokens" | r"limit: (\d+) \+" | r"token count \((\d+)" | r"request \((\d+) tokens";
    OUTPUT_SIZE = r"at most (\d+) (?:completion|output) tokens" | r"> (\d+), which is the maximum"
        | r"_tokens.{0,40}less than or equal to .?(\d+)" | r"range of max_tokens.{0,12}\[1, (\d+)";
    UNKNOWN_FIELD = "unsupported" | "not supported" | "unknown" | "unrecognized" | "not permitted" | "unexpected";
    THIS_SCHEMA = "invalid.(json.)?schema" | "grammar" | "too complex" | "too many (optional|param|states)"
        | "schema conversion";
    STRUCTURE = "response.format" | "output.(config|format)" | "schema" | "json.(mode|object)" | "structured.output";
}

/// The part of an error reply that describes the error. Gemini wraps its own in an array.
fn error_of(reply: &Value) -> &Value {
    let reply = reply.get(0).unwrap_or(reply);
    reply.get("error").unwrap_or(reply)
}

pub fn message_of(reply: &Value) -> Option<&str> {
    let error = error_of(reply);
    error["message"].as_str().or(error.as_str()).or(error["detail"].as_str())
}

pub fn classify(status: u16, headers: &HeaderMap, body: &str, shape: Option<&Shape>) -> Fault {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let error = error_of(&reply);
    let labels = [&error["type"], &error["code"], &error["details"]].map(Value::to_string).join(" ");
    let words = format!("{} {labels}", message_of(&reply).unwrap_or(body)).to_lowercase();
    // llama.cpp reports some faults of the request as its own.
    let shape = shape.filter(|_| matches!(status, 400 | 413 | 422 | 500 | 501));
    if let Some(misfit) = shape.and_then(|shape| misfit(status, &words, error, shape)) {
        return Fault::Unsuited(misfit);
    }
    let may_pass = match header(headers, "x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status, 408 | 409 | 429 | 500..),
    };
    match status {
        _ if status == 402 || QUOTA.is_match(&words) => Fault::QuotaSpent,
        401 | 403 => Fault::BadKey,
        400 if KEY.is_match(&words) => Fault::BadKey,
        404 | 405 => Fault::NotFound,
        _ if may_pass => Fault::Busy(retry_after(headers, Utc::now())),
        _ => Fault::Refused,
    }
}

fn misfit(status: u16, words: &str, error: &Value, shape: &Shape) -> Option<Misfit> {
    let size = |pattern: &Regex| -> Option<u32> {
        pattern.captures(words)?.iter().skip(1).flatten().next()?.as_str().parse().ok().filter(|size| *size > 0)
    };
    let field = |name: &str| error[name].as_u64().and_then(|size| u32::try_from(size).ok()).filter(|size| *size > 0);
    if status == 413 || OVERFLOW.is_match(words) {
        let (context, input) = (field("n_ctx"), field("n_prompt_tokens"));
        return Some(Misfit::Overflow { context: context.or(size(&CONTEXT_SIZE)), input: input.or(size(&INPUT_SIZE)) });
    }
    if let Some(limit) = size(&OUTPUT_SIZE) {
        return Some(Misfit::OutputLimit(limit));
    }
    if words.contains(shape.token_field.name()) && UNKNOWN_FIELD.is_match(words) {
        return Some(Misfit::TokenField);
    }
    match shape.format {
        Format::Schema(_) if THIS_SCHEMA.is_match(words) => Some(Misfit::Schema),
        Format::Schema(_) | Format::AnyObject if STRUCTURE.is_match(words) => Some(Misfit::StructuredOutput),
        _ => None,
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn retry_after(headers: &HeaderMap, now: DateTime<Utc>) -> Option<Duration> {
    let seconds = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let date = |name| Some(DateTime::parse_from_rfc2822(header(headers, name)?).ok()?.to_utc());
    // The provider's own clock is the one that its date refers to.
    let until_date = || (date("retry-after")? - date("date").unwrap_or(now)).to_std().ok();
    seconds("retry-after-ms", 1000.0).or_else(|| seconds("retry-after", 1.0)).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::settings::TokenField;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    fn fault(status: u16, body: Value) -> Fault {
        let shape = Shape { format: Format::Schema(json!({})), output_tokens: 9, token_field: TokenField::MaxTokens };
        classify(status, &HeaderMap::new(), &body.to_string(), Some(&shape))
    }

    fn saying(message: &str) -> Value {
        json!({"error": {"message": message}})
    }

    #[test]
    fn an_overflow_is_recognised_with_its_sizes() {
        for (message, context, input) in [
            ("This model's maximum context length is 4097 tokens. However, your messages resulted in 4294", 4097, 4294),
            ("maximum context length is 8192 tokens. You requested 8203 tokens (7691 in the messages, 512", 8192, 7691),
            ("maximum context length is 8192 tokens and your request has 900 input tokens", 8192, 900),
            ("maximum context length is 8192 tokens. Your prompt contains at least 3073 input tokens", 8192, 0),
            ("prompt is too long: 202095 tokens > 200000 maximum", 200_000, 202_095),
            ("input length and `max_tokens` exceed context limit: 90402 + 116650 > 204648", 204_648, 90_402),
            ("The input token count (9000) exceeds the maximum number of tokens allowed (8000).", 8000, 9000),
            ("Context size has been exceeded.", 0, 0),
        ] {
            let [context, input] = [context, input].map(|size| Some(size).filter(|size| *size > 0));
            assert_eq!(fault(400, saying(message)), Fault::Unsuited(Misfit::Overflow { context, input }), "{message}");
        }
        let llama = json!({"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 30, "n_ctx": 20}});
        assert_eq!(fault(500, llama), Fault::Unsuited(Misfit::Overflow { context: Some(20), input: Some(30) }));
    }

    #[test]
    fn other_errors_are_told_apart() {
        let unsuited = Fault::Unsuited;
        for (status, body, expected) in [
            (529, saying("Overloaded"), Fault::Busy(None)),
            (429, saying("Too many input tokens for this context window a minute"), Fault::Busy(None)),
            (429, json!({"error": {"message": "Pay.", "code": "insufficient_quota"}}), Fault::QuotaSpent),
            (400, saying("Your credit balance is too low"), Fault::QuotaSpent),
            (400, json!([saying("API key not valid.")]), Fault::BadKey),
            (404, json!({"error": "model 'm' not found"}), Fault::NotFound),
            (400, saying("messages: roles must alternate"), Fault::Refused),
            (400, saying("This model supports at most 4096 completion tokens"), unsuited(Misfit::OutputLimit(4096))),
            (400, saying("Unsupported parameter: 'max_tokens'"), unsuited(Misfit::TokenField)),
            (400, saying("The compiled grammar is too large"), unsuited(Misfit::Schema)),
            (400, saying("output_config: Extra inputs are not permitted"), unsuited(Misfit::StructuredOutput)),
        ] {
            assert_eq!(fault(status, body.clone()), expected, "{body}");
        }
    }

    #[test]
    fn a_wait_is_read_in_each_of_its_forms() {
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        let (soon, sooner) = ("Tue, 01 Jan 2030 00:00:07 GMT", "Tue, 01 Jan 2030 00:00:04 GMT");
        for (pairs, milliseconds) in [
            (&[("retry-after", "2")][..], Some(2000)),
            (&[("retry-after", "2"), ("retry-after-ms", "250")], Some(250)),
            (&[("retry-after", soon)], Some(7000)),
            (&[("retry-after", soon), ("date", sooner)], Some(3000)),
            (&[("retry-after", "-1")], None),
            (&[("retry-after", "later")], None),
        ] {
            assert_eq!(retry_after(&headers(pairs), now), milliseconds.map(Duration::from_millis), "{pairs:?}");
        }
    }
}
