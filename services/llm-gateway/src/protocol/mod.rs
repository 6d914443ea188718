//! What differs between wire protocols. There is no I/O here.

mod anthropic;
mod openai;
mod schema;

use assay_contracts::llm::Prompt;
use serde_json::Value;

use crate::prices::Tokens;
use crate::settings::{ProtocolName, Structure, TokenField};

const CUT_OFF: &str = "the reply was cut off at the token limit; make it shorter";
const DECLINED: &str = "the model declined to answer";

pub trait Protocol: Sync {
    /// Where requests go, given the base address's path with no final slash.
    fn path(&self, base: &str) -> String;

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)>;

    /// The strongest mode, up to `allowed`, that the protocol has for this schema.
    fn format(&self, schema: &Value, allowed: Structure) -> Format;

    fn body(&self, model: &str, prompt: &Prompt, shape: &Shape) -> Value;

    /// None if this is no reply of the protocol's.
    fn completion(&self, reply: &Value) -> Option<Completion>;

    /// What writing to the provider's cache costs, as a multiple of the input's price, unless a price is set for it.
    fn cache_write_markup(&self) -> f64 {
        1.0
    }
}

pub fn named(name: ProtocolName) -> &'static dyn Protocol {
    match name {
        ProtocolName::OpenAi => &openai::ChatCompletions,
        ProtocolName::Anthropic => &anthropic::Messages,
    }
}

/// How one prompt is put to one model.
#[derive(Debug, PartialEq)]
pub struct Shape {
    pub format: Format,
    pub output_tokens: u32,
    pub token_field: TokenField,
}

#[derive(Debug, PartialEq)]
pub enum Format {
    /// Rewritten to the protocol's rules.
    Schema(Value),
    AnyObject,
    Text,
}

#[derive(Debug, PartialEq)]
pub struct Completion {
    /// The error says why the reply is not whole.
    pub text: Result<String, &'static str>,
    pub tokens: Option<Tokens>,
}

/// Some servers enforce a schema without showing it to the model, and a rewritten one has lost its bounds.
fn instructions(prompt: &Prompt) -> String {
    format!("{}\nReply with one JSON object that fits this JSON Schema:\n{}", prompt.system, prompt.schema)
}

/// A string, or the text blocks of a list, which may also hold the model's reasoning.
fn text_of(content: &Value) -> Result<String, &'static str> {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    let text: String = content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect();
    if text.trim().is_empty() { Err("the reply was empty") } else { Ok(text) }
}

fn count(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
