//! The calls that an attempt has had answered, for its journal.

use std::collections::BTreeMap;
use std::sync::Mutex;

use assay_contracts::job::{JobRequest, JobResult};
use assay_contracts::journal::{JobCall, LookupCall, ModelCall};
use assay_contracts::library::{LookupRequest, LookupResult};
use assay_contracts::llm::{LlmRequest, LlmResult};
use serde::Serialize;

/// A step and its request. The same call twice is one call.
type Key = (String, String);

#[derive(Default)]
pub(crate) struct Calls {
    jobs: Mutex<BTreeMap<Key, JobCall>>,
    model_calls: Mutex<BTreeMap<Key, ModelCall>>,
    lookups: Mutex<BTreeMap<Key, LookupCall>>,
}

fn key(step: &str, request: &impl Serialize) -> Key {
    (step.to_owned(), serde_json::json!(request).to_string())
}

impl Calls {
    pub fn add_job(&self, step: &str, request: &JobRequest, result: &JobResult) {
        let call = JobCall { step: step.to_owned(), request: request.clone(), result: result.clone() };
        self.jobs.lock().expect("no holder panics").insert(key(step, request), call);
    }

    pub fn add_model_call(&self, step: &str, request: &LlmRequest, result: &LlmResult) {
        let call = ModelCall { step: step.to_owned(), request: request.clone(), result: result.clone() };
        self.model_calls.lock().expect("no holder panics").insert(key(step, request), call);
    }

    pub fn add_lookup(&self, step: &str, request: &LookupRequest, result: &LookupResult) {
        let call = LookupCall { step: step.to_owned(), request: request.clone(), result: result.clone() };
        self.lookups.lock().expect("no holder panics").insert(key(step, request), call);
    }

    pub fn in_order(&self) -> (Vec<JobCall>, Vec<ModelCall>, Vec<LookupCall>) {
        (
            self.jobs.lock().expect("no holder panics").values().cloned().collect(),
            self.model_calls.lock().expect("no holder panics").values().cloned().collect(),
            self.lookups.lock().expect("no holder panics").values().cloned().collect(),
        )
    }
}
