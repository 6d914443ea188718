//! Trying other prompts, and undoing what they produced.

use serde_json::json;

use super::{assay, each, sent_during};
use crate::support::{Provider, Reply, Site, tables};

const MARK: &str = "Prefer the column on the right.";

#[test]
fn a_faulty_candidates_reports_are_listed_withdrawn_and_run_again_without_it() {
    let mut site = Site::with_table(tables::loans());
    // It only plans, which keeps the runs short.
    let provider = Provider::serve(&mut site, |request| match request.task["step"].as_str() {
        Some("plan") => request.agreeable_reply(),
        _ => Reply::Error(400, "no".into()),
    });
    assay(&site, &["prompts", "export", "prompts"]);
    let start = ["rollout", "start", "terse", "--share", "100%", "--prompts", "prompts"];
    site.assay(&start).fails(2, "edit one first");
    site.write("prompts/planning/plan.md", site.read("prompts/planning/plan.md") + MARK);
    let is_marked = |goal, extra: &[&str]| {
        let plan = [&["plan", "table.csv", "--goal", goal], extra].concat();
        sent_during(&provider, || assay(&site, &plan)).1.contains(MARK)
    };
    assert!(is_marked("Who lapsed?", &["--prompts", "prompts"]));

    assay(&site, &[&start[..], &["--candidate", "openai/newer"]].concat());
    let (_, sent) = sent_during(&provider, || site.analyse(&["--yes"]).succeeds());
    assert!(sent.contains(MARK) && sent.contains("\"newer\"") && !sent.contains("\"scripted\""));
    let faulty = site.run_id();
    assay(&site, &["rollout", "share", "0%"]);
    assert!(!is_marked("Which of them lapsed?", &[]));

    let withdraw = ["rollout", "withdraw", "terse", "--reason", "The prompt misled."];
    site.assay(&withdraw).fails(2, "rollout back");
    assay(&site, &["rollout", "back"]);
    assert_eq!(each(&assay(&site, &["rollout", "runs", "terse"]), "run"), [json!(faulty)]);
    assert_eq!(each(&assay(&site, &withdraw), "status"), ["withdrawn"]);
    assert!(site.assay(&["show", &faulty]).succeeds().stdout.contains("no longer stands"));

    let rerun = || assay(&site, &["rollout", "rerun", "terse"])[0]["rerun"].take();
    let (again, sent) = sent_during(&provider, rerun);
    assert!(!sent.contains(MARK) && !sent.contains("\"newer\""));
    assert_eq!(rerun(), again, "repeating it starts nothing");
    let shown = assay(&site, &["show", again.as_str().unwrap()]);
    assert_eq!(shown["status"], "awaiting_approval", "only a person publishes");
    let editions = assay(&site, &["rollout", "list"])["editions"].take();
    let tally = editions.as_array().unwrap().iter().find(|tally| tally["edition"] == "terse").unwrap();
    assert_eq!([&tally["runs"], &tally["published"], &tally["retracted"]], [1, 1, 1]);
}
