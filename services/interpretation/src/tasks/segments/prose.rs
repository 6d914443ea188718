//! The built-in wording of a segmentation's first screen, as templates over its facts.

use anyhow::Result;

use super::{Portraits, about};
use crate::document::Text;
use crate::evidence::Evidence;
use crate::narrative::Narrative;

/// The agreement, on resamples and on the held-back rows, needed to call segments stable.
const STABLE: f64 = 0.8;
const REPLICATED: f64 = 0.7;
const NAMED: usize = 3;

impl Portraits<'_> {
    pub(super) fn first_screen(&self, evidence: &Evidence) -> Narrative {
        let (headline, kind) = if self.is_distinct() {
            ("The {answer.rows} {data.noun} fall into {answer.count} groups, set apart by {answer.columns}", "groups")
        } else {
            let headline = "The {answer.rows} {data.noun} form no distinct groups, but can be cut into {answer.count} \
                convenient slices by {answer.columns}";
            (headline, "slices")
        };
        let count = self.found.segments.len();
        let sizes = (1..=count.min(NAMED)).map(|number| {
            about(number, if number == 1 { "{.name} ({.share} of {data.noun})" } else { "{.name} ({.share})" })
        });
        let which = if count > NAMED { "largest " } else { "" };
        let summary = format!("The {which}{kind} are: {}.", Vec::from_iter(sizes).join("; "));
        Narrative { headline: headline.to_owned(), summary, next_steps: self.steps(evidence), findings: Vec::new() }
    }

    fn steps(&self, evidence: &Evidence) -> Vec<String> {
        let pick = self.most_distinctive();
        let mut steps = Vec::new();
        if self.is_distinct() {
            steps.push(
                "Start with the most distinctive group ({.rows} {data.noun}: {.name}). Trial an approach made for it \
                on a random half.",
            );
            if evidence.has(&format!("answer.{pick}.rule")) {
                steps.push("To find them by hand, take those where {.rule}: {.precision} of those are in the group.");
            }
        } else {
            steps.push(
                "Use the slices only to organise work. Before treating a slice differently, trial that on a random \
                half, starting with the most distinctive ({.rows} {data.noun}: {.name}).",
            );
            steps.push("Add columns that say more about the {data.noun}, and look for groups again.");
        }
        steps.push("Look up where each of the {answer.rows} {data.noun} belongs in {answer.file}.");
        steps.into_iter().map(|step| about(pick, step)).collect()
    }

    pub(super) fn verdict(&self, evidence: &Evidence) -> Result<Text> {
        let is_stable =
            self.found.stability >= STABLE && self.found.replication.is_none_or(|share| share >= REPLICATED);
        let verdict = match (self.is_distinct(), is_stable) {
            (true, true) => "Distinct and stable enough to plan around.",
            (true, false) => "There are groups, but their borders are uncertain.",
            (false, _) => "Convenient slices, not natural groups.",
        };
        let separation = if self.is_distinct() {
            "The groups are clearer than chance would make them."
        } else {
            "Made-up data with no groups in it divides about as cleanly."
        };
        let replication = match self.found.replication {
            Some(_) => ", and {answer.replication} when redone on the {data.held_back} held back for testing.",
            None => ". Too few were held back to test it on them.",
        };
        let stability =
            "When the grouping is redone on random samples, {answer.stability} of {data.noun} keep their place";
        Ok(Text::strong(verdict).and(separation).and(evidence.fill(&format!("{stability}{replication}"))?))
    }
}
