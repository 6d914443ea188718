//! A server on loopback that speaks both providers' protocols, and whose replies a test scripts.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::Site;

#[derive(Clone, Debug)]
pub struct Request {
    /// The header that carries the key, in either protocol.
    pub authorization: String,
    pub body: Value,
    /// The user message, which is a JSON document. Null in a request for embeddings.
    pub task: Value,
}

impl Request {
    /// What a model that agrees with the playbook would say, with its own mark on the code.
    pub fn agreeable_reply(&self) -> Reply {
        Reply::Json(match self.task["playbook_code"].as_str() {
            Some(code) => json!({"code": format!("# Written by the scripted model.\n{code}")}),
            None if self.task["playbook_design"].is_null() => json!({"faults": []}),
            None => self.task["playbook_design"].clone(),
        })
    }
}

pub enum Reply {
    Json(Value),
    /// Stopped at the token limit.
    Cut(String),
    Error(u16, String),
    /// A status, headers and a body, sent as they are.
    Raw(u16, Vec<(&'static str, &'static str)>, Value),
}

type Script = dyn Fn(&Request) -> Reply + Send + Sync;

pub struct Provider {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    runtime: Option<Runtime>,
}

impl Provider {
    pub const KEY: &str = "sk-a-key-that-must-stay-secret";

    /// Becomes `site`'s model, `openai/scripted`.
    pub fn serve(site: &mut Site, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let provider = Self::start(script);
        site.set("OPENAI_BASE_URL", &provider.url);
        site.set("OPENAI_API_KEY", Self::KEY);
        site.set("ASSAY_MODEL", "openai/scripted");
        provider
    }

    /// Each reply counts 1,000 tokens in and 100 out. The script may block.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let (requests, script): (_, Arc<Script>) = (Arc::new(Mutex::new(Vec::new())), Arc::new(script));
        let route = |read: fn(&HeaderMap, Value) -> Request, write: fn(String, bool) -> Value| {
            let (seen, script) = (requests.clone(), script.clone());
            routing::post(async move |headers: HeaderMap, Json(body): Json<Value>| {
                let request = read(&headers, body);
                seen.lock().unwrap().push(request.clone());
                respond(tokio::task::spawn_blocking(move || script(&request)).await.unwrap(), write)
            })
        };
        let router = Router::new()
            .route("/v1/chat/completions", route(read_chat, chat_completion))
            .route("/v1/messages", route(read_messages, message))
            .route("/v1/embeddings", route(read_embeddings, |text, _| serde_json::from_str(&text).unwrap()));
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (url, runtime) = (format!("http://{}/v1", listener.local_addr().unwrap()), Runtime::new().unwrap());
        runtime.spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await });
        Self { url, requests, runtime: Some(runtime) }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

fn header(headers: &HeaderMap, name: &str) -> String {
    headers.get(name).map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
}

fn read_chat(headers: &HeaderMap, body: Value) -> Request {
    let task = serde_json::from_str(body["messages"][1]["content"].as_str().unwrap()).unwrap();
    Request { authorization: header(headers, "authorization"), body, task }
}

fn read_messages(headers: &HeaderMap, body: Value) -> Request {
    assert!(headers.contains_key("anthropic-version") && body["max_tokens"].is_u64());
    let blocks = body["messages"][0]["content"].as_array().unwrap();
    let text: String = blocks.iter().map(|block| block["text"].as_str().unwrap()).collect();
    Request { authorization: header(headers, "x-api-key"), body, task: serde_json::from_str(&text).unwrap() }
}

fn read_embeddings(headers: &HeaderMap, body: Value) -> Request {
    Request { authorization: header(headers, "authorization"), body, task: Value::Null }
}

fn chat_completion(text: String, is_whole: bool) -> Value {
    let reason = if is_whole { "stop" } else { "length" };
    let choice = json!({"finish_reason": reason, "message": {"role": "assistant", "content": text}});
    let cached = json!({"cached_tokens": 400});
    json!({"choices": [choice], "usage": {"prompt_tokens": 1000, "prompt_tokens_details": cached, "completion_tokens": 100}})
}

fn message(text: String, is_whole: bool) -> Value {
    json!({
        "content": [{"type": "text", "text": text}],
        "stop_reason": if is_whole { "end_turn" } else { "max_tokens" },
        "usage": {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100},
    })
}

fn respond(reply: Reply, write: fn(String, bool) -> Value) -> Response {
    let (status, headers, body) = match reply {
        Reply::Json(content) => (200, Vec::new(), write(content.to_string(), true)),
        Reply::Cut(text) => (200, Vec::new(), write(text, false)),
        Reply::Error(status, message) => (status, Vec::new(), json!({"error": {"message": message}})),
        Reply::Raw(status, headers, body) => (status, headers, body),
    };
    (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers), Json(body)).into_response()
}
