//! The stage graph: how far each stage has got, and each way that the run went back.

use askama::Template;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};

use crate::web::names;

/// Signing is no stage, but has its place before publishing.
const SIGNING: usize = 7;

#[derive(Template)]
#[template(path = "web/run/stages.html")]
pub struct StageGraph {
    nodes: Vec<Node>,
    returns: Vec<Return>,
}

struct Node {
    name: &'static str,
    /// `done`, `working`, `waiting`, `stopped` or `ahead`.
    state: &'static str,
    note: String,
    /// Of its latest attempt.
    address: Option<String>,
}

/// `from` and `to` are places among the nodes, from 1.
#[derive(Debug, PartialEq)]
struct Return {
    from: usize,
    to: usize,
    reasons: Vec<&'static str>,
}

fn place(stage: Stage) -> usize {
    if stage == Stage::Publish { SIGNING + 1 } else { stage as usize + 1 }
}

pub fn reason(kind: FeedbackKind) -> &'static str {
    match kind {
        FeedbackKind::WrongType => "wrong type",
        FeedbackKind::Leak => "leak",
        FeedbackKind::Redesign => "new plan",
        FeedbackKind::ChangesRequested => "changes",
    }
}

impl StageGraph {
    pub fn of(run: &RunView) -> Self {
        let mut nodes = Vec::from(Stage::ALL.map(|stage| node(run, stage)));
        nodes.insert(SIGNING - 1, signing(run));
        Self { nodes, returns: returns(&run.history, run.stage) }
    }

    fn name_at(&self, place: &usize) -> &'static str {
        self.nodes[place - 1].name
    }
}

fn node(run: &RunView, stage: Stage) -> Node {
    let own = Vec::from_iter(run.history.iter().enumerate().filter(|(_, attempt)| attempt.stage == stage));
    let (latest, is_last) =
        (own.last().map(|(_, attempt)| *attempt), run.history.last().is_some_and(|last| last.stage == stage));
    let has_failed = latest.is_some_and(|attempt| matches!(attempt.outcome, Outcome::Failed { .. }));
    let (state, note) = match run.status {
        RunStatus::Running if run.stage == Some(stage) && own.is_empty() => ("working", "at work".to_owned()),
        RunStatus::Running if run.stage == Some(stage) => ("working", format!("attempt {}", own.len() + 1)),
        RunStatus::AwaitingAnswer if is_last => ("waiting", "question".to_owned()),
        RunStatus::AwaitingApproval if is_last && stage != Stage::Interpret => ("waiting", "to approve".to_owned()),
        RunStatus::Rejected | RunStatus::Expired if is_last && stage != Stage::Interpret => {
            ("stopped", run.status.to_string())
        }
        _ if run.outputs.contains_key(&stage) => match latest {
            Some(attempt) if attempt.inherited => ("done", "reused".to_owned()),
            _ if own.len() > 1 => ("done", format!("{} attempts", own.len())),
            _ => ("done", String::new()),
        },
        _ if has_failed => ("stopped", "failed".to_owned()),
        _ => ("ahead", String::new()),
    };
    let address = own.last().map(|(position, _)| format!("/runs/{}/steps/{}", run.id, position + 1));
    Node { name: names::stage(stage), state, note, address }
}

fn signing(run: &RunView) -> Node {
    let is_drafted = run.outputs.contains_key(&Stage::Interpret);
    let (state, note) = match run.status {
        RunStatus::AwaitingApproval if is_drafted => ("waiting", "to sign"),
        RunStatus::Rejected | RunStatus::Expired if is_drafted => ("stopped", run.status.name()),
        _ if run.stage == Some(Stage::Publish) || run.history.iter().any(|done| done.stage == Stage::Publish) => {
            ("done", "")
        }
        _ => ("ahead", ""),
    };
    let address = (state == "waiting").then(|| format!("/runs/{}/decision", run.id));
    Node { name: "Sign", state, note: note.to_owned(), address }
}

/// A stage that passed is followed by itself or an earlier one only when a person asked for changes.
fn returns(history: &[AttemptSummary], now_at: Option<Stage>) -> Vec<Return> {
    let following = history.iter().skip(1).map(|attempt| Some(attempt.stage)).chain([now_at]);
    let mut returns: Vec<Return> = Vec::new();
    for (attempt, next) in history.iter().zip(following).filter(|(attempt, _)| !attempt.inherited) {
        let (from, to, kind) = match (&attempt.outcome, next) {
            (Outcome::SentBack { kind, .. }, _) => (place(attempt.stage), place(kind.destination()), *kind),
            (Outcome::Passed { .. }, Some(next)) if next <= attempt.stage => {
                let from = if attempt.stage == Stage::Interpret { SIGNING } else { place(attempt.stage) };
                (from, place(next), FeedbackKind::ChangesRequested)
            }
            _ => continue,
        };
        match returns.iter_mut().find(|known| (known.from, known.to) == (from, to)) {
            Some(known) if known.reasons.contains(&reason(kind)) => {}
            Some(known) => known.reasons.push(reason(kind)),
            None if to < from => returns.push(Return { from, to, reasons: vec![reason(kind)] }),
            None => {}
        }
    }
    returns
}

#[cfg(test)]
mod tests {
    use assay_contracts::Digest;
    use serde_json::{Value, json};

    use super::*;

    fn attempt(stage: &str, outcome: &Value) -> AttemptSummary {
        let usage = json!({"llm_calls": 0, "executions": 0, "cost_usd": 0.0});
        let attempt = json!({"stage": stage, "attempt": 1, "outcome": outcome, "proposer": "playbook", "usage": usage});
        serde_json::from_value(attempt).unwrap()
    }

    #[test]
    fn each_way_back_is_drawn_once_and_a_question_or_a_retry_is_none() {
        let digest = Digest::of("");
        let (passed, asked) =
            (json!({"type": "passed", "output": digest}), json!({"type": "asked", "question": digest}));
        let back = |kind| json!({"type": "sent_back", "kind": kind, "feedback": digest});
        let failed = json!({"type": "failed", "failure": {"code": "unavailable"}});
        let history = [
            attempt("plan", &asked),
            attempt("plan", &passed),
            attempt("clean", &passed),
            attempt("explore", &back("wrong_type")),
            attempt("clean", &passed),
            attempt("explore", &back("leak")),
            attempt("clean", &failed),
            attempt("clean", &passed),
            attempt("interpret", &passed),
        ];
        let expected = [
            Return { from: 4, to: 3, reasons: vec!["wrong type", "leak"] },
            Return { from: SIGNING, to: 6, reasons: vec!["changes"] },
        ];
        assert_eq!(returns(&history, Some(Stage::Interpret)), expected);
        assert_eq!(returns(&history, Some(Stage::Publish)), expected[..1]);
    }
}
