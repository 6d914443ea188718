//! One published run, and all that the API does with it: predictions, search, a fork, a comparison, and Schemathesis.

use serde_json::{Value, json};

use super::{Addresses, BRISK, key, serve, text};
use crate::support::{Api, Expect, Nats, Running, Site, eventually, tables};

#[test]
fn a_published_run_is_served_and_schemathesis_finds_no_fault() {
    let (mut site, nats) = (Site::with_table(tables::accounts()), Nats::start());
    let (addresses, settings) = Addresses::of(&mut site);
    site.write("assay.toml", format!("{BRISK}{settings}"));
    site.analyse(&[]).succeeds();
    // With no stage's worker, the runs that are started from here on cost nothing.
    let (_process, url) =
        serve(&mut site, &nats, &["api", "orchestrator", "approval", "llm-gateway", "sandbox-pool", "analyst"]);
    let (api, run) = (key(&site, &url, "local", "ada", "admin"), format!("/v1/runs/{}", site.run_id()));
    let predict = || api.post(&format!("{run}/predictions"));
    predict().json(&json!({"rows": [{"tier": "paid"}]})).refuses(409, "not published");
    let draft = api.get(&run).gives(200)["waiting_on"].take();
    api.post(&format!("{run}/approve")).json(&json!({"subject": draft})).responds(202);
    api.until(&run, "published");

    // An erasure sweeps the whole tenant with no day of grace, and what follows shows that the run lost nothing.
    let unrelated = format!("/v1/datasets/{}", text(&api.upload("a,b\n1,2\n")));
    eventually("it is erased", || (api.request("delete", &unrelated).send().unwrap().status() == 200).then_some(()));
    let mut laptop = Site::without_servers();
    laptop.set("ASSAY_SERVER", &url);
    laptop.set("ASSAY_API_KEY", &api.key);
    laptop.assay(&["show", &site.run_id(), "--out", "out"]).succeeds();

    predicts_as_the_folder_does(&api, &laptop, &run);
    finds_steps(&api, &laptop);
    forks_and_compares(&api, &run);
    fuzz(&site, &api, &addresses);

    api.post(&format!("{run}/withdraw")).json(&json!({"reason": "It is out of date."})).responds(200);
    predict().json(&json!({"rows": [{"tier": "paid"}]})).refuses(409, "withdrawn");
}

fn predicts_as_the_folder_does(api: &Api, laptop: &Site, run: &str) {
    laptop.write("new.csv", "account_id,tier,balance,noise\n=N1,trial,5.5,0.3\nN2,paid,95.25,0.7\n");
    let batch = laptop.assay(&["predict", &laptop.run_id(), "new.csv"]).succeeds().stdout;
    assert_eq!(batch, laptop.assay(&["predict", "out", "new.csv"]).succeeds().stdout);
    let lines = Vec::from_iter(batch.lines());
    assert!(lines[1].starts_with("'=N1,yes,") && lines[2].starts_with("N2,no,"), "{batch}");

    let predict = |query: &str, body: Value| api.post(&format!("{run}/predictions{query}")).json(&body);
    let one = json!({"rows": [{"account_id": "N2", "tier": "paid", "balance": 95.25, "noise": 0.7}]});
    assert_eq!(predict("?format=csv", one).responds(200).text().unwrap(), format!("{}\n{}\n", lines[0], lines[2]));
    let gaps = predict("", json!({"rows": [{"tier": "gold", "balance": null, "noise": 0.1}]})).gives(200);
    assert!(gaps["rows"][0][1].is_number() && gaps["warnings"].to_string().contains("tier"), "{gaps}");
    predict("", json!({"rows": [{"tier": "paid"}]})).refuses(422, "\"balance\"");
    predict("", json!({})).refuses(422, "either `rows`");

    let usage = laptop.assay(&["usage", "--json"]).succeeds().json();
    let ada = usage["by_user"].as_array().unwrap().iter().find(|line| line["user"] == "ada").unwrap();
    assert_eq!((&ada["predictions"], &ada["runs"]), (&json!(4), &json!(0)));
    assert_eq!(usage["total"]["jobs"], laptop.result()["usage"]["executions"]);
}

fn finds_steps(api: &Api, laptop: &Site) {
    let all = api.get("/v1/steps?limit=100").gives(200)["items"].take();
    assert_eq!(json!(api.all("/v1/steps")), all);
    let found = laptop.assay(&["search", "ASSAYKIT.training", "--json"]).succeeds().json();
    let found = found.as_array().unwrap();
    assert!(!found.is_empty() && found.len() < all.as_array().unwrap().len());
    assert!(found.iter().all(|step| step["stage"] == "model" && text(&step["excerpt"]).contains("assaykit.training")));
    assert!(api.all("/v1/steps?proposer=model").is_empty());
}

fn forks_and_compares(api: &Api, run: &str) {
    let fork = |body: Value| api.post(&format!("{run}/fork")).json(&body);
    fork(json!({})).refuses(422, "nothing differs");
    fork(json!({"options": {"sed": 1}})).refuses(422, "sed");
    let forked = fork(json!({"options": {"time_budget_seconds": 2}})).gives(201);
    assert_eq!((&forked["stage"], &forked["user"]), (&json!("model"), &json!("ada")));
    let comparison = api.get(&format!("{run}/diff/{}", text(&forked["id"]))).gives(200);
    assert_eq!(comparison["request"], json!([{"what": "time_budget_seconds", "before": 1, "after": 2}]));
    assert_eq!(comparison["data"], json!([]));
}

fn fuzz(site: &Site, api: &Api, addresses: &Addresses) {
    let tools = std::env::var("TEST_PYTHON_TOOLS").expect(
        "TEST_PYTHON_TOOLS must name a folder that holds requirements-dev.txt's packages; scripts/test makes one",
    );
    let dataset = api.upload(tables::accounts());
    let create = |path: &str, body: &Value| {
        api.post(path).json(body).send().unwrap().error_for_status().unwrap().json::<Value>().unwrap()["id"].take()
    };
    let conversation = create("/v1/conversations", &json!({"datasets": [dataset]}));
    create(&format!("/v1/conversations/{}/turns", text(&conversation)), &json!({"sql": "SELECT 1 AS one"}));
    create("/v1/users", &json!({"name": "bo", "role": "viewer"}));
    let real = json!({
        "run": site.run_id(), "other_run": site.run_id(), "dataset": dataset, "digest": dataset, "name": "report.md", "user": "bo",
        "conversation": conversation, "turn": "1", "channel": create("/v1/channels", &addresses.by_path["/v1/channels"]),
    });
    let mut command = site.command(env!("CARGO_BIN_EXE_assay"));
    command
        .args(["python", "--", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz_api.py"), &api.url])
        .env("PYTHONPATH", tools)
        .env("FUZZ", json!({"key": api.key, "ids": real, "addresses": addresses.by_path}).to_string());
    let done = Running::start(&mut command).wait();
    assert_eq!(done.status, Some(0), "{}{}", done.stdout, done.stderr);
    println!("{}", done.stdout);
    // Or every later request was only a test of 401.
    api.get("/v1/users").responds(200);
}
