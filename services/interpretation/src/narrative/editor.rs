//! A second model reads the sentences that passed the gate. It can only object: none of its words is printed.

use assay_contracts::llm::Tier;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Narrative;
use super::briefing::{meaning, text};
use super::draft::{Draft, Line, Slot};
use super::rounds::Question;
use crate::evidence::{Evidence, Piece};
use crate::story::Story;

pub const PROMPT: &str = include_str!("../../prompts/editor.md");
const LONGEST_OBJECTION: usize = 400;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// Empty when every sentence is supported.
    faults: Vec<Fault>,
    /// The part of the goal that the answer ignores. Null when the goal is answered.
    #[serde(default)]
    unanswered: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fault {
    /// The sentence's number.
    sentence: usize,
    /// What it says that its facts do not, in one sentence.
    problem: String,
}

fn clipped(words: &str) -> String {
    words.trim().chars().take(LONGEST_OBJECTION).collect()
}

impl Review {
    /// Fails the new sentences that it objects to, and gives what it finds unanswered.
    pub fn apply(self, draft: &mut Draft) -> Option<String> {
        for fault in self.faults {
            let line = fault.sentence.checked_sub(1).and_then(|at| draft.lines.get_mut(at));
            if let Some(line) = line.filter(|line| awaits_review(line)) {
                line.fail(format!("the editor objects: {}", clipped(&fault.problem)));
            }
        }
        // A model that must fill every field says "none" in many ways.
        let is_empty = |words: &String| {
            ["", "null", "none", "no", "nothing", "n/a"].contains(&words.to_lowercase().trim_end_matches('.'))
        };
        self.unanswered.as_deref().map(clipped).filter(|words| !is_empty(words))
    }
}

pub fn awaits_review(line: &Line) -> bool {
    line.is_new && line.passes()
}

/// `page` is what would be printed now.
pub fn question(round: u32, draft: &Draft, page: &Narrative, story: &Story, evidence: &Evidence) -> Question {
    let read = |template: &String| evidence.fill(template).map(|text| text.plain()).unwrap_or_default();
    let sentences = draft.lines.iter().zip(1..).filter(|(line, _)| awaits_review(line)).map(|(line, number)| {
        let mut facts: Vec<Value> = Vec::new();
        for piece in evidence.parse(&line.template).unwrap_or_default() {
            if let Piece::Fact { fact, .. } = piece
                && fact.key != "data.noun"
            {
                facts.push(json!([text(fact), meaning(fact)]));
            }
        }
        let mut sentence =
            json!({"number": number, "place": line.slot.to_string(), "text": read(&line.template), "facts": facts});
        if let Slot::Claim(at) | Slot::Text(at) = line.slot {
            let finding = story.shown[at].finding;
            sentence["status"] = json!(finding.status);
            sentence["counts_held_back_rows_only"] = json!(finding.held_back_only);
            sentence["within_other_columns"] = json!(finding.adjusted.as_ref().map(|adjusted| adjusted.standing));
        }
        sentence
    });
    let context = json!({
        "goal": story.sources.spec.goal,
        "declared_unanswered": story.sources.plan.unanswered,
        "found_nothing": story.found_nothing(),
        "answer": {"headline": read(&page.headline), "summary": read(&page.summary)},
        "sentences": Vec::from_iter(sentences),
    });
    Question {
        step: format!("editor: review {round}"),
        tier: Tier::Cheap,
        prompt: PROMPT,
        context,
        task: json!({"round": round}),
    }
}
