//! Runs with a language model, played by a scripted provider.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Provider, Reply, Request, Site, eventually, tables};

const PRICES: &str = "[gateway.models.\"openai/scripted\"]\ninput_usd_per_million = 1\noutput_usd_per_million = 10\n";

fn proposers(site: &Site) -> Vec<String> {
    let stages = site.result()["stages"].take();
    stages
        .as_array()
        .unwrap()
        .iter()
        .filter(|line| line["proposer"] == "model")
        .map(|line| line["stage"].as_str().unwrap().to_owned())
        .collect()
}

fn stored_text(site: &Site) -> String {
    let files = fs::read_dir(site.path("out/artifacts")).unwrap();
    files.map(|file| String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned()).collect()
}

const INQUIRY: &str = r#"
from assaykit.inquiry import run

DERIVED = {"load": (["debt", "income"], lambda rows: rows["debt"] / rows["incme"])}

def investigate(table, report):
    print("Median load:", round(table["load"].median(), 3))
    owed = table.groupby("office")["debt"]
    report.figure("Typical debt, by office", owed.median(), rows=owed.size())
    report.figure("Debt written off", 864)
    report.hypothesis("load")

run(investigate, DERIVED)
"#;

const CANDIDATE: &str = r#"
from assaykit.learners import linear, with_features
from assaykit.training import run

run(lambda data: with_features(data, lambda rows: {"heavy": rows["debt"] / rows["income"] > 0.5}, linear))
"#;

/// It probes before it asks, slips and mends, follows up, and brings a feature that the playbook lacks.
fn capable(request: &Request) -> Reply {
    let (task, step) = (&request.task, request.task["step"].as_str().unwrap_or_default());
    let (writes_code, fault) =
        (task["playbook_code"].is_string(), task["rejected"]["reason"].as_str().unwrap_or_default());
    Reply::Json(match step {
        "agenda 1" if task["seen"].is_null() => json!({"probe": "print('Offices:', table.office.nunique())"}),
        "agenda 1" => json!({"design": {"inquiries": [{"question": "Does debt matter relative to income?"}]}}),
        "inquiry 1a" if writes_code && fault.contains("KeyError: 'incme'") => {
            json!({"edits": [{"find": "incme", "replace": "income"}]})
        }
        "inquiry 1a" if writes_code => json!({"code": INQUIRY}),
        "portfolio 1" => {
            json!({"design": {"candidates": [{"name": "Debt load", "approach": "A flag for heavy debt."}]}})
        }
        "candidate 1" if writes_code && fault.contains("`linear` is never defined") => json!({"code": CANDIDATE}),
        "candidate 1" if writes_code => json!({"code": CANDIDATE.replace("linear, ", "")}),
        "plan" if task["playbook_design"].is_null() => {
            json!({"faults": [{"problem": "The office is known in time.", "in_design": true}]})
        }
        "plan" if fault.is_empty() => {
            let mut design = task["playbook_design"].clone();
            design["exclusions"] = json!([{"column": "office", "reason": "It is set later."}]);
            design
        }
        _ => return request.agreeable_reply(),
    })
}

#[test]
fn a_capable_model_adds_a_finding_a_figure_and_a_better_model() {
    let mut site = Site::with_table(tables::loans());
    site.write("assay.toml", PRICES);
    let provider = Provider::serve(&mut site, capable);
    site.analyse(&["--yes"]).succeeds();
    assert_eq!(proposers(&site), ["plan", "clean", "explore", "model", "interpret"]);

    let (result, report, requests) = (site.result(), site.read("out/report.md"), provider.requests());
    let told = |step: &str| {
        String::from_iter(requests.iter().filter(|it| it.task["step"] == step).map(|it| it.task.to_string()))
    };
    assert!(told("plan").contains("a reviewer objects") && site.column("office")["role"] == "feature");
    assert!(told("agenda 1").contains("Offices: 3"));
    assert!(told("agenda 2").contains("Median load: 0.") && told("agenda 2").contains("it is not evidence"));
    assert!(told("portfolio 2").contains("[\"Debt load\",0."), "{}", told("portfolio 2"));

    let findings = result["findings"].as_array().unwrap();
    let about =
        |words: &str| findings.iter().find(|finding| finding["text"].as_str().unwrap().contains(words)).unwrap();
    assert_eq!((&about("load")["status"], &about("load")["rows"]), (&json!("confirmed"), &json!(100)));
    assert_eq!(about("Typical debt")["status"], "descriptive");
    assert!(!report.contains("Debt written off:") && findings.iter().all(|finding| finding["effect"] != 864.0));
    assert!(
        report.to_lowercase().contains("debt load") && result["model"]["holdout"].as_f64() < Some(0.42),
        "{}",
        result["model"]
    );

    let usage = &result["usage"];
    assert!(usage["llm_calls"] == requests.len() && (15..=40).contains(&requests.len()), "{usage}");
    assert!((usage["cost_usd"].as_f64().unwrap() - 0.002 * requests.len() as f64).abs() < 1e-9, "{usage}");
    assert!(result["plan"]["estimate"]["cost_usd"][0].as_f64() > Some(0.0));
    for request in &requests {
        assert_eq!(request.authorization, format!("Bearer {}", Provider::KEY));
        assert!(!request.body.to_string().contains("@private.example"), "personal data was sent");
    }
    assert!(!stored_text(&site).contains(Provider::KEY));

    assert!(site.json(&format!("out/artifacts/{}", site.manifest("out").spec))["user"].is_string());

    let run = site.run_id();
    assert_eq!(site.assay(&["steps", &run, "candidate 1"]).succeeds().stdout, CANDIDATE);
    let exchanges = site.assay(&["steps", &run, "--prompts", "--json"]).succeeds().json();
    assert_eq!(exchanges.as_array().unwrap().len(), requests.len());
}

#[test]
fn a_models_forecast_is_backtested_and_it_sees_no_period_that_is_scored() {
    // Each month's total is its number of days, times a level that no other method can follow as closely.
    let total =
        |month: u32| [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize % 12] * (1000 + month * month);
    let rows = (0..48).map(|month| format!("{}-{:02}-01,{}\n", 2017 + month / 12, month % 12 + 1, total(month)));
    let mut site = Site::with_table(format!("month,units\n{}", String::from_iter(rows)));
    let method = "import numpy as np\nfrom assaykit.forecasting.proposed import run\n\n\
        def method(past, ahead):\n    \
        curve = np.polyfit(np.arange(len(past)), past / past.index.days_in_month, 2)\n    \
        return np.polyval(curve, len(past) + np.arange(len(ahead))) * ahead.days_in_month\n\nrun(method)\n";
    let provider = Provider::serve(&mut site, move |request| match &request.task {
        task if task["step"] != "forecast method" => request.agreeable_reply(),
        task if task["playbook_code"].is_string() => Reply::Json(json!({"code": method})),
        _ => Reply::Json(json!({"name": "Daily curve", "approach": "A parabola through the daily rate."})),
    });
    let goal = "Forecast units for the next 3 months";
    site.assay(&["run", "table.csv", "--goal", goal, "--out", "out", "--time-budget", "1", "--yes"]).succeeds();

    assert!(site.read("out/report.md").to_lowercase().contains("daily curve"));
    let asked = provider.requests().into_iter().find(|request| request.task["step"] == "forecast method").unwrap();
    let shown = asked.task["context"]["early_values"].as_array().unwrap().len() as u32;
    assert!(shown <= 39 && !(shown..48).any(|month| asked.body.to_string().contains(&total(month).to_string())));
}

#[test]
fn under_schema_privacy_no_value_reaches_the_model_even_if_its_code_prints_one() {
    let mut site = Site::with_table(tables::loans());
    let provider = Provider::serve(&mut site, |request| {
        let (task, is_first) = (&request.task, request.task["rejected"].is_null());
        let inquiry = |body| format!("from assaykit.inquiry import run\nrun(lambda table, report: {body})");
        Reply::Json(match task["step"].as_str().unwrap_or_default() {
            "agenda 1" if task["seen"].is_null() => json!({"probe": "print(table)", "show_columns": ["office"]}),
            "inquiry 1a" if task["playbook_code"].is_null() => return request.agreeable_reply(),
            "inquiry 1a" if is_first => json!({"code": inquiry("print(table) or {}[table.office.iloc[0]]")}),
            "inquiry 1a" => json!({"code": inquiry("report.figure('Debt', {table.office.iloc[0] + ' 4217': 1})")}),
            _ => return request.agreeable_reply(),
        })
    });
    site.analyse(&["--yes", "--privacy", "schema"]).succeeds();
    let told = String::from_iter(provider.requests().iter().map(|request| request.task.to_string()));
    assert!(told.contains("KeyError at line 2") && told.contains("figure 1: the group (the run's privacy"), "{told}");
    for value in ["Harbour", "Uplands", "Moorside", "defaulted", "private.example"] {
        assert!(!told.contains(value), "{value}");
    }
    assert!(site.read("out/report.md").contains("defaulted"));
}

fn with_every_string(value: &Value, text: &str) -> Value {
    match value {
        Value::String(_) => text.into(),
        Value::Array(items) => items.iter().map(|item| with_every_string(item, text)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), with_every_string(field, text))).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn a_model_that_invents_numbers_changes_no_result() {
    let honest = Site::with_table(tables::accounts());
    honest.analyse(&["--yes"]).succeeds();
    let mut site = Site::with_table(tables::accounts());
    let _provider = Provider::serve(&mut site, |request| {
        let shape = if request.task["playbook_code"].is_string() {
            &json!({"code": ""})
        } else {
            &request.task["playbook_design"]
        };
        Reply::Json(with_every_string(shape, "Lapses fell 4217.93% last year."))
    });
    let done = site.analyse(&["--yes"]).succeeds();

    assert!(done.stderr.contains("the playbook took over"), "{}", done.stderr);
    for file in ["report.html", "report.md", "result.json"] {
        assert!(!site.read(&format!("out/{file}")).contains("4217"), "{file}");
    }
    for part in ["/findings", "/model", "/answer/headline", "/answer/next_steps"] {
        assert_eq!(site.result().pointer(part).unwrap(), honest.result().pointer(part).unwrap());
    }
}

#[test]
fn a_spent_budget_waits_for_a_person_and_no_reply_is_paid_for_twice() {
    let mut site = Site::with_table(tables::accounts());
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    site.analyse(&["--max-calls", "2"]).succeeds();
    let (run, waiting) = (site.run_id(), site.result());
    assert_eq!(waiting["status"], "awaiting_answer");
    assert_eq!(waiting["question"]["options"], json!(["finish", "4 calls", "20 calls"]));

    site.assay(&["answer", &run, "5 calls"]).succeeds();
    assert_eq!((provider.requests().len(), &site.result()["status"]), (5, &json!("awaiting_answer")));
    site.assay(&["answer", &run, "finish", "--yes"]).succeeds();

    let result = site.result();
    assert_eq!((&result["status"], &result["usage"]["llm_calls"]), (&json!("published"), &json!(5)));
    let bodies = BTreeSet::from_iter(provider.requests().into_iter().map(|request| request.body.to_string()));
    assert_eq!((bodies.len(), &result["model"]["beats_baseline"]), (5, &json!(true)));
}

#[test]
fn a_killed_stage_pays_again_only_for_the_call_in_flight() {
    let mut site = Site::with_table(tables::accounts());
    let (_never_sent, silence) = mpsc::channel::<()>();
    let (silence, seen) = (Mutex::new(silence), AtomicUsize::new(0));
    // The third request is for cleaning's code, after its design has been answered.
    let provider = Provider::serve(&mut site, move |request| {
        if seen.fetch_add(1, SeqCst) == 2 {
            let _ = silence.lock().unwrap().recv();
        }
        request.agreeable_reply()
    });
    let command = site.spawn(&Site::analysis(&["--yes"]));
    eventually("the third request arrives", || provider.requests().get(2).cloned());
    command.signal(Signal::KILL);
    command.wait();
    site.analyse(&["--yes"]).succeeds();

    let bodies: Vec<_> = provider.requests().into_iter().map(|request| request.body.to_string()).collect();
    let repeats: Vec<_> = (0..bodies.len()).filter(|index| bodies[..*index].contains(&bodies[*index])).collect();
    assert_eq!((repeats, &bodies[3]), (vec![3], &bodies[2]));
    assert_eq!(site.result()["usage"]["llm_calls"], bodies.len());
}
