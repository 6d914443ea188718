//! The main job, as a user runs it.

use std::fs;

use assay_contracts::Digest;
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use crate::support::{Site, tables};

fn confirmed(result: &Value) -> Vec<Value> {
    let findings = result["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["status"] == "confirmed").map(|finding| finding["columns"][0].clone()).collect()
}

#[test]
fn the_demo_catches_its_leak_and_publishes() {
    let site = Site::new();
    let done = site.assay(&["demo", "--out", "out"]).succeeds();
    let repaired = ["clean 1 passed", "explore 1 sent_back", "clean 2 passed", "explore 2 passed"];
    assert_eq!(site.attempts()[2..6], repaired);
    assert!(done.stderr.contains("back to clean") && done.stderr.contains("Exit survey"), "{}", done.stderr);
    assert!(done.stdout.contains("out/report.html"), "{}", done.stdout);

    let result = site.result();
    assert_eq!((&result["status"], &result["model"]["beats_baseline"]), (&json!("published"), &json!(true)));
    for (name, role) in [("Exit survey", "leak"), ("Email", "personal"), ("Customer ID", "identifier")] {
        assert_eq!(site.column(name)["role"], role);
        assert!(!result["model"]["inputs"].as_array().unwrap().contains(&json!(name)));
    }
    assert!(confirmed(&result).contains(&json!("Contract")) && !confirmed(&result).contains(&json!("Region")));
    assert_eq!(result["usage"]["llm_calls"], 0);
    assert!(site.read("out/report.html").contains("No person has checked this report"));
    assert!(!site.read("out/report.html").contains("@example.com"));
}

#[test]
fn a_column_mistyped_in_cleaning_is_caught_in_exploration_and_repaired() {
    let is_stray = |row: usize| row.is_multiple_of(8);
    let table = tables::accounts_with(
        |row, balance| if is_stray(row) { "see note".to_owned() } else { format!("{balance:.2}") },
    );
    let site = Site::with_table(table);
    site.analyse(&["--yes"]).succeeds();

    let expected = [
        "profile 1 passed",
        "plan 1 passed",
        "clean 1 passed",
        "explore 1 sent_back",
        "clean 2 passed",
        "explore 2 passed",
    ];
    assert_eq!(site.attempts()[..6], expected);
    assert_eq!(site.column("balance")["type"], "float");
    assert_eq!(site.column("balance")["missing"], (0..tables::ROWS).filter(|row| is_stray(*row)).count());
    assert!(confirmed(&site.result()).contains(&json!("balance")));

    let manifest = site.manifest("out");
    let document = |digest: &Digest| site.json(&format!("out/artifacts/{digest}"));
    let labelled = |label| manifest.artifacts.iter().filter(move |entry| entry.label == label);
    let feedback = labelled("feedback").next().unwrap();
    assert_eq!(
        (&document(&feedback.digest)["kind"], &document(&feedback.digest)["columns"]),
        (&json!("wrong_type"), &json!(["balance"]))
    );
    let repaired = labelled("clean").find(|entry| entry.digest == manifest.outputs[&Stage::Clean]).unwrap();
    let first = labelled("clean").find(|entry| entry.digest != repaired.digest).unwrap();
    assert!(repaired.parents.contains(&feedback.digest));
    assert_eq!(document(&first.digest)["split"], document(&repaired.digest)["split"]);
}

#[test]
fn a_moved_run_folder_scores_a_raw_file_and_notices_a_changed_model() {
    let site = Site::with_table(tables::accounts());
    site.analyse(&["--yes"]).succeeds();
    let elsewhere = Site::new();
    fs::rename(site.path("out"), elsewhere.path("moved")).unwrap();
    elsewhere
        .write("new.csv", "noise;balance;tier;account_id\n0.5;2.00;trial;=N1\n0.5;98.00;paid;N2\n;;unheard of;N3\n");

    let scores = elsewhere.assay(&["predict", "moved", "new.csv"]).succeeds().stdout;
    let rows: Vec<Vec<&str>> = scores.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["account_id", "prediction", "p_no", "p_yes"]);
    assert_eq!((rows.len(), &rows[1][..2], &rows[2][..2]), (4, &["'=N1", "yes"][..], &["N2", "no"][..]));
    for row in &rows[1..] {
        assert!((row[2].parse::<f64>().unwrap() + row[3].parse::<f64>().unwrap() - 1.0).abs() < 1e-4, "{row:?}");
    }

    let first = elsewhere.assay(&["predict", "moved", "new.csv", "--json"]).succeeds().json()["rows"][0].take();
    assert!(first[0] == "=N1" && first[1] == "yes" && first[3].as_f64().unwrap() > 0.5, "{first}");

    elsewhere.write("short.csv", "noise,tier\n0.5,paid\n");
    elsewhere.assay(&["predict", "moved", "short.csv"]).fails(2, "balance");
    let modeled = elsewhere.json(&format!("moved/artifacts/{}", elsewhere.manifest("moved").outputs[&Stage::Model]));
    let saved_model = format!("moved/artifacts/{}", modeled["saved_model"].as_str().unwrap());

    let mut unconfined = Site::new();
    unconfined.set("ASSAY_SANDBOX", "none");
    let (moved, new) = (elsewhere.path("moved"), elsewhere.path("new.csv"));
    unconfined.assay(&["predict", moved.to_str().unwrap(), new.to_str().unwrap()]).fails(1, "refused");

    elsewhere.write(&saved_model, "not the model");
    elsewhere.assay(&["predict", "moved", "new.csv"]).fails(2, "was changed");
}

#[test]
fn regression_predicts_in_the_targets_units_under_the_fallback_sandbox() {
    let mut site = Site::with_table(tables::flats());
    site.set("ASSAY_SANDBOX", "landlock");
    let done = site
        .assay(&[
            "run",
            "table.csv",
            "--goal",
            "Predict the rent.",
            "--out",
            "out",
            "--time-budget",
            "1",
            "--yes",
            "--json",
        ])
        .succeeds();
    assert!(done.stderr.contains("Landlock"), "{}", done.stderr);
    assert_eq!(done.json(), site.result());
    assert_eq!(
        (&done.json()["plan"]["task"], &done.json()["model"]["beats_baseline"]),
        (&json!("regression"), &json!(true))
    );

    site.write("new.csv", "area,district\n50,centre\n");
    let scores = site.assay(&["predict", "out", "new.csv"]).succeeds().stdout;
    let (header, row) = scores.trim().split_once('\n').unwrap();
    let [prediction, lower, upper] = row.split(',').map(|cell| cell.parse::<f64>().unwrap()).collect::<Vec<_>>()[..]
    else {
        panic!("{row}")
    };
    assert_eq!(header, "prediction,lower,upper");
    assert!(
        (prediction - 1100.0).abs() < 60.0 && lower < prediction && prediction < upper && upper - lower < 300.0,
        "{row}"
    );
}

#[test]
fn a_published_run_is_reused_unless_asked_again_and_a_repeat_makes_the_same_artifacts() {
    let site = Site::with_table(tables::accounts());
    site.analyse(&["--yes"]).succeeds();
    let (first, artifacts) = (site.run_id(), site.analysis_artifacts());
    for entry in site.manifest("out").artifacts {
        assert_eq!(Digest::of(fs::read(site.path(&format!("out/artifacts/{}", entry.digest))).unwrap()), entry.digest);
    }

    site.assay(&["run", "table.csv", "--goal", "Tell me something.", "--out", "out"]).succeeds();
    site.analyse(&["--target", "nothing"]).fails(2, "nothing");
    assert_eq!(site.run_id(), first, "a run with no report replaced one that has");

    fs::remove_dir_all(site.path("out")).unwrap();
    assert!(site.analyse(&["--yes"]).succeeds().stderr.contains("already answered"));
    assert_eq!(site.run_id(), first);
    site.analyse(&["--yes", "--again"]).succeeds();
    assert_ne!(site.run_id(), first);
    assert_eq!(site.analysis_artifacts(), artifacts);
}

#[test]
fn profile_plan_and_clean_work_alone() {
    let site =
        Site::with_table(tables::accounts_with(
            |row, balance| if row < 25 { "-999".to_owned() } else { format!("{balance:.2}") },
        ));
    let profile = site.assay(&["profile", "table.csv", "--json"]).succeeds().json();
    assert_eq!((&profile["rows"], &profile["dialect"]["delimiter"]), (&json!(tables::ROWS), &json!(",")));

    let plan = site.assay(&["plan", "table.csv", "--goal", "Who has lapsed?", "--json"]).succeeds().json();
    assert_eq!([&plan["task"], &plan["target"], &plan["question"]], [&json!("binary"), &json!("lapsed"), &Value::Null]);
    let unsure = site.assay(&["plan", "table.csv", "--goal", "Tell me something.", "--json"]).succeeds().json();
    assert!(unsure["question"]["options"].as_array().unwrap().contains(&json!("lapsed")), "{unsure}");

    site.assay(&["clean", "table.csv", "--out", "clean.csv"]).succeeds();
    assert_eq!(site.read("clean.csv").lines().count(), tables::ROWS + 1);
    assert!(!site.read("clean.csv").contains("-999"));
}

#[test]
fn doctor_says_what_is_missing_without_installing_it() {
    let mut site = Site::new();
    assert_eq!(site.assay(&["doctor", "--json"]).succeeds().json()["ready"], true);
    site.set("ASSAY_CACHE", site.path("empty-cache").display());
    assert!(site.assay(&["doctor"]).fails(1, "python").stdout.contains("assay doctor --fix"));
}
