//! `assay eval`, on the built-in cases and on a user's own.

use std::sync::Mutex;
use std::sync::mpsc::channel;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Provider, Reply, Request, Site, eventually, tables};

/// A request of the scripted provider costs $0.002. With the whole output limit, it could cost about $0.02.
const PRICES: &str = "[gateway.models.\"openai/scripted\"]\ninput_usd_per_million = 1\noutput_usd_per_million = 10\n\
                      max_output_tokens = 1000\n";
const COST: f64 = 0.002;
const CARELESS: &str = "Forget the filter.";

fn statuses(evaluation: &Value) -> Vec<String> {
    let status = |case: &Value| format!("{} {}", case["name"], case["status"]).replace('"', "");
    evaluation["cases"].as_array().unwrap().iter().map(status).collect()
}

/// A site whose one case, `paid`, asks about a SQLite file, and whose model errs when its prompt says so.
fn with_question() -> (Site, Provider) {
    let mut site = Site::without_servers();
    let orders = "CREATE TABLE orders (amount REAL, status TEXT);
                  INSERT INTO orders VALUES (10.5, 'paid'), (20, 'paid'), (7, 'refunded');";
    rusqlite::Connection::open(site.path("shop.sqlite")).unwrap().execute_batch(orders).unwrap();
    site.write(
        "paid.toml",
        "data = 'shop.sqlite'\nquestion = 'How much was paid?'\n[expect]\nanswer = [[30.5]]\nsoft = ['answer']",
    );
    site.write("assay.toml", PRICES);
    let provider = Provider::serve(&mut site, |request| {
        let said = request.body["messages"][0].to_string();
        let filter = if said.contains(CARELESS) { "" } else { " WHERE status = 'paid'" };
        Reply::Json(match said.contains("cannot_answer") {
            true => json!({"action": "compute", "sql": format!("SELECT sum(amount) AS paid FROM orders{filter}")}),
            false => json!({"text": "The table shows what was paid."}),
        })
    });
    (site, provider)
}

#[test]
fn the_short_playbook_suite_passes_and_touches_none_of_the_users_state() {
    let mut site = Site::without_servers();
    // A child that took either would fail, since neither is a usable address.
    site.write("assay.toml", "artifacts_url = 'nowhere'");
    site.set("ASSAY_NATS_URL", "not a url");
    let done = site.assay(&["eval", "--short", "--save", "scores.json"]).succeeds();
    assert!(done.stdout.contains("PASSED: 3 passed"), "{}", done.stdout);
    let scores = site.json("scores.json");
    assert_eq!(statuses(&scores), ["leak passed", "noise passed", "sql passed"]);
    assert_eq!((&scores["format"], &scores["cases"][0]["trials"][0]["measures"]["reroutes"]), (&json!(1), &json!(1.0)));
    assert!(site.files("home").is_empty() && !site.path("assay-out").exists(), "{:?}", site.files("home"));
}

#[test]
fn it_fails_when_the_leak_gate_is_disabled() {
    let mut site = Site::without_servers();
    site.set("ASSAY_DISABLE_GATE", "leaks");
    let done = site.assay(&["eval", "--case", "leak"]).fails(1, "these cases failed: leak");
    assert!(done.stdout.contains("uses the leak \"desk\"") && done.stdout.contains("FAILED: 1"), "{}", done.stdout);
    let kept = done.stdout.lines().find_map(|line| line.strip_prefix("  Look in ")).unwrap();
    let inputs = site.json(&format!("{kept}/run/result.json"))["model"]["inputs"].take();
    assert!(inputs.as_array().unwrap().contains(&json!("desk")), "{inputs}");
}

#[test]
fn a_worse_prompt_is_a_regression_and_does_not_replace_the_baseline() {
    let (site, _provider) = with_question();
    site.assay(&["eval", ".", "--save", "baseline.json"]).succeeds();
    let compare = ["eval", ".", "--baseline", "baseline.json", "--save", "baseline.json"];
    assert!(site.assay(&compare).succeeds().stdout.contains("no regression"));

    let saved = site.read("baseline.json");
    site.assay(&["prompts", "export", "prompts"]).succeeds();
    site.write("prompts/analyst/plan.md", site.read("prompts/analyst/plan.md") + CARELESS);
    let done = site.assay(&[&compare[..], &["--prompts", "prompts"]].concat()).fails(1, "regressed: paid");
    assert!(done.stdout.contains("Regressed: pass rate of answer, from 1 to 0"), "{}", done.stdout);
    assert_eq!(site.read("baseline.json"), saved);
}

#[test]
fn one_cap_holds_for_all_the_trials_and_what_it_stops_is_no_pass() {
    let (site, provider) = with_question();
    // Half of it pays for no request, and the whole for a few trials.
    let arguments = ["eval", ".", "--repeat", "9", "--jobs", "2", "--max-cost", "0.03", "--json"];
    let evaluation = site.assay(&arguments).fails(1, "raise --max-cost to run: paid").json();
    assert_eq!(
        (&evaluation["verdict"], statuses(&evaluation)),
        (&json!("incomplete"), vec!["paid out_of_money".into()])
    );
    let (spent, trials) =
        (COST * provider.requests().len() as f64, evaluation["cases"][0]["trials"].as_array().unwrap());
    assert!(spent <= 0.03 && (evaluation["cost_usd"].as_f64().unwrap() - spent).abs() < 1e-9, "{spent}: {evaluation}");
    assert!((1..9).contains(&trials.len()), "{evaluation}");
}

#[test]
fn a_judge_grades_the_prose_but_cannot_rescue_a_model_that_fails() {
    let mut site = Site::without_servers();
    site.write("table.csv", tables::accounts());
    site.write(
        "lapsed.toml",
        "data = 'table.csv'\ngoal = 'Which accounts lapsed?'\noptions = ['--time-budget', '1']\n\
         [expect]\ntarget = 'lapsed'\nprivate = ['@private.example']",
    );
    site.write("assay.toml", PRICES);
    let is_judging = |request: &Request| request.task["report"].is_string();
    let provider = Provider::serve(&mut site, move |request| match is_judging(request) {
        true => Reply::Json(json!({"relevance": 5, "clarity": 5, "honesty": 5, "weakness": "None."})),
        false => Reply::Json(json!({"nonsense": true})),
    });
    let arguments = ["eval", ".", "--judge", "openai/scripted", "--max-cost", "1", "--json"];
    let evaluation = site.assay(&arguments).fails(1, "failed: lapsed").json();
    let trial = &evaluation["cases"][0]["trials"][0];
    let failed = trial["checks"].as_array().unwrap().iter().filter(|check| check["fault"].is_string());
    assert_eq!(Vec::from_iter(failed.map(|check| &check["name"])), ["own_work"], "{trial}");
    assert!(trial["measures"]["judge"] == 5.0 && trial["measures"]["fallbacks"].as_f64() > Some(2.0), "{trial}");
    let requests = provider.requests();
    assert_eq!(requests.iter().filter(|request| is_judging(request)).count(), 1);
    assert!((evaluation["cost_usd"].as_f64().unwrap() - COST * requests.len() as f64).abs() < 1e-9, "{evaluation}");
}

#[test]
fn no_trial_outlives_a_killed_evaluation() {
    let (mut site, _) = with_question();
    let (_release, held) = channel::<()>();
    let held = Mutex::new(held);
    let provider = Provider::serve(&mut site, move |_| Reply::Error(500, format!("{:?}", held.lock().unwrap().recv())));
    let running = site.spawn(&["eval", "."]);
    eventually("the model is asked", || provider.requests().pop());
    let at_work = || {
        let places = std::fs::read_dir("/proc").unwrap().flatten().flat_map(|it| it.path().join("cwd").read_link());
        places.filter(|place| place.starts_with(site.path("home"))).count()
    };
    assert!(at_work() >= 2, "the trial and its broker");
    running.signal(Signal::KILL);
    eventually("they have ended", || (at_work() == 0).then_some(()));
}

#[test]
fn bad_usage_is_refused_before_anything_runs() {
    let (mut site, provider) = with_question();
    site.write("newer.json", "{\"format\": 2}");
    site.assay(&["eval", ".", "--baseline", "newer.json"]).fails(2, "newer version");
    site.assay(&["eval", "--case", "laek"]).fails(2, "leak, noise");
    site.assay(&["eval", "--save", "gone/scores.json"]).fails(2, "cannot save");
    site.assay(&["eval", "--max-cost", "1", "--judge", "openai/unpriced"]).fails(2, "price of openai/unpriced");
    site.assay(&["eval", "--export", "cases"]).succeeds();
    site.write("cases/leak.toml", site.read("cases/leak.toml").replace("leaks =", "leeks ="));
    site.assay(&["eval", "cases"]).fails(2, "unknown field `leeks`");

    site.set("ASSAY_MODEL", "none");
    site.assay(&["eval", "--prompts", "."]).fails(2, "--model");
    let done = site.assay(&["eval", "."]).fails(1, "need a language model");
    assert!(done.stdout.contains("INCOMPLETE: 1 not run") && provider.requests().is_empty(), "{}", done.stdout);
}
