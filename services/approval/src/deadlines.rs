//! Escalation and expiry. The deadlines are rows, so they outlast any restart, and an index finds those that are due.

use std::time::Duration;

use anyhow::Result;
use assay_bus::{Shutdown, now};
use assay_contracts::Millis;
use assay_contracts::approval::Ruling;
use assay_contracts::channel::Happening;
use assay_db::audit::{self, Act};
use assay_db::entities::request::{ActiveModel, Column, Entity, Model};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select, Set};

use crate::{Desk, requests};

const PERIOD: Duration = Duration::from_secs(1);
const BATCH: u64 = 200;

fn due(now: Millis) -> Select<Entity> {
    Entity::find().filter(Column::DueAt.lte(now)).order_by_asc(Column::DueAt).limit(BATCH)
}

impl Desk {
    pub(crate) async fn watch_deadlines(&self, shutdown: &Shutdown) {
        loop {
            match due(now()).all(&*self.database).await {
                Ok(requests) => {
                    for request in requests.iter().take_while(|_| !shutdown.is_draining()) {
                        if let Err(error) = self.meet_deadline(request).await {
                            tracing::warn!(run = request.run, "a deadline will be tried again: {error:#}");
                        }
                    }
                }
                Err(error) => tracing::warn!("deadlines will be looked for again: {error:#}"),
            }
            if !shutdown.pause(PERIOD, std::future::pending()).await {
                return;
            }
        }
    }

    async fn meet_deadline(&self, seen: &Model) -> Result<()> {
        let (transaction, now) = (audit::begin(&self.database, &seen.tenant.parse()?).await?, now());
        let has_come = |moment: Option<Millis>| moment.is_some_and(|moment| moment <= now);
        // A person, or another replica, may have been quicker.
        let request = requests::numbered(&transaction, &seen.run, seen.number).await?;
        let Some(request) = request.filter(|request| has_come(request.due_at)) else { return Ok(()) };
        if has_come(request.expires_at) {
            requests::settle(&transaction, &request, &requests::by_nobody(&request, Ruling::Expired)?).await?;
        } else {
            let changes =
                ActiveModel { escalated_at: Set(Some(now)), due_at: Set(request.expires_at), ..Default::default() };
            requests::amend(&transaction, &request, changes).await?;
            requests::record(&transaction, &request, Act::new("escalated")).await?;
            requests::announce(&transaction, &request, Happening::Escalated).await?;
        }
        transaction.commit().await?;
        self.decided.notify_one();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use assay_contracts::{RunId, TenantId};
    use assay_db::Database;
    use sea_orm::{ConnectionTrait, DbBackend, QueryTrait, Statement};

    use super::*;

    #[tokio::test]
    async fn ten_thousand_waiting_runs_are_never_scanned() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::sqlite(&folder.path().join("state.db")).await.unwrap();
        let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
            INSERT INTO requests (run, number, tenant, trace, opened_at, kind, subject, state, due_at)
            SELECT 'run-' || i, 1, 'local', '', i, '', '', 'open', 1000 + i FROM n";
        database.execute_unprepared(fill).await.unwrap();
        assert_eq!(due(1003).all(&*database).await.unwrap().len(), 3);
        let after = (9990, "run-9990".parse::<RunId>().unwrap());
        let inbox = requests::inbox(&TenantId::local(), Some(&after), 50);
        assert_eq!(inbox.clone().all(&*database).await.unwrap().len(), 10);

        let undelivered = Entity::find().filter(Column::State.eq(requests::DECIDED));
        for query in [due(1003), inbox, undelivered] {
            let explain = format!("EXPLAIN QUERY PLAN {}", query.build(DbBackend::Sqlite));
            let plan = database.query_all_raw(Statement::from_string(DbBackend::Sqlite, explain)).await.unwrap();
            let plan = Vec::from_iter(plan.iter().map(|step| step.try_get::<String>("", "detail").unwrap()));
            assert!(matches!(&plan[..], [step] if step.starts_with("SEARCH requests USING INDEX")), "{plan:?}");
        }
    }
}
