//! The HTTP API, through `assay up`.

use std::io::{BufRead, BufReader};

use assay_contracts::Digest;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Api, Expect, Running, Server, Site, http, tables};

const GOAL: &str = "Which accounts lapsed, and why?";

/// The stream's transitions after `last`, up to the first with this status.
fn transitions(api: &Api, run: &str, last: Option<&Value>, status: &str) -> Vec<Value> {
    let request = api.get(&format!("{run}/events"));
    let request =
        last.into_iter().fold(request, |request, last| request.header("Last-Event-ID", last["sequence"].to_string()));
    let (mut seen, mut id) = (Vec::new(), None);
    for line in BufReader::new(request.responds(200)).lines().map(Result::unwrap) {
        if let Some(number) = line.strip_prefix("id: ") {
            id = Some(number.parse::<u64>().unwrap());
        } else if let (Some(data), Some(id)) = (line.strip_prefix("data: "), id.take()) {
            seen.push(serde_json::from_str::<Value>(data).unwrap());
            assert_eq!(seen.last().unwrap()["sequence"], id);
            if seen.last().unwrap()["status"] == status {
                return seen;
            }
        }
    }
    panic!("the stream ended before {status}: {seen:?}")
}

#[test]
fn a_run_goes_from_upload_through_a_question_a_restart_and_sign_off_to_its_report() {
    let site = Site::new();
    let mut server = Server::start(&site);
    let api = server.api.clone();
    let dataset = api.upload(tables::accounts());
    assert_eq!(dataset, Digest::of(tables::accounts()).as_str());
    let run = api.start(&Api::new_run(&dataset, "Tell me something."));
    let at = |end: &str| format!("{run}/{end}");

    let mut events = transitions(&api, &run, None, "awaiting_answer");
    let question = api.get(&run).gives(200);
    assert!(question["question"]["options"].as_array().unwrap().contains(&json!("lapsed")));
    api.post(&at("answer"))
        .json(&json!({"subject": question["waiting_on"], "choice": "nonsense"}))
        .refuses(422, "not one of the options");
    api.post(&at("approve")).json(&json!({"subject": question["waiting_on"]})).refuses(409, "not waiting for sign-off");
    site.assay(&["answer", question["id"].as_str().unwrap(), "1"]).fails(2, "pass --server");
    api.post(&at("answer")).json(&json!({"subject": question["waiting_on"], "choice": "lapsed"})).responds(202);

    server.process.signal(Signal::KILL);
    drop(server);
    server = Server::start(&site);
    assert_eq!(server.api.key, api.key);
    let api = &server.api;
    events.extend(transitions(api, &run, events.last(), "awaiting_approval"));
    let first_draft = events.last().unwrap()["waiting_on"].clone();
    api.get(&at("report")).refuses(409, "not published");
    assert!(api.get(&at("files/report.html")).responds(200).text().unwrap().contains("Draft: not signed"));

    api.post(&at("request-changes")).json(&json!({"subject": first_draft, "note": "Shorter, please."})).responds(202);
    events.extend(transitions(api, &run, events.last(), "awaiting_approval"));
    api.post(&at("approve")).json(&json!({"subject": first_draft})).refuses(409, "look at it again");
    let signing = json!({"subject": events.last().unwrap()["waiting_on"]});
    api.post(&at("approve")).json(&signing).responds(202);
    events.extend(transitions(api, &run, events.last(), "published"));
    api.post(&at("approve")).json(&signing).responds(202);
    api.post(&at("reject")).json(&signing).refuses(409, "published");
    api.post(&at("cancel")).refuses(409, "already ended");

    assert!(
        events.iter().zip(0..).all(|(event, sequence)| event["sequence"] == sequence),
        "a transition was missed or repeated"
    );
    api.get(&at("events")).header("Last-Event-ID", (events.len() - 1).to_string()).responds(204);
    let report = api.get(&at("report")).responds(200);
    assert!(report.headers()["content-security-policy"].to_str().unwrap().starts_with("sandbox"));
    let name = api.get("/v1/me").gives(200)["name"].take();
    assert!(report.text().unwrap().contains("Signed by"));
    assert_eq!(api.get(&at("result")).gives(200)["signature"]["by"], name);

    let listed = |end, field: &str| api.all(&at(end)).iter().map(|item| item[field].clone()).collect::<Vec<_>>();
    assert_eq!(
        listed("steps", "stage"),
        ["profile", "plan", "plan", "clean", "explore", "model", "interpret", "interpret", "publish"]
    );
    assert_eq!(
        listed("audit", "action"),
        ["opened", "answered", "opened", "changes_requested", "opened", "approved", "published"]
    );
    let artifacts = listed("lineage", "digest");
    assert!(artifacts.contains(&dataset) && artifacts.windows(2).all(|pair| pair[0].as_str() < pair[1].as_str()));
    let fetched = api.get(&format!("/v1/artifacts/{}", dataset.as_str().unwrap())).responds(200);
    assert_eq!(fetched.text().unwrap(), tables::accounts());
}

#[test]
fn keys_are_hashed_revocable_and_bound_to_one_tenant() {
    let site = Site::new();
    let server = Server::start(&site);
    let (own, created) =
        (&server.api, site.assay(&["keys", "create", "a-rival", "--tenant", "other", "--json"]).succeeds().json());
    let rival = Api::new(&own.url, created["key"].as_str().unwrap());
    let dataset = own.upload("a,b\n");
    let run = own.start(&Api::new_run(&dataset, GOAL));
    assert!(own.until(&run, "failed")["error"].as_str().unwrap().contains("no rows"));
    assert!(own.all(&format!("{run}/logs"))[0]["text"].as_str().unwrap().contains("no rows"));

    rival.post("/v1/runs").json(&Api::new_run(&dataset, GOAL)).refuses(422, "there is no dataset");
    assert!(rival.all("/v1/runs").is_empty() && rival.all("/v1/datasets").is_empty());

    let secret = rival.key.rsplit('_').next().unwrap();
    assert!(!site.assay(&["keys", "list"]).succeeds().stdout.contains(secret));
    for file in site.files("home") {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()).contains(secret),
            "{}",
            file.display()
        );
    }
    site.assay(&["keys", "revoke", created["id"].as_str().unwrap()]).succeeds();
    rival.get("/v1/me").refuses(401, "revoked");
    own.get("/v1/me").responds(200);
}

#[test]
fn creation_is_idempotent_and_lists_are_paged() {
    let site = Site::new();
    let server = Server::start(&site);
    let api = &server.api;
    let datasets: Vec<_> = (0..5).map(|number| api.upload(format!("a,b{number}\n"))).collect();
    let request = Api::new_run(&datasets[0], GOAL);
    let create = |key: &str, request: &Value| api.post("/v1/runs").header("Idempotency-Key", key).json(request);

    let twins: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..6).map(|_| scope.spawn(|| create("\"first\"", &request).gives(201)["id"].take())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(twins.iter().all(|id| *id == twins[0]));
    assert_eq!(create("first", &request).gives(201)["id"], twins[0]);
    let reused = create("first", &Api::new_run(&datasets[1], GOAL)).refuses(422, "a new Idempotency-Key");
    assert_eq!(reused["type"], "/v1/docs#idempotency-key-reused");
    let upload = |body: &'static str| api.post("/v1/datasets?name=x.csv").header("Idempotency-Key", "first").body(body);
    assert_eq!(upload("a,b0\n").gives(201), upload("a,b0\n").gives(201));
    upload("a,b1\n").refuses(422, "a new Idempotency-Key");

    let later: Vec<_> = (0..4).map(|_| api.post("/v1/runs").json(&request).gives(201)["id"].take()).collect();
    for (path, expected) in [("/v1/runs", [&twins[..1], &later].concat()), ("/v1/datasets", datasets)] {
        let items = api.all(path);
        assert!(items.windows(2).all(|pair| pair[0]["created_at"].as_i64() >= pair[1]["created_at"].as_i64()));
        assert!(
            items.len() == expected.len() && expected.iter().all(|id| items.iter().any(|item| item["id"] == *id)),
            "{items:?}"
        );
    }
}

#[test]
fn every_mistake_gets_a_problem_that_names_it() {
    let site = Site::new();
    site.write("assay.toml", "[api]\nmax_upload_mb = 1\n");
    let server = Server::start(&site);
    let api = &server.api;
    let dataset = api.upload(tables::accounts());
    let create = |field: &str, value: Value| {
        let mut request = Api::new_run(&dataset, GOAL);
        request[field] = value;
        api.post("/v1/runs").json(&request)
    };
    api.post("/v1/runs").body("{").refuses(400, "not JSON");
    create("publish", json!(true)).refuses(422, "unknown field `publish`");
    create("goal", json!(" ")).refuses(422, "the goal is empty");
    create("goal", json!("x".repeat(300_000))).refuses(413, "at most");
    create("options", json!({"time_budget_seconds": 0})).refuses(422, "time budget");
    create("options", json!({"exclude": vec!["x"; 20_000]})).refuses(422, "columns");
    create("model", json!("openai/expensive")).refuses(422, "does not offer");
    api.get("/v1/runs?limit=0").refuses(400, "from 1 to 100");
    api.get("/v1/runs?limt=5").refuses(400, "limt");
    api.get("/v1/runs?cursor=gone").refuses(400, "cursor");
    api.get("/v1/runs/..%2Fetc").refuses(404, "not a valid run id");
    api.get("/v1/nothing").refuses(404, "no such route");
    api.post("/v1/me").refuses(405, "Allow");

    let upload = |query: &str| api.post(&format!("/v1/datasets{query}"));
    upload("").body("a").refuses(400, "name");
    upload("?name=a%00b").body("a").refuses(422, "control character");
    upload("?name=a.csv").refuses(422, "empty");
    upload("?name=a.csv")
        .header("content-type", "multipart/form-data; boundary=x")
        .body("--x")
        .refuses(422, "not a form");
    let client = server.client_site();
    client.write("table.csv", "1,2\n".repeat(3_000_000));
    client.analyse(&[]).fails(2, "at most 1 MB");
    assert_eq!(api.all("/v1/datasets").len(), 1);

    let page = http().get(format!("{}/v1/docs", api.url)).responds(200).text().unwrap();
    assert!(page.contains("POST /v1/runs/{run}/approve") && page.contains("id=\"idempotency-key-reused\""));
    site.assay(&["up", "--listen", "127.0.0.1:0"]).fails(2, "already running");
    site.assay(&["up", "--listen", "0.0.0.0:0"]).fails(2, "loopback");
}

#[test]
fn a_tenant_that_floods_is_told_to_wait_and_others_are_not() {
    let site = Site::new();
    site.write("assay.toml", "[api]\nrequests_per_second = 1\nburst = 2\n");
    let server = Server::start(&site);
    let other = Api::new(
        &server.api.url,
        site.assay(&["keys", "create", "quiet", "--tenant", "other"]).succeeds().stdout.trim(),
    );

    let refused =
        (0..500).map(|_| server.api.get("/v1/me").send().unwrap()).find(|response| response.status() == 429).unwrap();
    assert_eq!(refused.headers()["retry-after"], "1");
    other.get("/v1/me").responds(200);
    assert_eq!(server.client_site().assay(&["runs", "--json"]).succeeds().json(), json!([]));
}

#[test]
fn the_command_line_works_the_same_against_a_server() {
    let (calm, host) = (Site::with_table(tables::accounts()), Site::new());
    calm.analyse(&["--yes"]).succeeds();
    let server = Server::start(&host);
    let mut site = server.client_site();
    site.write("table.csv", tables::accounts());

    assert!(site.analyse(&[]).succeeds().stderr.contains("✓ interpret"));
    let run = site.run_id();
    assert!(site.analyse(&[]).succeeds().stderr.contains(&format!("Continuing run {run}")));
    site.assay(&["approve", &run, "--as", "Somebody else"]).fails(2, "name of your key");
    site.assay(&["approve", &run[..6]]).succeeds();
    assert_eq!((site.attempts(), site.analysis_artifacts()), (calm.attempts(), calm.analysis_artifacts()));
    assert_eq!(site.assay(&["show", &run, "--json"]).succeeds().json()["audit"].as_array().unwrap().len(), 3);
    assert_eq!(site.assay(&["predict", "out", "table.csv"]).succeeds().stdout.lines().count(), tables::ROWS + 1);
    assert_eq!(site.assay(&["plan", "table.csv", "--goal", GOAL, "--json"]).succeeds().json()["target"], "lapsed");
    site.analyse(&["--target", "lapsd"]).fails(2, "\"lapsed\"");

    site.assay(&["run", "table.csv", "--goal", "Tell me something.", "--out", "vague"]).succeeds();
    site.assay(&["cancel", site.json("vague/result.json")["run_id"].as_str().unwrap()]).succeeds();
    assert_eq!(site.assay(&["runs", "--json"]).succeeds().json()[0]["status"], "cancelled");
    site.set("ASSAY_API_KEY", "assay_wrong");
    site.assay(&["runs"]).fails(2, "unknown or revoked");
    server.process.signal(Signal::TERM);
    server.process.wait().succeeds();
    site.assay(&["runs"]).fails(1, "cannot reach the server");
}

#[test]
fn the_documented_walk_through_works_as_printed() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/api.md")).unwrap();
    let section = page.split_once("## Walk-through").unwrap().1.split("\n## ").next().unwrap();
    let script: String = section.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect();
    let host = Site::new();
    let server = Server::start(&host);
    let site = server.client_site();
    Running::start(site.command("bash").args(["-euc", &script])).wait().succeeds();
    assert!(site.read("report.html").contains("Signed by"));
}
