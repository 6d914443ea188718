//! Pauses, leases, deadlines, notifications and the audit trail. Most runs here get only as far as their plan, which
//! needs no Python.

mod audit;
mod decisions;
mod notifications;
mod receivers;
mod whole_runs;

use assay_db::Database;
use sea_orm::{ConnectionTrait, DbErr};
use serde_json::{Value, json};

use crate::support::{Api, Expect, Nats, Running, Site, tables};

const GOAL: &str = "Which accounts lapsed, and why?";
const SERVICES: [&str; 8] =
    ["serve", "api", "orchestrator", "approval", "cleaning", "planning", "llm-gateway", "library"];

/// A tenant whose runs pause at their plan. Ada is its admin; Bo and Cy approve, and Di analyses.
struct Team {
    ada: Api,
    bo: Api,
    cy: Api,
    di: Api,
    dataset: Value,
    server: Option<Running>,
    nats: Nats,
    site: Site,
}

/// A run that waits for a person.
struct Waiting {
    path: String,
    subject: Value,
}

impl Waiting {
    fn post(&self, by: &Api, route: &str, mut body: Value) -> reqwest::blocking::RequestBuilder {
        body["subject"] = self.subject.clone();
        by.post(&format!("{}/{route}", self.path)).json(&body)
    }

    fn act(&self, by: &Api, route: &str) -> reqwest::blocking::RequestBuilder {
        self.post(by, route, json!({}))
    }

    fn id(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }
}

impl Team {
    fn start(mut site: Site) -> Self {
        let nats = Nats::start();
        site.set("ASSAY_NATS_URL", &nats.url);
        site.set("ASSAY_LISTEN", "127.0.0.1:0");
        // An approved plan waits for a sandbox that never comes, and keeps its slot.
        site.set("ASSAY_STAGES_PER_TENANT", 16);
        let mut server = site.spawn(&SERVICES);
        let url = server.address_of("api");
        let people = [("Ada", "admin"), ("Bo", "approver"), ("Cy", "approver"), ("Di", "analyst")];
        let [ada, bo, cy, di] = people.map(|(name, role)| {
            Api::new(&url, site.assay(&["keys", "create", name, "--role", role]).succeeds().stdout.trim())
        });
        let team = Self { dataset: ada.upload(tables::accounts()), ada, bo, cy, di, server: Some(server), nats, site };
        team.set_policy(json!({}));
        team
    }

    /// Kills every service, empties the broker, calls `meanwhile`, and starts the services again.
    fn restart(&mut self, meanwhile: impl FnOnce(&mut Self)) {
        self.server = None;
        self.nats.wipe();
        meanwhile(self);
        let url = self.server.insert(self.site.spawn(&SERVICES)).address_of("api");
        for api in [&mut self.ada, &mut self.bo, &mut self.cy, &mut self.di] {
            api.url.clone_from(&url);
        }
    }

    fn put_policy(&self, by: &Api, policy: &Value) -> reqwest::blocking::RequestBuilder {
        crate::support::http().put(format!("{}/v1/policy", by.url)).bearer_auth(&by.key).json(policy)
    }

    fn set_policy(&self, changes: Value) {
        let mut policy = json!({"pauses": ["plan", "overspend"]});
        policy.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.put_policy(&self.ada, &policy).gives(200);
    }

    fn paused_run(&self, by: &Api) -> Waiting {
        self.waiting(by.start(&Api::new_run(&self.dataset, GOAL)), "awaiting_approval")
    }

    fn waiting(&self, path: String, status: &str) -> Waiting {
        Waiting { subject: self.ada.until(&path, status)["waiting_on"].take(), path }
    }

    /// Each entry's action, and who took it.
    fn trail(&self, run: &Waiting) -> Vec<String> {
        let line = |entry: Value| {
            format!("{} {}", entry["action"].as_str().unwrap(), entry["by"].as_str().unwrap_or_default())
        };
        self.ada.all(&format!("{}/audit", run.path)).into_iter().map(|entry| line(entry).trim().to_owned()).collect()
    }
}

/// On the site's own database: to let time pass, or to tamper.
fn sql(site: &Site, statements: &str) -> Result<u64, DbErr> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let database = match site.variables.get("ASSAY_DATABASE_URL") {
            Some(url) => Database::postgres(url).await,
            None => Database::sqlite(&site.path("home/assay.db")).await,
        };
        Ok(database.unwrap().execute_unprepared(statements).await?.rows_affected())
    })
}

/// Moves the run's requests into the past.
fn let_days_pass(site: &Site, run: &Waiting, days: i64) {
    let columns = ["opened_at", "leased_until", "expires_at", "due_at"];
    let earlier = columns.map(|column| format!("{column} = {column} - {}", days * 86_400_000)).join(", ");
    sql(site, &format!("UPDATE requests SET {earlier} WHERE run = '{}'", run.id())).unwrap();
}
