//! Publishing a tool, and agents that find it, call it and do without it.

use serde_json::{Value, json};

use super::{assay, each, sent_during};
use crate::asking::{ask, assert_holds, say, scripted, shop, sql};
use crate::support::{Provider, Reply, Request, Site, tables};

const TOOL: &str = "concentration@1.0.0";
const AMOUNTS: &str = "SELECT amount FROM orders";

/// Publishes the starter tool, with these fields in its manifest.
fn publish(site: &Site, fields: Value) {
    assay(site, &["tools", "new", "tool"]);
    let mut manifest = site.json("tool/tool.json");
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    site.write("tool/tool.json", manifest.to_string());
    assert_eq!(assay(site, &["tools", "publish", "tool"])["state"], "verified");
}

fn call(column: &str, largest: Value) -> Value {
    json!({"name": "concentration", "arguments": json!({"column": column, "largest": largest}).to_string()})
}

fn compute_with(call: Value) -> Value {
    json!({"action": "compute", "sql": AMOUNTS, "tool": call})
}

fn without_the_tool() -> [Value; 2] {
    [sql("SELECT max(amount) AS most FROM orders"), say("The largest is {most}.")]
}

fn meter(site: &Site) -> Value {
    let tool = assay(site, &["tools", "show", TOOL]);
    json!([tool["state"], tool["meter"]["calls"], tool["meter"]["failures"], tool["meter"]["refusals"]])
}

#[test]
fn the_analyst_finds_and_calls_a_tool_once_it_is_verified_and_enabled() {
    let mut site = shop();
    let replies = [compute_with(call("amount", json!(1)))].into_iter().chain(without_the_tool()).chain([
        json!({"action": "look", "find_tools": "share of the total in the largest rows"}),
        compute_with(call("amount", json!("one"))),
        compute_with(call("amount", json!(1))),
        say("It holds {share_of_largest:.0%}."),
    ]);
    let provider = scripted(&mut site, replies);
    publish(&site, json!({}));
    let code = site.read("tool/tool.py");
    site.write("tool/tool.py", code.replace("nlargest", "nsmallest"));
    site.assay(&["tools", "publish", "tool"]).fails(2, "cannot change");
    site.write("tool/tool.json", site.read("tool/tool.json").replace("1.0.0", "1.1.0"));
    site.assay(&["tools", "publish", "tool"]).fails(2, "example 1 does not hold");
    assert_eq!(each(&assay(&site, &["tools"]), "id"), [TOOL]);

    let (_, sent) = sent_during(&provider, || ask(&site, &["shop.sqlite", "How concentrated are the amounts?"]));
    assert!(sent.contains("there is no such tool") && !sent.contains("largest rows hold"), "{sent}");

    assay(&site, &["tools", "enable", TOOL]);
    let (answer, sent) = sent_during(&provider, || ask(&site, &["shop.sqlite", "Do we depend on one order?"]));
    assert!(sent.contains("tools_found") && sent.contains("do not fit input_schema"), "{sent}");
    // 1000.5 of 1646.5.
    assert_eq!(answer["text"], "It holds 61%.");
    assert_holds(&answer["caveats"], TOOL);
    assert_eq!(meter(&site), json!(["enabled", 1, 0, 1]));
}

#[test]
fn the_analyst_goes_on_when_a_tool_breaks_which_is_then_bypassed() {
    let mut site = shop();
    let turn = |calls: &[&str]| {
        let failing = calls.iter().map(|column| compute_with(call(column, json!(1))));
        Vec::from_iter(failing.chain(without_the_tool()))
    };
    let provider = scripted(&mut site, [turn(&["a", "b"]), turn(&["c", "amount"])].concat());
    publish(&site, json!({}));
    assay(&site, &["tools", "enable", TOOL]);
    for (question, told) in [("Which is largest?", "failed, because"), ("And the greatest?", "is bypassed")] {
        let (answer, sent) = sent_during(&provider, || ask(&site, &["shop.sqlite", question]));
        assert!(sent.contains(told), "{sent}");
        assert_eq!(answer["table"]["rows"], json!([[1000.5]]));
    }
    assert_eq!(meter(&site), json!(["bypassed", 3, 3, 1]));
    assay(&site, &["tools", "enable", TOOL]);
    assert_eq!(meter(&site)[0], "enabled");
}

/// Looks for the tool while it cleans, and calls it wrongly and then rightly.
fn curious(request: &Request) -> Reply {
    let seen = request.task["seen"].as_array().map_or(0, Vec::len);
    let may_look = request.task["step"] == "cleaning recipe" && request.task["may_probe"] == true;
    match seen {
        0 if may_look => Reply::Json(json!({"find_tools": "concentrated", "design": null})),
        1 if may_look => Reply::Json(json!({"call_tool": call("nothing", json!(5)), "design": null})),
        2 if may_look => Reply::Json(json!({"call_tool": call("debt", json!(5)), "design": null})),
        3 if may_look => Reply::Json(json!({"call_tool": call("income", json!(5)), "design": null})),
        _ => request.agreeable_reply(),
    }
}

#[test]
fn a_run_uses_a_tool_and_a_definition_and_still_verifies_when_both_are_gone() {
    let mut site = Site::with_table(tables::loans());
    site.set("ASSAY_SECRET_KEY", "5e".repeat(32));
    let provider = Provider::serve(&mut site, curious);
    publish(&site, json!({"calls_per_minute": 2}));
    assay(&site, &["tools", "enable", TOOL]);
    let definition = "Income is counted before tax";
    assay(&site, &["memory", "add", definition]);
    site.analyse(&["--yes"]).succeeds();

    let tasks = Vec::from_iter(provider.requests().into_iter().map(|request| request.task));
    let seen = &tasks.iter().find(|task| task["seen"].get(3).is_some()).unwrap()["seen"];
    assert_eq!(seen[0]["tools_found"][0]["name"], "concentration");
    assert_holds(&seen[1]["tool"]["failed"], "go on without it");
    assert_holds(&seen[2]["tool"]["untrusted_output"], "share_of_largest");
    assert_holds(&seen[3]["tool"]["failed"], "2 calls in this minute");
    let is_told = |step: &str| {
        let mut of_step = tasks.iter().filter(|task| task["step"] == step).peekable();
        of_step.peek().is_some() && of_step.all(|task| task["context"]["remembered"] == json!([definition]))
    };
    assert!(is_told("plan") && is_told("cleaning recipe"));
    assert_eq!(site.result()["status"], "published");
    assert!(site.read("out/report.md").contains(definition));

    assay(&site, &["tools", "remove", TOOL]);
    assay(&site, &["memory", "forget", "--all"]);
    site.assay(&["verify", "out"]).succeeds();
}
