//! Pauses, edits and retractions on runs that get as far as a report.

use serde_json::json;

use crate::support::{Expect, Provider, Request, Server, Site, tables};

#[test]
fn a_run_stops_at_each_pause_is_edited_published_superseded_and_withdrawn() {
    let site = Site::with_table(tables::accounts());
    site.assay(&["policy", "--no-pause", "report"]).fails(2, "always pauses");
    site.assay(&["policy", "--pause", "plan,cleaning", "--four-eyes", "on"]).succeeds();
    let begun = site.analyse(&["--yes"]).succeeds();
    assert!(begun.stderr.contains("four-eyes") && begun.stdout.contains("The plan is to predict lapsed"), "{begun:?}");
    let first = site.run_id();
    site.assay(&["approve", &first]).fails(2, "you started or edited");
    site.assay(&["approve", &first, "--as", "Bo", "--saw", "0000"]).fails(2, "now waits on");
    site.assay(&["claim", &first, "--as", "Cy"]).succeeds();
    assert!(site.assay(&["approvals"]).succeeds().stdout.contains("Cy"));
    site.assay(&["edit", &first, "--as", "Bo", "--exclude", "noise"]).fails(2, "Cy has claimed");
    site.assay(&["edit", &first, "--as", "Cy", "--exclude", "noise"]).succeeds();
    let replaced = site.assay(&["show", &first, "--json"]).succeeds().json();
    let run = replaced["replaced_by"].as_str().unwrap();

    let approve = |run: &str| site.assay(&["approve", run, "--as", "Bo"]).succeeds().stdout;
    assert!(approve(run).contains("400 to learn from, and 100 held back"));
    assert!(approve(run).contains("waits for sign-off"));
    approve(run);
    assert_eq!((&site.result()["status"], &site.column("noise")["role"]), (&json!("published"), &json!("excluded")));
    let signed = site.read("out/report.html");

    // The fork inherits a model that nobody approved, and a plan and a cleaning that Bo did.
    let paused = site.assay(&["fork", run, "--pause", "model", "--out", "fork", "--json"]).succeeds().json();
    let fork = paused["run_id"].as_str().unwrap();
    let summary = site.assay(&["approvals", fork]).succeeds().stdout;
    assert!(
        paused["pause"] == "model" && summary.contains("beats the baseline") && summary.contains("AUC"),
        "{summary}"
    );
    site.assay(&["supersede", run, fork, "--reason", "Newer."]).fails(2, "published report still stands");
    approve(fork);
    approve(fork);
    site.assay(&["supersede", run, fork, "--reason", "Newer."]).succeeds();
    site.assay(&["supersede", fork, run, "--reason", "A circle."]).fails(2, "published report still stands");
    assert!(site.assay(&["show", run]).succeeds().stdout.contains(&format!("superseded by run {fork}")));

    let server = Server::start(&site);
    let get = |route: &str| server.api.get(&format!("/v1/runs/{run}/{route}"));
    let served = get("report").responds(200);
    assert!(
        served.headers()["assay-standing"] == "superseded" && served.headers()["link"].to_str().unwrap().contains(fork)
    );
    let client = server.client_site();
    client.assay(&["withdraw", run, "--reason", "The export was incomplete."]).succeeds();
    get("report").refuses(410, "withdrawn");
    assert_eq!(get("publication").gives(200)["reason"], "The export was incomplete.");
    let kept = get("files/report.html").responds(200);
    assert_eq!(kept.headers()["assay-standing"], "withdrawn");
    assert_eq!(kept.text().unwrap(), signed);
    let row = json!({"rows": [{"tier": "trial", "balance": 5}]});
    server.api.post(&format!("/v1/runs/{run}/predictions")).json(&row).refuses(409, "withdrawn");
    assert!(client.assay(&["runs"]).succeeds().stdout.contains("withdrawn"));
    let head = client.assay(&["audit", "check", "--json"]).succeeds().json()["head"].take();
    client
        .assay(&["audit", "check", "--head", &format!("{}:{}", head["sequence"], head["hash"].as_str().unwrap())])
        .succeeds();
    assert_eq!(client.assay(&["audit", "export"]).succeeds().stdout.lines().count(), head["sequence"]);
    assert_eq!(client.assay(&["policy", "--four-eyes", "off", "--json"]).succeeds().json()["four_eyes"], false);
}

#[test]
fn a_run_that_a_note_sent_back_says_so_and_verifies() {
    let mut site = Site::with_table(tables::accounts());
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    site.analyse(&["--pause", "cleaning"]).succeeds();
    let run = site.run_id();
    site.assay(&["reject", &run, "--changes", "Keep the small balances."]).succeeds();
    site.assay(&["approve", &run]).succeeds();

    assert_eq!(site.attempts()[2..5], ["clean 1 passed", "clean 2 passed", "explore 1 passed"]);
    let told = provider.requests().into_iter().filter(|request| request.task.to_string().contains("small balances"));
    let steps = Vec::from_iter(told.map(|request| request.task["step"].clone()));
    assert!(!steps.is_empty() && steps.iter().all(|step| step == "cleaning recipe"), "{steps:?}");
    assert!(site.read("out/report.md").contains("the run went back to the clean stage"));
    site.assay(&["verify", "out"]).succeeds();
}
