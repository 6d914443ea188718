//! Several files, from the plan to predictions.

use serde_json::{Value, json};

use crate::support::{Api, Expect, Server, Site};

const CUSTOMERS: usize = 60;
const ORDERS: usize = 360;
const FILES: [&str; 3] = ["orders.csv", "customers.csv", "returns.csv"];

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}\n", (0..rows).map(row).collect::<Vec<_>>().join("\n"))
}

fn is_gold(customer: usize) -> bool {
    customer % 7 < 3
}

/// Gold customers' orders have a higher margin.
fn orders() -> String {
    table("order_id,customer_id,weight,margin", ORDERS, |n| {
        let customer = n * 7 % CUSTOMERS;
        format!("A{n},{customer},{}.5,{}.25", n % 11, n * 13 % 23 + if is_gold(customer) { 22 } else { 10 })
    })
}

fn customers() -> String {
    table("id,tier,email,churn", CUSTOMERS, |n| {
        format!("{n},{},p{n}@post.example,{}", if is_gold(n) { "gold" } else { "tin" }, ["yes", "no", "no"][n % 3])
    })
}

fn shop() -> Site {
    let site = Site::new();
    site.write(FILES[0], orders());
    site.write(FILES[1], customers());
    site.write(FILES[2], table("Order ID,Returned", 50, |n| format!("A{},Yes", n * 7)));
    site
}

fn role<'a>(plan: &'a Value, name: &str) -> &'a Value {
    &plan["columns"].as_array().unwrap().iter().find(|column| column["name"] == name).unwrap()["role"]
}

#[test]
fn the_rows_follow_the_target() {
    let site = shop();
    let planned =
        |goal, flags: &[&str]| site.assay(&[&["plan"], &FILES[..], &["--goal", goal], flags].concat()).succeeds();
    let about = |plan: &Value| json!([plan["joining"]["rows_of"], plan["target"]]);

    let plan = planned("Which customers will churn?", &["--json", "--exclude", "orders.weight"]).json();
    assert_eq!(about(&plan), json!(["customers", "churn"]));
    assert_eq!([role(&plan, "total margin in orders"), role(&plan, "total weight in orders")], ["feature", "excluded"]);

    let plan = planned("Which orders are returned?", &["--json"]).json();
    assert_eq!((about(&plan), &plan["positive"]), (json!(["orders", "Returned"]), &json!("Yes")));

    let plan = planned("Help.", &["--json", "--rows-of", "orders", "--target", "customers.churn"]).json();
    assert_eq!((about(&plan), &plan["group"]), (json!(["orders", "churn"]), &json!("customer_id")));

    let text = planned("Tell me something.", &[]).stdout;
    assert!(text.contains("customers.churn") || text.contains("orders.margin"), "{text}");
    let text = planned("What drives margin?", &[]).stdout;
    assert!(
        text.contains("360 of 360 (100%)") && text.contains("--join \"orders.customer_id=customers.id\""),
        "{text}"
    );
}

#[test]
fn a_joined_run_reports_its_joins_and_predicts_from_new_files() {
    let site = shop();
    let flags = ["--goal", "What drives margin?", "--out", "out", "--time-budget", "1", "--yes"];
    site.assay(&[&["run"], &FILES[..2], &flags].concat()).succeeds();
    let result = site.result();
    assert_eq!(result["plan"]["joining"]["joins"][0]["matched"], json!({"rows": ORDERS, "of": ORDERS}));
    assert_eq!((&result["model"]["split"], &result["model"]["beats_baseline"]), (&json!("group"), &json!(true)));
    assert_eq!(site.column("email")["role"], "personal");
    let report = site.read("out/report.html");
    assert!(report.contains("360 of 360 (100%)") && !report.contains("@post.example"));

    site.write("new.csv", "order_id,customer_id,weight\nB1,0,2.5\nB2,3,2.5\n");
    let scored = site.assay(&["predict", "out", "customers.csv", "new.csv", "--json"]).succeeds().json();
    let margin = |row: usize| scored["rows"][row][1].as_f64().unwrap();
    assert!(scored["rows"][0][0] == "B1" && margin(0) > margin(1) + 5.0, "{scored}");
    site.assay(&["predict", "out", "new.csv"]).fails(2, "needs the table \"customers\"");
    site.write("whole.csv", "order_id,customer_id,weight,tier,churn\nB1,0,2.5,gold,yes\nB2,3,2.5,tin,yes\n");
    assert_eq!(site.assay(&["predict", "out", "whole.csv", "--json"]).succeeds().json(), scored);
}

#[test]
fn a_server_joins_uploaded_files() {
    let site = Site::new();
    let server = Server::start(&site);
    let upload =
        |name, table| server.api.post(&format!("/v1/datasets?name={name}")).body(table).gives(201)["id"].take();
    let mut request = Api::new_run(&upload(FILES[0], orders()), "What drives margin?");
    request["related"] = json!([upload(FILES[1], customers())]);
    let run = server.api.start(&request);
    server.api.until(&run, "awaiting_approval");
    let result = server.api.get(&format!("{run}/result")).gives(200);
    assert_eq!(result["plan"]["joining"]["joins"][0]["table"], "customers");
}
