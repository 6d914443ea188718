//! Who may decide, and when.

use std::sync::Barrier;

use assay_contracts::Digest;
use serde_json::{Value, json};

use super::{GOAL, Team, Waiting, let_days_pass};
use crate::support::{Api, Expect, Provider, Request, Site, eventually};

#[test]
fn approvers_who_race_give_one_decision() {
    let team = Team::start(Site::new());
    for rival in ["approve", "reject", "edit"] {
        let (run, start) = (team.paused_run(&team.di), Barrier::new(3));
        let exclude = |column| json!({"corrections": [{"type": "exclude", "column": column}]});
        let body = |column| if rival == "edit" { exclude(column) } else { json!({}) };
        let requests = [
            run.act(&team.ada, "approve"),
            run.post(&team.bo, rival, body("noise")),
            run.post(&team.cy, rival, body("tier")),
        ];
        let mut statuses = std::thread::scope(|scope| {
            let send = |request: reqwest::blocking::RequestBuilder| {
                let start = &start;
                scope.spawn(move || {
                    start.wait();
                    request.send().unwrap().status().as_u16()
                })
            };
            requests.map(send).map(|racer| racer.join().unwrap())
        });
        statuses.sort_unstable();
        assert!(matches!(statuses, [201 | 202, 409, 409]), "{rival}: {statuses:?}");
        let is_decision = |line: &&String| ["approved", "rejected", "edited"].iter().any(|word| line.starts_with(word));
        assert_eq!(team.trail(&run).iter().filter(is_decision).count(), 1);
    }
    assert!(team.ada.all("/v1/runs").len() <= 4, "an edit that lost started a run");
}

#[test]
fn a_lease_shuts_others_out_and_an_expired_one_or_a_stale_digest_is_refused() {
    let team = Team::start(Site::new());
    let run = team.paused_run(&team.di);
    let stale = Waiting { path: run.path.clone(), subject: json!(Digest::of("an earlier plan")) };
    // It was never put before anyone, though the run did make it.
    let unshown =
        Waiting { path: run.path.clone(), subject: team.bo.get(&run.path).gives(200)["outputs"]["profile"].take() };
    for route in ["claim", "approve", "reject"] {
        stale.act(&team.bo, route).refuses(409, "look at it again");
        unshown.act(&team.bo, route).refuses(409, "look at it again");
        run.act(&team.di, route).refuses(403, "approver");
    }
    run.act(&team.bo, "renew").refuses(409, "claim it first");
    assert_eq!(run.act(&team.bo, "claim").gives(200)["lease"]["holder"], "Bo");
    run.act(&team.bo, "renew").gives(200);
    for route in ["claim", "renew", "release", "approve", "reject"] {
        run.act(&team.cy, route).refuses(409, "Bo has claimed");
    }
    let request = team.cy.get(&format!("{}/approval", run.path)).gives(200);
    assert!(request["cannot_decide"].as_str().unwrap().contains("Bo has claimed"));
    assert_eq!(request["summary"]["title"], "The plan is to predict lapsed");
    let facts = request["summary"]["facts"].as_array().unwrap();
    assert!(facts.contains(&json!({"label": "Inputs", "text": "tier, balance, noise"})), "{facts:?}");

    let_days_pass(&team.site, &run, 1);
    for route in ["approve", "reject", "renew"] {
        run.act(&team.bo, route).refuses(409, "has expired; claim it again");
    }
    run.post(&team.bo, "edit", json!({"corrections": [{"type": "exclude", "column": "noise"}]}))
        .refuses(409, "has expired");
    run.act(&team.cy, "claim").gives(200);
    run.post(&team.bo, "release", json!({"force": true})).refuses(403, "admin");
    assert_eq!(run.post(&team.ada, "release", json!({"force": true})).gives(200)["lease"], Value::Null);
    // With nobody holding it, no claim is needed. A repeat is no error, and no second decision.
    run.act(&team.bo, "approve").gives(202);
    run.act(&team.bo, "approve").gives(202);
    assert_eq!(team.trail(&run), ["opened", "claimed Bo", "renewed Bo", "claimed Cy", "released Ada", "approved Bo"]);
}

#[test]
fn four_eyes_keeps_out_whoever_started_or_edited_a_run_with_any_key() {
    let team = Team::start(Site::new());
    team.put_policy(&team.bo, &json!({})).refuses(403, "admin");
    team.put_policy(&team.ada, &json!({"escalate_after_seconds": 9, "expire_after_seconds": 9}))
        .refuses(422, "before it");
    assert_eq!(team.put_policy(&team.ada, &json!({"pauses": []})).gives(200)["pauses"], json!(["report"]));
    team.set_policy(json!({"four_eyes": true}));
    let mut request = Api::new_run(&team.dataset, GOAL);
    request["options"]["pauses"] = json!(["model"]);
    let run = team.waiting(team.bo.start(&request), "awaiting_approval");
    assert_eq!(team.bo.get(&run.path).gives(200)["pause"], "plan");

    let other_key = Api::new(&team.bo.url, team.site.assay(&["keys", "create", "Bo"]).succeeds().stdout.trim());
    run.act(&other_key, "approve").refuses(403, "you started or edited");
    run.post(&team.cy, "approve", json!({"automatic": true})).refuses(403, "--yes");

    let edit = |column| json!({"corrections": [{"type": "exclude", "column": column}, {"type": "retype", "column": "tier", "to": "text"}]});
    run.post(&team.cy, "edit", edit("nonsense")).refuses(422, "no column \"nonsense\"");
    run.post(&team.cy, "request-changes", json!({"note": "Without noise."})).refuses(422, "no language model");
    let successor = run.post(&team.cy, "edit", edit("noise")).gives(201)["id"].take();
    assert_eq!(team.cy.until(&run.path, "replaced")["replaced_by"], successor);
    assert_eq!(run.post(&team.cy, "edit", edit("noise")).gives(201)["id"], successor);
    run.act(&team.ada, "approve").refuses(409, "replaced");

    let edited = team.waiting(format!("/v1/runs/{}", successor.as_str().unwrap()), "awaiting_approval");
    let plan = team.ada.get(&format!("{}/result", edited.path)).gives(200)["plan"].take();
    assert_eq!((&plan["columns"][4]["name"], &plan["columns"][4]["role"]), (&json!("noise"), &json!("excluded")));
    for author in [&team.bo, &team.cy] {
        edited.act(author, "approve").refuses(403, "you started or edited");
    }
    edited.act(&team.ada, "approve").gives(202);
}

#[test]
fn a_note_reaches_the_paused_stages_model_and_only_an_approver_raises_a_budget() {
    let mut site = Site::new();
    let provider = Provider::serve(&mut site, Request::agreeable_reply);
    let team = Team::start(site);
    let run = team.paused_run(&team.di);
    run.post(&team.bo, "request-changes", json!({"note": "Why?", "stage": "model"})).refuses(422, "these stages: plan");
    run.post(&team.bo, "request-changes", json!({"note": "Leave the noise out."})).gives(202);
    eventually("it pauses again", || (team.trail(&run) == ["opened", "changes_requested Bo", "opened"]).then_some(()));
    let told = provider.requests().pop().unwrap().task["context"]["changes_that_the_approver_asks_for"].take();
    assert_eq!(told, json!(["Leave the noise out."]));

    // Another goal, so that no reply is cached.
    let mut poor = Api::new_run(&team.dataset, "Predict lapsed.");
    poor["options"]["max_tokens"] = json!(1);
    team.set_policy(json!({"four_eyes": true}));
    let run = team.waiting(team.bo.start(&poor), "awaiting_answer");
    assert_eq!(team.di.get(&format!("{}/approval", run.path)).gives(200)["pause"], "overspend");
    for choice in ["2", "900000 tokens"] {
        run.post(&team.di, "answer", json!({"choice": choice})).refuses(403, "raising a budget");
    }
    run.post(&team.bo, "answer", json!({"choice": "2"})).refuses(403, "you started");
    run.post(&team.cy, "answer", json!({"choice": "900000 tokens"})).gives(202);
    team.waiting(run.path, "awaiting_approval");

    poor["goal"] = json!("Who has lapsed?");
    let run = team.waiting(team.di.start(&poor), "awaiting_answer");
    run.post(&team.di, "answer", json!({"choice": "finish"})).gives(202);
    team.set_policy(json!({"pauses": ["plan"]}));
    let asked = provider.requests().len();
    let run = team.waiting(team.di.start(&poor), "awaiting_approval");
    assert_eq!(
        (team.trail(&run), provider.requests().len()),
        (["opened", "answered", "opened"].map(String::from).into(), asked)
    );
}

#[test]
fn a_wait_survives_weeks_and_a_restart_of_everything_then_escalates_and_expires() {
    let mut team = Team::start(Site::new());
    team.set_policy(json!({"escalate_after_seconds": 14 * 86_400, "expire_after_seconds": 42 * 86_400}));
    let [claimed, overdue, forgotten] = [(); 3].map(|()| team.paused_run(&team.di));
    claimed.act(&team.bo, "claim").gives(200);
    team.restart(|team| {
        let_days_pass(&team.site, &overdue, 21);
        let_days_pass(&team.site, &forgotten, 43);
    });

    forgotten.act(&team.bo, "approve").refuses(409, "has expired");
    let ended = team.bo.until(&forgotten.path, "expired");
    assert_eq!(ended["history"].as_array().unwrap().len(), 2, "it went on past its plan");
    assert_eq!(team.trail(&forgotten), ["opened", "expired"]);

    eventually("it escalates", || (team.trail(&overdue) == ["opened", "escalated"]).then_some(()));
    let inbox = team.di.all("/v1/approvals");
    let listed =
        Vec::from_iter(inbox.iter().map(|item| (item["run"].as_str().unwrap(), item["escalated_at"].is_number())));
    assert_eq!(listed, [(overdue.id(), true), (claimed.id(), false)]);
    claimed.act(&team.cy, "approve").refuses(409, "Bo has claimed");
    for run in [&claimed, &overdue] {
        run.act(&team.bo, "approve").gives(202);
        eventually("it goes on", || (team.bo.get(&run.path).gives(200)["stage"] == "clean").then_some(()));
    }
    assert!(team.di.all("/v1/approvals").is_empty());
}
