//! Retention and garbage collection take what is old and unused, and nothing that live work needs.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::traces::write_artifact;
use super::{BRISK, GOAL, key, profile, query, serve, text};
use crate::support::{Api, Expect, Nats, Provider, Request, Site, eventually, tables};

const DAY: u64 = 24 * 3600;
const SERVICES: [&str; 4] = ["api", "orchestrator", "approval", "cleaning"];

/// No planner is serving, so it stays at work.
fn stuck(api: &Api, dataset: &serde_json::Value) -> String {
    let run = api.start(&Api::new_run(dataset, GOAL));
    eventually("it waits for the planner", || (api.get(&run).gives(200)["stage"] == "plan").then_some(()));
    run
}

#[test]
fn retention_erases_only_what_is_old_and_has_nothing_newer_resting_on_it() {
    let (mut site, nats) = (Site::new(), Nats::start());
    let (_process, url) = serve(&mut site, &nats, &SERVICES);
    let api = key(&site, &url, "acme", "ada", "admin");
    let [old, in_use, reread] = [tables::accounts(), tables::flats(), tables::loans()].map(|table| api.upload(table));
    let (ended, live) = (profile(&api, &old), stuck(&api, &in_use));
    query(&site, &format!("UPDATE datasets SET uploaded_at = uploaded_at - {}", 8 * DAY * 1000));
    query(&site, &format!("UPDATE runs SET phase_since = phase_since - {}", 8 * DAY * 1000));
    let (recent, fresh) = (profile(&api, &reread), api.upload("just,now\n1,2\n"));

    assert_eq!(site.assay(&["gc", "--json"]).succeeds().json()["acme"]["expired"], 0);
    site.assay(&["tenants", "set", "acme", "--retention-days", "7"]).succeeds();
    eventually("the old run is erased", || (api.get(&ended).send().unwrap().status() == 410).then_some(()));
    let status = |dataset| api.get(&format!("/v1/datasets/{}", text(dataset))).send().unwrap().status().as_u16();
    eventually("its dataset is too", || (status(&old) == 410).then_some(()));
    assert_eq!([&in_use, &reread, &fresh].map(status), [200; 3]);
    assert_eq!([live, recent].map(|run| api.get(&run).gives(200)["status"].take()), ["running", "completed"]);
    assert_eq!(api.request("delete", &ended).send().unwrap().json::<serde_json::Value>().unwrap()["by"], json!(null));
}

#[test]
fn an_erasure_spares_what_a_stage_at_work_has_written_until_the_stage_is_over() {
    let (mut site, nats) = (Site::new(), Nats::start());
    site.write("assay.toml", BRISK);
    let (_process, url) = serve(&mut site, &nats, &SERVICES);
    let api = key(&site, &url, "acme", "ada", "admin");
    let [doomed, other] = [tables::accounts(), tables::flats()].map(|table| api.upload(table));
    let fetch = |digest: &str| api.get(&format!("/v1/artifacts/{digest}")).send().unwrap().status();
    let orphan = write_artifact(&site, "acme", "left by a worker that died");
    // So that it is plainly older than the stage.
    std::thread::sleep(Duration::from_secs(3));
    let live = stuck(&api, &other);
    let unnamed = write_artifact(&site, "acme", "half of an attempt");

    let erase = || api.request("delete", &format!("/v1/datasets/{}", text(&doomed)));
    erase().responds(202);
    let quiet =
        "SELECT tenant FROM tenants WHERE swept_at > 1000 + (SELECT MAX(quiet_at) FROM tombstones) AND tenant = 'acme'";
    eventually("it has been swept since", || query(&site, quiet).pop());
    assert_eq!([fetch(&orphan), fetch(&unnamed)], [404, 200]);
    erase().responds(202);

    api.post(&format!("{live}/cancel")).responds(200);
    eventually("the erasure finishes", || (erase().send().unwrap().status() == 200).then_some(()));
    eventually("its copy is dropped too", || (fetch(&unnamed) == 404).then_some(()));
}

#[test]
fn a_fork_of_a_models_run_still_verifies_after_its_parent_is_erased() {
    // Alone in its home, an erasure collects with no grace at all.
    let mut site = Site::without_servers();
    site.write("table.csv", tables::accounts());
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    site.assay(&["run", "table.csv", "--goal", "Predict it", "--out", "out", "--time-budget", "1", "--yes"]).succeeds();
    let parent = site.run_id();
    site.assay(&["fork", &parent, "--time-budget", "2", "--out", "out", "--yes"]).succeeds();
    let (fork, manifest) = (site.run_id(), site.manifest("out"));
    assert!(!provider.requests().is_empty() && manifest.artifacts.iter().any(|entry| entry.label == "answer"));

    let stored = || site.files("home/artifacts/local").len();
    let before = stored();
    assert!(site.assay(&["erase", "run", &parent, "--yes"]).succeeds().stdout.starts_with("Erased run"));
    assert!(stored() < before);
    site.assay(&["show", &parent]).fails(2, "has been erased");
    site.assay(&["show", &fork, "--out", "again"]).succeeds();
    assert_eq!(site.manifest("again"), manifest);
    site.assay(&["verify", "again"]).succeeds();
}

#[test]
fn collection_removes_an_orphan_once_it_is_a_day_old() {
    let site = Site::without_servers();
    site.write("table.csv", tables::accounts());
    site.assay(&["plan", "table.csv", "--goal", GOAL]).succeeds();
    write_artifact(&site, "local", "an old orphan");
    let before = site.files("home/artifacts/local");
    for file in &before {
        File::open(file).unwrap().set_modified(SystemTime::now() - Duration::from_secs(2 * DAY)).unwrap();
    }
    write_artifact(&site, "local", "just written");

    let collected = site.assay(&["gc", "--json"]).succeeds().json()["local"].take();
    assert_eq!((&collected["removed_artifacts"], &collected["removed_bytes"]), (&json!(1), &json!(13)));
    assert_eq!(site.files("home/artifacts/local").len(), before.len());
}
