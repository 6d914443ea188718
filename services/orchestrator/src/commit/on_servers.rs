//! The two ways of storing a commit must leave the same rows. It needs `scripts/with-servers`.

use assay_contracts::control::Submission;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::{Digest, MessageId, TraceId};
use assay_db::entities::run;
use sea_orm::{ConnectionTrait, IntoActiveModel, Statement};

use super::*;
use crate::machine::{Phase, Run};

async fn new_database() -> Database {
    let url = std::env::var("TEST_POSTGRES_URL").expect("run this test under scripts/with-servers");
    let (server, name) = (sea_orm::Database::connect(&url).await.unwrap(), format!("test_{}", MessageId::random()));
    server.execute_unprepared(&format!("CREATE DATABASE {name}")).await.unwrap();
    Database::postgres(&format!("{}/{name}", url.rsplit_once('/').unwrap().0)).await.unwrap()
}

async fn rows(database: &Database) -> Vec<String> {
    let tables = ["runs", "events", "artifacts", "edges", "usage", "outbox"];
    let sql = tables.map(|table| format!("SELECT {table}::text FROM {table}")).join(" UNION ALL ") + " ORDER BY 1";
    let rows = database.query_all_raw(Statement::from_string(DbBackend::Postgres, sql)).await.unwrap();
    rows.iter().map(|row| row.try_get_by_index(0).unwrap()).collect()
}

#[tokio::test]
async fn one_statement_writes_what_the_transaction_does_and_nothing_when_it_is_stale() {
    let [one, two] = ["one", "two"].map(Digest::of);
    let submission = serde_json::json!({"spec": one, "datasets": [], "again": false, "stage_seconds": 1});
    let state = Run::new(&serde_json::from_value::<Submission>(submission).unwrap());
    let row = run::Model {
        id: "run".into(),
        tenant: "acme".into(),
        trace: TraceId::random().to_string(),
        traceparent: None,
        identity: Some("same".into()),
        created_at: 1,
        user_name: None,
        edition: None,
        model: None,
        version: 0,
        state: String::new(),
        phase: String::new(),
        phase_since: 1,
        due_at: None,
    };
    let (quick, plain) = (new_database().await, new_database().await);
    for database in [&quick, &plain] {
        Entity::insert(row.clone().into_active_model()).exec(&**database).await.unwrap();
    }

    let working = Phase::Working { stage: assay_contracts::stage::Stage::Plan, resend_at: 9, deadline: None };
    let cancelled = Phase::Ended { status: RunStatus::Cancelled, failure: None };
    let label = "a \"quoted\" \\ é".to_owned();
    let entry = LineageEntry { digest: one.clone(), kind: ArtifactKind::Code, label, parents: vec![two.clone(), two] };
    let message = Outgoing { subject: "s".into(), message_id: "m".into(), traceparent: None, body: vec![0, 255] };
    for (sequence, (version, phase, messages, is_stored)) in
        (0..).zip([(1, &working, 1, true), (1, &cancelled, 1, false), (2, &cancelled, 0, true)])
    {
        let row = run::Model { version, phase: phase.name().to_owned(), phase_since: 5, ..row.clone() };
        let commit = Commit {
            run: &StoredRun { row, state: Run { phase: phase.clone(), ..state.clone() } },
            events: vec![event::Model {
                run: "run".into(),
                sequence,
                event: None,
                summary: r#"{"b": 1, "a": 2}"#.into(),
            }],
            lineage: vec![entry.clone(), entry.clone()],
            jobs: 3,
            messages: vec![message.clone(); messages],
        };
        assert_eq!(commit.store_in_one_statement(&quick).await.unwrap(), is_stored);
        assert_eq!(commit.store_in_a_transaction(&plain).await.unwrap(), is_stored);
        assert_eq!(rows(&quick).await, rows(&plain).await);
    }
    assert_eq!(rows(&quick).await.len(), 7);
}
