//! `assay ask` and the analyst's routes, over a small shop's SQLite file.

mod durable;
mod rounds;
mod serving;

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::{Provider, Reply, Site, servers};

const BY_REGION: &str = "SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id \
                         GROUP BY c.region ORDER BY revenue DESC";
const MULTIPLIED: &str = "SELECT sum(c.credit) AS credit FROM customers c JOIN orders o ON o.customer_id = c.id";

fn change_shop(site: &Site, statements: &str) {
    rusqlite::Connection::open(site.path("shop.sqlite")).unwrap().execute_batch(statements).unwrap();
}

pub fn shop() -> Site {
    let mut site = Site::new();
    site.set("ASSAY_SECRET_KEY", "5e".repeat(32));
    change_shop(
        &site,
        "CREATE TABLE customers (id INTEGER PRIMARY KEY, full_name TEXT, email TEXT, region TEXT, credit REAL);
         CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), amount REAL);
         INSERT INTO customers VALUES (1, 'Tarn Okoro', 'tarn@mail.example', 'Europe', 100),
           (2, 'Ode Quill', 'ode@mail.example', 'Europe', 200), (3, 'Bo Wrenfield', 'bo@mail.example', 'Asia', 400);
         INSERT INTO orders VALUES (1, 1, 1000.5), (2, 1, 250.25), (3, 2, 300), (4, 3, 75.75), (5, 3, 20);",
    );
    site
}

/// A model that gives these replies in order, and then fails.
pub fn scripted(site: &mut Site, replies: impl IntoIterator<Item = Value>) -> Provider {
    let replies = Mutex::new(VecDeque::from_iter(replies));
    Provider::serve(site, move |_| {
        replies.lock().unwrap().pop_front().map_or(Reply::Error(400, "no more".into()), Reply::Json)
    })
}

pub fn sql(query: &str) -> Value {
    json!({"action": "compute", "sql": query})
}

pub fn say(text: &str) -> Value {
    json!({"text": text})
}

#[track_caller]
pub fn ask(site: &Site, arguments: &[&str]) -> Value {
    site.assay(&[&["ask"], arguments, &["--json"]].concat()).succeeds().json()
}

#[track_caller]
pub fn assert_holds(document: &Value, words: &str) {
    assert!(document.to_string().contains(words), "{words:?} is not in {document}");
}

#[test]
fn sql_on_a_database_needs_no_model_and_no_python_and_never_writes() {
    let mut site = shop();
    // Only the broker is needed from the shared cache.
    if let Some(broker) = assay_sandbox_pool::find_program("nats-server", &assay_sandbox_pool::cache_folder()) {
        site.set("PATH", broker.parent().unwrap().display());
        site.set("ASSAY_CACHE", site.path("cache").display());
    }
    let before = std::fs::read(site.path("shop.sqlite")).unwrap();
    let answer = ask(&site, &["shop.sqlite", "--sql", BY_REGION, "--out", "regions.csv"]);
    assert_eq!(
        (&answer["status"], &answer["code"], &answer["caveats"]),
        (&json!("answered"), &json!(BY_REGION), &json!([]))
    );
    assert_eq!(answer["table"]["columns"], json!(["region", "revenue"]));
    assert_eq!(answer["table"]["rows"], json!([["Europe", 1550.75], ["Asia", 95.75]]));
    assert_eq!(site.read("regions.csv"), "region,revenue\nEurope,1550.75\nAsia,95.75\n");
    assert!(site.files("cache").iter().all(|path| !path.exists()), "no Python environment was built");

    assert_holds(&ask(&site, &["shop.sqlite", "--sql", MULTIPLIED])["caveats"], "customers");
    let long = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) SELECT i FROM n";
    let cut = ask(&site, &["shop.sqlite", "--sql", long, "--max-rows", "300"]);
    assert_eq!(cut["table"]["rows"].as_array().unwrap().len(), 300);
    let chat = cut["conversation"].as_str().unwrap();
    let counted = ask(&site, &[chat, "--sql", "SELECT count(*) FROM result_1"]);
    assert_eq!(counted["table"]["rows"], json!([[300]]));
    assert_holds(&counted["caveats"], "From result_1: The result was cut");
    site.assay(&["plan", &format!("{chat}/result_1"), "--goal", "Why?"]).fails(2, "cut short");

    site.assay(&["ask", "shop.sqlite", "Who buys most?"]).fails(2, "ASSAY_MODEL");
    site.assay(&["ask", "shop.sqlite", "--sql", "SELECT nothing FROM orders"]).fails(2, "nothing");
    site.assay(&["ask", "shop.sqlite", "--sql", "DELETE FROM orders"]).fails(2, "");
    site.assay(&["ask", "shop.sqlit", "--sql", "SELECT 1"]).fails(2, "no such file");
    assert_eq!(std::fs::read(site.path("shop.sqlite")).unwrap(), before);

    if servers::are_running() {
        let answer =
            ask(&site, &[&servers::new_database(), "--sql", "SELECT count(*) FROM pg_am WHERE amname = 'btree'"]);
        assert_eq!(answer["table"]["rows"], json!([[1]]));
        assert_holds(&answer["caveats"], "role");
    }
}

#[test]
fn a_piped_conversation_over_files_builds_on_its_results_and_starts_a_run() {
    let site = Site::new();
    let rows = (0..120)
        .map(|at| format!("{},{},{}\n", ["north", "south\u{1b}[2J"][at % 2], at % 7, ["yes", "no"][at % 3 % 2]));
    site.write("Shop sales.csv", format!("region,units,lapsed\n{}", String::from_iter(rows)));
    site.write("goals.csv", "region,goal\nnorth,200\nwest,100\n");
    site.write("lines", "/sql SELECT * FROM shop_sales\n/sql SELECT region, sum(units) AS units, goal FROM result_1 LEFT JOIN goals USING (region) GROUP BY ALL ORDER BY 2\n/save last.csv\n");
    let mut command = site.command(env!("CARGO_BIN_EXE_assay"));
    command
        .args(["ask", "Shop sales.csv", "--with", "goals.csv"])
        .stdin(std::fs::File::open(site.path("lines")).unwrap());
    let done = crate::support::Running::start(&mut command).wait().succeeds();
    assert!(
        done.stdout.contains("20 of 120 rows") && done.stdout.contains('█') && !done.stdout.contains('\u{1b}'),
        "{}",
        done.stdout
    );
    assert!(site.read("last.csv").contains("north,180,200"), "{}", site.read("last.csv"));

    let listed = site.assay(&["conversations", "--json"]).succeeds().json();
    assert_eq!((&listed[0]["about"], &listed[0]["turns"]), (&json!("Shop sales.csv, goals.csv"), &json!(2)));
    let result = format!("{}/result_1", listed[0]["id"].as_str().unwrap());
    site.assay(&["run", &result, "--goal", "Who lapsed?", "--target", "lapsed", "--time-budget", "1", "--out", "out"])
        .succeeds();

    let about_it = "SELECT (SELECT count(*) FROM cleaned), (SELECT metric FROM scores), (SELECT count(*) FROM caveats) > 0, \
                    (SELECT count(*) FROM findings WHERE status = 'none')";
    let answer = ask(&site, &["out", "--sql", about_it]);
    assert_eq!(answer["table"]["rows"], json!([[120, site.result()["model"]["metric"], true, 0]]));
    assert_holds(&answer["caveats"], "report's caveats");
    let refused = site.assay(&["ask", &site.run_id(), "--sql", "SELECT * FROM sales"]).fails(2, "sales");
    assert!(refused.stderr.contains("The tables are: cleaned"), "{}", refused.stderr);
}
