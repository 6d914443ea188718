//! Carries decisions to the orchestrator. A row stays `decided` until the orchestrator has committed it, so a wiped
//! broker loses none.

use std::time::Duration;

use anyhow::{Context as _, Result};
use assay_bus::Shutdown;
use assay_contracts::control::Signal;
use assay_contracts::envelope::Context;
use assay_db::entities::request::{ActiveModel, Column, Entity};
use assay_telemetry::trace;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::Desk;
use crate::requests::{DECIDED, DELIVERED, change_state, decision_of};

const POLL: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(10);
const BATCH: u64 = 100;

impl Desk {
    pub(crate) async fn deliver_decisions(&self, shutdown: &Shutdown) {
        loop {
            let growth = self.scope.growth();
            tokio::select! {
                () = shutdown.draining() => return,
                delivered = self.deliver_waiting() => if let Err(error) = delivered {
                    tracing::warn!("a decision will be sent again: {error:#}");
                },
            }
            let wake = async {
                tokio::select! { () = self.decided.notified() => {}, () = growth => {} }
            };
            if !shutdown.pause(POLL, wake).await {
                return;
            }
        }
    }

    async fn deliver_waiting(&self) -> Result<()> {
        let waiting = Entity::find().filter(Column::State.eq(DECIDED)).filter(self.scope.covers(Column::Run));
        for request in waiting.limit(BATCH).all(&*self.database).await? {
            let decision = decision_of(&request)?.context("a decided request has no decision")?;
            let context = Context {
                trace: request.trace.parse()?,
                ..Context::outside_stage(request.tenant.parse()?, request.run.parse()?)
            };
            let signal =
                Signal::Decided { request: request.number as u64, subject: decision.subject, ruling: decision.ruling };
            trace::continuing(request.traceparent.as_deref(), self.bus.request(&context, PATIENCE, signal)).await?;
            change_state(&*self.database, &request, DECIDED, DELIVERED, ActiveModel::default()).await?;
        }
        Ok(())
    }
}
