//! Waiting for a person, and doing as they decide.

use assay_contracts::Digest;
use assay_contracts::approval::{Oversight, RequestKind, Ruling};
use assay_contracts::control::RunStatus;
use assay_contracts::oversight::Pause;
use assay_contracts::stage::Stage;

use super::{Effect, Phase, SILENCE, Transition};

impl Transition {
    /// Queues `stage`, unless a person must first approve something that it would read.
    pub(super) fn go_on_to(&mut self, stage: Stage) {
        match self.run.uncleared(stage) {
            Some((maker, output)) => {
                self.run.held = Some(stage);
                self.wait(maker, RequestKind::Checkpoint, output);
            }
            None => self.queue(stage),
        }
    }

    /// Every attempt starts here, so neither a fork nor a run whose policy has since tightened slips past a pause.
    pub(super) fn dispatch(&mut self, stage: Stage) {
        if self.run.uncleared(stage).is_none() {
            return self.assign(stage, None);
        }
        // Queueing counted an attempt that has not begun.
        self.run.attempts.entry(stage).and_modify(|attempts| *attempts -= 1);
        self.go_on_to(stage);
    }

    pub(super) fn wait(&mut self, stage: Stage, kind: RequestKind, subject: Digest) {
        self.run.phase = Phase::Waiting { request: self.run.sequence, kind, subject, stage, resend_at: None };
        self.announce();
    }

    pub(super) fn announce(&mut self) {
        if let Phase::Waiting { request, kind, subject, stage, resend_at } = &mut self.run.phase {
            *resend_at = Some(self.now + SILENCE);
            self.effects.push(Effect::Oversee(Oversight::Open {
                request: *request,
                kind: *kind,
                pause: Pause::after(*stage).filter(|_| *kind != RequestKind::Question),
                subject: subject.clone(),
                spec: self.run.spec.clone(),
                pauses: self.run.pauses.clone(),
            }));
        }
    }

    pub(super) fn obey(&mut self, kind: RequestKind, stage: Stage, subject: &Digest, ruling: &Ruling) {
        let held = self.run.held.take();
        match ruling {
            Ruling::Answered { answer } => {
                self.run.answers.push(answer.clone());
                self.queue(stage);
            }
            Ruling::Approved if kind == RequestKind::SignOff => {
                self.run.approved = Some(subject.clone());
                self.queue(Stage::Publish);
            }
            Ruling::Approved => {
                self.run.cleared.insert(stage, subject.clone());
                self.go_on_to(held.expect("a checkpoint holds a stage back"));
            }
            Ruling::Rejected { .. } => self.end(RunStatus::Rejected, None),
            // Not counted as a re-route: each one needs a person. A note never skips what is paused.
            Ruling::ChangesRequested { feedback, stage: wanted } => {
                self.send_back(stage.min(*wanted), feedback.clone());
            }
            Ruling::Edited { successor } => {
                self.run.replaced_by = Some(successor.clone());
                self.end(RunStatus::Replaced, None);
            }
            Ruling::Expired => self.end(RunStatus::Expired, None),
        }
    }
}
