//! Sets the writer's prose beside the parts of the report that come from the gates alone.

mod data;
mod findings;
mod joins;
mod model;
mod provenance;
mod trust;

use anyhow::Result;
use assay_contracts::caveat::Caveat;
use assay_contracts::record::StepRecord;
use assay_contracts::stage::Stage;

use crate::charts::Charts;
use crate::document::{Block, Document, EvidenceRow, Part, Section, Text};
use crate::evidence::Evidence;
use crate::format::{count, sentence};
use crate::narrative::Prose;
use crate::story::Story;
use crate::{caveats, format};

pub struct Report<'a> {
    pub story: &'a Story<'a>,
    pub evidence: &'a Evidence,
    pub prose: &'a Prose,
    pub charts: &'a Charts,
    /// Every step of the run, this stage's included.
    pub steps: &'a [(Stage, StepRecord)],
}

impl Report<'_> {
    pub fn document(&self) -> Result<Document> {
        let sources = self.story.sources;
        let next = Part::titled("What to do next", vec![Block::Steps(self.prose.next_steps.clone())]);
        let section = |id, title, parts| Section { id, title, collapsed: false, parts };
        let mut sections = match &self.story.telling {
            Some(telling) => telling.sections(self)?,
            None => vec![
                section("findings", "Findings", self.findings()?),
                section("model", "The model in plain terms", self.model()?),
            ],
        };
        sections.extend([
            section("data", "What was done to the data", self.joins().into_iter().chain(self.data()?).collect()),
            section("caveats", "Caveats", self.caveat_parts()),
            Section { collapsed: true, ..section("method", "Method and provenance", self.provenance()) },
        ]);
        let mut summary = self.prose.summary.clone();
        if let Some(unanswered) = &sources.plan.unanswered {
            summary = summary.and(Text::strong("Not answered:")).and(sentence(unanswered));
        }
        let mut document = Document {
            subject: Text::from(sources.spec.dataset_name.as_str()).and(self.say("· {data.rows} {data.noun}")?),
            goal: sources.spec.goal.clone(),
            headline: self.prose.headline.clone(),
            summary,
            first_screen: vec![self.trust_part()?, next],
            lead_chart: self.charts.lead.and_then(|subject| self.charts.get(subject)).cloned(),
            sections,
            evidence: Vec::new(),
        };
        document.evidence = document.cited().into_iter().map(|anchor| self.evidence_row(anchor)).collect();
        Ok(document)
    }

    pub fn caveats(&self) -> Vec<Caveat> {
        let mut all = caveats::gather(self.story);
        all.extend(self.charts.are_undrawn().then(caveats::charts_failed));
        all.sort_by_key(|caveat| caveat.kind);
        all
    }

    pub fn say(&self, template: &str) -> Result<Text> {
        Ok(self.evidence.fill(template)?)
    }

    fn caveat_parts(&self) -> Vec<Part> {
        let items: Vec<Text> = self
            .caveats()
            .iter()
            .map(|caveat| caveat_line(&format!("{}.", caveats::title(caveat.kind)), caveat))
            .collect();
        let block =
            if items.is_empty() { Block::Paragraph("No check raised a caveat.".into()) } else { Block::Bullets(items) };
        vec![Part::untitled(vec![block])]
    }

    fn evidence_row(&self, anchor: usize) -> EvidenceRow {
        let fact = &self.evidence.facts[anchor];
        let mut outputs = self.story.sources.outputs.iter();
        let stage = outputs.find(|(_, digest)| **digest == fact.artifact).map_or("", |(stage, _)| stage.name());
        EvidenceRow {
            anchor,
            label: fact.label.clone(),
            value: fact.value.text.clone(),
            rows: count(fact.rows),
            artifact: format!("{stage} {}", fact.artifact.short()),
        }
    }
}

fn caveat_line(title: &str, caveat: &Caveat) -> Text {
    let line = Text::strong(title).and(sentence(&caveat.text));
    if caveat.columns.is_empty() || caveat.columns.iter().any(|name| caveat.text.contains(name.as_str())) {
        line
    } else {
        line.and(format!("({})", format::list_some(&caveat.columns, 6)))
    }
}
