//! Past its bounds the API answers 429, and only to the tenant that passed them.

use reqwest::blocking::{RequestBuilder, Response};

use super::{GOAL, key, serve, text};
use crate::support::{Api, Expect, Nats, Site, eventually};

fn until(status: u16, request: impl Fn() -> RequestBuilder) -> Response {
    eventually(&format!("the answer is {status}"), || {
        Some(request().send().unwrap()).filter(|it| it.status() == status)
    })
}

#[track_caller]
fn assert_busy(response: Response, words: &str) {
    assert!(response.headers().contains_key("retry-after"));
    let problem: serde_json::Value = response.json().unwrap();
    assert!(problem["type"] == "/v1/docs#rate-limited" && text(&problem["detail"]).contains(words), "{problem}");
}

#[test]
fn a_full_backlog_and_too_many_open_streams_are_refused_until_there_is_room() {
    let (mut site, nats) = (Site::new(), Nats::start());
    site.write("assay.toml", "stages_per_tenant = 1\nqueued_runs_per_tenant = 2\napi.max_requests_in_flight = 6");
    // With no worker, the first run holds the tenant's one place.
    let (_server, url) = serve(&mut site, &nats, &["api", "orchestrator"]);
    let [flood, calm] = ["flood", "calm"].map(|tenant| key(&site, &url, tenant, "ada", "admin"));
    let request = Api::new_run(&flood.upload("n\n1\n2\n"), GOAL);
    let submit = || flood.post("/v1/runs").json(&request);
    let first = submit().header("Idempotency-Key", "first").gives(201);

    assert_busy(until(429, submit), "2 runs waiting to start");
    assert_eq!(submit().header("Idempotency-Key", "first").gives(201)["id"], first["id"]);
    calm.start(&Api::new_run(&calm.upload("n\n1\n2\n"), GOAL));
    for run in flood.all("/v1/runs") {
        flood.post(&format!("/v1/runs/{}/cancel", text(&run["id"]))).responds(200);
    }
    let run: serde_json::Value = until(201, submit).json().unwrap();

    let streams = [(); 3].map(|()| flood.get(&format!("/v1/runs/{}/events", text(&run["id"]))).responds(200));
    assert_busy(flood.get("/v1/me").responds(429), "3 requests and event streams");
    calm.get("/v1/me").responds(200);
    drop(streams);
    until(200, || flood.get("/v1/me"));
}
