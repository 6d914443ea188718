//! Every number's link, what a language model added, and the model card.

use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::FindingStatus;
use assay_contracts::outputs::Built;
use assay_contracts::plan::{Role, Task};
use assay_contracts::profile::Personal;
use assay_contracts::stage::Stage;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use serde_json::{Value, json};

use super::fixtures::{TASKS, from, members, sources, without_skill};
use super::prose::losses;
use super::report::write;
use crate::charts::{Charts, Subject};
use crate::evidence::gather;
use crate::sources::Sources;
use crate::story::Story;

fn built(task: Task, built: Built) -> Sources {
    let mut run = sources(Task::Regression, "plan", "Basic");
    run.plan.task = task;
    Sources { exploration: None, modeled: None, built: Some(built), ..run }
}

fn forecast() -> Sources {
    let moment = |month: &str| json!({"time": month, "label": format!("{month} 2031")});
    let estimate = |value: f64| json!({"value": value, "range": [value - 2.125, value + 2.125]});
    let window = json!({
        "from": "Jan 2031", "to": "Feb 2031", "periods": 2, "covered": 2, "rmse": 1.0625, "baseline_rmse": 2.5,
        "miss": 0.8, "baseline_miss": 1.7, "size": 10.0,
    });
    let outlook = json!({"points": ([10.5, 14.25].map(estimate)), "overall": estimate(24.75), "before": 20.0});
    let forecast = json!({
        "past": {"unit": "month", "aggregate": "sum", "rows": 90, "periods": 14, "first": moment("Jan"),
        "recent": [{"moment": moment("Feb"), "value": 9.0}]},
        "ahead": (["Mar", "Apr"].map(moment)), "total": outlook, "parts": [{"name": "Depot 4", "outlook": outlook}],
        "comparable": (["Jan", "Feb"].map(moment)), "chosen": "Combination", "baseline_lag": 7,
        "methods": [{"name": "Combination", "rmse": 1.2345678, "failed": false}],
        "trial": {"backtests": [window], "held_back": window, "gain": [-0.5, 3.0], "beats_baseline": false},
        "file": Digest::of("forecast"), "caveats": [{"kind": "small_sample", "columns": [], "text": "The series has only 14 months."}],
    });
    built(Task::Forecast, Built::Forecast(Box::new(from(forecast))))
}

fn segments() -> Sources {
    let segment = |name: &str, rows: u64, distance: f64| {
        let traits = json!([
            {"column": "visits", "value": 6.0 + distance, "overall": 6.0, "distance": distance},
            {"column": "plan", "category": "Basic", "value": 0.4 + distance / 9.0, "overall": 0.4, "distance": distance},
        ]);
        json!({"name": name, "rows": rows, "traits": traits, "stability": 0.7 + distance / 9.0, "replication": 0.8})
    };
    let found = json!({
        "segments": [segment("high visits", 700, 1.25), segment("low visits", 500, -1.5)],
        "candidates": [{"method": "k_means", "count": 2, "columns": ["visits", "plan"], "separation": 0.61,
        "null_separation": 0.3, "distinct": true, "stability": 0.9, "smallest": 0.42}],
        "chosen": 0, "stability": 0.9, "replication": 0.85, "unused": [], "saved_model": Digest::of("model"),
        "membership": Digest::of("members"), "caveats": [],
    });
    built(Task::Segmentation, Built::Segments(from(found)))
}

fn with_figures(mut run: Sources) -> Sources {
    let code = Digest::of("figures");
    let groups = [("<b>Zone 1</b>", 0.125, 40), ("Zone 2", 0.5, 60)]
        .map(|(group, value, rows)| json!({"group": group, "value": value, "rows": rows}));
    run.figures = from(json!([
        {"label": "visits in all", "kind": "count", "values": [{"value": 12345}], "rows": 960, "training_only": true, "code": code},
        {"label": "share with a locker", "kind": "share", "values": groups, "rows": 960, "training_only": true, "code": code},
    ]));
    run.code.insert(code, "table.visits.sum() * 1".into());
    run
}

fn every_task() -> Vec<Sources> {
    let predictors = TASKS.map(|task| sources(task, "Score (1-100)", "Band 7"));
    predictors.into_iter().chain([forecast(), segments(), losses()]).collect()
}

/// The text of the report proper that is not in a link, a name, a column's heading, a chart's key, or code.
fn unlinked(html: &str) -> String {
    let body = html.split_once("<main>").unwrap().1.split_once(r#"<section id="evidence">"#).unwrap().0;
    let apart = ["a", "bdi", "th", "summary", "code"].map(|tag| format!(r"<{tag}\b.*?</{tag}>")).join("|");
    Regex::new(&format!(r"(?s){apart}|<[^>]*>|&#\d+;")).unwrap().replace_all(body, " ").into_owned()
}

/// The appendix entry that the link with this text leads to.
fn entry_of<'h>(html: &'h str, number: &str) -> &'h str {
    let link = Regex::new(&format!(r##"href="#(\w+)"[^>]*>{}</a>"##, regex::escape(number))).unwrap();
    let id = &link.captures(html).unwrap_or_else(|| panic!("{number} is not a link"))[1];
    html.split_once(&format!(r#"<li id="{id}">"#)).unwrap().1.split_once("</p></li>").unwrap().0
}

#[test]
fn every_number_of_every_task_is_a_link_that_leads_there_and_back() {
    let (link, id) = (Regex::new(r##"href="#(\w+)""##).unwrap(), Regex::new(r#" id="(\w+)""#).unwrap());
    for mut run in every_task().into_iter().map(with_figures) {
        run.spec.model = Some("vendor/model-4.1".into());
        run.profile.notes = vec!["Skipped 3 empty rows (lines 7, 8 and 9)".into()];
        run.profile.columns[1].range = from(json!({"min": "0", "max": "60", "mean": 7.123456}));
        run.cleaned.caveats.push(Caveat::new(
            CaveatKind::Duplicates,
            ["visits"],
            "22 of 1,200 rows (1.8%) are copies.",
        ));
        let html = write(&run).html;
        let loose = unlinked(&html);
        let numbers = Vec::from_iter(loose.lines().filter(|line| line.contains(char::is_numeric)));
        assert!(numbers.is_empty(), "{:?}: {numbers:?}", run.plan.task);

        let ids = Vec::from_iter(id.captures_iter(&html).map(|found| found[1].to_owned()));
        for target in link.captures_iter(&html) {
            assert_eq!(ids.iter().filter(|id| **id == target[1]).count(), 1, "{}", &target[1]);
        }
        assert_eq!(html.matches("<li id=").count(), html.matches("Back to the report").count());
        let [links, skipped] = [r#"class="fact""#, r#"tabindex="-1""#].map(|mark| html.matches(mark).count());
        assert!(links - skipped < links / 3);
    }
}

#[test]
fn a_link_gives_the_exact_value_the_rows_the_code_and_the_artifact() {
    let (mut run, code) = (members(), Digest::of("tests"));
    run.kept_steps =
        vec![(Stage::Explore, from(json!({"name": "test each input", "proposer": "playbook", "code": code})))];
    run.code.insert(code.clone(), "run_tests(table)".into());
    run.cleaned.caveats = vec![Caveat::general(CaveatKind::Duplicates, "The file has 22 exact repeats of a row.")];
    run.modeled.as_mut().unwrap().candidates[0].score = Some(0.412_345_678);
    let html = write(&run).html;

    let fact = entry_of(&html, "67%");
    assert!(
        fact.contains("0.6666666666666666") && fact.contains(">300<") && fact.contains("Tests of patterns"),
        "{fact}"
    );
    let method = html.split_once("<h3>Tests of patterns</h3>").unwrap().1.split_once("</div>").unwrap().0;
    for part in [code.as_str(), "run_tests(table)", run.outputs[&Stage::Explore].as_str(), "docs/methods/findings.md"] {
        assert!(method.contains(part), "{part}");
    }
    let cell = entry_of(&html, "0.4123");
    assert!(cell.contains("0.412345678") && cell.contains(">960<") && cell.contains("Cross-validation"), "{cell}");
    let caveat = entry_of(&html, "22");
    assert!(caveat.contains("duplicates") && caveat.contains("Splitting and cleaning"), "{caveat}");
}

#[test]
fn every_page_of_the_docs_that_a_report_names_exists() {
    let (root, page) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../.."), Regex::new(r"docs/[a-z/]+\.md").unwrap());
    for name in page.find_iter(include_str!("../evidence/origins.rs")) {
        assert!(std::path::Path::new(root).join(name.as_str()).is_file(), "{}", name.as_str());
    }
}

#[test]
fn every_chart_has_marks_that_carry_their_values() {
    for run in every_task().into_iter().map(with_figures) {
        let story = Story::new(&run);
        for figure in Charts::plan(&story, &gather(&story)).unwrap().figures.values() {
            let mut layers = figure.spec["layer"].as_array().unwrap().iter();
            let marks = layers.find(|layer| layer["encoding"]["description"].is_object()).unwrap();
            assert!(marks["data"]["values"][0]["tip"].as_str().unwrap().contains(": "), "{}", figure.title.plain());
        }
    }
}

#[test]
fn a_pattern_in_time_is_a_line_and_one_among_categories_is_bars() {
    let kinds = |pattern: &str| {
        let mut run = members();
        let groups = [("Jan", 0.4), ("Feb", 0.3), ("Mar", 0.2), ("Apr", 0.1)];
        let lead = &mut run.exploration.as_mut().unwrap().findings[0];
        *lead = super::fixtures::finding("day", &groups);
        (lead.pattern, lead.ordered) = (from(json!(pattern)), pattern != "groups");
        let story = Story::new(&run);
        let spec = Charts::plan(&story, &gather(&story)).unwrap().figures.remove(&Subject::Finding(1)).unwrap().spec;
        let has =
            |kind: &str| spec["layer"].as_array().unwrap().iter().any(|layer: &Value| layer["mark"]["type"] == kind);
        [has("line"), has("bar")]
    };
    assert_eq!([kinds("month"), kinds("groups")], [[true, false], [false, true]]);
}

#[test]
fn the_policy_names_the_hash_of_the_one_script() {
    let html = write(&members()).html;
    let script = html.split_once("<script>").unwrap().1.split_once("</script>").unwrap().0;
    let hash = STANDARD.encode(hex::decode(Digest::of(script).as_str()).unwrap());
    assert!(html.contains(&format!("default-src 'none'; script-src 'sha256-{hash}';")));
}

#[test]
fn a_models_figures_follow_the_first_screen_in_every_task() {
    for run in every_task().into_iter().map(with_figures) {
        let written = write(&run);
        let section = written.html.split("<section id=").nth(1).unwrap();
        for words in ["\"figures\"", ">12,345<", "training rows only", "table.visits.sum()", "&#60;b&#62;Zone 1"] {
            assert!(section.contains(words), "{words}");
        }
        assert!(
            written.markdown.find("| Zone 2 | 50% | 60 |").unwrap() < written.markdown.find("| 13% | 40 |").unwrap()
        );
        let last = written.analysis.findings.last().unwrap();
        assert!(last.status == FindingStatus::Descriptive && last.text.contains("50% for “Zone 2”"), "{}", last.text);
    }
}

#[test]
fn a_derived_column_is_shown_with_its_code_and_reported_as_its_sources() {
    let (mut run, code) = (sources(Task::Binary, "visits per locker", "high"), Digest::of("derive"));
    let derived =
        json!([{"name": "visits per locker", "type": "float", "sources": ["visits", "locker"], "code": code}]);
    run.exploration.as_mut().unwrap().derived = from(derived);
    run.code.insert(code, "table.visits / table.locker".into());
    let written = write(&run);
    let findings = written.markdown.split("\n## ").find(|section| section.starts_with("Findings")).unwrap();
    assert!(findings.contains("made it from visits and locker") && findings.contains("table.visits / table.locker"));
    assert_eq!(written.analysis.findings[0].columns, ["visits", "locker", "lapsed"]);
}

#[test]
fn many_rounds_of_a_model_take_one_line_beside_its_privacy_and_cost() {
    let mut run = members();
    run.spec.model = Some("vendor/name".into());
    let step = |round| (Stage::Explore, from(json!({"name": format!("inquiry {round}"), "proposer": "model"})));
    run.steps = (1..=20).map(step).collect();
    let markdown = write(&run).markdown;
    assert_eq!(markdown.matches("| explore | inquiry | language model | 0 |").count(), 1);
    assert!(markdown.contains("privacy level was “masked”") && markdown.contains("0 requests"));
}

#[test]
fn a_card_shows_no_value_of_a_personal_column() {
    let mut run = members();
    for (column, value) in run.profile.columns.iter_mut().zip(["Commonest", "Ada Quill", "Bo Quill"]) {
        column.levels = from(json!([{"value": value, "rows": 30}]));
    }
    (run.cleaned.columns[1].role, run.profile.columns[2].personal) = (Role::Identifier, Some(Personal::Name));
    let html = write(&run).html;
    assert!(html.contains("Commonest") && !html.contains("Quill"));
}

#[test]
fn whatever_can_be_used_again_has_a_model_card() {
    let card = write(&members()).card.unwrap();
    for words in [
        "## Purpose",
        "| visits | category | 0 | 30% |",
        "| The baseline, which ignores every input | 0.56 | 0.1–0.2 |",
        "chance of 35% or more",
        "it is wrong for 40% of the 80 tested",
        "When not to use it",
        "assay predict DIR FILE",
        "Saved model",
    ] {
        assert!(card.contains(words), "{words}\n{card}");
    }
    assert!(write(&without_skill(members())).card.unwrap().contains("Its predictions should not be used"));
    for run in [forecast(), segments()] {
        assert!(write(&run).card.unwrap().contains("## When not to use"));
    }
    assert!(write(&losses()).card.is_none() && write(&Sources { modeled: None, ..members() }).card.is_none());
}
