//! The state machine: a pure function from a run and an event to the next run and its effects.

mod pauses;
#[cfg(test)]
mod properties;
mod state;
#[cfg(test)]
mod tests;

use assay_contracts::approval::{Oversight, RequestKind};
use assay_contracts::control::{RunStatus, Signal};
use assay_contracts::plan::MAX_QUESTIONS;
use assay_contracts::record::{Proposer, Usage};
use assay_contracts::stage::{AttemptSummary, Failure, FailureCode, Outcome, Stage, StageReport, StageTask};
use assay_contracts::{Digest, Millis};
use serde::Serialize;

pub use state::{Phase, Run};

/// Failures in a row before a stage is given up.
const MAX_FAILURES: u32 = 3;
const MAX_REROUTES: u32 = 4;
const MAX_JOBS_IN_FLIGHT: u32 = 4;
/// Work that nobody has been heard to hold for this long is sent again. Three of a worker's heartbeats.
const SILENCE: Millis = 30_000;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// There is room for the queued stage.
    Dispatch,
    /// The sweep found the run due.
    Tick,
    /// A new owner has taken the run; whoever held its work is gone.
    Resume,
    Cancel,
    Signal(Signal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Assign {
        attempt: u32,
        task: StageTask,
    },
    Oversee(Oversight),
    /// Workers may drop what they hold for the run.
    Abandon,
}

/// None when the event changes nothing: it is a repeat, is late, or does not apply.
pub fn step(run: &Run, event: &Event, now: Millis) -> Option<(Run, Vec<Effect>)> {
    let mut next = Transition { run: run.clone(), effects: Vec::new(), now };
    next.run.sequence += 1;
    match (&run.phase, event) {
        (Phase::Ended { .. }, _) => return None,
        // A signed report is past cancelling: it may already be published.
        (_, Event::Cancel) if run.approved.is_some() => return None,
        (phase, Event::Cancel) => {
            next.effects.push(if matches!(phase, Phase::Waiting { .. }) {
                Effect::Oversee(Oversight::Withdraw)
            } else {
                Effect::Abandon
            });
            next.end(RunStatus::Cancelled, None);
        }

        (&Phase::Queued { stage }, Event::Dispatch) => next.dispatch(stage),
        (&Phase::Working { stage, .. }, Event::Resume) => next.assign(stage, None),
        (&Phase::Working { stage, deadline: Some(deadline), .. }, Event::Tick) if now >= deadline => {
            next.fail_unreported(stage, FailureCode::Deadline);
        }
        (&Phase::Working { stage, resend_at, deadline }, Event::Tick) if now >= resend_at => {
            next.assign(stage, deadline)
        }
        (&Phase::Working { deadline, .. }, Event::Signal(Signal::Working { stage, attempt, version }))
            if run.is_current(*stage, *attempt) =>
        {
            next.hear_from_worker(*stage, deadline, version);
        }
        (_, Event::Signal(Signal::Finished { report })) if run.is_current(report.stage, report.attempt) => {
            next.finish(report)
        }

        (Phase::Waiting { resend_at: Some(resend_at), .. }, Event::Tick) if now >= *resend_at => next.announce(),
        (Phase::Waiting { resend_at: Some(_), .. }, Event::Resume) => next.announce(),
        (Phase::Waiting { request: open, resend_at: Some(_), .. }, Event::Signal(Signal::Opened { request }))
            if request == open =>
        {
            if let Phase::Waiting { resend_at, .. } = &mut next.run.phase {
                *resend_at = None;
            }
        }
        (
            Phase::Waiting { request: open, kind, subject: shown, stage, .. },
            Event::Signal(Signal::Decided { request, subject, ruling }),
        ) if request == open && subject == shown && ruling.settles(*kind) => {
            next.obey(*kind, *stage, subject, ruling);
        }
        _ => return None,
    }
    Some((next.run, next.effects))
}

struct Transition {
    run: Run,
    effects: Vec<Effect>,
    now: Millis,
}

impl Transition {
    fn queue(&mut self, stage: Stage) {
        *self.run.attempts.entry(stage).or_default() += 1;
        self.run.version = None;
        self.run.phase = Phase::Queued { stage };
    }

    /// Sends the current attempt's task, for the first time or again.
    fn assign(&mut self, stage: Stage, deadline: Option<Millis>) {
        let run = &self.run;
        let task = StageTask {
            stage,
            spec: run.spec.clone(),
            inputs: run.outputs.clone(),
            previous: run.superseded.get(&stage).cloned(),
            feedback: run.feedback.clone(),
            answers: run.answers.clone(),
            history: run.history.clone(),
            may_reroute: run.reroutes < MAX_REROUTES,
            max_jobs: MAX_JOBS_IN_FLIGHT,
            allowed_seconds: run.stage_seconds,
        };
        self.effects.push(Effect::Assign { attempt: run.attempt(stage), task });
        self.run.phase = Phase::Working { stage, resend_at: self.now + SILENCE, deadline };
    }

    fn hear_from_worker(&mut self, stage: Stage, deadline: Option<Millis>, version: &Digest) {
        // One attempt's recorded calls must all come from the same prompts and toolkit.
        if self.run.version.get_or_insert_with(|| version.clone()) != version {
            return self.fail_unreported(stage, FailureCode::VersionChanged);
        }
        if deadline.is_some() {
            // A heartbeat is not a step in the run's story.
            self.run.sequence -= 1;
        }
        let deadline = deadline.or(Some(self.now + Millis::from(self.run.stage_seconds) * 1000));
        self.run.phase = Phase::Working { stage, resend_at: self.now + SILENCE, deadline };
    }

    fn fail_unreported(&mut self, stage: Stage, code: FailureCode) {
        self.finish(&StageReport {
            stage,
            attempt: self.run.attempt(stage),
            outcome: Outcome::Failed { failure: Failure { code, detail: None } },
            proposer: Proposer::Playbook,
            record: None,
            journal: None,
            usage: Usage::default(),
            lineage: Vec::new(),
        });
    }

    fn finish(&mut self, report: &StageReport) {
        let stage = report.stage;
        let outcome = self.within_bounds(stage, &report.outcome);
        self.run.history.push(AttemptSummary {
            stage,
            attempt: report.attempt,
            outcome: outcome.clone(),
            proposer: report.proposer,
            record: report.record.clone(),
            journal: report.journal.clone(),
            usage: report.usage,
            version: self.run.version.clone(),
            inherited: false,
        });
        let failures = std::mem::take(&mut self.run.failures) + 1;
        match outcome {
            Outcome::Passed { output } => {
                self.run.outputs.insert(stage, output.clone());
                match stage {
                    Stage::Interpret if self.run.stop_after != Some(stage) => {
                        self.wait(stage, RequestKind::SignOff, output)
                    }
                    _ => self.advance(stage),
                }
            }
            Outcome::Asked { .. } if self.run.stop_after == Some(stage) => self.end(RunStatus::Completed, None),
            Outcome::Asked { question } => self.wait(stage, RequestKind::Question, question),
            Outcome::SentBack { kind, feedback } => {
                self.run.reroutes += 1;
                self.send_back(kind.destination(), feedback);
            }
            Outcome::Failed { failure } if failure.code.is_retryable() && failures < MAX_FAILURES => {
                self.run.failures = failures;
                self.queue(stage);
            }
            // The report can do without these two, and says what is missing.
            Outcome::Failed { failure }
                if matches!(stage, Stage::Explore | Stage::Model) && failure.code != FailureCode::BadInput =>
            {
                self.advance(stage);
            }
            Outcome::Failed { failure } => self.end(RunStatus::Failed, Some(failure)),
        }
    }

    fn within_bounds(&self, stage: Stage, outcome: &Outcome) -> Outcome {
        let is_allowed = match outcome {
            Outcome::Passed { .. } | Outcome::Failed { .. } => true,
            // Nothing may change between the signature and the publication.
            _ if stage == Stage::Publish => false,
            Outcome::Asked { .. } => self.run.answers.len() < MAX_QUESTIONS,
            Outcome::SentBack { kind, .. } => self.run.reroutes < MAX_REROUTES && kind.destination() < stage,
        };
        if is_allowed {
            outcome.clone()
        } else {
            Outcome::Failed { failure: Failure { code: FailureCode::BoundReached, detail: None } }
        }
    }

    fn advance(&mut self, from: Stage) {
        match from.next() {
            _ if self.run.stop_after == Some(from) && from != Stage::Publish => self.end(RunStatus::Completed, None),
            Some(stage) => self.go_on_to(stage),
            None => self.end(RunStatus::Published, None),
        }
    }

    /// Keeps everything upstream of `stage`.
    fn send_back(&mut self, stage: Stage, feedback: Digest) {
        self.run.feedback.push(feedback);
        let mut downstream = self.run.outputs.split_off(&stage);
        self.run.superseded.append(&mut downstream);
        self.queue(stage);
    }

    fn end(&mut self, status: RunStatus, failure: Option<Failure>) {
        self.run.phase = Phase::Ended { status, failure };
    }
}
