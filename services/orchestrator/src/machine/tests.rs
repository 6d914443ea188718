use assay_contracts::approval::Ruling;
use assay_contracts::control::Submission;
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::fork::Inheritance;
use assay_contracts::oversight::Pause;

use super::*;

pub fn new_run() -> Run {
    let (spec, datasets) = (Digest::of("spec"), vec![Digest::of("dataset")]);
    Run::new(&Submission {
        spec,
        datasets,
        identity: None,
        again: false,
        stop_after: None,
        pauses: Vec::new(),
        stage_seconds: 100,
        inherits: None,
        user: None,
        edition: None,
        model: None,
    })
}

pub fn finished(stage: Stage, attempt: u32, outcome: Outcome) -> Event {
    let report = StageReport {
        stage,
        attempt,
        outcome,
        proposer: Proposer::Playbook,
        record: None,
        journal: None,
        usage: Usage::default(),
        lineage: Vec::new(),
    };
    Event::Signal(Signal::Finished { report })
}

pub fn working(stage: Stage, attempt: u32, version: &str) -> Event {
    Event::Signal(Signal::Working { stage, attempt, version: Digest::of(version) })
}

pub fn passed(stage: Stage, attempt: u32) -> Outcome {
    Outcome::Passed { output: Digest::of(format!("{stage} {attempt}")) }
}

pub fn failed(code: FailureCode) -> Outcome {
    Outcome::Failed { failure: Failure { code, detail: None } }
}

pub fn sent_back(kind: FeedbackKind) -> Outcome {
    Outcome::SentBack { kind, feedback: Digest::of("feedback") }
}

struct Driver {
    run: Run,
    now: Millis,
}

impl Driver {
    /// A run whose first attempt at `stage` has just been dispatched.
    fn at(stage: Stage) -> Self {
        let mut driver = Self { run: new_run(), now: 0 };
        driver.send(Event::Dispatch);
        for earlier in Stage::ALL.into_iter().filter(|earlier| *earlier < stage) {
            driver.end_attempt(passed(earlier, 1));
        }
        driver
    }

    fn send(&mut self, event: Event) -> Option<Vec<Effect>> {
        let (run, effects) = step(&self.run, &event, self.now)?;
        self.run = run;
        Some(effects)
    }

    /// Ends the current attempt, and returns the task that is dispatched next.
    fn end_attempt(&mut self, outcome: Outcome) -> Option<(u32, StageTask)> {
        let Phase::Working { stage, .. } = self.run.phase else { panic!("nothing is in flight") };
        self.send(finished(stage, self.run.attempt(stage), outcome));
        assignment(self.send(Event::Dispatch))
    }

    /// Settles the open request, and returns the stage whose output it was about.
    fn decide(&mut self, ruling: Ruling) -> Stage {
        let Phase::Waiting { request, subject, stage, .. } = self.run.phase.clone() else { panic!("not waiting") };
        self.send(Event::Signal(Signal::Decided { request, subject, ruling })).expect("it is obeyed");
        stage
    }

    fn dispatched(&mut self) -> (Stage, u32) {
        assignment(self.send(Event::Dispatch)).map(|(attempt, task)| (task.stage, attempt)).expect("work is queued")
    }
}

fn assignment(effects: Option<Vec<Effect>>) -> Option<(u32, StageTask)> {
    match effects?.pop()? {
        Effect::Assign { attempt, task } => Some((attempt, task)),
        other => panic!("{other:?} is not an assignment"),
    }
}

#[test]
fn feedback_invalidates_only_what_is_downstream() {
    let mut driver = Driver::at(Stage::Model);
    let (attempt, task) = driver.end_attempt(sent_back(FeedbackKind::Leak)).unwrap();
    assert_eq!((task.stage, attempt), (Stage::Clean, 2));
    assert_eq!(task.inputs.into_keys().collect::<Vec<_>>(), [Stage::Profile, Stage::Plan]);
    assert_eq!(task.previous, Some(Digest::of("clean 1")));
    assert_eq!(task.feedback, [Digest::of("feedback")]);
}

#[test]
fn a_stage_is_told_when_reroutes_are_spent_and_is_skipped_if_it_insists() {
    let mut driver = Driver::at(Stage::Explore);
    for round in 1..=MAX_REROUTES {
        driver.end_attempt(sent_back(FeedbackKind::WrongType));
        let (_, task) = driver.end_attempt(passed(Stage::Clean, round + 1)).unwrap();
        assert_eq!(task.may_reroute, round < MAX_REROUTES);
    }
    let (_, task) = driver.end_attempt(sent_back(FeedbackKind::WrongType)).unwrap();
    assert_eq!(task.stage, Stage::Model);
    assert_eq!(task.history.last().unwrap().outcome, failed(FailureCode::BoundReached));
}

#[test]
fn unstarted_work_is_sent_again_without_spending_an_attempt() {
    let mut driver = Driver::at(Stage::Plan);
    assert_eq!(driver.send(Event::Tick), None);
    for _ in 0..20 {
        driver.now += SILENCE;
        assert_eq!(assignment(driver.send(Event::Tick)).unwrap().0, 1);
    }
}

#[test]
fn the_deadline_starts_at_pickup_and_a_late_result_is_ignored() {
    let mut driver = Driver::at(Stage::Plan);
    for seconds in [500, 520, 540, 560, 580] {
        driver.now = seconds * 1000;
        driver.send(working(Stage::Plan, 1, "v1"));
        assert_eq!(driver.send(Event::Tick), None);
    }
    driver.now = 600_000;
    driver.send(Event::Tick);
    assert_eq!(assignment(driver.send(Event::Dispatch)).unwrap().0, 2);
    assert_eq!(driver.send(finished(Stage::Plan, 1, passed(Stage::Plan, 1))), None);
}

#[test]
fn resuming_a_day_later_keeps_the_attempt() {
    let mut driver = Driver::at(Stage::Model);
    driver.send(working(Stage::Model, 1, "v1"));
    driver.now += 86_400_000;
    assert_eq!(assignment(driver.send(Event::Resume)).unwrap().0, 1);
    assert_eq!(driver.send(Event::Tick), None);
}

#[test]
fn a_worker_of_another_version_starts_a_new_attempt() {
    let mut driver = Driver::at(Stage::Clean);
    driver.send(working(Stage::Clean, 1, "v1"));
    driver.send(working(Stage::Clean, 1, "v2"));
    assert_eq!(assignment(driver.send(Event::Dispatch)).unwrap().0, 2);
}

#[test]
fn retries_are_bounded_and_a_failed_model_still_gives_a_report() {
    for (stage, next) in [(Stage::Clean, None), (Stage::Model, Some(Stage::Interpret))] {
        let mut driver = Driver::at(stage);
        for attempt in 2..=MAX_FAILURES {
            assert_eq!(driver.end_attempt(failed(FailureCode::Unavailable)).unwrap().0, attempt);
        }
        assert_eq!(driver.end_attempt(failed(FailureCode::Unavailable)).map(|(_, task)| task.stage), next);
        assert_eq!(driver.run.status() == RunStatus::Failed, next.is_none());
    }
}

#[test]
fn bad_input_is_not_retried() {
    let mut driver = Driver::at(Stage::Plan);
    assert_eq!(driver.end_attempt(failed(FailureCode::BadInput)), None);
    assert_eq!(driver.run.status(), RunStatus::Failed);
}

#[test]
fn a_waiting_run_is_never_due_and_accepts_only_the_draft_it_showed() {
    let mut driver = Driver::at(Stage::Interpret);
    driver.end_attempt(passed(Stage::Interpret, 1));
    let Phase::Waiting { request, subject, .. } = driver.run.phase.clone() else { panic!("not waiting") };
    driver.send(Event::Signal(Signal::Opened { request }));
    assert_eq!((driver.run.status(), driver.run.phase.due_at()), (RunStatus::AwaitingApproval, None));

    let approve = |subject| Event::Signal(Signal::Decided { request, subject, ruling: Ruling::Approved });
    assert_eq!(driver.send(approve(Digest::of("another draft"))), None);
    driver.send(approve(subject));
    assert_eq!(driver.send(Event::Cancel), None);
    assert_eq!(assignment(driver.send(Event::Dispatch)).unwrap().1.stage, Stage::Publish);
}

#[test]
fn an_approved_stage_pauses_again_only_when_its_output_changes() {
    let mut driver = Driver::at(Stage::Plan);
    driver.run.pauses.extend([Pause::Plan, Pause::Cleaning]);
    for (stage, next) in [(Stage::Plan, Stage::Clean), (Stage::Clean, Stage::Explore)] {
        assert_eq!(driver.end_attempt(passed(stage, 1)), None);
        assert_eq!((driver.decide(Ruling::Approved), driver.dispatched()), (stage, (next, 1)));
    }
    driver.end_attempt(sent_back(FeedbackKind::WrongType));
    assert_eq!(driver.end_attempt(passed(Stage::Clean, 1)).unwrap().1.stage, Stage::Explore);
    driver.end_attempt(sent_back(FeedbackKind::Leak));
    assert_eq!(driver.end_attempt(passed(Stage::Clean, 3)), None);
    // It was no signature, so the run can still be cancelled.
    assert_eq!((driver.decide(Ruling::Approved), driver.run.approved.clone()), (Stage::Clean, None));
    assert!(driver.send(Event::Cancel).is_some());
}

#[test]
fn a_fork_keeps_its_parents_approvals_and_stops_at_every_other_pause() {
    let mut parent = Driver::at(Stage::Plan);
    parent.run.pauses.insert(Pause::Plan);
    parent.end_attempt(passed(Stage::Plan, 1));
    parent.decide(Ruling::Approved);
    parent.dispatched();
    for stage in [Stage::Clean, Stage::Explore, Stage::Model] {
        parent.end_attempt(passed(stage, 1));
    }
    let mut fork = Driver { run: new_run(), now: 0 };
    let run = "parent".parse().unwrap();
    fork.run.inherit(&parent.run, &Inheritance { run, from: Stage::Interpret, keeps_split: true, answers: Vec::new() });
    fork.run.pauses.extend(Pause::ALL);
    fork.send(Event::Dispatch);
    assert_eq!([Ruling::Approved, Ruling::Approved].map(|ruling| fork.decide(ruling)), [Stage::Clean, Stage::Model]);
    assert_eq!(fork.dispatched(), (Stage::Interpret, 1));
}

#[test]
fn a_note_goes_back_to_its_stage_and_never_ahead() {
    for (wanted, reached) in [(Stage::Plan, Stage::Plan), (Stage::Clean, Stage::Clean), (Stage::Publish, Stage::Clean)]
    {
        let mut driver = Driver::at(Stage::Clean);
        driver.run.pauses.insert(Pause::Cleaning);
        driver.end_attempt(passed(Stage::Clean, 1));
        driver.decide(Ruling::ChangesRequested { feedback: Digest::of("note"), stage: wanted });
        assert_eq!((driver.dispatched(), driver.run.reroutes), ((reached, 2), 0));
    }
}
