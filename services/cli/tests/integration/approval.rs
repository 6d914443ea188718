//! Runs wait for people, across commands, and only a signature publishes.

use serde_json::{Value, json};

use crate::support::{Site, tables};

fn waiting_for_sign_off() -> (Site, String) {
    let site = Site::with_table(tables::accounts());
    assert!(site.analyse(&[]).succeeds().stdout.contains("assay approve"));
    assert_eq!(site.result()["status"], "awaiting_approval");
    let run = site.run_id();
    (site, run)
}

fn audit(site: &Site, run: &str) -> Vec<Value> {
    site.assay(&["show", run, "--json"]).succeeds().json()["audit"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["action"].clone())
        .collect()
}

#[test]
fn approval_changes_nothing_but_the_signature_and_is_final() {
    let (site, run) = waiting_for_sign_off();
    let draft = site.read("out/report.html");
    assert_eq!(site.assay(&["runs", "--json"]).succeeds().json()[0]["status"], "awaiting_approval");
    site.assay(&["answer", &run, "1"]).fails(2, "not waiting for an answer");

    site.assay(&["approve", &run[..6], "--as", "<b>Finance</b>"]).succeeds();
    let (result, signed) = (site.result(), site.read("out/report.html"));
    assert_eq!(
        [&result["status"], &result["signature"]["by"], &result["signature"]["automatic"]],
        [&json!("published"), &json!("<b>Finance</b>"), &json!(false)]
    );
    let (before, after) = draft.split_once(assay_contracts::report::SIGNATURE_SLOT).unwrap();
    assert!(signed.strip_prefix(before).unwrap().strip_suffix(after).unwrap().starts_with("Signed by &#60;b"));

    site.assay(&["approve", &run, "--as", "Someone else"]).succeeds();
    site.assay(&["reject", &run]).fails(2, "published");
    site.assay(&["cancel", &run]).fails(2, "already ended");
    assert_eq!((site.result(), site.read("out/report.html")), (result, signed));
    assert_eq!(audit(&site, &run), ["opened", "approved", "published"]);
}

#[test]
fn requested_changes_rewrite_only_the_report_and_a_rejection_ends_the_run() {
    let (site, run) = waiting_for_sign_off();
    site.assay(&["reject", &run, "--changes", "Say more about trials."]).succeeds();
    assert_eq!(site.attempts()[4..], ["model 1 passed", "interpret 1 passed", "interpret 2 passed"]);
    assert!(site.read("out/report.md").contains("Say more about trials."));

    site.assay(&["reject", &run, "--reason", "Wrong quarter."]).succeeds();
    assert_eq!(site.result()["status"], "rejected");
    site.assay(&["approve", &run]).fails(2, "rejected");
    assert_eq!(audit(&site, &run), ["opened", "changes_requested", "opened", "rejected"]);
}

#[test]
fn an_unclear_goal_waits_for_an_answer() {
    let site = Site::with_table(tables::accounts());
    let vague =
        |out| site.assay(&["run", "table.csv", "--goal", "Tell me something.", "--time-budget", "1", "--out", out]);
    assert!(vague("out").succeeds().stdout.contains("assay answer"));
    let run = site.run_id();
    assert_eq!(site.result()["status"], "awaiting_answer");
    site.assay(&["approve", &run]).fails(2, "not waiting for sign-off");
    site.assay(&["answer", &run, "nonsense"]).fails(2, "not one of the options");

    site.assay(&["answer", &run, "lapsed"]).succeeds();
    assert_eq!(
        (&site.result()["status"], &site.result()["plan"]["target"]),
        (&json!("awaiting_approval"), &json!("lapsed"))
    );
    assert_eq!(site.attempts()[..3], ["profile 1 passed", "plan 1 asked", "plan 2 passed"]);

    site.assay(&["cancel", &run]).succeeds();
    site.assay(&["approve", &run]).fails(2, "cancelled");
    assert_eq!(audit(&site, &run), ["opened", "answered", "opened", "withdrawn"]);
    vague("second").succeeds();
    assert_ne!(site.json("second/result.json")["run_id"], run);
}
