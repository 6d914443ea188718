//! Quotas warn first, and then hold however many replicas are asked at once.

use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use super::{GOAL, key, serve, text};
use crate::support::{Api, Expect, Nats, Site};

/// Sends them all at once. Returns what was created, having checked that the rest were refused for `reason`.
fn race(requests: impl Iterator<Item = RequestBuilder>, reason: &str) -> Vec<Value> {
    let replies = std::thread::scope(|scope| {
        let sent = Vec::from_iter(requests.map(|it| scope.spawn(|| it.send().unwrap().json::<Value>().unwrap())));
        Vec::from_iter(sent.into_iter().map(|reply| reply.join().unwrap()))
    });
    let (created, refused): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply["id"].is_string());
    for problem in refused {
        assert!(problem["type"] == "/v1/docs#over-quota" && text(&problem["detail"]).contains(reason), "{problem}");
    }
    created
}

#[test]
fn storage_and_runs_are_limited_across_replicas_with_a_warning_first() {
    let (mut site, nats) = (Site::new(), Nats::start());
    // With no worker, a run stays in progress.
    let replicas = [(); 2].map(|()| serve(&mut site, &nats, &["api", "orchestrator"]));
    site.assay(&["tenants", "create", "acme", "--max-storage-mb", "1", "--max-runs", "5"]).succeeds();
    let first = key(&site, &replicas[0].1, "acme", "ada", "admin");
    let apis = [first.clone(), Api::new(&replicas[1].1, &first.key)];

    let file = |number: usize| format!("n\n{}", number.to_string().repeat(300_000));
    let upload = |number: usize| apis[number % 2].post("/v1/datasets?name=big.csv").body(file(number));
    assert_eq!(upload(0).gives(201)["warnings"], serde_json::json!([]));
    let kept = race((1..8).map(upload), "no room");
    assert_eq!(kept.len(), 2);
    let again = upload(0).gives(201);
    assert!(text(&again["warnings"][0]).starts_with("Storage: "), "{again}");

    let dataset = &kept[0]["id"];
    let start = |number: usize| apis[number % 2].post("/v1/runs").json(&Api::new_run(dataset, GOAL));
    let warns_of_runs = |run: Value| run["warnings"].to_string().contains("Runs at once: 4 of 5");
    assert_eq!([0, 1, 2, 3].map(|number| warns_of_runs(start(number).gives(201))), [false, false, false, true]);
    let started = race((0..8).map(start), "5 runs in progress");
    assert_eq!(started.len(), 1);
    first.post(&format!("/v1/runs/{}/cancel", text(&started[0]["id"]))).responds(200);
    start(0).responds(201);

    let other = key(&site, &first.url, "other", "bo", "admin");
    other.start(&Api::new_run(&other.upload(file(9).repeat(5)), GOAL));
    let shown = site.assay(&["quotas", "--tenant", "acme"]).succeeds();
    assert!(shown.stderr.contains("warning: Runs at once: 5 of 5") && shown.stdout.contains("1.0 MB"), "{shown:?}");

    first.request("delete", &format!("/v1/datasets/{}", text(dataset))).responds(202);
    first.start(&Api::new_run(&again["id"], GOAL));
    site.assay(&["tenants", "set", "acme", "--max-storage-mb", "none"]).succeeds();
    first.upload(file(9).repeat(5));
}
