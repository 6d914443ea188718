//! The part of the report that a writer proposes, as a step of the agent loop.

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict};
use assay_contracts::record::Proposer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::document::Text;
use crate::evidence::Evidence;
use crate::gate::{Gate, Place};
use crate::story::Story;
use crate::{caveats, playbook};

pub const PROMPT: &str = include_str!("../prompts/narrative.md");
const MAX_STEPS: usize = 3;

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
    pub writer: Proposer,
}

pub struct Writing<'a> {
    pub story: &'a Story<'a>,
    pub evidence: &'a Evidence,
}

impl Writing<'_> {
    /// The error lists every text that failed, so that one more round can mend them all.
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
            Ok(Prose { headline, summary, next_steps, findings, writer })
        } else {
            Err(faults.join("\n"))
        }
    }

    fn context(&self) -> Value {
        let (story, sources) = (self.story, self.story.sources);
        let is_offered =
            |key: &str| !story.others.iter().any(|other| key.starts_with(&format!("finding.{}.", other.number)));
        let facts = self.evidence.facts.iter().filter(|fact| is_offered(&fact.key) && !fact.key.starts_with("figure."));
        let facts = facts.map(|fact| {
            let trend = fact.value.trend.map(|trend| if trend.is_gt() { "rises" } else { "falls" });
            let trend = trend.map(|trend| format!("; the outcome {trend} as it rises")).unwrap_or_default();
            json!([fact.key, fact.value.text.replace('\u{2060}', ""), format!("{}{trend}", fact.label)])
        });
        let findings = story.shown.iter().map(|shown| {
            json!({"facts": format!("finding.{}", shown.number), "columns": shown.finding.columns,
            "status": shown.finding.status})
        });
        json!({
            "goal": sources.spec.goal,
            "task": sources.plan.task,
            "unanswered": sources.plan.unanswered,
            "model_has_skill": story.has_skill(),
            "found_nothing": story.found_nothing(),
            "ranked_list": sources.scored().is_some(),
            "findings": Vec::from_iter(findings),
            "evidence": Vec::from_iter(facts),
            "caveats": Vec::from_iter(caveats::gather(story).into_iter().map(|caveat| caveat.text)),
            "approver_notes": Vec::from_iter(sources.approver_notes()),
        })
    }
}

impl Craft for Writing<'_> {
    type Design = Narrative;
    type Product = Prose;

    fn step(&self) -> String {
        "narrative".to_owned()
    }

    fn brief(&self) -> Brief {
        Brief { design_instructions: PROMPT, code_instructions: None, context: self.context(), ..Brief::default() }
    }

    fn playbook(&self) -> (Narrative, Option<String>) {
        (playbook::narrative(self.story, self.evidence), None)
    }

    async fn execute(&self, proposal: &Proposal<Narrative>) -> Result<Verdict<Prose>, StageError> {
        Ok(self.check(&proposal.design, proposal.proposer).map_or_else(Verdict::Redesign, Verdict::Pass))
    }
}
