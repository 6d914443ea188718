//! Chat Completions, which OpenAI, Ollama, vLLM, llama.cpp and Gemini all speak.

use assay_contracts::llm::Prompt;
use serde_json::{Value, json};

use super::schema::Rules;
use super::{CUT_OFF, Completion, DECLINED, Format, Protocol, Shape, count, instructions, text_of};
use crate::prices::Tokens;
use crate::settings::Structure;

const RULES: Rules = Rules { bounds_lists: true, most_unions: usize::MAX, most_properties: 5000, most_levels: 10 };

pub struct ChatCompletions;

impl Protocol for ChatCompletions {
    fn path(&self, base: &str) -> String {
        // A bare host and port is a local server, and those all serve /v1.
        format!("{}/chat/completions", if base.is_empty() { "/v1" } else { base })
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn format(&self, schema: &Value, allowed: Structure) -> Format {
        match allowed {
            Structure::JsonSchema => RULES.rewrite(schema).map_or(Format::AnyObject, Format::Schema),
            Structure::JsonObject => Format::AnyObject,
            Structure::Prompt => Format::Text,
        }
    }

    /// These providers cache a prompt's prefix of their own accord.
    fn body(&self, model: &str, prompt: &Prompt, shape: &Shape) -> Value {
        let mut body = json!({
            "model": model,
            "messages": [{"role": "system", "content": instructions(prompt)}, {"role": "user", "content": prompt.user}],
            shape.token_field.name(): shape.output_tokens,
        });
        body["response_format"] = match &shape.format {
            Format::Schema(schema) => {
                json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}})
            }
            Format::AnyObject => json!({"type": "json_object"}),
            Format::Text => return body,
        };
        body
    }

    fn completion(&self, reply: &Value) -> Option<Completion> {
        let choice = Some(&reply["choices"][0]).filter(|choice| choice.is_object())?;
        let text = match choice["finish_reason"].as_str() {
            _ if choice["message"]["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => Err(DECLINED),
            Some("length") => Err(CUT_OFF),
            Some("content_filter") => Err("the provider's filter withheld the reply"),
            Some("error" | "abort") => Err("the provider broke off the reply"),
            _ => text_of(&choice["message"]["content"]),
        };
        Some(Completion { text, tokens: tokens(&reply["usage"]) })
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    // A server that does not count says zero.
    let input = count(&usage["prompt_tokens"]).filter(|input| *input > 0)?;
    // Some leave reasoning out of the completion's count, but not out of the total.
    let beyond_input = count(&usage["total_tokens"]).unwrap_or(0).saturating_sub(input);
    let detail = |name| count(&usage["prompt_tokens_details"][name]).unwrap_or(0);
    Some(Tokens {
        input,
        cached: detail("cached_tokens"),
        written_to_cache: detail("cache_write_tokens"),
        output: count(&usage["completion_tokens"])?.max(beyond_input),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_finish_reason_is_tolerated_and_another_shape_is_not() {
        let reply = json!({"choices": [{"finish_reason": "eos", "message": {"content": "{}", "refusal": null}}]});
        assert_eq!(ChatCompletions.completion(&reply), Some(Completion { text: Ok("{}".to_owned()), tokens: None }));
        assert_eq!(ChatCompletions.completion(&json!({"content": []})), None);
    }

    #[test]
    fn reasoning_is_output_even_where_only_the_total_shows_it() {
        let usage = json!({"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 50});
        assert_eq!(tokens(&usage), Some(Tokens { input: 7, output: 43, ..Tokens::default() }));
        assert_eq!(tokens(&json!({"prompt_tokens": 0, "completion_tokens": 0})), None);
    }
}
