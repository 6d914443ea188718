//! Conversations through the API.

use serde_json::json;

use super::{ask, assert_holds, say, scripted, shop, sql};
use crate::support::{Expect, Server, eventually};

#[test]
fn a_server_answers_counts_the_spend_and_erases_a_conversation_with_its_dataset() {
    let mut site = shop();
    let _provider = scripted(&mut site, [sql("SELECT * FROM visits ORDER BY n"), say("There are {row_count} visits.")]);
    let server = Server::start(&site);
    let (api, client) = (&server.api, server.client_site());
    client.write("visits.csv", format!("n,note\n{}", String::from_iter((0..150).map(|n| format!("{n},=zq{n}\n")))));
    let answer = ask(&client, &["visits.csv", "Show the visits"]);
    assert_eq!(
        (&answer["text"], answer["table"]["rows"].as_array().unwrap().len()),
        (&json!("There are 150 visits."), 150)
    );
    client
        .assay(&["ask", site.path("shop.sqlite").to_str().unwrap(), "--sql", "SELECT 1"])
        .fails(2, "assay sources add");
    client.assay(&["ask", "elsewhere", "--sql", "SELECT 1"]).fails(2, "no run or registered database");

    let chat = format!("/v1/conversations/{}", answer["conversation"].as_str().unwrap());
    let turns = format!("{chat}/turns");
    let again =
        || api.post(&turns).header("Idempotency-Key", "once").json(&json!({"sql": "SELECT max(n) FROM result_1"}));
    assert_eq!([again(), again()].map(|request| request.gives(202)["id"].take()), [2, 2]);
    let second = eventually("it is answered", || {
        Some(api.get(&format!("{turns}/2?wait=20")).gives(200)).filter(|turn| turn["status"] != "working")
    });
    assert_eq!((&second["table"]["rows"], api.all(&turns).len()), (&json!([[149]]), 2));
    api.post(&turns).json(&json!({})).refuses(422, "exactly one");
    api.get(&format!("{turns}/3")).refuses(404, "no turn");
    let csv = api.get(&format!("{turns}/1/table?format=csv")).responds(200).text().unwrap();
    assert!(csv.starts_with("n,note\n0,'=zq0\n") && csv.lines().count() == 151, "{csv}");
    assert_eq!(api.get("/v1/usage").gives(200)["total"]["llm_calls"], 2);

    let derived = api.post(&format!("{turns}/1/dataset")).gives(201);
    assert_holds(&derived, "result_1.parquet");
    let dataset = api.get(&chat).gives(200)["subject"]["files"][0]["dataset"].take();
    let erase = || {
        crate::support::http()
            .delete(format!("{}/v1/datasets/{}", api.url, dataset.as_str().unwrap()))
            .bearer_auth(&api.key)
    };
    assert!(erase().send().unwrap().status().is_success());
    assert!(api.get(&chat).send().unwrap().status().is_client_error());
    assert_eq!((api.all("/v1/conversations"), api.all("/v1/datasets")), (Vec::new(), Vec::new()));
}
