//! The writing loop, with scripted replies.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use assay_agent::{StageError, Unanswered};
use assay_contracts::llm::Tier;
use assay_contracts::record::{Proposer, StepRecord};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fixtures::members;
use crate::charts::Charts;
use crate::evidence::{self, Evidence};
use crate::narrative::{self, Desk, GOAL_MISSED, Prose, Question};
use crate::playbook;
use crate::sections::Report;
use crate::story::Story;

/// Gives its replies in turn, and is down once they run out.
#[derive(Default)]
struct Script {
    replies: Mutex<VecDeque<Value>>,
    questions: Mutex<Vec<Question>>,
    steps: Mutex<Vec<StepRecord>>,
    hides_values: bool,
}

impl Desk for Script {
    fn has_writer(&self) -> bool {
        !self.hides_values
    }

    async fn put<T: JsonSchema + DeserializeOwned + Send>(
        &self,
        question: Question,
    ) -> Result<Result<T, Unanswered>, StageError> {
        self.questions.lock().unwrap().push(question);
        Ok(match self.replies.lock().unwrap().pop_front() {
            Some(reply) => serde_json::from_value(reply).map_err(|error| Unanswered::Malformed(error.to_string())),
            None => Err(Unanswered::Final("down".to_owned())),
        })
    }

    fn note(&self, step: StepRecord) {
        self.steps.lock().unwrap().push(step);
    }
}

struct Outcome {
    prose: Prose,
    trust: String,
    evidence: Evidence,
    questions: Vec<Question>,
    steps: Vec<StepRecord>,
}

impl Outcome {
    fn used(&self, step: &str) -> Vec<Proposer> {
        self.steps.iter().filter(|own| own.name == step && own.rejection.is_none()).map(|own| own.proposer).collect()
    }

    fn reason(&self) -> &str {
        self.questions.iter().find_map(|question| question.task["rejected"]["reason"].as_str()).unwrap()
    }
}

fn follow(script: Script) -> Outcome {
    let run = members();
    let story = &Story::new(&run);
    let mut evidence = evidence::gather(story);
    let polled = pin!(narrative::write(&script, story, &mut evidence)).poll(&mut Context::from_waker(Waker::noop()));
    let Poll::Ready(Ok(prose)) = polled else { panic!("no prose was written") };
    let charts = &Charts::plan(story, &evidence).unwrap();
    let trust = Report { story, evidence: &evidence, prose: &prose, charts, steps: &[] }.trust().unwrap().plain();
    Outcome {
        prose,
        trust,
        evidence,
        questions: script.questions.into_inner().unwrap(),
        steps: script.steps.into_inner().unwrap(),
    }
}

fn with(replies: impl IntoIterator<Item = Value>) -> Outcome {
    follow(Script { replies: Mutex::new(replies.into_iter().collect()), ..Script::default() })
}

/// The playbook's narrative with some fields replaced.
fn draft(fields: Value) -> Value {
    let run = members();
    let story = Story::new(&run);
    let mut draft = json!(playbook::narrative(&story, &evidence::gather(&story)));
    fields.as_object().unwrap().iter().for_each(|(name, field)| draft[name] = field.clone());
    draft
}

fn content() -> Value {
    json!({"faults": []})
}

fn objection(sentence: usize) -> Value {
    json!({"faults": [{"sentence": sentence, "problem": "Say that 99% left."}]})
}

fn mends(replacements: &[(usize, &str)]) -> Value {
    json!({"replacements": Vec::from_iter(replacements.iter().map(|(sentence, text)| json!({"sentence": sentence, "text": text})))})
}

#[test]
fn a_sound_draft_takes_one_call_to_each_and_its_formulas_become_evidence() {
    let headline = "Basic members lapse at {ratio(finding.1.highest.rate, overall.rate)} the usual rate.";
    let done = with([draft(json!({"headline": headline})), content()]);
    assert_eq!(done.prose.headline.plain(), "Basic members lapse at 2 times the usual rate");
    assert_eq!(Vec::from_iter(done.questions.iter().map(|question| question.tier)), [Tier::Strong, Tier::Cheap]);
    assert_eq!(done.questions[0].task["playbook_design"], draft(json!({})));
    let read = &done.questions[1].context["sentences"][0];
    assert!(
        read["text"] == done.prose.headline.plain() && read["facts"][0][1].as_str().unwrap().contains("divided by")
    );
    assert!(done.evidence.facts.last().unwrap().key.starts_with("derived.ratio"));
    assert!(done.steps.iter().all(|step| step.proposer == Proposer::Model && step.rejection.is_none()));
}

#[test]
fn a_failed_sentence_goes_back_and_those_that_passed_are_kept() {
    let first = draft(json!({"summary": "We saw {data.rows} members. Forty left. Most are rich. Plans vary."}));
    let second = mends(&[(2, "Overwritten."), (3, "Of them, {overall.rate} lapsed."), (4, "All are rich.")]);
    let done = with([
        first,
        objection(4),
        second,
        json!({"faults": [{"sentence": 4, "problem": "No."}, {"sentence": 5, "problem": "Late."}]}),
    ]);
    assert!(
        done.reason().starts_with("sentence 3 (summary): \"Forty\"")
            && done.reason().contains("4 (summary): the editor")
    );
    assert_eq!(done.prose.summary.plain(), "We saw 1,200 members. Of them, 25% lapsed. Plans vary.");
    assert_eq!(done.questions.len(), 4);
    assert_eq!(done.steps.iter().filter(|step| step.name == "narrative: dropped sentences").count(), 1);
}

#[test]
fn what_leans_on_a_dropped_sentence_goes_with_it() {
    let summary = "Forty left. That is {ratio(finding.1.highest.rate, overall.rate)} as many. Plans vary.";
    let steps = ["Call forty members. In testing, {overall.rate} lapsed.", "Ask members why they left"];
    let done = with([draft(json!({"summary": summary, "next_steps": steps})), content()]);
    assert_eq!(done.prose.summary.plain(), "Plans vary.");
    assert_eq!(Vec::from_iter(done.prose.next_steps.iter().map(|step| step.plain())), ["Ask members why they left."]);
    assert!(!done.evidence.facts.iter().any(|fact| fact.key.starts_with("derived.")));
}

#[test]
fn the_playbook_fills_each_needed_place_and_the_record_says_so() {
    let first = draft(json!({"headline": "Up 87%", "summary": "Plans vary.", "next_steps": [], "findings": []}));
    let (done, plain) = (with([first, content(), mends(&[(1, "Up eighty")])]), with([]));
    assert_eq!((done.prose.writer, done.prose.summary.plain().as_str()), (Proposer::Model, "Plans vary."));
    assert_eq!(done.prose.headline, plain.prose.headline);
    assert_eq!((&done.prose.next_steps, &done.prose.findings), (&plain.prose.next_steps, &plain.prose.findings));
    for place in ["headline", "next steps", "claim of finding 2", "text of finding 1"] {
        assert_eq!(done.used(&format!("narrative: {place}")), [Proposer::Playbook], "{place}");
    }
}

#[test]
fn an_overlong_summary_loses_its_end() {
    let sentence = "Members come and go as they please, in all sorts of weather. ";
    let done = with([draft(json!({"summary": sentence.repeat(6)})), content()]);
    assert!(done.reason().contains("over 55 words"));
    assert_eq!(done.prose.summary.plain(), sentence.repeat(4).trim());
}

#[test]
fn an_editor_that_is_down_or_babbles_blocks_nothing() {
    let first = draft(json!({"headline": "Basic members lapse"}));
    for editor in [
        None,
        Some(json!("Sure!")),
        Some(objection(0)),
        Some(objection(999)),
        Some(json!({"faults": [], "unanswered": "None."})),
    ] {
        let done = with([first.clone()].into_iter().chain(editor));
        assert_eq!((done.prose.headline.plain().as_str(), done.questions.len()), ("Basic members lapse", 2));
        assert!(!done.prose.misses_goal);
    }
}

#[test]
fn an_unanswered_goal_is_mended_or_stated_in_fixed_words() {
    let (first, missed) =
        (draft(json!({"headline": "Members come and go"})), json!({"faults": [], "unanswered": "Who, at 99%?"}));
    let better = mends(&[(1, "Look at {finding.1.highest.who}")]);
    let mended = with([first.clone(), missed.clone(), better.clone(), content()]);
    assert!(mended.reason().contains("Who, at 99%?") && !mended.trust.contains(GOAL_MISSED));
    assert_eq!(mended.prose.headline.plain(), "Look at members with plan “Basic”");

    let refused = with([first.clone(), missed.clone(), mends(&[(1, "Up 87%")])]);
    assert_eq!(refused.prose.headline.plain(), "Members come and go");
    for done in [refused, with([first, missed.clone(), better, missed])] {
        assert!(done.trust.contains(GOAL_MISSED) && !done.trust.contains("99%"), "{}", done.trust);
    }
}

#[test]
fn a_writer_with_nothing_usable_leaves_the_playbooks_report() {
    let lie = json!({"headline": "Up 87%", "summary": "Up 87%", "next_steps": ["Up 87%"], "findings": []});
    let hidden = follow(Script { hides_values: true, ..Script::default() });
    assert!(hidden.questions.is_empty());
    for (replies, calls) in [(vec![], 1), (vec![json!(1); 9], 2), (vec![lie, mends(&[(1, "Up 88%")])], 2)] {
        let done = with(replies);
        assert_eq!((done.questions.len(), done.used("narrative")), (calls, vec![Proposer::Playbook]));
        assert_eq!((&done.prose.headline, &done.prose.summary), (&hidden.prose.headline, &hidden.prose.summary));
    }
}

#[test]
fn the_first_facts_are_enough_for_the_first_screen() {
    let done = with([]);
    let Question { context, task, .. } = &done.questions[0];
    let keys = Vec::from_iter(context["evidence"].as_array().unwrap().iter().map(|fact| fact[0].as_str().unwrap()));
    let design = &task["playbook_design"];
    let first_screen = format!("{}{}{}", design["headline"], design["summary"], design["next_steps"]);
    for reference in first_screen.split('{').skip(1) {
        assert!(keys[..20].contains(&reference.split('}').next().unwrap()), "{reference}");
    }
    assert!(!keys.iter().any(|key| key.ends_with(".short")));
}
