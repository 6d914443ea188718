//! Anthropic's Messages.

use assay_contracts::llm::Prompt;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::schema::Rules;
use super::{CUT_OFF, Completion, DECLINED, Format, Protocol, Shape, count, instructions, text_of};
use crate::prices::Tokens;
use crate::settings::Structure;

const VERSION: &str = "2023-06-01";
const RULES: Rules =
    Rules { bounds_lists: false, most_unions: 16, most_properties: usize::MAX, most_levels: usize::MAX };
/// Opens the part of the user's message that a step's calls share.
const CONTEXT: &str = r#"{"context":"#;

pub struct Messages;

impl Protocol for Messages {
    fn path(&self, base: &str) -> String {
        format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base))
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        [("anthropic-version", VERSION.to_owned())].into_iter().chain(key).collect()
    }

    /// There is no middle mode: some models refuse a forced tool, and some a prefilled reply.
    fn format(&self, schema: &Value, allowed: Structure) -> Format {
        match allowed {
            Structure::JsonSchema => RULES.rewrite(schema).map_or(Format::Text, Format::Schema),
            Structure::JsonObject | Structure::Prompt => Format::Text,
        }
    }

    fn body(&self, model: &str, prompt: &Prompt, shape: &Shape) -> Value {
        let cached = |text: &str| json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
        let plain = |text: &str| json!({"type": "text", "text": text});
        let content = match split_after_context(&prompt.user) {
            Some((context, task)) => vec![cached(context), plain(task)],
            None => vec![plain(&prompt.user)],
        };
        let mut body = json!({
            "model": model,
            "max_tokens": shape.output_tokens,
            "system": [cached(&instructions(prompt))],
            "messages": [{"role": "user", "content": content}],
        });
        if let Format::Schema(schema) = &shape.format {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        body
    }

    fn completion(&self, reply: &Value) -> Option<Completion> {
        let content = Some(&reply["content"]).filter(|content| content.is_array())?;
        let text = match reply["stop_reason"].as_str() {
            Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Err(CUT_OFF),
            Some("refusal") => Err(DECLINED),
            Some("schema_enforcement_failed") => Err("the reply did not fit its schema"),
            _ => text_of(content),
        };
        Some(Completion { text, tokens: tokens(&reply["usage"]) })
    }

    fn cache_write_markup(&self) -> f64 {
        1.25
    }
}

fn split_after_context(user: &str) -> Option<(&str, &str)> {
    let mut values = serde_json::Deserializer::from_str(user.strip_prefix(CONTEXT)?).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    user.split_at_checked(CONTEXT.len() + values.byte_offset()).filter(|(_, task)| !task.trim().is_empty())
}

/// `input_tokens` leaves out what the cache read and wrote.
fn tokens(usage: &Value) -> Option<Tokens> {
    let [cached, written_to_cache] =
        ["cache_read_input_tokens", "cache_creation_input_tokens"].map(|name| count(&usage[name]).unwrap_or(0));
    let input = count(&usage["input_tokens"])?.saturating_add(cached).saturating_add(written_to_cache);
    (input > 0).then_some(Tokens { input, cached, written_to_cache, output: count(&usage["output_tokens"])? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cached_part_ends_with_the_context_whatever_its_strings_hold() {
        let (context, task) = (r#"{"context":{"goal":"}é\"},"}"#, r#","task":1}"#);
        assert_eq!(split_after_context(&format!("{context}{task}")), Some((context, task)));
        for user in [r#"{"task":1}"#, r#"{"context":{"#, r#"{"context":{}"#] {
            assert_eq!(split_after_context(user), None, "{user}");
        }
    }

    #[test]
    fn reasoning_is_no_part_of_the_reply() {
        let content = json!([{"type": "thinking", "thinking": "{"}, {"type": "text", "text": "{}"}]);
        let completion = Messages.completion(&json!({"content": content, "stop_reason": "new"})).unwrap();
        assert_eq!(completion.text.as_deref(), Ok("{}"));
    }
}
