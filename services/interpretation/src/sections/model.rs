//! The model in plain terms: what it reads, which way each input points, where it errs, and when not to use it.

mod rules;

use anyhow::Result;
use assay_contracts::modeling::{Direction, Evaluation, EvaluationDetail, Modeled};
use assay_contracts::plan::SplitKind;

use super::Report;
use crate::charts::Subject;
use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::evidence::{Origin, curves};
use crate::format::{capitalised, list_some};
use crate::story::inputs_by_weight;
use crate::wording;

/// A wider table of mistakes is unreadable; the chart's table still covers every class.
const MAX_CONFUSION_CLASSES: usize = 8;

impl Report<'_> {
    pub(super) fn model(&self) -> Result<Vec<Part>> {
        let Some(modeled) = &self.story.sources.modeled else {
            return Ok(vec![Part::untitled(vec![Block::Paragraph("No model was built. The caveats say why.".into())])]);
        };
        let (evaluation, performance) = (&modeled.evaluation, self.charts.below_the_lead(Subject::Performance));
        if !evaluation.beats_baseline {
            let text = "The best model that was tried did not clearly beat a plain guess on the {model.rows} held-back \
                {data.noun}. Its predictions should not be used, and what it leans on may be noise, so that is not \
                shown.";
            return Ok(vec![
                Part::titled("No model is worth using", vec![Block::Paragraph(self.say(text)?)]).beside(performance),
            ]);
        }
        let chart = |subject| self.charts.get(subject);
        let parts = [
            self.against_rules(evaluation)?.map(|part| part.beside(chart(Subject::Rivals))),
            evaluation.decision().map(|decision| self.acting_on_flags(decision)).transpose()?,
            Some(self.what_it_reads(modeled)?.beside(chart(Subject::Importance)).traced_to(Origin::Reliance)),
            self.directions(modeled)?.map(|part| part.beside(chart(Subject::Effects))),
            Some(Part::titled("Where it goes wrong", self.errors(evaluation)?).beside(performance)),
            Some(Part::titled("When not to use it", vec![self.limits(evaluation)?]).beside(chart(Subject::Periods))),
        ];
        Ok(parts.into_iter().flatten().collect())
    }

    fn what_it_reads(&self, modeled: &Modeled) -> Result<Part> {
        let reads = if modeled.inputs.len() == 1 {
            "It reads one column:".into()
        } else {
            self.say("It reads {model.inputs} columns:")?
        };
        let note =
            "Columns that carry the same information share the credit, so this order can differ from the findings'.";
        let blocks = vec![
            Block::Paragraph(reads.and(format!("{}.", list_some(inputs_by_weight(modeled), 12)))),
            Block::Note(note.into()),
        ];
        let has_lead = self.evidence.has("input.1.column");
        Ok(Part::titled(
            self.say(if has_lead { "It relies most on {input.1.column}" } else { "What it reads" })?,
            blocks,
        ))
    }

    fn directions(&self, modeled: &Modeled) -> Result<Option<Part>> {
        let mut lines = Vec::new();
        for (rank, input, curve) in curves(modeled) {
            let what = match &curve.class {
                None => "the estimate".to_owned(),
                Some(_) if self.story.sources.cleaned.classes.len() == 2 => "the chance".to_owned(),
                Some(class) => format!("the chance of {}", wording::quoted(class)),
            };
            let is_ordered = curve.points.iter().all(|point| point.position.is_some());
            let course = match input.direction.filter(|_| is_ordered) {
                Some(Direction::Up) => "rises from {.least.value} {.least.at} to {.most.value} {.most.at}",
                Some(Direction::Down) => "falls from {.most.value} {.most.at} to {.least.value} {.least.at}",
                _ => "ranges from {.least.value} {.least.at} to {.most.value} {.most.at}",
            };
            let step = if curve.step.is_some() { ": about {.step.change} for each step of {.step.size}" } else { "" };
            let text = self.say(&format!("{course}{step}.").replace("{.", &format!("{{input.{rank}.")))?;
            lines.push(Text::strong(format!("{}:", capitalised(&wording::column(&input.column)))).and(what).and(text));
        }
        let note = "Each is changed alone, over its usual values. This shows how the model responds, not what a real \
            change would bring.";
        Ok((!lines.is_empty()).then(|| {
            Part::titled("Which way each input points", vec![Block::Bullets(lines), Block::Note(note.into())])
        }))
    }

    fn errors(&self, evaluation: &Evaluation) -> Result<Vec<Block>> {
        let mut blocks = self.weak_slices(evaluation)?;
        let sentences = [
            (
                "model.confused.rows",
                "Its commonest mistake is to take {model.confused.actual} for {model.confused.named}: \
                {model.confused.rows} of the {model.rows} held-back {data.noun}.",
            ),
            (
                "model.within_one",
                "It comes within one point for {model.within_one} of {data.noun} ({model.within_one_interval}), against \
                {model.baseline_within_one} by always giving the safest rating.",
            ),
            (
                "model.miss_when_low",
                "It misses by {model.miss_when_low} on average in the fifth of {data.noun} with the lowest estimates, \
                and by {model.miss_when_high} in the fifth with the highest.",
            ),
            (
                "model.coverage",
                "Each estimate comes with a range that should hold the true {data.target} nine times in ten. In \
                testing, it did for {model.coverage} of {data.noun} ({model.coverage_interval}).",
            ),
            (
                "model.calibration.predicted",
                if evaluation.calibration.as_ref().is_some_and(|calibration| calibration.poor_band.is_some()) {
                    "Do not take its chances at face value: where it said {model.calibration.predicted}, that came true \
                    for {model.calibration.actual} of {model.calibration.rows} {data.noun}."
                } else {
                    "Its chances showed no clear bias. Where they were highest it said {model.calibration.predicted}, \
                    and that came true for {model.calibration.actual} of {model.calibration.rows} {data.noun}."
                },
            ),
        ];
        for (_, template) in sentences.into_iter().filter(|(needs, _)| self.evidence.has(needs)) {
            blocks.push(Block::Paragraph(self.say(template)?));
        }
        let classes = &self.story.sources.cleaned.classes;
        match &evaluation.detail {
            EvaluationDetail::Multiclass { .. } if !self.evidence.has("model.confused.rows") => {
                let text = "It made no mistake on the {model.rows} held-back {data.noun}. Expect some on new ones.";
                blocks.insert(0, Block::Paragraph(self.say(text)?));
            }
            EvaluationDetail::Multiclass { confusion, .. } if classes.len() <= MAX_CONFUSION_CLASSES => {
                let named = classes.iter().map(|class| Heading::number(format!("Named {class}")));
                let row = |(class, row): (&String, &Vec<u64>)| {
                    row.iter().copied().fold(Row::named(class), Row::count).resting_on(row.iter().sum())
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

    fn weak_slices(&self, evaluation: &Evaluation) -> Result<Vec<Block>> {
        if evaluation.weak_slices.is_empty() {
            return Ok(vec![Block::Paragraph(
                self.say("The test found no group of {data.noun} with clearly more error.")?,
            )]);
        }
        let pattern = match evaluation.detail {
            EvaluationDetail::Regression { .. } => {
                "{.who}: it misses by {.error} on average across {.rows} tested, against {.elsewhere} for the rest."
            }
            _ => "{.who}: it is wrong for {.error} of the {.rows} tested, against {.elsewhere} of the rest.",
        };
        let line = |rank: usize| self.say(&pattern.replace("{.", &format!("{{model.weak.{rank}.")));
        Ok(vec![Block::Bullets((1..=evaluation.weak_slices.len()).map(line).collect::<Result<_>>()?)])
    }

    fn limits(&self, evaluation: &Evaluation) -> Result<Block> {
        let mut lines = Vec::new();
        if let EvaluationDetail::Multiclass { recall, .. } = &evaluation.detail {
            let classes = |wanted: fn(Option<f64>) -> bool| {
                let all = self.story.sources.cleaned.classes.iter().zip(recall);
                let found = all.filter(|(_, recall)| wanted(recall.map(|recall| recall.value)));
                Some(list_some(found.map(|(class, _)| wording::quoted(class)), 5)).filter(|names| !names.is_empty())
            };
            let never = classes(|recall| recall == Some(0.0));
            lines.extend(never.map(|names| format!("To find {names}: it recognised none of them in testing.").into()));
            let untested = classes(|recall| recall.is_none());
            lines.extend(
                untested.map(|names| format!("To find {names}: none was held back, so that is untested.").into()),
            );
        }
        let time = match self.story.sources.cleaned.split.kind {
            SplitKind::Time if evaluation.drift.worsens => {
                "Without retraining. Its errors grew even within the test period."
            }
            SplitKind::Time => "Long after the end of this file. It was tested only on the file's latest period.",
            _ => "After conditions change. It was not tested on a later period, so check it against fresh results.",
        };
        lines.extend([
            self.say("On {data.noun} unlike those in this file, or with values outside the ranges seen here.")?,
            time.into(),
            "To decide what to change. It learnt what goes together, not what causes what.".into(),
        ]);
        Ok(Block::Bullets(lines))
    }
}
