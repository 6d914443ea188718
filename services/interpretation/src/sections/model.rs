//! The model in plain terms: what it reads, where it errs, and when not to use it.

use anyhow::Result;
use assay_contracts::modeling::{EvaluationDetail, Modeled};
use assay_contracts::plan::SplitKind;

use super::Report;
use crate::charts::Subject;
use crate::document::{Block, Heading, Part, Table, Text};
use crate::format::{count, list, list_some};

/// A wider table of mistakes is unreadable; the chart's table still covers every class.
const MAX_CONFUSION_CLASSES: usize = 8;

impl Report<'_> {
    pub(super) fn model(&self) -> Result<Vec<Part>> {
        let Some(modeled) = &self.story.sources.modeled else {
            return Ok(vec![Part::untitled(vec![Block::Paragraph("No model was built. The caveats say why.".into())])]);
        };
        let chart = self.charts.below_the_lead(Subject::Performance);
        if !modeled.evaluation.beats_baseline {
            let text = "The best model that was tried did not clearly beat a plain guess on the {model.rows} held-back \
                {data.noun}. Its predictions should not be used, and what it leans on may be noise, so that is not \
                shown.";
            return Ok(vec![
                Part::titled("No model is worth using", vec![Block::Paragraph(self.say(text)?)]).beside(chart),
            ]);
        }
        Ok(vec![
            self.what_it_reads(modeled)?.beside(self.charts.get(Subject::Importance)),
            Part::titled("Where it goes wrong", self.errors(modeled)?).beside(chart),
            Part::titled("When not to use it", vec![Block::Bullets(self.limits()?)]),
        ])
    }

    fn what_it_reads(&self, modeled: &Modeled) -> Result<Part> {
        let names = list_some(&modeled.inputs, 12);
        let reads = if modeled.inputs.len() == 1 {
            "It reads one column:".into()
        } else {
            self.say("It reads {model.inputs} columns:")?
        };
        let mut blocks = Vec::new();

        let inputs = (1..).map_while(|rank| self.evidence.get(&format!("input.{rank}.column")));
        let (rising, falling): (Vec<_>, Vec<_>) = inputs
            .filter(|fact| fact.value.trend.is_some())
            .partition(|fact| fact.value.trend.is_some_and(|trend| trend.is_gt()));
        let output = if self.evidence.has("model.miss") { "estimate" } else { "score" };
        let mut directions = Text::default();
        for (facts, way) in [(rising, "up"), (falling, "down")] {
            if !facts.is_empty() {
                let names = list(facts.iter().map(|fact| &fact.value.text));
                directions = directions.and(format!("Higher values of {names} move its {output} {way}."));
            }
        }
        if !directions.0.is_empty() {
            blocks.push(Block::Paragraph(directions));
        }
        blocks.push(Block::Paragraph(reads.and(format!("{names}."))));
        let note =
            "Columns that carry the same information share the credit, so this order can differ from the findings'.";
        blocks.push(Block::Note(note.into()));
        let has_lead = self.evidence.has("input.1.column");
        Ok(Part::titled(
            self.say(if has_lead { "It relies most on {input.1.column}" } else { "What it reads" })?,
            blocks,
        ))
    }

    fn errors(&self, modeled: &Modeled) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        let mut say = |needs: &str, template: &str| -> Result<()> {
            if self.evidence.has(needs) {
                blocks.push(Block::Paragraph(self.say(template)?));
            }
            Ok(())
        };
        say(
            "model.top.hits",
            "Suppose you act on the top fifth of its ranking. In testing, that was {model.top.rows} {data.noun}: \
            {model.top.hits} {event.did}, and {model.top.false_alarms} did not. It missed {model.top.missed} of the \
            {model.events} {event.cases}.",
        )?;
        say(
            "model.confused.rows",
            "Its commonest mistake is to take {model.confused.actual} for {model.confused.named}: \
            {model.confused.rows} of the {model.rows} held-back {data.noun}.",
        )?;
        say(
            "model.miss_when_low",
            "It misses by {model.miss_when_low} on average in the fifth of {data.noun} with the lowest estimates, \
            and by {model.miss_when_high} in the fifth with the highest.",
        )?;
        say(
            "model.coverage",
            "Each estimate comes with a range that should hold the true {data.target} nine times in ten. In testing, \
            it did for {model.coverage} of {data.noun}.",
        )?;
        let classes = &self.story.sources.cleaned.classes;
        match &modeled.evaluation.detail {
            EvaluationDetail::Multiclass { .. } if !self.evidence.has("model.confused.rows") => {
                let text = "It made no mistake on the {model.rows} held-back {data.noun}. Expect some on new ones.";
                blocks.push(Block::Paragraph(self.say(text)?));
            }
            EvaluationDetail::Multiclass { confusion, .. } if classes.len() <= MAX_CONFUSION_CLASSES => {
                let named = classes.iter().map(|class| Heading::number(format!("Named {class}")));
                let row = |(class, row): (&String, &Vec<u64>)| {
                    [class.clone()].into_iter().chain(row.iter().copied().map(count)).collect()
                };
                blocks.push(Block::Table(Table {
                    columns: [Heading::text("Really")].into_iter().chain(named).collect(),
                    rows: classes.iter().zip(confusion).map(row).collect(),
                }));
            }
            _ => {}
        }
        Ok(blocks)
    }

    fn limits(&self) -> Result<Vec<Text>> {
        let time = match self.story.sources.cleaned.split.kind {
            SplitKind::Time => "Long after the end of this file. It was tested only on the file's latest period.",
            _ => "After conditions change. It was not tested on a later period, so check it against fresh results.",
        };
        Ok(vec![
            self.say("On {data.noun} unlike those in this file, or with values outside the ranges seen here.")?,
            time.into(),
            "To decide what to change. It learnt what goes together, not what causes what.".into(),
        ])
    }
}
