//! Feeding an event to a stored run: step, commit, then send.

use anyhow::{Context as _, Result};
use assay_bus::now;
use assay_bus::wire::Outgoing;
use assay_contracts::envelope::{Context, Envelope};
use assay_contracts::notice::Notice;
use assay_contracts::stage::AttemptSummary;
use assay_telemetry::trace;

use crate::commit::Commit;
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
            // A heartbeat is stored, but is no event.
            let news = if next.state.sequence > stored.state.sequence { steps.as_slice() } else { &[] };
            let commit = gather(news, next).await?;
            if commit.store(&self.database).await? {
                for message in commit.messages {
                    self.outbox.send(message).await;
                }
                if next.row.phase != stored.row.phase {
                    self.backlog_changed.notify_one();
                }
                if !news.is_empty() {
                    self.announce(&context, news).await;
                }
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

async fn gather<'a>(steps: &[Step<'_>], run: &'a StoredRun) -> Result<Commit<'a>> {
    let mut commit = Commit { run, events: Vec::new(), lineage: Vec::new(), jobs: 0, messages: Vec::new() };
    for Step { event, after, effects, ended } in steps {
        commit.events.push(events::entry(Some(event), &after.view()?, ended.as_ref())?);
        commit.lineage.extend(lineage::brought_by(event));
        commit.jobs += ended.as_ref().map_or(0, |attempt| attempt.usage.executions);
        let context = after.context()?;
        for effect in effects {
            // Under the run's root, whatever caused it, so that stages stand side by side in the trace.
            let message = trace::continuing(run.row.traceparent.as_deref(), async { message(&context, effect) });
            commit.messages.extend(message.await.transpose()?);
        }
    }
    Ok(commit)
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
