//! Sets the writer's prose beside the parts of the report that come from the gates alone.

mod columns;
mod data;
mod figures;
mod findings;
mod joins;
mod model;
mod model_card;
mod provenance;
mod trust;

use anyhow::Result;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::record::StepRecord;
use assay_contracts::stage::Stage;

use crate::charts::Charts;
use crate::document::{Appendix, Block, Document, Part, Section, Text};
use crate::evidence::{self, Evidence, Origin};
use crate::format::sentence;
use crate::narrative::Prose;
use crate::story::Story;
use crate::{caveats, format};

/// In the list of caveats, milder kinds are set in plain text.
const MILDEST_IN_AMBER: CaveatKind = CaveatKind::NoSkill;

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
        let mut sections = Vec::from_iter(self.figures()?);
        sections.extend(match &self.story.telling {
            Some(telling) => telling.sections(self)?,
            None => vec![
                Section::new("findings", "Findings", Origin::Findings, self.findings()?),
                Section::new("model", "The model in plain terms", Origin::Evaluation, self.model()?),
            ],
        });
        let data = self.joins().into_iter().chain(self.data()?).collect();
        sections.extend([
            Section::new("data", "What was done to the data", Origin::Cleaning, data),
            Section::new("caveats", "Caveats", Origin::Record, self.caveat_parts()),
            Section::new("method", "Method and provenance", Origin::Record, self.provenance()).collapsed(),
            Section::new("columns", "Columns", Origin::Reading, self.column_cards()).collapsed(),
        ]);
        let mut summary = self.prose.summary.clone();
        if let Some(unanswered) = &sources.plan.unanswered {
            summary = summary.and(Text::strong("Not answered:")).and(sentence(unanswered));
        }
        let mut document = Document {
            subject: self.subject()?,
            goal: sources.spec.goal.clone(),
            headline: self.prose.headline.clone(),
            summary,
            first_screen: vec![self.trust_part()?, next],
            lead_chart: self.charts.lead.and_then(|subject| self.charts.get(subject)).cloned(),
            sections,
            appendix: Appendix::default(),
        };
        evidence::link(&mut document, sources, self.evidence, &self.caveats());
        Ok(document)
    }

    fn subject(&self) -> Result<Text> {
        let spec = &self.story.sources.spec;
        let subject = Text::name(&spec.dataset_name).and(self.say("· {data.rows} {data.noun}")?);
        Ok(match &spec.supersedes {
            Some(ancestor) => subject.and("· supersedes run").and(Text::command(ancestor.run.as_str())),
            None => subject,
        })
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

    /// Caveats of one kind share its title.
    fn caveat_parts(&self) -> Vec<Part> {
        let caveats = self.caveats();
        if caveats.is_empty() {
            return vec![Part::untitled(vec![Block::Paragraph("No check raised a caveat.".into())])];
        }
        let mut blocks = Vec::new();
        for run in caveats.chunk_by(|left, right| left.kind == right.kind) {
            let title = format!("{}.", caveats::title(run[0].kind));
            let as_block = if run[0].kind <= MILDEST_IN_AMBER { Block::Warning } else { Block::Paragraph };
            if let [only] = run {
                blocks.push(as_block(caveat_line(&title, only)));
            } else {
                blocks.push(as_block(Text::strong(title)));
                blocks.push(Block::Bullets(run.iter().map(caveat_text).collect()));
            }
        }
        vec![Part::untitled(blocks)]
    }
}

fn caveat_line(title: &str, caveat: &Caveat) -> Text {
    Text::strong(title).and(caveat_text(caveat))
}

fn caveat_text(caveat: &Caveat) -> Text {
    let line = Text::from(sentence(&caveat.text));
    if caveat.columns.is_empty() || caveat.columns.iter().any(|name| caveat.text.contains(name.as_str())) {
        line
    } else {
        line.and(format!("({})", format::list_some(&caveat.columns, 6)))
    }
}
