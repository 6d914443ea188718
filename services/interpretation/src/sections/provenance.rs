//! Method and provenance, for the analyst who signs.
//!
//! A step's `rejection` and the `failure` of a language model's candidate may hold invented numbers or raw data, so only
//! the fact of each is printed.

mod scores;
mod work;

use assay_agent::check_free_text;
use assay_contracts::modeling::Modeled;
use assay_contracts::plan::{Metric, Task, Topic};
use assay_contracts::record::Proposer;
use assay_contracts::wording::in_words;

use super::Report;
use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::evidence::Origin;
use crate::format::{count, list, p_value, sentence, significant};
use crate::wording;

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
        let parts = [self.tests(), self.derived_columns(), Some(self.work()), Some(self.digests())];
        [self.plan()]
            .into_iter()
            .chain(own)
            .chain(candidates)
            .chain(scores)
            .chain(parts.into_iter().flatten())
            .collect()
    }

    pub(super) fn plan(&self) -> Part {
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
                in_words(split.kind),
                sources.spec.options.seed,
                count(split.train_rows),
                split.folds,
                count(split.holdout_rows)
            ));
        }
        lines.extend(sources.answers.iter().filter(|answer| answer.topic != Topic::Budget).map(|answer| {
            let how = if answer.automatic { "--yes took the best option, unread" } else { "a person answered" };
            format!("The goal did not settle the {}; {how}: {}.", in_words(answer.topic), answer.choice)
        }));
        lines.extend(plan.assumptions.iter().map(|assumption| sentence(assumption)));
        Part::titled("Plan", vec![Block::Bullets(lines.into_iter().map(Text::from).collect())])
            .traced_to(Origin::Cleaning)
    }

    pub(super) fn candidates(&self, modeled: &Modeled) -> Part {
        let metric = if modeled.metric == Metric::Rmse { "RMSE" } else { "log loss" };
        let names: Vec<&str> = self.story.sources.cleaned.columns.iter().map(|column| column.name.as_str()).collect();
        let rows = modeled.candidates.iter().map(|candidate| {
            let name = match candidate.proposer {
                Proposer::Playbook => &candidate.name,
                Proposer::Model | Proposer::Person => check_free_text(&candidate.name, &names)
                    .map_or("A language model's candidate", |()| &candidate.name),
            };
            Row::named(if candidate.name == modeled.chosen { format!("{name} (chosen)") } else { name.to_owned() })
                .cell(proposer(candidate.proposer))
                .number_or(candidate.score, |score| significant(score, 4), "failed")
                .cell(Text::command(candidate.code.short()))
        });
        let score = Heading::number(format!("Cross-validated {metric}"));
        let table =
            Table::new([Heading::text("Candidate"), Heading::text("Proposed by"), score, Heading::text("Code")], rows);

        let built_in = modeled.candidates.iter().filter(|candidate| candidate.proposer == Proposer::Playbook);
        let failures = built_in.filter_map(|candidate| {
            Some(Block::Note(format!("{} was dropped: {}.", candidate.name, candidate.failure.as_ref()?).into()))
        });
        Part::titled("Candidate models", [Block::Table(table)].into_iter().chain(failures).collect())
            .traced_to(Origin::Search)
    }

    fn tests(&self) -> Option<Part> {
        let tests = &self.story.sources.exploration.as_ref().filter(|exploration| !exploration.tests.is_empty())?.tests;
        let [columns, method, proposed] = ["Columns", "Test", "Proposed by"].map(Heading::text);
        let [rows, raw, adjusted] = ["Rows", "p", "Adjusted p"].map(Heading::number);
        let lines = tests.iter().map(|test| {
            let method =
                if test.held_back_only { format!("{}, on held-back rows", test.method) } else { test.method.clone() };
            Row::named(list(&test.columns))
                .cell(method)
                .cell(proposer(test.proposer))
                .rows(test.rows)
                .number(test.p_value, p_value)
                .number(test.p_adjusted, p_value)
        });
        let table = Table::new([columns, method, proposed, rows, raw, adjusted], lines);
        let note = "Holm's correction, at 5%, spans every test in this list.";
        Some(
            Part::titled("Tests", vec![Block::Paragraph(note.into()), Block::Table(table)]).traced_to(Origin::Findings),
        )
    }

    fn derived_columns(&self) -> Option<Part> {
        let blocks = Vec::from_iter(self.story.sources.derived().iter().flat_map(|column| self.derivation(column)));
        (!blocks.is_empty()).then(|| Part::titled("Columns made for the tests", blocks))
    }

    pub(super) fn digests(&self) -> Part {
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
        let rows = artifacts.into_iter().map(|(name, digest)| Row::named(name).cell(Text::command(digest.as_str())));
        let table = Table::new([Heading::text("Artifact"), Heading::text("SHA-256")], rows);
        let version = Text::from("Made by Assay").and(Text::name(env!("CARGO_PKG_VERSION"))).then(".");
        let check = Text::command("assay verify DIR").and(
            "checks every digest in the run's folder, runs the recorded code \
            again and compares every number.",
        );
        Part::titled("Digests and versions", vec![Block::Table(table), Block::Paragraph(version.and(check))])
    }
}
