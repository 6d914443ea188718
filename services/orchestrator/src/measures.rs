//! The pipeline's metrics. Steps are counted once they are committed, so a repeated message counts for nothing.

use anyhow::Result;
use assay_contracts::approval::Ruling;
use assay_contracts::control::{RunStatus, Signal};
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use assay_db::entities::{outbox, run};
use assay_telemetry::measure;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};

use crate::Orchestrator;
use crate::machine::{Event, Phase};

pub fn start_at_zero() {
    let endings = [
        RunStatus::Published,
        RunStatus::Completed,
        RunStatus::Rejected,
        RunStatus::Replaced,
        RunStatus::Expired,
        RunStatus::Cancelled,
        RunStatus::Failed,
    ];
    measure::expect_runs(&endings.map(RunStatus::name), &FeedbackKind::ALL.map(FeedbackKind::name));
    for stage in Stage::ALL {
        measure::expect_attempts(stage.name(), &["passed", "asked", "sent_back", "failed"]);
    }
}

pub fn count_step(event: &Event, ended: Option<&AttemptSummary>, status: RunStatus) {
    if let Some(attempt) = ended {
        measure::attempt_ended(attempt.stage.name(), attempt.outcome.name());
        if let Outcome::SentBack { kind, .. } = attempt.outcome {
            measure::rerouted(kind.name());
        }
    }
    if let Event::Signal(Signal::Decided { ruling: Ruling::ChangesRequested { .. }, .. }) = event {
        measure::rerouted(FeedbackKind::ChangesRequested.name());
    }
    if status.has_ended() {
        measure::run_ended(status.name());
    }
}

impl Orchestrator {
    pub(crate) async fn measure_backlog(&self) -> Result<()> {
        for phase in [Phase::QUEUED, Phase::WORKING, Phase::WAITING] {
            measure::runs_in_phase(
                phase,
                run::Entity::find().filter(run::Column::Phase.eq(phase)).count(&*self.database).await?,
            );
        }
        measure::outbox_depth(outbox::Entity::find().count(&*self.database).await?);
        self.bus.measure_depths().await
    }
}
