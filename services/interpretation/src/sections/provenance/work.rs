//! Who proposed each step, and what the language model saw and cost.

use assay_contracts::record::{Proposer, StepRecord, Usage};
use assay_contracts::spec::Privacy;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::wording::in_words;

use super::proposer;
use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::format::{capitalised, counted, list, significant};
use crate::sections::Report;

/// The steps of one stage that went the same way.
struct Line<'a> {
    stage: Stage,
    used: String,
    names: Vec<&'a str>,
    turned_down: u64,
}

/// Without the number of its part or round: "test each input, part 2".
fn kind_of_step(name: &str) -> &str {
    name.trim_end_matches(|last: char| last.is_ascii_digit() || last == ' ').trim_end_matches(", part")
}

fn whose(proposals: &[(Stage, StepRecord)]) -> String {
    let (used, refused): (Vec<_>, Vec<_>) =
        proposals.iter().map(|(_, step)| step).partition(|step| step.rejection.is_none());
    let mut proposers = Vec::from_iter(used.iter().map(|step| step.proposer));
    proposers.sort();
    proposers.dedup();
    match proposers[..] {
        [] => "none".to_owned(),
        [Proposer::Playbook] if refused.iter().any(|step| step.proposer == Proposer::Model) => {
            "playbook, which took over".to_owned()
        }
        _ => list(proposers.into_iter().map(proposer)),
    }
}

impl Report<'_> {
    pub(in crate::sections) fn work(&self) -> Part {
        let sources = self.story.sources;
        let rerouted = sources.feedback.iter().map(|feedback| {
            let columns =
                if feedback.columns.is_empty() { String::new() } else { format!(" ({})", list(&feedback.columns)) };
            let kind = capitalised(&in_words(feedback.kind));
            format!("{kind}{columns}: the run went back to the {} stage.", feedback.destination())
        });
        let failed = sources.history.iter().filter_map(|done| match &done.outcome {
            Outcome::Failed { failure } => {
                Some(format!("Attempt {} of the {} stage failed: {}.", done.attempt, done.stage, failure.code))
            }
            _ => None,
        });
        let events: Vec<Text> = rerouted.chain(failed).map(Text::from).collect();
        let mut blocks = vec![Block::Paragraph(self.cost()), Block::Table(self.steps_table())];
        blocks.extend(sources.spec.supersedes.iter().map(|ancestor| {
            Block::Paragraph(
                Text::from("This version supersedes run").and(Text::command(ancestor.run.as_str())).then(".").and(
                    match ancestor.changed.as_slice() {
                        [] => "It took up that run's work where it stopped.".to_owned(),
                        changed => {
                            format!("It differs in: {}.", list(changed.iter().map(|name| name.replace('_', " "))))
                        }
                    },
                ),
            )
        }));
        if sources.spec.model.is_some() && !sources.spec.options.replay.is_empty() {
            let text =
                "This run is a replay: no language model was asked, and its replies come from a supplied record.";
            blocks.push(Block::Paragraph(text.into()));
        }
        blocks.extend((!events.is_empty()).then_some(Block::Bullets(events)));
        Part::titled("Who proposed each step", blocks)
    }

    fn steps_table(&self) -> Table {
        let mut lines: Vec<Line> = Vec::new();
        for proposals in self.steps.chunk_by(|left, right| left.0 == right.0 && left.1.name == right.1.name) {
            let (stage, name, used) = (proposals[0].0, kind_of_step(&proposals[0].1.name), whose(proposals));
            let at = lines.iter().position(|line| line.stage == stage && line.used == used).unwrap_or_else(|| {
                lines.push(Line { stage, used, names: Vec::new(), turned_down: 0 });
                lines.len() - 1
            });
            let line = &mut lines[at];
            line.turned_down += proposals.iter().filter(|(_, step)| step.rejection.is_some()).count() as u64;
            if !line.names.contains(&name) {
                line.names.push(name);
            }
        }
        lines.sort_by_key(|line| line.stage);
        let rows = lines.into_iter().map(|line| {
            Row::named(line.stage.name())
                .cell(Text::name(line.names.join("; ")))
                .cell(line.used)
                .count(line.turned_down)
        });
        let [stage, steps, used] = ["Stage", "Steps", "Proposal used"].map(Heading::text);
        Table::new([stage, steps, used, Heading::number("Turned down")], rows)
    }

    fn cost(&self) -> Text {
        let sources = self.story.sources;
        let Some(model) = &sources.spec.model else {
            return "No language model was named, so no data was sent to one and the run cost nothing.".into();
        };
        let privacy = sources.spec.options.privacy;
        let saw = match privacy {
            Privacy::Schema => "the goal and the columns' names, types and counts, but no value",
            Privacy::Masked => "values from the data, with tokens in place of the personal data that was detected",
            Privacy::Full => "values from the data, with nothing replaced",
        };
        let mut usage = Usage::default();
        sources.history.iter().for_each(|done| usage += done.usage);
        Text::from("The language model was")
            .and(Text::name(model))
            .then(format!(". The privacy level was “{}”: it could see {saw}.", in_words(privacy)))
            .and(format!(
                "Before this text was written the run had made {} to it, at a recorded cost of",
                counted(usage.llm_calls.into(), "request", "requests")
            ))
            .and(Text::number(usage.cost_usd, |cost| significant(cost, 3)))
            .and("US dollars; result.json has the final total.")
    }
}
