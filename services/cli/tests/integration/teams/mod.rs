//! Tenants: who may do what, quotas, erasure, and the routes that serve a finished run.

mod access;
mod erasure;
mod people;
mod pressure;
mod quotas;
mod retention;
mod serving;
mod traces;

use std::net::TcpListener;

use assay_db::Database;
use sea_orm::{ConnectionTrait, Statement};
use serde_json::{Value, json};

use crate::support::{Api, Expect, Nats, Running, Site, http};

const GOAL: &str = "Which accounts lapsed, and why?";
/// Erasures settle in a second, and late writes are looked for as often.
const BRISK: &str = "[api]\nsettle_seconds = 1\nsweep_seconds = 12\n";

/// A new key for `user`, who is made with this role if they are missing.
pub fn key(site: &Site, url: &str, tenant: &str, user: &str, role: &str) -> Api {
    Api::new(url, site.assay(&["keys", "create", user, "--tenant", tenant, "--role", role]).succeeds().stdout.trim())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// A run that needs no Python. Returns its path.
fn profile(api: &Api, dataset: &Value) -> String {
    let run = api.start(&json!({"dataset": dataset, "goal": GOAL, "stop_after": "profile"}));
    api.until(&run, "completed");
    run
}

/// Some services in one process, and the API's address.
fn serve(site: &mut Site, nats: &Nats, services: &[&str]) -> (Running, String) {
    site.set("ASSAY_NATS_URL", &nats.url);
    site.set("ASSAY_ALLOW_WEAK_SANDBOX", true);
    let mut process = site.spawn(&[&["serve"], services, &["--listen", "127.0.0.1:0"]].concat());
    let url = process.address_of("api");
    (process, url)
}

/// The first column of each row, which must be text.
pub fn query(site: &Site, sql: &str) -> Vec<String> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let database = match site.variables.get("ASSAY_DATABASE_URL") {
            Some(url) => Database::postgres(url).await.unwrap(),
            None => Database::sqlite(&site.path("home/assay.db")).await.unwrap(),
        };
        let rows = database.query_all_raw(Statement::from_string(database.get_database_backend(), sql)).await.unwrap();
        database.close_by_ref().await.unwrap();
        rows.iter().map(|row| row.try_get_by_index(0).unwrap()).collect()
    })
}

/// The only places that a request's `address` may name, so that a test never has the server reach anything else.
struct Addresses {
    /// The fields to set, by the collection that takes them.
    by_path: Value,
    _receiver: TcpListener,
}

impl Addresses {
    /// Also returns the settings that allow them.
    fn of(site: &mut Site) -> (Self, String) {
        let (receiver, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), site.path("databases"));
        std::fs::create_dir(&folder).unwrap();
        // An empty file is a SQLite database with no tables.
        site.write("databases/empty.db", "");
        site.set("ASSAY_SECRET_KEY", "ab".repeat(32));
        let by_path = json!({
            "/v1/channels": {"kind": "webhook", "address": format!("http://{}/hook", receiver.local_addr().unwrap())},
            "/v1/sources": {"address": folder.join("empty.db")},
        });
        (Self { by_path, _receiver: receiver }, format!("[sources]\nfolders = [{folder:?}]\n"))
    }
}

fn document(url: &str) -> Value {
    http().get(format!("{url}/v1/openapi.json")).gives(200)
}
