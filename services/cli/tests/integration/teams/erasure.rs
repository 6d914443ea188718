//! After an erasure a planted value is nowhere, and what others need is still there.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use assay_contracts::control::Command;
use assay_contracts::envelope::{Context, Envelope};
use serde_json::{Value, json};

use super::traces::{places_with, write_artifact};
use super::{BRISK, GOAL, key, profile, query, serve, text};
use crate::support::{Api, Expect, Nats, Provider, Server, Site, eventually, tables};

const PLANTED: &str = "Zq7marigold";
const SETTINGS: &str = "[gateway.models.\"openai/scripted\"]\ninput_usd_per_million = 1\noutput_usd_per_million = 10\n\
                        [gateway.tenants.acme]\nuser_monthly_budgets.\"=ada\" = { calls = 1000 }\n";

fn erase(api: &Api, path: &str) -> Value {
    eventually("the erasure has finished", || {
        let response = api.request("delete", path).send().unwrap();
        assert!(response.status().is_success(), "{}", response.text().unwrap());
        (response.status() == 200).then(|| response.json().unwrap())
    })
}

fn assert_whole(api: &Api, run: &str) {
    for entry in api.all(&format!("{run}/lineage")) {
        api.get(&format!("/v1/artifacts/{}", text(&entry["digest"]))).responds(200);
    }
}

#[test]
fn a_planted_value_is_nowhere_after_its_dataset_is_erased() {
    let mut site = Site::new();
    site.write("assay.toml", format!("{BRISK}{SETTINGS}"));
    let (stalls, (stalled, is_stalled), (release, released)) =
        (Arc::new(AtomicBool::new(false)), mpsc::channel(), mpsc::channel::<()>());
    let (stalling, released) = (stalls.clone(), Mutex::new(released));
    let provider = Provider::serve(&mut site, move |request| {
        if stalling.load(SeqCst) {
            let _ = stalled.send(());
            let _ = released.lock().unwrap().recv();
        }
        request.agreeable_reply()
    });
    let server = Server::start(&site);
    let api = key(&site, &server.api.url, "acme", "=ada", "admin");
    let upload = |name: &str, table: String| {
        api.post(&format!("/v1/datasets?name={name}.csv")).header("Idempotency-Key", name).body(table).gives(201)["id"]
            .take()
    };
    let accounts = upload("accounts", tables::accounts());
    let branches =
        (0..tables::ROWS).map(|number| format!("A{number:04},{}\n", [PLANTED, "Harbour", "Uplands"][number % 3]));
    let branches = upload(PLANTED, format!("account_id,branch\n{}", String::from_iter(branches)));
    let survivor = profile(&api, &accounts);

    // The planted file is only joined to this run's, and the run is then corrected, and the fork caught at work.
    let mut joined = json!({"dataset": accounts, "related": [branches], "goal": format!("{GOAL} Is it {PLANTED}?"), "stop_after": "clean"});
    joined["options"] = json!({"target": "lapsed", "privacy": "full"});
    let run = api.start(&joined);
    api.until(&run, "completed");
    let conversation = api.post("/v1/conversations").json(&json!({"datasets": [branches]})).gives(201)["id"].take();
    let turns = format!("/v1/conversations/{}/turns", text(&conversation));
    api.post(&turns).json(&json!({"sql": format!("SELECT DISTINCT branch FROM {PLANTED}")})).responds(202);
    eventually("it is answered", || {
        (api.get(&format!("{turns}/1?wait=5")).gives(200)["status"] != "working").then_some(())
    });
    let result = format!("/v1/datasets/{}", text(&api.post(&format!("{turns}/1/dataset")).gives(201)["id"]));
    stalls.store(true, SeqCst);
    let fork = api.post(&format!("{run}/fork")).json(&json!({"options": {"exclude": ["noise"]}})).gives(201);
    let fork = format!("/v1/runs/{}", text(&fork["id"]));
    is_stalled.recv().unwrap();

    assert!(provider.requests().iter().any(|request| request.body.to_string().contains(PLANTED)));
    assert_eq!(places_with(&site, PLANTED), ["database", "file", "parquet"].into());
    let records = "SELECT run FROM calls UNION ALL SELECT run FROM replies";
    assert!(query(&site, records).iter().any(|id| run.ends_with(id)));
    let (usage, dataset) = (api.get("/v1/usage").gives(200), format!("/v1/datasets/{}", text(&branches)));

    api.request("delete", &dataset).responds(202);
    for gone in [
        &dataset,
        &run,
        &fork,
        &turns,
        &result,
        &format!("{run}/result"),
        &format!("/v1/artifacts/{}", text(&branches)),
    ] {
        api.get(gone).refuses(410, "erased");
    }
    api.post("/v1/runs").json(&joined).refuses(422, "there is no dataset");
    drop(release);
    let tombstone = erase(&api, &dataset);
    assert_eq!((&tombstone["by"], tombstone["derived"].as_array().unwrap().len()), (&json!("=ada"), 3));
    erase(&api, &result);
    assert_eq!(places_with(&site, PLANTED), [].into());
    assert!(query(&site, records).iter().all(|id| survivor.ends_with(id)));

    let late = write_artifact(&site, "acme", &format!("a late worker's {PLANTED}"));
    let erased_run = run.rsplit('/').next().unwrap();
    query(
        &site,
        &format!(
            "INSERT INTO calls (id, queue, tenant, run, holder, leased_until, reply) VALUES ('late', 'jobs', 'acme', '{erased_run}', '', 0, '{late}')"
        ),
    );
    eventually("the late artifact is gone", || places_with(&site, PLANTED).is_empty().then_some(()));

    assert_whole(&api, &survivor);
    assert_eq!(api.get("/v1/audit/check").gives(200)["intact"], true);
    let erased = api.all("/v1/audit").into_iter().filter(|entry| entry["action"] == "erased" && entry["by"] == "=ada");
    assert_eq!(
        Vec::from_iter(erased.map(|mut entry| entry["detail"].take())),
        ["dataset", "dataset", "derived", "derived", "derived"]
    );
    assert_eq!(api.all("/v1/runs").len(), 1);
    assert_usage_survives(&api, &usage, erased_run);
    // The file itself may come back.
    let again = api.upload(tables::accounts());
    erase(&api, &format!("/v1/datasets/{}", text(&again)));
    profile(&api, &api.upload(tables::accounts()));
}

fn assert_usage_survives(api: &Api, before: &Value, run: &str) {
    let usage = api.get("/v1/usage").gives(200);
    let of_run =
        |usage: &Value| usage["by_run"].as_array().unwrap().iter().find(|line| line["run"] == run).unwrap().clone();
    let line = of_run(&usage);
    assert_eq!(line, of_run(before));
    // Each reply counts 1,000 tokens in at $1 a million, and 100 out at $10.
    let calls = line["llm_calls"].as_u64().unwrap();
    assert!(calls > 0 && line["input_tokens"] == 1000 * calls && line["output_tokens"] == 100 * calls, "{line}");
    assert!((line["cost_usd"].as_f64().unwrap() - 0.002 * calls as f64).abs() < 1e-9, "{line}");
    assert_eq!((&usage["total"]["runs"], &usage["by_model"][0]["model"]), (&json!(3), &json!("openai/scripted")));

    let table = api.get("/v1/usage?format=csv").responds(200).text().unwrap();
    assert!(table.contains(&format!("\n'=ada,{run},openai/scripted,0,0,0,{calls},")), "{table}");
    assert_eq!(api.get("/v1/usage?month=2001-01").gives(200)["lines"], json!([]));
    let meters = api.get("/v1/quotas").gives(200)["meters"].take();
    let own = meters.as_array().unwrap().iter().find(|meter| meter["resource"] == "user_calls").unwrap();
    assert_eq!((own["used"].as_f64(), own["limit"].as_f64()), (usage["total"]["llm_calls"].as_f64(), Some(1000.0)));
}

#[test]
fn an_erasure_outlasts_a_crash_and_a_tenant_goes_whole() {
    let (mut site, nats) = (Site::new(), Nats::start());
    let services = ["api", "orchestrator", "approval", "cleaning"];
    let (process, url) = serve(&mut site, &nats, &services);
    let (ours, theirs) = (key(&site, &url, "acme", "ada", "admin"), key(&site, &url, "other", PLANTED, "admin"));
    let table = tables::accounts().replace("trial", PLANTED);
    let [dataset, _] = [&ours, &theirs].map(|api| api.upload(table.clone()));
    let [run, their_run] = [&ours, &theirs].map(|api| profile(api, &dataset));
    theirs
        .request("patch", &format!("/v1/users/{PLANTED}"))
        .json(&json!({"email": format!("{PLANTED}@example.com")}))
        .responds(200);

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let bus = runtime.block_on(nats.bus());
    let context = Context::outside_stage("acme".parse().unwrap(), run.rsplit('/').next().unwrap().parse().unwrap());
    runtime.block_on(bus.publish(&Envelope { version: 99, ..Envelope::new(context, Command::Get) })).unwrap();
    let dead_letters = || runtime.block_on(bus.dead_letters(10)).unwrap().len();
    eventually("there is a dead letter", || (dead_letters() == 1).then_some(()));

    // With the default of half a minute to settle, it cannot have finished.
    let path = format!("/v1/datasets/{}", text(&dataset));
    ours.request("delete", &path).responds(202);
    ours.post("/v1/datasets?name=again.csv").body(table).refuses(409, "being erased");
    drop(process);
    query(&site, "UPDATE tombstones SET quiet_at = requested_at");
    // A conversation that was checked before the tombstone, and stored after the rows went.
    let id = text(&dataset);
    let late = [
        format!("conversation_origins (conversation, tenant, origin) VALUES ('late', 'acme', '{id}')"),
        format!(
            "conversations (id, tenant, user_name, spec, trace, created_at, asked_at) VALUES ('late', 'acme', 'ada', '{id}', '', 0, 0)"
        ),
    ];
    late.iter().for_each(|row| drop(query(&site, &format!("INSERT INTO {row}"))));
    site.write("assay.toml", BRISK);
    let (_process, url) = serve(&mut site, &nats, &services);
    let [ours, theirs] = [ours, theirs].map(|api| Api::new(&url, &api.key));
    let unfinished = "SELECT id FROM tombstones WHERE finished_at IS NULL";
    eventually("the new process finishes it", || query(&site, unfinished).is_empty().then_some(()));
    ours.get(&format!("/v1/artifacts/{}", text(&dataset))).responds(404);
    assert_eq!(dead_letters(), 0);
    assert_whole(&theirs, &their_run);

    site.assay(&["erase", "tenant", "other"]).fails(2, "add --yes");
    assert!(site.assay(&["erase", "tenant", "other", "--yes", "--json"]).succeeds().json()["finished_at"].is_number());
    assert_eq!(places_with(&site, PLANTED), [].into());
    theirs.get("/v1/me").responds(401);
    site.assay(&["keys", "create", "bo", "--tenant", "other"]).fails(2, "has been erased");
    assert_eq!(site.assay(&["usage", "--tenant", "other", "--json"]).succeeds().json()["total"]["runs"], 1);
    ours.get(&run).refuses(410, "erased");
}

#[test]
fn a_local_commands_file_is_erased_by_its_path() {
    let site = Site::with_table(tables::accounts().replace("trial", PLANTED));
    site.write("assay.toml", BRISK);
    site.write("other.csv", tables::flats());
    site.assay(&["plan", "table.csv", "--goal", GOAL]).succeeds();
    site.assay(&["plan", "other.csv", "--goal", "What drives rent?"]).succeeds();
    assert_eq!(site.assay(&["datasets", "--json"]).succeeds().json().as_array().unwrap().len(), 2);
    assert!(!places_with(&site, PLANTED).is_empty());

    assert!(site.assay(&["erase", "dataset", "table.csv", "--yes"]).succeeds().stdout.starts_with("Erased dataset"));
    assert_eq!(places_with(&site, PLANTED), [].into());
    assert_eq!(site.assay(&["runs", "--json"]).succeeds().json()[0]["file"], "other.csv");
    site.assay(&["erase", "tenant", "local", "--yes"]).fails(2, "erase its datasets");
    site.assay(&["plan", "table.csv", "--goal", GOAL]).succeeds();
}
