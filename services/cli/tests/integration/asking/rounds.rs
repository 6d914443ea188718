//! What holds whatever the model replies.

use serde_json::json;

use super::{BY_REGION, MULTIPLIED, ask, assert_holds, change_shop, say, scripted, shop, sql};

#[test]
fn a_question_takes_two_calls_and_python_builds_on_its_stored_result() {
    let mut site = shop();
    let share = "t = load('result_1')\nresult = {'share': t.revenue.max() / t.revenue.sum()}";
    let replies = [
        json!({"action": "compute", "sql": BY_REGION, "assumptions": ["Revenue is the amount, 87% of it paid."]}),
        json!({"text": "{region[1]} leads, with {revenue[1]}.", "follow_ups": ["What share is that?", "Why did 41% leave?"]}),
        json!({"action": "compute", "python": "t = load('result_1')\nresult = {'share': 0.5}"}),
        json!({"action": "compute", "python": share}),
        say("@share[{share:.2f}]"),
    ];
    let provider = scripted(&mut site, replies);
    let first = ask(&site, &["shop.sqlite", "Which region buys most?"]);
    assert_eq!((&first["text"], &first["usage"]["llm_calls"]), (&json!("Europe leads, with 1,550.75."), &json!(2)));
    assert_eq!((&first["chart"]["kind"], &first["follow_ups"]), (&json!("bars"), &json!(["What share is that?"])));
    assert_eq!(first["assumptions"], json!(["Revenue is the amount, [a number] of it paid."]));

    change_shop(&site, "DELETE FROM orders");
    let second = ask(&site, &[first["conversation"].as_str().unwrap(), "Its share, as @share[x], to two decimals?"]);
    assert_eq!(second["text"], "@share[0.94]");
    let requests = provider.requests();
    assert_eq!(requests[2].task["earlier"][0]["result"], "result_1");
    assert_holds(&requests[3].task["rejected"]["reason"], "does not depend on any table");
}

#[test]
fn faults_go_back_three_times_and_no_executed_query_is_no_answer() {
    let mut site = shop();
    let tries =
        ["SELECT total FROM orders", "SELECT 1646.5 AS total", "DROP TABLE orders", "SELECT * FROM sales", BY_REGION];
    let provider = scripted(&mut site, tries.map(sql));
    let answer = ask(&site, &["shop.sqlite", "What did we sell?"]);
    assert_eq!((&answer["status"], &answer["table"]["rows"]), (&json!("cannot_answer"), &json!([])));
    let requests = provider.requests();
    assert_eq!(requests.len(), 4);
    assert_holds(&requests[1].task["rejected"]["reason"], "total");
    assert_holds(&requests[2].task["rejected"]["reason"], "no evidence");
    assert!(!requests[2].body.to_string().contains("SELECT total"), "a prompt is no transcript");
}

#[test]
fn suspicious_results_go_back_and_one_that_stands_keeps_its_caveat() {
    let mut site = shop();
    let filtered = |region| sql(&format!("SELECT count(*) AS n FROM customers WHERE region = '{region}'"));
    let replies = [
        filtered("europe"),
        json!({"action": "look", "values": ["eurpoe"], "sql": "SELECT DISTINCT region FROM customers"}),
        filtered("Europe"),
        say("There are {n}."),
        sql(MULTIPLIED),
        sql(MULTIPLIED),
        say("It is 700."),
        say("It is seven hundred."),
        say("It is {credit} because of Asia."),
    ];
    let provider = scripted(&mut site, replies);
    let found = ask(&site, &["shop.sqlite", "How many are in europe?"]);
    assert_eq!((&found["text"], &found["caveats"]), (&json!("There are 2."), &json!([])));
    assert_holds(&provider.requests()[1].task["rejected"]["reason"], "Europe");
    assert_holds(&provider.requests()[2].task["seen"][0]["result"], "Asia");

    let insisted = ask(&site, &["shop.sqlite", "How much credit do buyers have?"]);
    assert_holds(&provider.requests()[5].task["rejected"]["reason"], "suspicious");
    assert_eq!((&insisted["text"], &insisted["writer"]), (&json!("credit: 1,200"), &json!("playbook")));
    assert_holds(&insisted["caveats"][0], "customers");
    assert_holds(&insisted["caveats"][1], "claim gate");
}

#[test]
fn a_doubt_gets_a_question_a_gap_no_answer_and_a_spent_budget_its_remedy() {
    let mut site = shop();
    let replies = [
        json!({"action": "clarify", "message": "By revenue, or by orders?", "options": ["By revenue", "By orders"]}),
        json!({"action": "cannot_answer", "message": "No table records costs."}),
    ];
    let provider = scripted(&mut site, replies);
    let doubt = ask(&site, &["shop.sqlite", "Who is best?"]);
    assert_eq!(
        (&doubt["status"], &doubt["clarification"]["options"][1]),
        (&json!("cannot_answer"), &json!("By orders"))
    );
    let chat = doubt["conversation"].as_str().unwrap();
    let gap = ask(&site, &[chat, "By profit"]);
    assert_eq!((&gap["status"], &gap["clarification"]), (&json!("cannot_answer"), &json!(null)));
    assert_holds(&provider.requests()[1].task["earlier"], "By revenue, or by orders?");
    site.assay(&["ask", chat, "By revenue", "--max-calls", "2"]).fails(1, "--max-calls");
    assert_eq!(provider.requests().len(), 2);
}

#[test]
fn the_reader_sees_names_that_the_model_never_does() {
    let mut site = shop();
    let richest = sql("SELECT upper(full_name) AS who, region, credit FROM customers ORDER BY credit DESC");
    let replies = [
        richest.clone(),
        say("{who[1]} has the most."),
        sql("SELECT who FROM result_1 LIMIT 1"),
        say("It is {who}."),
        richest,
    ];
    let provider = scripted(&mut site, replies);
    let masked = ask(&site, &["shop.sqlite", "Who has most credit?"]);
    assert_eq!(masked["text"], "BO WRENFIELD has the most.");
    assert_eq!(
        ask(&site, &[masked["conversation"].as_str().unwrap(), "Just the first"])["text"],
        "It is BO WRENFIELD."
    );
    let hidden = ask(&site, &["shop.sqlite", "Who has most credit?", "--privacy", "schema"]);
    assert_eq!((&hidden["table"]["rows"][0][0], &hidden["writer"]), (&json!("BO WRENFIELD"), &json!("playbook")));

    let sent = Vec::from_iter(provider.requests().iter().map(|request| request.body.to_string().to_lowercase()));
    assert!(sent.len() == 5 && sent[1].contains("asia") && !sent[4].contains("asia"));
    assert!(
        sent.iter().all(|prompt| !["wrenfield", "okoro", "mail.example"].iter().any(|value| prompt.contains(value)))
    );
}

#[test]
fn a_ranking_that_ends_in_a_tie_says_so() {
    let mut site = shop();
    let top = |rows| {
        let counts = "SELECT customer_id, count(*) AS n FROM orders GROUP BY customer_id";
        [sql(&format!("WITH c AS ({counts}) SELECT * FROM c ORDER BY n DESC LIMIT {rows};")), say("It is {n[1]}.")]
    };
    let provider = scripted(&mut site, [top(1), top(2)].concat());
    assert_holds(&ask(&site, &["shop.sqlite", "Who ordered most often?"])["caveats"], "ends in a tie");
    assert_eq!(provider.requests()[1].task["ends_in_a_tie"], true);
    assert_eq!(ask(&site, &["shop.sqlite", "Which pair ordered most often?"])["caveats"], json!([]));
}
