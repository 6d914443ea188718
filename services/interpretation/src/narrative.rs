//! The part of the report that a writer proposes.

mod briefing;
mod draft;
mod editor;
mod rounds;

use assay_contracts::record::Proposer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::editor::PROMPT as EDITOR_PROMPT;
#[cfg(test)]
pub use self::rounds::{Desk, Question};
pub use self::rounds::{PROMPT, write};
use crate::document::Text;
use crate::evidence::Evidence;
use crate::gate::{Gate, Place};
use crate::story::Story;

const MAX_STEPS: usize = 3;
/// The editor's own words are never printed.
pub const GOAL_MISSED: &str = "A language model that checked this answer found that it may not fully meet the goal.";

/// Every text is a template: prose with references such as {data.rows} in place of numbers and names.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Narrative {
    /// One claim that answers the goal, with no full stop.
    pub headline: String,
    /// Two or three short sentences that back the headline.
    pub summary: String,
    /// One to three things to do next, the most useful first.
    pub next_steps: Vec<String>,
    /// One entry for each finding in the context, in the same order.
    pub findings: Vec<FindingText>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingText {
    /// The finding's heading: a claim, with no full stop.
    pub claim: String,
    /// The comparison, with its counts.
    pub text: String,
}

/// A [`Narrative`] that passed the gate, with its references filled in.
pub struct Prose {
    pub headline: Text,
    pub summary: Text,
    pub next_steps: Vec<Text>,
    /// The claim and text of each finding that is shown.
    pub findings: Vec<(Text, Text)>,
    /// The model, if any of its sentences is printed.
    pub writer: Proposer,
    /// The editor found the goal unanswered, and the writer did not mend that.
    pub misses_goal: bool,
}

pub struct Writing<'a> {
    pub story: &'a Story<'a>,
    pub evidence: &'a Evidence,
}

impl Writing<'_> {
    /// The last check on all that is printed, whoever wrote it. The error lists every text that failed.
    pub fn check(&self, narrative: &Narrative, writer: Proposer) -> Result<Prose, String> {
        let (gate, shown) = (Gate { story: self.story, evidence: self.evidence }, &self.story.shown);
        let mut faults = Vec::new();
        if !(1..=MAX_STEPS).contains(&narrative.next_steps.len()) {
            faults.push(format!("next_steps: give from 1 to {MAX_STEPS}"));
        }
        if narrative.findings.len() != shown.len() {
            faults.push(format!("findings: give exactly {}, one for each in the context", shown.len()));
        }
        let mut check = |field: String, template: &str, place| {
            gate.check(template, place).map_err(|reason| faults.push(format!("{field}: {reason}"))).unwrap_or_default()
        };
        let headline = check("headline".into(), &narrative.headline, Place::Headline);
        let summary = check("summary".into(), &narrative.summary, Place::Summary);
        let steps = narrative.next_steps.iter().take(MAX_STEPS).enumerate();
        let next_steps = steps.map(|(at, step)| check(format!("next_steps[{at}]"), step, Place::Step)).collect();
        let mut findings = Vec::new();
        for (at, (written, own)) in narrative.findings.iter().zip(shown).enumerate() {
            let claim = check(format!("findings[{at}].claim"), &written.claim, Place::Claim(own));
            findings.push((claim, check(format!("findings[{at}].text"), &written.text, Place::Finding(own))));
        }
        if faults.is_empty() {
            Ok(Prose { headline, summary, next_steps, findings, writer, misses_goal: false })
        } else {
            Err(faults.join("\n"))
        }
    }
}
