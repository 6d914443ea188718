//! Method and provenance, for the analyst who signs.
//!
//! A step's `rejection` and the `failure` of a language model's candidate may hold invented numbers or raw data, so only
//! the fact of each is printed.

mod scores;

use assay_agent::check_free_text;
use assay_contracts::modeling::Modeled;
use assay_contracts::plan::{Metric, Role, Task, Topic};
use assay_contracts::record::{Proposer, StepRecord, Usage};
use assay_contracts::stage::{Outcome, Stage};
use serde::Serialize;

use super::Report;
use crate::document::{Block, Heading, Part, Table, Text};
use crate::format::{capitalised, count, counted, list, p_value, sentence, significant};
use crate::wording;

/// The name that `result.json` gives a variant, as words.
fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().replace('_', " ")
}

fn proposer(proposer: Proposer) -> String {
    match proposer {
        Proposer::Playbook => "playbook",
        Proposer::Model => "language model",
        Proposer::Person => "a person",
    }
    .to_owned()
}

impl Report<'_> {
    pub(super) fn provenance(&self) -> Vec<Part> {
        let candidates = self.story.sources.modeled.as_ref().map(|modeled| self.candidates(modeled));
        let own = self.story.telling.iter().flat_map(|telling| telling.method());
        let scores = self.story.sources.modeled.iter().flat_map(|modeled| self.held_back_scores(modeled));
        let parts = [self.tests(), Some(self.columns()), Some(self.work()), Some(self.digests())];
        [self.plan()]
            .into_iter()
            .chain(own)
            .chain(candidates)
            .chain(scores)
            .chain(parts.into_iter().flatten())
            .collect()
    }

    fn plan(&self) -> Part {
        let sources = self.story.sources;
        let (plan, split) = (&sources.plan, &sources.cleaned.split);
        let task = match (plan.task, &plan.positive) {
            (Task::Binary, Some(class)) => {
                format!("Predict whether {} is {}.", plan.target_name(), wording::quoted(class))
            }
            (Task::Regression, _) => format!("Estimate the number {}.", plan.target_name()),
            (Task::Forecast, _) => format!("Forecast {}.", plan.subject()),
            (Task::Explain, _) => format!("Break {} down.", plan.subject()),
            (Task::Segmentation, _) => format!("Group the {} by their traits.", plan.row_noun),
            _ => format!("Predict which of {} classes {} is.", sources.cleaned.classes.len(), plan.target_name()),
        };
        let mut lines = vec![task];
        if self.story.telling.is_none() {
            lines.push(format!(
                "A {} split, with seed {}: {} training rows in {} folds, and {} held back.",
                name_of(split.kind),
                sources.spec.options.seed,
                count(split.train_rows),
                split.folds,
                count(split.holdout_rows)
            ));
        }
        lines.extend(sources.answers.iter().filter(|answer| answer.topic != Topic::Budget).map(|answer| {
            let how = if answer.automatic { "--yes took the best option, unread" } else { "a person answered" };
            format!("The goal did not settle the {}; {how}: {}.", name_of(answer.topic), answer.choice)
        }));
        lines.extend(plan.assumptions.iter().map(|assumption| sentence(assumption)));
        Part::titled("Plan", vec![Block::Bullets(lines.into_iter().map(Text::from).collect())])
    }

    fn candidates(&self, modeled: &Modeled) -> Part {
        let metric = if modeled.metric == Metric::Rmse { "RMSE" } else { "log loss" };
        let names: Vec<&str> = self.story.sources.cleaned.columns.iter().map(|column| column.name.as_str()).collect();
        let rows = modeled.candidates.iter().map(|candidate| {
            let name = match candidate.proposer {
                Proposer::Playbook => &candidate.name,
                Proposer::Model | Proposer::Person => check_free_text(&candidate.name, &names)
                    .map_or("A language model's candidate", |()| &candidate.name),
            };
            [
                if candidate.name == modeled.chosen { format!("{name} (chosen)") } else { name.to_owned() },
                proposer(candidate.proposer),
                candidate.score.map_or("failed".to_owned(), |score| significant(score, 4)),
                candidate.code.short().to_owned(),
            ]
        });
        let score = Heading::number(format!("Cross-validated {metric}"));
        let table =
            Table::new([Heading::text("Candidate"), Heading::text("Proposed by"), score, Heading::text("Code")], rows);

        let built_in = modeled.candidates.iter().filter(|candidate| candidate.proposer == Proposer::Playbook);
        let failures = built_in.filter_map(|candidate| {
            Some(Block::Note(format!("{} was dropped: {}.", candidate.name, candidate.failure.as_ref()?).into()))
        });
        Part::titled("Candidate models", [Block::Table(table)].into_iter().chain(failures).collect())
    }

    fn tests(&self) -> Option<Part> {
        let tests = &self.story.sources.exploration.as_ref().filter(|exploration| !exploration.tests.is_empty())?.tests;
        let [columns, method, proposed] = ["Columns", "Test", "Proposed by"].map(Heading::text);
        let [rows, raw, adjusted] = ["Rows", "p", "Adjusted p"].map(Heading::number);
        let lines = tests.iter().map(|test| {
            let method =
                if test.held_back_only { format!("{}, on held-back rows", test.method) } else { test.method.clone() };
            [
                list(&test.columns),
                method,
                proposer(test.proposer),
                count(test.rows),
                p_value(test.p_value),
                p_value(test.p_adjusted),
            ]
        });
        let table = Table::new([columns, method, proposed, rows, raw, adjusted], lines);
        let note = "Holm's correction, at 5%, spans every test in this list.";
        Some(Part::titled("Tests", vec![Block::Paragraph(note.into()), Block::Table(table)]))
    }

    fn columns(&self) -> Part {
        let sources = self.story.sources;
        let [name, kind, role, range] = ["Column", "Type", "Role", "Range as read"].map(Heading::text);
        let [distinct, before, after] = ["Distinct", "Missing as read", "Missing after cleaning"].map(Heading::number);
        let rows = sources.cleaned.columns.iter().zip(&sources.profile.columns).map(|(column, read)| {
            let range = read.range.as_ref().filter(|_| !matches!(column.role, Role::Personal | Role::Identifier));
            let range = range.map(|range| format!("{} to {}", range.min, range.max)).unwrap_or_default();
            let [distinct, before, after] = [read.distinct, read.missing, column.missing].map(count);
            [column.name.clone(), name_of(column.kind), name_of(column.role), distinct, before, after, range]
        });
        Part::titled(
            "Columns",
            vec![Block::Table(Table::new([name, kind, role, distinct, before, after, range], rows))],
        )
    }

    fn work(&self) -> Part {
        let sources = self.story.sources;
        let same_step =
            |left: &(Stage, StepRecord), right: &(Stage, StepRecord)| left.0 == right.0 && left.1.name == right.1.name;
        let rows = self.steps.chunk_by(same_step).map(|proposals| {
            let (stage, first) = &proposals[0];
            let (used, refused): (Vec<_>, Vec<_>) =
                proposals.iter().map(|(_, step)| step).partition(|step| step.rejection.is_none());
            let mut proposers: Vec<String> = used.iter().map(|step| proposer(step.proposer)).collect();
            proposers.dedup();
            let took_over = refused.iter().any(|step| step.proposer == Proposer::Model) && proposers == ["playbook"];
            let used = match list(proposers) {
                _ if took_over => "playbook, which took over".to_owned(),
                nobody if nobody.is_empty() => "none".to_owned(),
                proposers => proposers,
            };
            [stage.name().to_owned(), first.name.clone(), used, count(refused.len() as u64)]
        });
        let [stage, step, used] = ["Stage", "Step", "Proposal used"].map(Heading::text);
        let mut blocks = vec![Block::Table(Table::new([stage, step, used, Heading::number("Turned down")], rows))];

        let rerouted = sources.feedback.iter().map(|feedback| {
            let columns =
                if feedback.columns.is_empty() { String::new() } else { format!(" ({})", list(&feedback.columns)) };
            format!(
                "{}{columns}: the run went back to the {} stage.",
                capitalised(&name_of(feedback.kind)),
                feedback.kind.destination()
            )
        });
        let failed = sources.history.iter().filter_map(|done| match &done.outcome {
            Outcome::Failed { failure } => {
                Some(format!("Attempt {} of the {} stage failed: {}.", done.attempt, done.stage, failure.code))
            }
            _ => None,
        });
        let events: Vec<Text> = rerouted.chain(failed).map(Text::from).collect();
        if !events.is_empty() {
            blocks.push(Block::Bullets(events));
        }
        blocks.push(Block::Paragraph(self.cost().into()));
        Part::titled("Who proposed each step", blocks)
    }

    fn cost(&self) -> String {
        let Some(model) = &self.story.sources.spec.model else {
            return "No language model was named, so the built-in playbook proposed every step and the run cost \
            nothing."
                .into();
        };
        let mut usage = Usage::default();
        self.story.sources.history.iter().for_each(|done| usage += done.usage);
        format!(
            "The language model was {model}. Before this text was written the run had made {} to it, at a recorded \
            cost of {} US dollars; \
            result.json has the final total.",
            counted(usage.llm_calls.into(), "request", "requests"),
            significant(usage.cost_usd, 3)
        )
    }

    fn digests(&self) -> Part {
        let sources = self.story.sources;
        let mut artifacts = vec![(sources.spec.dataset_name.clone(), &sources.spec.dataset)];
        artifacts.extend(sources.spec.related.iter().map(|file| (file.name.clone(), &file.dataset)));
        artifacts
            .extend(sources.outputs.iter().map(|(stage, digest)| (format!("Output of the {stage} stage"), digest)));
        artifacts.push(("Cleaning code".into(), &sources.cleaned.recipe.code));
        artifacts.push(("Log of changed cells".into(), &sources.cleaned.change_log));
        artifacts.push(("cleaned.parquet".into(), &sources.cleaned.tables.export));
        artifacts.extend(sources.modeled.iter().map(|modeled| ("Saved model".into(), &modeled.saved_model)));
        artifacts.extend(sources.scored().map(|scored| ("scored.csv".into(), scored)));
        for stage in sources.outputs.keys() {
            let version =
                sources.history.iter().rfind(|done| done.stage == *stage).and_then(|done| done.version.as_ref());
            artifacts.extend(version.map(|version| (format!("Prompts and toolkit of the {stage} stage"), version)));
        }
        let rows = artifacts.into_iter().map(|(name, digest)| [name, digest.to_string()]);
        let table = Table::new([Heading::text("Artifact"), Heading::text("SHA-256")], rows);
        let version = format!("Made by Assay {}.", env!("CARGO_PKG_VERSION"));
        Part::titled("Digests and versions", vec![Block::Table(table), Block::Paragraph(version.into())])
    }
}
