//! Committing a run's transitions, with their events and their messages.

use anyhow::{Context as _, Result};
use assay_bus::now;
use assay_bus::wire::Outgoing;
use assay_contracts::control::RunStatus;
use assay_contracts::envelope::{Context, Envelope};
use assay_contracts::notice::Notice;
use assay_contracts::stage::AttemptSummary;
use assay_db::entities::run::{ActiveModel, Column, Entity};
use assay_db::outbox;
use assay_db::tenancy::{self, Work};
use assay_telemetry::trace;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Set};

use crate::machine::{self, Effect, Event, Phase};
use crate::runs::StoredRun;
use crate::{Orchestrator, events, lineage, measures};

/// What one event did.
struct Step<'a> {
    event: &'a Event,
    after: StoredRun,
    effects: Vec<Effect>,
    ended: Option<AttemptSummary>,
}

impl Orchestrator {
    /// Feeds `event` to the run, and returns the run as it then stands.
    pub(crate) async fn apply(&self, mut stored: StoredRun, event: &Event) -> Result<StoredRun> {
        loop {
            let mut steps = self.steps(&stored, event).await?;
            let Some(last) = steps.last() else { return Ok(stored) };
            let (context, next) = (last.after.context()?, &last.after);
            if next.state.sequence == stored.state.sequence {
                // A heartbeat has no event and sends nothing.
                if save(&*self.database, next).await? {
                    return Ok(steps.remove(0).after);
                }
            } else if let Some(messages) = self.commit(&steps, next).await? {
                for message in messages {
                    self.outbox.send(message).await;
                }
                if next.row.phase != stored.row.phase {
                    self.backlog_changed.notify_one();
                }
                self.announce(&context, &steps).await;
                return Ok(steps.pop().expect("there is a last one").after);
            }
            // Another replica moved the run on; the event may mean something else now.
            stored = self.find(&context.tenant, &context.run).await?.context("the run is gone")?;
        }
    }

    /// A run that may keep its place goes from one stage to the next in a single commit.
    async fn steps<'a>(&self, stored: &StoredRun, event: &'a Event) -> Result<Vec<Step<'a>>> {
        let Some(first) = self.step(stored, event).await? else { return Ok(Vec::new()) };
        let is_between_stages = stored.row.phase == Phase::WORKING && first.after.row.phase == Phase::QUEUED;
        let mut second = None;
        if is_between_stages && !self.must_give_way(&stored.row) {
            second = self.step(&first.after, &Event::Dispatch).await?;
        }
        let mut steps = Vec::from_iter([first].into_iter().chain(second));
        steps.iter_mut().for_each(|step| step.after.row.version = stored.row.version + 1);
        Ok(steps)
    }

    async fn step<'a>(&self, before: &StoredRun, event: &'a Event) -> Result<Option<Step<'a>>> {
        let stepped = if *event == Event::Dispatch {
            let policy = assay_db::oversight::policy(&*self.database, &before.row.tenant.parse()?).await?;
            let mut state = before.state.clone();
            state.pauses.extend(policy.pauses);
            machine::step(&state, event, now())
        } else {
            machine::step(&before.state, event, now())
        };
        Ok(stepped.map(|(state, effects)| {
            let mut row = before.row.clone();
            if row.phase != state.phase.name() {
                (row.phase, row.phase_since) = (state.phase.name().to_owned(), now());
            }
            let ended = state.history.get(before.state.history.len()).cloned();
            Step { event, after: StoredRun { row, state }, effects, ended }
        }))
    }

    /// The messages to send, or None if the stored row is no longer the one that the steps follow.
    async fn commit(&self, steps: &[Step<'_>], next: &StoredRun) -> Result<Option<Vec<Outgoing>>> {
        let (mut logged, mut messages) = (Vec::new(), Vec::new());
        for Step { event, after, effects, ended } in steps {
            logged.push(events::entry(Some(event), &after.view()?, ended.as_ref())?);
            let context = after.context()?;
            for effect in effects {
                // Under the run's root, whatever caused it, so that stages stand side by side in the trace.
                let message = trace::continuing(next.row.traceparent.as_deref(), async { message(&context, effect) });
                messages.extend(message.await.transpose()?);
            }
        }

        let (Context { tenant, run, .. }, transaction) = (next.context()?, self.database.write().await?);
        if !save(&transaction, next).await? {
            transaction.rollback().await?;
            return Ok(None);
        }
        events::log(&transaction, logged).await?;
        for Step { event, ended, .. } in steps {
            lineage::record(&transaction, &run, &lineage::brought_by(event)).await?;
            if let Some(attempt) = ended.as_ref().filter(|attempt| attempt.usage.executions > 0) {
                let work = Work { jobs: attempt.usage.executions.into(), ..Work::default() };
                tenancy::count(&transaction, &tenant, &run, next.row.user_name.as_deref(), work).await?;
            }
        }
        for message in &messages {
            outbox::enqueue(&transaction, run.as_str(), message).await?;
        }
        transaction.commit().await?;
        Ok(Some(messages))
    }

    async fn announce(&self, context: &Context, steps: &[Step<'_>]) {
        for Step { event, after: StoredRun { state, .. }, ended, .. } in steps {
            measures::count_step(event, ended.as_ref(), state.status());
            tracing::info!(run = %context.run, sequence = state.sequence, phase = state.phase.name(), "transition");
        }
        let is_abandoned = steps.iter().any(|step| step.effects.contains(&Effect::Abandon));
        let notice = if is_abandoned { Notice::Cancelled } else { Notice::Changed };
        self.bus.notify(&context.tenant, &context.run, &notice).await;
    }
}

/// False if the stored row is no longer the one that `next` follows.
async fn save(connection: &impl ConnectionTrait, next: &StoredRun) -> Result<bool> {
    let mut changes = ActiveModel {
        version: Set(next.row.version),
        state: Set(serde_json::to_string(&next.state)?),
        phase: Set(next.row.phase.clone()),
        phase_since: Set(next.row.phase_since),
        due_at: Set(next.state.phase.due_at()),
        ..Default::default()
    };
    let status = next.state.status();
    if status.has_ended() && !matches!(status, RunStatus::Published | RunStatus::Completed) {
        changes.identity = Set(None);
    }
    let update = Entity::update_many()
        .set(changes)
        .filter(Column::Id.eq(&next.row.id))
        .filter(Column::Version.eq(next.row.version - 1));
    Ok(update.exec(connection).await?.rows_affected == 1)
}

fn message(context: &Context, effect: &Effect) -> Option<Result<Outgoing>> {
    match effect {
        Effect::Assign { attempt, task } => {
            Some(Outgoing::new(&Envelope::new(Context { attempt: *attempt, ..context.clone() }, task.clone())))
        }
        Effect::Oversee(oversight) => Some(Outgoing::new(&Envelope::new(context.clone(), oversight.clone()))),
        // A notice is enough: a worker that misses it finds out at its next heartbeat.
        Effect::Abandon => None,
    }
}
