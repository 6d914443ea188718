//! A commit on PostgreSQL in one round trip instead of eight, which were most of a step's cost.

use anyhow::Result;
use assay_bus::now;
use assay_contracts::usage::Month;
use assay_db::Database;
use assay_db::entities::event;
use sea_orm::{ConnectionTrait, DbBackend, Statement, Value};

use super::Commit;

/// Every insert reads `saved`, so none happens if the version has moved on.
const STATEMENT: &str = "
WITH saved AS (
    UPDATE runs SET version = $2, state = $3, phase = $4, phase_since = $5, due_at = $6,
        identity = CASE WHEN $7 THEN NULL ELSE identity END
    WHERE id = $1 AND version = $2 - 1
    RETURNING id, tenant, user_name
), new_events AS (
    INSERT INTO events (run, sequence, event, summary)
    SELECT id, (item ->> 0)::bigint, item ->> 1, item ->> 2 FROM saved, jsonb_array_elements($8::jsonb) item
), new_artifacts AS (
    INSERT INTO artifacts (run, digest, kind, label)
    SELECT id, item ->> 'digest', (item -> 'kind')::text, item ->> 'label' FROM saved, jsonb_array_elements($9::jsonb) item
    ON CONFLICT DO NOTHING
), new_edges AS (
    INSERT INTO edges (run, child, parent)
    SELECT id, item ->> 'digest', parent
    FROM saved, jsonb_array_elements($9::jsonb) item, jsonb_array_elements_text(item -> 'parents') parent
    ON CONFLICT DO NOTHING
), counted AS (
    INSERT INTO usage (tenant, month, run, user_name, runs, jobs, predictions)
    SELECT tenant, $10, id, coalesce(user_name, ''), 0, $11, 0 FROM saved WHERE $11 > 0
    ON CONFLICT (tenant, month, run, user_name) DO UPDATE SET jobs = usage.jobs + excluded.jobs
), enqueued AS (
    INSERT INTO outbox (run, subject, message_id, traceparent, body)
    SELECT id, $12, $13, $14, $15 FROM saved WHERE $12 IS NOT NULL
)
SELECT FROM saved";

impl Commit<'_> {
    /// For a commit with at most one message.
    pub(super) async fn store_in_one_statement(&self, database: &Database) -> Result<bool> {
        let (row, state, message) = (&self.run.row, &self.run.state, self.messages.first());
        let events = self.events.iter().map(|event::Model { sequence, event, summary, .. }| (sequence, event, summary));
        let values: [Value; 15] = [
            row.id.as_str().into(),
            row.version.into(),
            serde_json::to_string(state)?.into(),
            row.phase.as_str().into(),
            row.phase_since.into(),
            state.phase.due_at().into(),
            self.frees_identity().into(),
            serde_json::to_string(&Vec::from_iter(events))?.into(),
            serde_json::to_string(&self.lineage)?.into(),
            Month::of(now()).to_string().into(),
            i64::from(self.jobs).into(),
            message.map(|message| message.subject.clone()).into(),
            message.map(|message| message.message_id.clone()).into(),
            message.and_then(|message| message.traceparent.clone()).into(),
            message.map(|message| message.body.clone()).into(),
        ];
        let statement = Statement::from_sql_and_values(DbBackend::Postgres, STATEMENT, values);
        Ok(database.execute_raw(statement).await?.rows_affected() == 1)
    }
}
