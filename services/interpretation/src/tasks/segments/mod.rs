//! The report of a segmentation.

mod charts;
mod facts;
mod prose;
mod sections;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::caveat::Caveat;
use assay_contracts::exploration::FindingStatus;
use assay_contracts::outputs::Built;
use assay_contracts::result::{Analysis, FindingLine};
use assay_contracts::segmentation::{Segment, Segments, Trait};
use assay_contracts::stage::Stage;

use super::Telling;
use super::unfinished::Unfinished;
use crate::document::{Figure, Part, Section, Text};
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::sections::Report;
use crate::sources::Sources;

/// A trait nearer the average than this, in standard deviations, is not worth a sentence.
const NOTABLE: f64 = 0.3;

pub fn telling(sources: &Sources) -> Option<Box<dyn Telling + '_>> {
    Some(match &sources.built {
        Some(Built::Segments(found)) => Box::new(Portraits { sources, found }),
        _ => Box::new(Unfinished {
            work: "The search for segments",
            lack: "no segments",
            why: sources.last_failure(Stage::Model),
        }),
    })
}

struct Portraits<'a> {
    sources: &'a Sources,
    found: &'a Segments,
}

/// In `pattern`, `{.name}` is short for `{answer.N.name}`.
fn about(number: usize, pattern: &str) -> String {
    pattern.replace("{.", &format!("{{answer.{number}."))
}

/// Furthest from the average first.
fn ranked(segment: &Segment) -> Vec<&Trait> {
    let mut traits = Vec::from_iter(segment.traits.iter().filter(|one| one.value.is_some()));
    traits.sort_by(|one, other| other.distance.abs().total_cmp(&one.distance.abs()));
    traits
}

fn main_traits(segment: &Segment) -> Vec<&Trait> {
    ranked(segment).into_iter().filter(|one| one.distance.abs() >= NOTABLE).take(3).collect()
}

impl Portraits<'_> {
    fn numbered(&self) -> impl Iterator<Item = (&Segment, usize)> {
        self.found.segments.iter().zip(1..)
    }

    fn rows(&self) -> u64 {
        self.found.segments.iter().map(|segment| segment.rows).sum()
    }

    fn is_distinct(&self) -> bool {
        self.found.grouping().distinct
    }

    /// The number of the segment that is furthest from the average, among those that hold together.
    fn most_distinctive(&self) -> usize {
        let merit = |segment: &Segment| {
            segment.stability
                * main_traits(segment).iter().map(|one| one.distance.powi(2)).sum::<f64>()
                * (segment.rows as f64).sqrt()
        };
        self.numbered()
            .max_by(|(one, _), (other, _)| merit(one).total_cmp(&merit(other)))
            .map_or(1, |(_, number)| number)
    }
}

impl Telling for Portraits<'_> {
    fn add_evidence(&self, evidence: &mut Evidence) {
        self.add_facts(evidence);
    }

    fn narrative(&self, evidence: &Evidence) -> Narrative {
        self.first_screen(evidence)
    }

    fn has_skill(&self) -> bool {
        false
    }

    fn found_nothing(&self) -> bool {
        !self.is_distinct()
    }

    fn performance(&self, evidence: &Evidence) -> Result<Text> {
        self.verdict(evidence)
    }

    fn figures(&self, evidence: &Evidence) -> Result<Vec<Figure>> {
        [self.overview(evidence)]
            .into_iter()
            .chain(self.numbered().map(|(segment, number)| Ok(charts::profile(segment, number))))
            .collect()
    }

    fn sections(&self, report: &Report) -> Result<Vec<Section>> {
        self.body(report)
    }

    fn use_of_rows(&self, evidence: &Evidence) -> Result<Text> {
        Ok(evidence.fill(
            "The grouping was chosen without {data.held_back} {data.noun}, which were held back to see whether it appears \
            again. Then every row was assigned.",
        )?)
    }

    fn method(&self) -> Vec<Part> {
        vec![self.candidates()]
    }

    fn model_card(&self, report: &Report) -> Result<Vec<Section>> {
        self.card(report)
    }

    fn caveats(&self) -> Vec<Caveat> {
        self.found.caveats.clone()
    }

    fn complete(&self, report: &Report, analysis: &mut Analysis) -> Result<()> {
        for (segment, number) in self.numbered() {
            let text = Text::from(format!("{}.", self.claim(report, number)?.plain()))
                .and(self.portrait(report, segment, number)?);
            analysis.findings.push(FindingLine {
                columns: main_traits(segment).iter().map(|one| one.column.clone()).collect(),
                text: text.plain(),
                status: FindingStatus::Descriptive,
                effect: segment.rows as f64 / self.rows() as f64,
                interval: None,
                rows: segment.rows,
            });
        }
        Ok(())
    }

    fn attachments(&self) -> Vec<(&'static str, Digest)> {
        vec![("segments.csv", self.found.membership.clone())]
    }
}
