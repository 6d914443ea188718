//! Memory, a tenant's tools, and rollouts.

mod memory;
mod rollouts;
mod tools;

use serde_json::Value;

use crate::support::{Provider, Site};

#[track_caller]
fn assay(site: &Site, arguments: &[&str]) -> Value {
    site.assay(&[arguments, &["--json"]].concat()).succeeds().json()
}

/// All that the provider was sent while `act` ran.
#[track_caller]
fn sent_during<T>(provider: &Provider, act: impl FnOnce() -> T) -> (T, String) {
    let before = provider.requests().len();
    let outcome = act();
    let sent = String::from_iter(provider.requests()[before..].iter().map(|request| request.body.to_string()));
    assert!(!sent.is_empty(), "the model was not asked");
    (outcome, sent)
}

fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(|item| item[field].clone()).collect()
}
