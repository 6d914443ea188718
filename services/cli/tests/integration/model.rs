//! Runs with a language model, played by a scripted provider.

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

#[test]
fn the_model_writes_each_stages_code_and_repairs_it_from_the_traceback() {
    let mut site = Site::with_table(tables::accounts());
    site.write("assay.toml", PRICES);
    let provider = Provider::serve(&mut site, |request| match request.task["rejected"]["reason"].as_str() {
        None if request.task["playbook_code"].is_string() => Reply::Json(json!({"code": "raise KeyError('a slip')"})),
        _ => request.agreeable_reply(),
    });
    site.analyse(&["--yes"]).succeeds();
    assert_eq!(proposers(&site), ["plan", "clean", "explore", "model", "interpret"]);

    let requests = provider.requests();
    let is_repair = |request: &&Request| {
        request.task["rejected"]["reason"].as_str().is_some_and(|reason| reason.contains("KeyError: 'a slip'"))
    };
    assert_eq!(requests.iter().filter(is_repair).count(), 3);
    let manifest = site.manifest("out");
    let code = manifest.artifacts.iter().filter(|entry| entry.kind == assay_contracts::lineage::ArtifactKind::Code);
    assert_eq!(
        code.filter(|entry| site
            .read(&format!("out/artifacts/{}", entry.digest))
            .starts_with("# Written by the scripted"))
            .count(),
        3
    );

    let usage = site.result()["usage"].take();
    assert_eq!(usage["llm_calls"], requests.len());
    assert!((usage["cost_usd"].as_f64().unwrap() - 0.002 * requests.len() as f64).abs() < 1e-9, "{usage}");
    for request in &requests {
        assert_eq!(
            (&request.authorization, &request.body["model"]),
            (&format!("Bearer {}", Provider::KEY), &json!("scripted"))
        );
        assert!(!request.body.to_string().contains("@private.example"), "personal data was sent");
    }
    assert!(!stored_text(&site).contains(Provider::KEY));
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
fn a_busy_provider_is_retried_and_a_bad_key_is_not() {
    let mut site = Site::with_table(tables::accounts());
    let seen = AtomicUsize::new(0);
    let provider = Provider::serve(&mut site, move |request| match seen.fetch_add(1, SeqCst) {
        0 | 1 => Reply::Error(503, "busy".to_owned()),
        2 => request.agreeable_reply(),
        _ => Reply::Error(401, format!("{} is not a key", Provider::KEY)),
    });
    let done = site.analyse(&["--yes"]).succeeds();
    assert_eq!((proposers(&site), provider.requests().len()), (vec!["plan".to_owned()], 3 + 4));
    assert!(done.stderr.contains("HTTP 401: [key] is not a key"), "{}", done.stderr);
    assert!(!stored_text(&site).contains(Provider::KEY));
}

#[test]
fn a_run_stays_within_its_money_and_its_requests() {
    let mut site = Site::with_table(tables::accounts());
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    site.analyse(&["--max-cost", "1"]).fails(2, "input_usd_per_million");

    // Each reply costs a dollar, and each request reserves two.
    let prices = "[gateway.models.\"openai/scripted\"]\ninput_usd_per_million = 0\noutput_usd_per_million = 10000\nmax_output_tokens = 200\n";
    site.write("assay.toml", prices);
    assert!(site.analyse(&["--yes", "--max-cost", "3.5"]).succeeds().stderr.contains("past its budget"));
    assert_eq!((provider.requests().len(), &site.result()["usage"]["cost_usd"]), (2, &json!(2.0)));

    site.write("assay.toml", "[gateway]\nmax_requests_per_run = 3\n");
    site.analyse(&["--yes"]).succeeds();
    assert_eq!((provider.requests().len(), &site.result()["status"]), (2 + 3, &json!("published")));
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
