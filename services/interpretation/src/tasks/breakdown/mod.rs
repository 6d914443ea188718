//! The report of a breakdown.

mod charts;
mod counts;
mod facts;
mod prose;
mod sections;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::breakdown::{Breakdown, Slice, Sought, View};
use assay_contracts::caveat::Caveat;
use assay_contracts::exploration::FindingStatus;
use assay_contracts::outputs::Explored;
use assay_contracts::plan::Aggregate;
use assay_contracts::result::{Analysis, FindingLine};
use assay_contracts::stage::Stage;

use super::Telling;
use super::unfinished::Unfinished;
use crate::document::{Figure, Part, Section, Text};
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::sections::Report;
use crate::sources::Sources;

/// A smaller table cannot tell a gap from chance, and its rows may be totals, so its largest gap is simply stated.
const MANY_ROWS: u64 = 100;

pub fn telling(sources: &Sources) -> Option<Box<dyn Telling + '_>> {
    Some(match &sources.explored {
        Some(Explored::Breakdown(found)) => Box::new(Account { sources, found }),
        _ => Box::new(Unfinished {
            work: "The breakdown",
            lack: "no segments and no totals",
            why: sources.last_failure(Stage::Explore),
        }),
    })
}

struct Account<'a> {
    sources: &'a Sources,
    found: &'a Breakdown,
}

/// A segment that the report has a finding about.
struct Topic<'a> {
    /// The prefix of its facts.
    key: String,
    slice: &'a Slice,
    view: Option<&'a View>,
}

impl Topic<'_> {
    /// In `pattern`, `{.name}` is short for this topic's fact of that name.
    fn about(&self, pattern: &str) -> String {
        pattern.replace("{.", &format!("{{{}.", self.key))
    }
}

impl<'a> Account<'a> {
    /// The leaders, then the views that tell of another segment.
    fn topics(&self) -> Vec<Topic<'a>> {
        let Breakdown { leaders, views, .. } = self.found;
        let is_same = |slice: &Slice, view: &View| slice.conditions == view.lead.conditions;
        // A later leader is told in full by its view, rather than without the rows that it ceded.
        let led = leaders.iter().map(|slice| match views.iter().find(|view| is_same(slice, view)) {
            Some(view) => (&view.lead, Some(view)),
            None => (slice, None),
        });
        let others = views.iter().filter(|view| !leaders.iter().any(|slice| is_same(slice, view)));
        let mut all = Vec::from_iter(led.chain(others.map(|view| (&view.lead, Some(view)))));
        if let Some(later) = all.get_mut(1..) {
            later.sort_by(|(one, _), (other, _)| self.weight(other).total_cmp(&self.weight(one)));
        }
        let topic = |((slice, view), number)| Topic { key: format!("answer.{number}"), slice, view };
        all.into_iter().zip(1_usize..).map(topic).collect()
    }

    /// How much is at stake in a segment.
    fn weight(&self, slice: &Slice) -> f64 {
        let (own, whole) = (&slice.amounts, &self.found.whole);
        let by_size = whole.contribution * own.rows as f64 / whole.rows as f64;
        (own.contribution - if matches!(self.found.sought, Sought::Low | Sought::High) { by_size } else { 0.0 }).abs()
    }

    fn is_mean(&self) -> bool {
        self.found.aggregate == Aggregate::Mean
    }

    /// Whether figures are means to be compared, rather than amounts that add up.
    fn compares_means(&self) -> bool {
        self.is_mean() && self.found.sought != Sought::Change
    }
}

impl Telling for Account<'_> {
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
        self.found.leaders.first().is_none_or(|first| !first.stands_out && self.found.whole.rows >= MANY_ROWS)
    }

    fn performance(&self, evidence: &Evidence) -> Result<Text> {
        self.verdict(evidence)
    }

    fn figures(&self, evidence: &Evidence) -> Result<Vec<Figure>> {
        self.charts(evidence)
    }

    fn sections(&self, report: &Report) -> Result<Vec<Section>> {
        self.body(report)
    }

    fn use_of_rows(&self, evidence: &Evidence) -> Result<Text> {
        Ok(evidence.fill(match self.found.periods {
            Some(_) => "The figures count the {answer.rows} {data.noun} in {answer.earlier} and {answer.later}.",
            None => {
                "The figures count all {answer.rows} {data.noun} that have a value; nothing was sampled or held back."
            }
        })?)
    }

    fn method(&self) -> Vec<Part> {
        vec![self.how_it_was_done()]
    }

    fn caveats(&self) -> Vec<Caveat> {
        self.found.caveats.clone()
    }

    fn complete(&self, report: &Report, analysis: &mut Analysis) -> Result<()> {
        for topic in self.topics() {
            let Slice { conditions, amounts, others, .. } = topic.slice;
            let text = format!("{}. {}", self.claim(&topic, report.evidence), self.detail(&topic, report.evidence));
            let columns = conditions.iter().map(|condition| &condition.column).chain(&self.sources.plan.target);
            let gap = amounts.value.zip(others.value).map(|(own, others)| own - others);
            analysis.findings.push(FindingLine {
                columns: columns.cloned().collect(),
                text: report.say(&text)?.plain(),
                status: FindingStatus::Descriptive,
                effect: gap.filter(|_| self.compares_means()).unwrap_or(amounts.contribution),
                interval: None,
                rows: amounts.rows,
            });
        }
        Ok(())
    }

    fn attachments(&self) -> Vec<(&'static str, Digest)> {
        vec![("breakdown.csv", self.found.table.clone())]
    }
}
