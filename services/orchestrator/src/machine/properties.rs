//! Drives the machine through a network that loses, repeats, delays and reorders, with workers that do anything.

use assay_contracts::approval::Ruling;
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::fork::Inheritance;
use assay_contracts::oversight::Pause;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tests::{failed, finished, new_run, passed, sent_back, working};
use super::*;

#[derive(Clone, Debug)]
enum Move {
    /// Hands over one message, which stays in the network to be handed over again.
    Repeat(usize),
    Deliver(usize),
    Lose(usize),
    Wait(Millis),
    Send(Event),
    /// An approval that nobody gave.
    Forge(u64),
    /// The tenant's policy gains a pause.
    Tighten(Pause),
    /// A fork from this stage, or from the first that has no output, takes the run's place.
    Fork(Stage),
}

fn moves() -> impl Strategy<Value = Move> {
    prop_oneof![
        60 => Just(Move::Send(Event::Dispatch)),
        120 => any::<usize>().prop_map(Move::Deliver),
        40 => any::<usize>().prop_map(Move::Repeat),
        6 => any::<usize>().prop_map(Move::Lose),
        6 => (0..150_000i64).prop_map(Move::Wait),
        4 => Just(Move::Send(Event::Resume)),
        4 => (0..60u64).prop_map(Move::Forge),
        3 => prop::sample::select(&Pause::ALL[..]).prop_map(Move::Tighten),
        2 => prop::sample::select(&Stage::ALL[..6]).prop_map(Move::Fork),
        1 => Just(Move::Send(Event::Cancel)),
    ]
}

struct World {
    run: Run,
    now: Millis,
    network: Vec<Event>,
    /// What workers and people do, in turn.
    whims: std::iter::Cycle<std::vec::IntoIter<u8>>,
    /// People stop deciding once the faults end, to show that the run comes to rest without them.
    people_are_present: bool,
    policy: Vec<Pause>,
    /// Every output that a person approved, in any version of the run.
    signed: Vec<Digest>,
    forks: u32,
}

impl World {
    fn apply(&mut self, event: &Event) {
        if *event == Event::Dispatch {
            self.run.pauses.extend(&self.policy);
        }
        let Some((run, effects)) = step(&self.run, event, self.now) else { return };
        assert!(!self.run.status().has_ended(), "an ended run changed");
        assert!(run.sequence >= self.run.sequence && run.history.starts_with(&self.run.history));
        let mut attempts: Vec<_> = run.history.iter().map(|done| (done.stage, done.attempt)).collect();
        attempts.sort();
        assert!(attempts.windows(2).all(|pair| pair[0] != pair[1]), "an attempt was counted twice");
        if run.status() == RunStatus::Published {
            assert!(self.signed.contains(&run.outputs[&Stage::Interpret]), "published without approval");
        }
        self.run = run;
        effects.into_iter().for_each(|effect| self.react(effect, *event == Event::Dispatch));
    }

    fn react(&mut self, effect: Effect, is_new: bool) {
        let whim = self.whims.next().expect("a cycle");
        match effect {
            Effect::Assign { attempt, task } => {
                let stage = task.stage;
                assert!(task.inputs.keys().all(|input| *input < stage), "a stale output was passed on");
                assert!(stage != Stage::Publish || self.signed.contains(&task.inputs[&Stage::Interpret]), "unsigned");
                let is_paused =
                    |made: &Stage| Pause::after(*made).is_some_and(|pause| self.run.pauses.contains(&pause));
                // Work that is sent again began before the policy last changed.
                for (made, input) in task.inputs.iter().filter(|(made, _)| is_paused(made) && is_new) {
                    assert!(stage == Stage::Publish || self.signed.contains(input), "slipped past the {made} pause");
                }
                let counted = self.run.history.iter().filter(|done| done.stage == stage).count() as u32;
                assert_eq!(attempt, counted + 1, "a pause spent an attempt");
                let outcome = match whim {
                    0 => failed(FailureCode::Rejected),
                    1 | 2 => failed(FailureCode::Unavailable),
                    3 => Outcome::Asked { question: Digest::of("question") },
                    4 if stage > Stage::Clean => sent_back(FeedbackKind::Redesign),
                    5..=7 if stage > Stage::Clean => sent_back(FeedbackKind::Leak),
                    8 => sent_back(FeedbackKind::ChangesRequested),
                    _ => passed(stage, attempt + 1000 * self.forks),
                };
                self.network.push(working(stage, attempt, if whim == 9 { "other" } else { "usual" }));
                // One kind of worker hangs for ever after picking its task up.
                self.network.extend((whim != 10).then(|| finished(stage, attempt, outcome)));
            }
            Effect::Oversee(Oversight::Open { request, kind, subject, .. }) => {
                self.network.push(Event::Signal(Signal::Opened { request }));
                let ruling = match (kind, whim % 16) {
                    _ if !self.people_are_present => return,
                    (_, 0) => Ruling::Expired,
                    (RequestKind::Question, _) => Ruling::Answered { answer: Digest::of("answer") },
                    (_, 1) => Ruling::Rejected { reason: None },
                    (_, 2) => Ruling::Edited { successor: "successor".parse().unwrap() },
                    (_, 3..=6) => Ruling::ChangesRequested {
                        feedback: Digest::of("note"),
                        stage: Stage::ALL[usize::from(whim) % 7],
                    },
                    _ => {
                        self.signed.push(subject.clone());
                        Ruling::Approved
                    }
                };
                self.network.push(Event::Signal(Signal::Decided { request, subject, ruling }));
            }
            Effect::Oversee(Oversight::Withdraw) | Effect::Abandon => {}
        }
    }

    fn make(&mut self, next: Move) {
        let held = self.network.len();
        match next {
            Move::Repeat(index) if held > 0 => self.apply(&self.network[index % held].clone()),
            Move::Deliver(index) if held > 0 => {
                let event = self.network.remove(index % held);
                self.apply(&event);
            }
            Move::Lose(index) if held > 0 => drop(self.network.remove(index % held)),
            Move::Repeat(_) | Move::Deliver(_) | Move::Lose(_) => {}
            Move::Wait(time) => {
                self.now += time;
                self.apply(&Event::Tick);
            }
            Move::Send(event) => self.apply(&event),
            Move::Tighten(pause) => self.policy.push(pause),
            Move::Fork(wanted) => {
                let unfinished = Stage::ALL.into_iter().find(|stage| !self.run.outputs.contains_key(stage));
                let (from, run) = (wanted.min(unfinished.unwrap_or(wanted)), "parent".parse().unwrap());
                let mut fork = new_run();
                fork.inherit(&self.run, &Inheritance { run, from, keeps_split: true, answers: Vec::new() });
                (self.run, self.forks) = (fork, self.forks + 1);
                self.network.clear();
            }
            Move::Forge(request) => {
                self.apply(&Event::Signal(Signal::Decided {
                    request,
                    subject: Digest::of("forged"),
                    ruling: Ruling::Approved,
                }));
            }
        }
    }

    /// Runs with no more faults, doing only what the dispatcher and the sweep would.
    fn settle(&mut self) {
        self.people_are_present = false;
        for _ in 0..2000 {
            match (&self.run.phase, self.run.phase.due_at()) {
                _ if !self.network.is_empty() => self.make(Move::Deliver(0)),
                (Phase::Queued { .. }, _) => self.apply(&Event::Dispatch),
                (_, Some(due)) => self.make(Move::Wait((due - self.now).max(0))),
                (_, None) => return,
            }
        }
    }
}

fn play(policy: Vec<Pause>, faults: Vec<Move>, whims: Vec<u8>) -> Run {
    let whims = whims.into_iter().cycle();
    let mut world = World {
        run: new_run(),
        now: 0,
        network: Vec::new(),
        whims,
        people_are_present: true,
        policy,
        signed: Vec::new(),
        forks: 0,
    };
    faults.into_iter().for_each(|next| world.make(next));
    world.settle();
    world.run
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_run_always_ends_or_waits_for_a_person_and_never_passes_a_pause_unapproved(
        policy in prop::sample::subsequence(Pause::ALL.to_vec(), 0..=5),
        faults in prop::collection::vec(moves(), 0..250),
        whims in prop::collection::vec(0..48u8, 1..24),
    ) {
        prop_assert_ne!(play(policy, faults, whims).status(), RunStatus::Running);
    }
}

/// The property would be empty if this world never got as far as publishing.
#[test]
fn the_simulated_world_can_publish() {
    let calm = [Move::Send(Event::Dispatch), Move::Deliver(0), Move::Repeat(0), Move::Deliver(0)];
    let run = play(Pause::ALL.to_vec(), calm.into_iter().cycle().take(120).collect(), vec![47]);
    assert_eq!((run.status(), run.cleared.len()), (RunStatus::Published, 3));
}
