//! The model against simpler ways to predict, and what acting on its flags would do.

use anyhow::Result;
use assay_contracts::appraisal::{Decision, Method, Rival};
use assay_contracts::modeling::{Evaluation, EvaluationDetail};
use assay_contracts::plan::Policy;

use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::format::{amount, capitalised, share, significant};
use crate::sections::Report;
use crate::{levels, wording};

/// A longer rule is left to the method section.
const MOST_ENTRIES: usize = 13;

fn outcome(rival: &Rival) -> &'static str {
    match (rival.beaten, rival.gain[1] < 0.0) {
        (true, _) => "Across all the held-back {data.noun}, the model was clearly better.",
        (_, true) => "Across all the held-back {data.noun}, the model was clearly worse.",
        _ => "Across all the held-back {data.noun}, the gap between the two could be chance.",
    }
}

impl Report<'_> {
    pub(super) fn against_rules(&self, evaluation: &Evaluation) -> Result<Option<Part>> {
        let result = |key: &str| match evaluation.detail {
            EvaluationDetail::Binary { .. } => {
                format!(
                    "In its top fifth {{model.{key}.score}} {{event.did}}, against {{model.top.rate}} in the model's."
                )
            }
            EvaluationDetail::Multiclass { .. } => {
                format!("It names {{model.{key}.score}} correctly, against the model's {{model.accuracy}}.")
            }
            EvaluationDetail::Regression { .. } => {
                format!("It misses by {{model.{key}.score}} on average, against the model's {{model.miss}}.")
            }
        };
        let mut blocks = Vec::new();
        if let Some(rule) = evaluation.rule() {
            let text =
                format!("The best one-column rule goes by {{model.rule.column}}. {} {}", result("rule"), outcome(rule));
            blocks.push(Block::Paragraph(self.say(&text)?));
            let is_long = matches!(&rule.method, Method::Lookup { entries, .. } if entries.len() > MOST_ENTRIES);
            match (rule.beaten, is_long) {
                (false, false) => blocks.extend(self.spelled_out(rule)),
                _ => blocks.push(Block::Note("The report sets the rule out under Method and provenance.".into())),
            }
        }
        if let Some(recent) = evaluation.recent_level() {
            let text = format!("Another simple way is {{model.recent.how}}. {} {}", result("recent"), outcome(recent));
            blocks.push(Block::Paragraph(self.say(&text)?));
        }
        let heading = match evaluation.unbeaten() {
            Some(_) => "It does not clearly beat a simple rule",
            None => "It beats the best simple rule",
        };
        Ok((!blocks.is_empty()).then(|| Part::titled(heading, blocks)))
    }

    /// All that is needed to apply a one-column rule by hand.
    pub(in crate::sections) fn spelled_out(&self, rule: &Rival) -> Option<Block> {
        let (plan, classes) = (&self.story.sources.plan, &self.story.sources.cleaned.classes);
        match &rule.method {
            Method::Lookup { column, entries } => {
                let what = match (entries.first()?.class.as_ref(), classes.len()) {
                    (None, _) => "Estimate".to_owned(),
                    (Some(class), 2) => format!("Chance of {}", wording::quoted(class)),
                    _ => "Likeliest".to_owned(),
                };
                let rows = entries.iter().map(|entry| {
                    let value = match &entry.class {
                        None => Text::number(entry.value, amount),
                        Some(_) if classes.len() == 2 => Text::number(entry.value, share),
                        Some(class) => Text::name(class).and("(").then(Text::number(entry.value, share)).then(")"),
                    };
                    Row::named(levels::label(&entry.level)).cell(value).rows(entry.rows)
                });
                let known = Heading::number(capitalised(&format!("{} learnt from", plan.row_noun)));
                Some(Block::Table(Table::new([Heading::text(column), Heading::number(what), known], rows)))
            }
            Method::Line { column, intercept, slope } => {
                let number = |value: f64| Text::number(value, |value| significant(value, 6));
                let start = Text::name(plan.target_name()).and("≈").and(number(*intercept));
                let rate = Text::from(if *slope < 0.0 { "−" } else { "+" }).and(number(slope.abs()));
                Some(Block::Paragraph(start.and(rate).and("×").and(Text::name(column))))
            }
            Method::RecentLevel { .. } => None,
        }
    }

    pub(super) fn acting_on_flags(&self, decision: &Decision) -> Result<Part> {
        let reason = match decision.policy {
            Some(Policy::Capacity { .. }) => {
                "That fits your capacity of {model.flag.capacity} {data.noun} in this file."
            }
            Some(Policy::Share { .. }) => "That fits your capacity of {model.flag.capacity} of {data.noun}.",
            Some(Policy::Costs { .. }) => {
                "That suits your costs: {model.flag.miss_cost} for a miss, and {model.flag.alarm_cost} for a false alarm."
            }
            None => "That flags about as many as there are {event.cases}, since you gave no capacity or costs.",
        };
        let mut rule = self.say(&format!(
            "Flag {{data.noun}} with a predicted chance of {{model.flag.threshold}} or more. {reason}"
        ))?;
        if self.story.sources.scored().is_some() {
            rule = rule.and("See the").and(Text::command("flag")).and("column of scored.csv.");
        }
        let mut blocks = vec![Block::Paragraph(rule)];
        if decision.precision.is_none() || decision.recall.is_none() {
            let text = "None of the {model.rows} held-back {data.noun} reached that chance, so all {model.flag.missed} \
                {event.cases} were missed.";
            blocks.push(Block::Paragraph(self.say(text)?));
        } else {
            let lines = [
                (
                    "Hits:",
                    "{model.flag.hits} of the {model.flag.rows} flagged in testing, or {model.flag.precision} ({model.flag.precision_interval}).",
                ),
                ("False alarms:", "the other {model.flag.false_alarms}."),
                (
                    "Misses:",
                    "{model.flag.missed} of the {model.events} {event.cases}, so it caught {model.flag.recall} ({model.flag.recall_interval}).",
                ),
            ];
            let lines = lines.map(|(name, text)| Ok(Text::strong(name).and(self.say(text)?)));
            blocks.push(Block::Bullets(lines.into_iter().collect::<Result<_>>()?));
        }
        if let Some(cost) = decision.cost {
            let verdict = if cost.saving.interval[0] > 0.0 {
                "The flags saved {model.flag.saving} ({model.flag.saving_interval})."
            } else {
                "The flags did not clearly save anything."
            };
            let text = format!(
                "Those mistakes cost {{model.flag.cost}}, against {{model.flag.cost_of_none}} for acting on none and \
                {{model.flag.cost_of_all}} for acting on all. {verdict}"
            );
            blocks.push(Block::Paragraph(self.say(&text)?));
        }
        let heading = match decision.precision.and(decision.recall) {
            Some(_) => {
                "Its flags are right {model.flag.precision} of the time, and catch {model.flag.recall} of {event.cases}"
            }
            None => "It flagged nothing in testing",
        };
        Ok(Part::titled(self.say(heading)?, blocks))
    }
}
