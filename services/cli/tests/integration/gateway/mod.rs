//! The gateway, on a real broker and database, in front of scripted providers.

mod budgets;
mod cache;
mod doctor;
mod llama;
mod protocols;
mod routes;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use assay_artifacts::Store;
use assay_bus::{Bus, Shutdown};
use assay_contracts::budget::{Budget, Holder, Unit};
use assay_contracts::envelope::Context;
use assay_contracts::llm::{LlmFailure, LlmOutcome, LlmRequest, LlmResult, Prompt, Tier};
use assay_contracts::spec::Privacy;
use assay_contracts::{CallId, RunId};
use assay_db::entities::ledger;
use assay_db::{Database, Scope};
use assay_llm_gateway::{Gateway, GatewaySettings};
use sea_orm::{EntityTrait, QueryOrder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Nats, PATIENCE, Provider, Reply, Request, servers};

fn fine(_: &Request) -> Reply {
    Reply::Json(json!({"answer": "fine"}))
}

/// Passes the time that a retry would wait.
fn busy() -> Reply {
    Reply::Raw(503, vec![("retry-after-ms", "1")], json!({"error": {"message": "busy"}}))
}

/// A script that is also told how many requests came before.
fn counting(script: impl Fn(usize, &Request) -> Reply + Send + Sync) -> impl Fn(&Request) -> Reply + Send + Sync {
    let seen = AtomicUsize::new(0);
    move |request| script(seen.fetch_add(1, SeqCst), request)
}

#[derive(Clone)]
struct Question {
    tenant: &'static str,
    run: RunId,
    user: &'static str,
    model: String,
    tier: Tier,
    budget: Budget,
    privacy: Privacy,
    prompt: Prompt,
}

impl Question {
    /// In a run of its own, with a prompt that no other has. That is longer than a scripted reply counts it.
    fn to(model: &str) -> Self {
        let schema = json!({"type": "object", "properties": {"answer": {"type": "string"}}});
        let prompt = Prompt { system: "Answer. ".repeat(130), user: String::new(), schema };
        let (run, budget, privacy) = (RunId::random(), Budget::default(), Privacy::Masked);
        Self { tenant: "acme", run, user: "kim", model: model.to_owned(), tier: Tier::Strong, budget, privacy, prompt }
            .next()
    }

    /// Another question in the same run.
    fn next(&self) -> Self {
        static ASKED: AtomicUsize = AtomicUsize::new(10_000);
        self.saying(json!(ASKED.fetch_add(1, SeqCst)))
    }

    fn saying(&self, task: Value) -> Self {
        let user = json!({"context": {"goal": "Why?"}, "task": task}).to_string();
        Self { prompt: Prompt { user, ..self.prompt.clone() }, ..self.clone() }
    }

    fn in_another_run(&self) -> Self {
        Self { run: RunId::random(), ..self.clone() }
    }
}

#[derive(Debug)]
struct Answer {
    result: LlmResult,
    /// The reply, or the reason for a failure.
    text: String,
}

impl Answer {
    #[track_caller]
    fn replied(&self, by: &str, requests: u32) {
        assert!(matches!(&self.result.outcome, LlmOutcome::Replied { model, .. } if model == by), "{self:?}");
        assert_eq!(self.result.requests, requests);
    }

    #[track_caller]
    fn failed(&self, kind: LlmFailure, words: &str, requests: u32) {
        assert!(matches!(self.result.outcome, LlmOutcome::Failed { failure, .. } if failure == kind), "{self:?}");
        assert!(self.text.contains(words) && self.result.requests == requests, "{self:?}");
    }

    fn spent(&self) -> Option<(Holder, Unit)> {
        let LlmOutcome::OverBudget { spent } = self.result.outcome else { return None };
        Some((spent.holder, spent.limit.unit))
    }
}

/// A broker, a database and a store, with the gateways that have been started on them.
struct Rig {
    bus: Bus,
    store: Store,
    postgres: Option<String>,
    shutdown: Shutdown,
    nats: Nats,
    folder: TempDir,
}

impl Rig {
    async fn empty() -> Self {
        #[expect(deprecated, reason = "the one that the binary installs")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (nats, folder) = (Nats::start(), TempDir::new().unwrap());
        let store = Store::folder(&folder.path().join("artifacts")).unwrap();
        let postgres = servers::are_running().then(servers::new_database);
        Self { bus: nats.bus().await, store, postgres, shutdown: Shutdown::default(), nats, folder }
    }

    async fn start(provider: &Provider, settings: &str) -> Self {
        let rig = Self::empty().await;
        rig.add_replica(&provider.url, settings).await;
        rig
    }

    /// `settings` are those under `[gateway]`. Every built-in provider is at `url`, so no default address is used.
    async fn add_replica(&self, url: &str, settings: &str) {
        let mut settings: GatewaySettings = toml::from_str(settings).unwrap();
        for provider in ["OPENAI", "ANTHROPIC", "OLLAMA", "GEMINI"] {
            settings.variables.insert(format!("{provider}_BASE_URL"), url.to_owned());
            settings.variables.insert(format!("{provider}_API_KEY"), Provider::KEY.to_owned());
        }
        let gateway = Gateway::new(settings, self.database().await, self.store.clone(), &Scope::Everything).unwrap();
        tokio::spawn(gateway.serve(self.nats.bus().await, self.shutdown.clone()));
    }

    async fn database(&self) -> Database {
        match &self.postgres {
            Some(url) => Database::postgres(url).await.unwrap(),
            None => Database::sqlite(&self.folder.path().join("assay.db")).await.unwrap(),
        }
    }

    async fn ledger(&self) -> Vec<ledger::Model> {
        ledger::Entity::find().order_by_asc(ledger::Column::Id).all(&*self.database().await).await.unwrap()
    }

    async fn ask(&self, question: &Question) -> Answer {
        self.ask_as(&CallId::random(), question).await
    }

    async fn ask_as(&self, call: &CallId, question: &Question) -> Answer {
        let Question { tenant, run, user, model, tier, budget, privacy, prompt } = question.clone();
        let context = Context::outside_stage(tenant.parse().unwrap(), run);
        let artifacts = self.store.tenant(&context.tenant);
        let prompt = artifacts.put_json(&prompt).await.unwrap();
        let request = LlmRequest { model, tier, prompt, budget, user: Some(user.to_owned()), privacy };
        let answered = tokio::time::timeout(PATIENCE, self.bus.call(&context, call, request)).await;
        let result = answered.expect("it hung").unwrap();
        let text = match &result.outcome {
            LlmOutcome::Replied { text, .. } | LlmOutcome::Failed { detail: text, .. } => {
                artifacts.get_text(text).await.unwrap()
            }
            LlmOutcome::TooLong { .. } | LlmOutcome::OverBudget { .. } => String::new(),
        };
        Answer { result, text }
    }
}
