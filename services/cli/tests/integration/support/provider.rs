//! An OpenAI-compatible server on loopback whose replies a test scripts.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::Site;

#[derive(Clone, Debug)]
pub struct Request {
    pub authorization: String,
    pub body: Value,
    /// The user message, which is a JSON document.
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
    Error(u16, String),
}

pub struct Provider {
    requests: Arc<Mutex<Vec<Request>>>,
    runtime: Option<Runtime>,
}

impl Provider {
    pub const KEY: &str = "sk-a-key-that-must-stay-secret";

    /// Becomes `site`'s model, `openai/scripted`. Each reply counts 1,000 tokens in and 100 out.
    pub fn serve(site: &mut Site, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, script) = (requests.clone(), Arc::new(script));
        let complete = async move |headers: HeaderMap, Json(body): Json<Value>| {
            let task = serde_json::from_str(body["messages"][1]["content"].as_str().unwrap()).unwrap();
            let request = Request { authorization: headers["authorization"].to_str().unwrap().to_owned(), body, task };
            seen.lock().unwrap().push(request.clone());
            match tokio::task::spawn_blocking(move || script(&request)).await.unwrap() {
                Reply::Json(content) => {
                    let choice = json!({"finish_reason": "stop", "message": {"role": "assistant", "content": content.to_string()}});
                    (
                        StatusCode::OK,
                        Json(json!({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})),
                    )
                }
                Reply::Error(status, message) => {
                    (StatusCode::from_u16(status).unwrap(), Json(json!({"error": {"message": message}})))
                }
            }
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        site.set("OPENAI_BASE_URL", format!("http://{}/v1", listener.local_addr().unwrap()));
        site.set("OPENAI_API_KEY", Self::KEY);
        site.set("ASSAY_MODEL", "openai/scripted");
        runtime.spawn(async {
            axum::serve(listener, Router::new().route("/v1/chat/completions", routing::post(complete))).await
        });
        Self { requests, runtime: Some(runtime) }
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
