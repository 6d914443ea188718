//! What each release wrote still opens, whole; what a newer one wrote is refused and left alone.
//!
//! `scripts/record-formats` adds a release to `tests/formats`. A release's files there never change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use assay_contracts::approval::{Oversight, Review};
use assay_contracts::control::{Command, Signal};
use assay_contracts::conversation::{Desk, TurnTask};
use assay_contracts::envelope::{Envelope, Payload, Queue};
use assay_contracts::job::JobRequest;
use assay_contracts::library::LookupRequest;
use assay_contracts::llm::{EmbeddingRequest, LlmRequest};
use assay_contracts::notice::Notice;
use assay_contracts::stage::StageTask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{Running, Site};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each release's `home`, `run`, `messages`, `members.csv` and `said.json`, unpacked.
fn releases() -> Vec<Site> {
    let unpack = |archive: std::io::Result<fs::DirEntry>| {
        let site = Site::without_servers();
        Running::start(site.command("tar").arg("-xzf").arg(archive.unwrap().path())).wait().succeeds();
        site
    };
    let sites = Vec::from_iter(fs::read_dir(format!("{ROOT}/tests/formats")).unwrap().map(unpack));
    assert!(!sites.is_empty());
    sites
}

/// A later release may add fields, and nothing else.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, field) in then {
                assert_keeps(now.get(name).unwrap_or(&Value::Null), field, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_keeps(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

#[test]
fn a_home_says_what_it_said_and_its_work_goes_on() {
    for site in releases() {
        let said = site.json("said.json");
        for reading in said["readings"].as_array().unwrap() {
            let command = texts(&reading["command"]);
            assert_keeps(&site.assay(&command).succeeds().json(), &reading["gave"], &command.join(" "));
        }
        let [waiting, conversation] = ["waiting", "conversation"].map(|name| said[name].as_str().unwrap());
        site.assay(&["approve", waiting, "--out", "out"]).succeeds();
        assert_eq!(site.result()["status"], "awaiting_approval");
        assert!(site.result()["model"]["holdout"].is_f64());
        let counted = site.assay(&["ask", conversation, "--sql", "SELECT sum(members) FROM result_1", "--json"]);
        assert_eq!(counted.succeeds().json()["table"]["rows"], json!([[said["rows"]]]));
        site.assay(&["audit", "check"]).succeeds();
    }
}

#[test]
fn a_run_folder_verifies_and_predicts_what_it_did() {
    for site in releases() {
        site.assay(&["verify", "run"]).succeeds();
        let (now, then) =
            (site.assay(&["predict", "run", "members.csv"]).succeeds().stdout, site.read("predicted.csv"));
        let [now, then] = [&now, &then].map(|table| Vec::from_iter(table.split([',', '\n'])));
        assert_eq!(now.len(), then.len());
        for (now, then) in now.into_iter().zip(then) {
            let gap = now.parse::<f64>().and_then(|now| Ok((now - then.parse::<f64>()?).abs()));
            assert!(now == then || gap.is_ok_and(|gap| gap < 1e-4), "{now} was {then}");
        }
    }
}

fn read_back<T: DeserializeOwned + Serialize>(body: &[u8]) -> Value {
    let written = rmp_serde::to_vec_named(&rmp_serde::from_slice::<T>(body).unwrap()).unwrap();
    rmp_serde::from_slice(&written).unwrap()
}

fn read_back_on<P: Payload>(body: &[u8], is_reply: bool) -> Value {
    if is_reply { read_back::<P::Reply>(body) } else { read_back::<Envelope<P>>(body) }
}

#[test]
fn a_message_of_each_kind_is_read_with_no_field_lost() {
    let mut recorded = BTreeSet::new();
    let releases = releases();
    for path in releases.iter().flat_map(|site| site.files("messages")) {
        let (body, name) = (fs::read(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        let parts = Vec::from_iter(name.split('.'));
        let queue = Queue::all().find(|queue| queue.name() == parts[1]);
        let read: fn(&[u8], bool) -> Value = match queue {
            _ if parts[0] == "notice" => |body: &[u8], _| read_back::<Notice>(body),
            None => panic!("no service takes {name}"),
            Some(Queue::Commands) => read_back_on::<Command>,
            Some(Queue::Signals) => read_back_on::<Signal>,
            Some(Queue::Stage(_)) => read_back_on::<StageTask>,
            Some(Queue::Conversations) => read_back_on::<Desk>,
            Some(Queue::Turns) => read_back_on::<TurnTask>,
            Some(Queue::Jobs) => read_back_on::<JobRequest>,
            Some(Queue::Llm) => read_back_on::<LlmRequest>,
            Some(Queue::Embeddings) => read_back_on::<EmbeddingRequest>,
            Some(Queue::Lookups) => read_back_on::<LookupRequest>,
            Some(Queue::Oversight) => read_back_on::<Oversight>,
            Some(Queue::Reviews) => read_back_on::<Review>,
        };
        assert_keeps(&read(&body, parts[0] == "reply"), &rmp_serde::from_slice(&body).unwrap(), name);
        recorded.extend(queue.filter(|_| parts[0] == "work").map(Queue::name));
    }
    assert_eq!(recorded, Queue::all().map(Queue::name).collect(), "a new queue needs a recorded message");
}

#[test]
fn every_command_flag_route_and_prompt_is_still_there() {
    let api: Value = serde_json::from_slice(&fs::read(format!("{ROOT}/../../schemas/openapi.json")).unwrap()).unwrap();
    for site in releases() {
        let said = site.json("said.json");
        for (command, flags) in said["flags"].as_object().unwrap() {
            let help = site.assay(&Vec::from_iter(command.split_whitespace().chain(["--help"]))).succeeds().stdout;
            for flag in texts(flags) {
                assert!(help.split([' ', '\n', ',']).any(|word| word == flag), "assay {command} lost {flag}");
            }
        }
        for (path, methods) in said["routes"].as_object().unwrap() {
            assert!(texts(methods).iter().all(|method| api["paths"][path].get(method).is_some()), "{path} is gone");
        }
        let prompts = site.assay(&["prompts", "export", "prompts", "--json"]).succeeds().json();
        assert!(texts(&said["prompts"]).iter().all(|name| texts(&prompts).contains(name)), "{prompts}");
    }
}

#[test]
fn a_newer_versions_home_and_run_folder_are_refused_and_left_untouched() {
    let site = releases().remove(0);
    let database = rusqlite::Connection::open(site.path("home/assay.db")).unwrap();
    database.execute("INSERT INTO seaql_migrations VALUES ('m999_later', 0)", []).unwrap();
    database.close().unwrap();
    let mut manifest = site.json("run/manifest.json");
    manifest["format"] = json!(99);
    site.write("run/manifest.json", manifest.to_string());
    let contents = || {
        let files = [site.files("run"), site.files("home/artifacts"), vec![site.path("home/assay.db")]].concat();
        BTreeMap::<PathBuf, _>::from_iter(files.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())))
    };
    let before = contents();

    let run = ["run", "members.csv", "--goal", "Who renews?"];
    for command in [&["runs"][..], &["gc"], &["memory"], &run] {
        site.assay(command).fails(1, "newer version of Assay");
    }
    for command in [&["verify", "run"][..], &["predict", "run", "members.csv"]] {
        site.assay(command).fails(2, "newer version of Assay");
    }
    site.assay(&[&run[..], &["--home", "other", "--out", "run"]].concat()).fails(2, "not written by this version");
    assert!(contents() == before, "a refused command changed something");
}
