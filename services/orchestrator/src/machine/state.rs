//! What the state machine knows of a run. It is stored as JSON, so a change here needs a migration.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::approval::RequestKind;
use assay_contracts::control::{RunStatus, RunView, Signal, Submission};
use assay_contracts::fork::Inheritance;
use assay_contracts::oversight::Pause;
use assay_contracts::record::Usage;
use assay_contracts::stage::{AttemptSummary, Failure, Outcome, Stage};
use assay_contracts::{Digest, Millis, RunId, TraceId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub spec: Digest,
    pub stop_after: Option<Stage>,
    pub stage_seconds: u32,
    pub sequence: u64,
    pub phase: Phase,
    /// The number of each stage's latest attempt.
    pub attempts: BTreeMap<Stage, u32>,
    /// The prompts and toolkit that the current attempt is pinned to, once a worker has picked it up.
    pub version: Option<Digest>,
    /// In a row, at the current stage.
    pub failures: u32,
    pub reroutes: u32,
    pub outputs: BTreeMap<Stage, Digest>,
    /// Outputs that feedback has invalidated.
    pub superseded: BTreeMap<Stage, Digest>,
    pub feedback: Vec<Digest>,
    pub answers: Vec<Digest>,
    pub history: Vec<AttemptSummary>,
    /// The draft that a person signed.
    pub approved: Option<Digest>,
    /// Those that the run asked for, and all that its tenant's policy has had while it ran.
    #[serde(default)]
    pub pauses: BTreeSet<Pause>,
    /// The output that a person approved at each pause before the report.
    #[serde(default)]
    pub cleared: BTreeMap<Stage, Digest>,
    /// The stage that a pause holds back.
    #[serde(default)]
    pub held: Option<Stage>,
    #[serde(default)]
    pub replaced_by: Option<RunId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "phase", rename_all = "snake_case")]
pub enum Phase {
    /// In the backlog; nothing is on the bus.
    Queued {
        stage: Stage,
    },
    /// The deadline starts when a worker picks the task up.
    Working {
        stage: Stage,
        resend_at: Millis,
        deadline: Option<Millis>,
    },
    /// `resend_at` is None once the approval service has the request; nothing is then in flight or due.
    Waiting {
        request: u64,
        kind: RequestKind,
        subject: Digest,
        /// The stage that asked, or that made the subject.
        stage: Stage,
        resend_at: Option<Millis>,
    },
    Ended {
        status: RunStatus,
        failure: Option<Failure>,
    },
}

impl Phase {
    pub const QUEUED: &str = "queued";
    pub const WORKING: &str = "working";
    pub const WAITING: &str = "waiting";

    pub fn name(&self) -> &'static str {
        match self {
            Self::Queued { .. } => Self::QUEUED,
            Self::Working { .. } => Self::WORKING,
            Self::Waiting { .. } => Self::WAITING,
            Self::Ended { .. } => "ended",
        }
    }

    /// When a tick would next change something.
    pub fn due_at(&self) -> Option<Millis> {
        match *self {
            Self::Working { resend_at, deadline, .. } => {
                Some(deadline.map_or(resend_at, |deadline| deadline.min(resend_at)))
            }
            Self::Waiting { resend_at, .. } => resend_at,
            Self::Queued { .. } | Self::Ended { .. } => None,
        }
    }
}

impl Run {
    pub fn new(submission: &Submission) -> Self {
        Self {
            spec: submission.spec.clone(),
            stop_after: submission.stop_after,
            stage_seconds: submission.stage_seconds,
            sequence: 0,
            phase: Phase::Queued { stage: Stage::Profile },
            attempts: BTreeMap::from([(Stage::Profile, 1)]),
            version: None,
            failures: 0,
            reroutes: 0,
            outputs: BTreeMap::new(),
            superseded: BTreeMap::new(),
            feedback: Vec::new(),
            answers: Vec::new(),
            history: Vec::new(),
            approved: None,
            pauses: submission.pauses.iter().copied().collect(),
            cleared: BTreeMap::new(),
            held: None,
            replaced_by: None,
        }
    }

    /// Takes over `parent`'s history, up to the attempt that made the last output to be kept.
    pub fn inherit(&mut self, parent: &Self, inheritance: &Inheritance) {
        let from = inheritance.from;
        self.outputs = parent.outputs.range(..from).map(|(stage, output)| (*stage, output.clone())).collect();
        let is_kept = |done: &AttemptSummary| matches!(&done.outcome, Outcome::Passed { output } if self.outputs.get(&done.stage) == Some(output));
        let kept = parent.history.iter().rposition(is_kept).map_or(0, |last| last + 1);
        self.attempts.clear();
        for done in &parent.history[..kept] {
            self.attempts.insert(done.stage, done.attempt);
            if let Outcome::SentBack { feedback, .. } = &done.outcome {
                self.feedback.push(feedback.clone());
            }
            self.history.push(AttemptSummary { usage: Usage::default(), inherited: true, ..done.clone() });
        }
        let split = parent.outputs.get(&Stage::Clean).or(parent.superseded.get(&Stage::Clean));
        let split = split.filter(|_| inheritance.keeps_split && from <= Stage::Clean);
        self.superseded.extend(split.map(|cleaned| (Stage::Clean, cleaned.clone())));
        self.cleared = parent.cleared.range(..from).map(|(stage, output)| (*stage, output.clone())).collect();
        self.answers.clone_from(&inheritance.answers);
        *self.attempts.entry(from).or_default() += 1;
        self.phase = Phase::Queued { stage: from };
    }

    /// The first output that a person must approve before `next` may run, with the stage that made it.
    pub fn uncleared(&self, next: Stage) -> Option<(Stage, Digest)> {
        // A signature covers all that came before it.
        let mut outputs = self.outputs.range(..next).filter(|_| next != Stage::Publish);
        let is_held = |(stage, output): &(&Stage, &Digest)| {
            Pause::after(**stage).is_some_and(|pause| self.pauses.contains(&pause))
                && self.cleared.get(*stage) != Some(*output)
        };
        outputs.find(is_held).map(|(stage, output)| (*stage, output.clone()))
    }

    pub fn attempt(&self, stage: Stage) -> u32 {
        self.attempts.get(&stage).copied().unwrap_or_default()
    }

    pub fn is_current(&self, stage: Stage, attempt: u32) -> bool {
        matches!(self.phase, Phase::Working { stage: current, .. } if current == stage)
            && self.attempt(stage) == attempt
    }

    /// Whether the work or request that `signal` speaks of is still open.
    pub fn awaits(&self, signal: &Signal) -> bool {
        match signal {
            Signal::Working { stage, attempt, .. } => self.is_current(*stage, *attempt),
            Signal::Opened { request } => {
                matches!(self.phase, Phase::Waiting { request: open, .. } if open == *request)
            }
            Signal::Finished { .. } | Signal::Decided { .. } => false,
        }
    }

    pub fn status(&self) -> RunStatus {
        match self.phase {
            Phase::Waiting { kind: RequestKind::Question, resend_at: None, .. } => RunStatus::AwaitingAnswer,
            Phase::Waiting { resend_at: None, .. } => RunStatus::AwaitingApproval,
            Phase::Ended { status, .. } => status,
            _ => RunStatus::Running,
        }
    }

    pub fn view(&self, id: RunId, trace: TraceId, created_at: Millis) -> RunView {
        let (mut stage, mut waiting_on, mut failure) = (None, None, None);
        match &self.phase {
            Phase::Queued { stage: current } | Phase::Working { stage: current, .. } => stage = Some(*current),
            Phase::Waiting { subject, resend_at, .. } => waiting_on = resend_at.is_none().then(|| subject.clone()),
            Phase::Ended { failure: cause, .. } => failure = cause.clone(),
        }
        let pause = match self.phase {
            Phase::Waiting { kind, stage, resend_at: None, .. } if kind != RequestKind::Question => Pause::after(stage),
            _ => None,
        };
        RunView {
            id,
            status: self.status(),
            spec: self.spec.clone(),
            created_at,
            trace,
            sequence: self.sequence,
            stage,
            waiting_on,
            outputs: self.outputs.clone(),
            history: self.history.clone(),
            failure,
            pause,
            replaced_by: self.replaced_by.clone(),
            retraction: None,
        }
    }
}
