//! `model-card.md`: what someone who is handed the model needs, without the rest of the report.

use anyhow::Result;
use assay_contracts::plan::Task;
use assay_contracts::wording::in_words;

use super::Report;
use crate::document::{Appendix, Block, Document, Heading, Part, Row, Section, Table, Text};
use crate::evidence::Origin;
use crate::format::{self, count, share};

impl Report<'_> {
    /// None if the run built no model, forecast or segments.
    pub fn model_card(&self) -> Result<Option<Document>> {
        let sources = self.story.sources;
        let own = match (&self.story.telling, &sources.modeled) {
            (Some(telling), _) => telling.model_card(self)?,
            (None, Some(_)) => self.predictor_card()?,
            (None, None) => Vec::new(),
        };
        if own.is_empty() {
            return Ok(None);
        }
        let section = |id, title, parts| Section::new(id, title, Origin::Record, parts);
        let mut sections = vec![
            section("purpose", "Purpose", vec![Part { heading: None, ..self.plan() }]),
            section("data", "Data", vec![Part { heading: None, ..self.rows()? }]),
        ];
        sections.extend(own);
        sections.extend([
            section("caveats", "Limits", self.caveat_parts()),
            section("provenance", "Provenance", vec![self.work(), self.digests()]),
        ]);
        sections.iter_mut().flat_map(|section| &mut section.parts).for_each(|part| part.figure = None);
        let what = match sources.plan.task {
            Task::Forecast => format!("a forecast of {}", sources.plan.target_name()),
            Task::Segmentation => format!("segments of {}", sources.plan.row_noun),
            _ => format!("predicting {}", sources.plan.target_name()),
        };
        Ok(Some(Document {
            subject: self.subject()?,
            goal: sources.spec.goal.clone(),
            headline: format!("Model card: {what}").into(),
            summary: "The report beside this card, report.html, links each of these numbers to its evidence.".into(),
            first_screen: vec![self.trust_part()?],
            lead_chart: None,
            sections,
            appendix: Appendix::default(),
        }))
    }

    fn predictor_card(&self) -> Result<Vec<Section>> {
        let sources = self.story.sources;
        let Some(modeled) = &sources.modeled else { return Ok(Vec::new()) };
        let rows = modeled.inputs.iter().map(|name| {
            let column = sources.cleaned.columns.iter().find(|column| column.name == *name);
            let reliance = self.story.skilled().and_then(|it| it.importance.iter().find(|one| one.column == *name));
            let range = sources.cleaned.recipe.seen.ranges.get(name).map(|ends| format::exact(ends));
            Row::named(name)
                .cell(column.map(|column| in_words(column.kind)).unwrap_or_default())
                .cell(range.unwrap_or_default())
                .cell(column.map(|column| count(column.missing)).unwrap_or_default())
                .number_or(reliance.map(|one| one.share), share, "")
        });
        let [name, kind, range] = ["Column", "Type", "Range seen"].map(Heading::text);
        let table = Table::new([name, kind, range, Heading::number("Missing"), Heading::number("Reliance")], rows);
        let inputs = vec![Part::untitled(vec![Block::Table(table.without_blanks())]), self.exclusions()];

        let evaluation = [self.candidates(modeled)].into_iter().chain(self.held_back_scores(modeled)).collect();
        let gives = if sources.cleaned.classes.is_empty() {
            "the estimate and the ends of its 90% range"
        } else {
            "the predicted class and each class's chance"
        };
        let mut usage = vec![Block::Paragraph(Text::command("assay predict DIR FILE").and(format!(
            "cleans a raw file as this run did, and prints {gives} for every row. DIR is the folder that holds this \
                card. The saved model was fitted again on all rows with a known outcome, the held-back ones included."
        )))];
        if sources.scored().is_some() {
            let text = "scored.csv ranks this file's rows, each scored by a model that did not learn from it.";
            usage.push(Block::Paragraph(text.into()));
        }
        if modeled.holds_model_code {
            let text = "The saved model holds code that a language model wrote. Open it only with assay predict, which \
                runs it in the sandbox.";
            usage.push(Block::Warning(text.into()));
        }
        Ok(vec![
            Section::new("inputs", "Inputs", Origin::Reliance, inputs),
            Section::new("evaluation", "Evaluation", Origin::Evaluation, evaluation),
            Section::new("model", "How it behaves", Origin::Evaluation, self.model()?),
            Section::new("scoring", "How to score with it", Origin::Record, vec![Part::untitled(usage)]),
        ])
    }
}
