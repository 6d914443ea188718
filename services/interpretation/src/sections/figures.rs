//! What a language model's own code added: descriptive figures, and columns made from others.

use std::collections::BTreeSet;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::exploration::FindingStatus;
use assay_contracts::inquiry::{Derived, Figure, FigureValue};
use assay_contracts::result::FindingLine;

use super::Report;
use crate::charts::{Subject, group_name};
use crate::document::{Block, Part, Section, Text};
use crate::evidence::{Origin, figure_label, figure_value};
use crate::format::{author, capitalised, count, list};
use crate::wording::quoted;

const TRAINING_ONLY: &str = "From the training rows only, so a count or a total is short of the whole file's.";

impl Report<'_> {
    pub(super) fn figures(&self) -> Result<Option<Section>> {
        let figures = &self.story.sources.figures;
        let authors = BTreeSet::from_iter(figures.iter().map(|figure| author(figure.proposer)));
        let note = format!(
            "{} wrote the code that computed these. They describe this file and were not tested; nothing checked that \
            the code does what its labels say.",
            capitalised(&list(authors))
        );
        let mut parts = vec![Part::untitled(vec![Block::Note(note.into())])];
        for (at, figure) in figures.iter().enumerate() {
            let heading = Text::name(capitalised(&figure_label(self.story.sources, at)));
            let (heading, mut blocks) = match figure.values.as_slice() {
                [lone] => {
                    let group = lone.group.as_ref().map(|group| Text::name(format!(", for {}", quoted(group))));
                    let value = self.say(&format!("{{figure.{}.value}}", at + 1))?;
                    (heading.then(group.unwrap_or_default()).then(":").and(value), Vec::new())
                }
                _ => (heading, vec![Block::Paragraph(extremes(figure))]),
            };
            let rows = count(figure.rows);
            blocks.push(Block::Note(if figure.training_only {
                format!("From the {rows} training rows only, so a count or a total is short of the whole file's.")
                    .into()
            } else {
                format!("Computed from {rows} rows.").into()
            }));
            if figures.get(at + 1).is_none_or(|next| next.code != figure.code) {
                let is_shared = at > 0 && figures[at - 1].code == figure.code;
                let title = if is_shared { "The code for these figures" } else { "The code" };
                blocks.extend(self.code(title, &figure.code));
            }
            let part = Part { badge: Some("Descriptive"), ..Part::titled(heading, blocks) };
            parts.push(part.beside(self.charts.get(Subject::Figure(at))).traced_to(Origin::Figure(at)));
        }
        Ok((!figures.is_empty()).then(|| Section::new("figures", "Figures for your goal", Origin::Record, parts)))
    }

    /// The same, for `result.json`.
    pub fn figure_lines(&self) -> Vec<FindingLine> {
        let line = |(at, figure): (usize, &Figure)| {
            let values = figure.values.iter().map(|one| {
                let value = figure_value(figure.kind, one.value).text;
                one.group.as_ref().map_or(value.clone(), |group| format!("{value} for {}", quoted(group)))
            });
            let (label, values) = (capitalised(&figure_label(self.story.sources, at)), list(values));
            let scope = if figure.training_only { format!(" {TRAINING_ONLY}") } else { String::new() };
            FindingLine {
                columns: Vec::new(),
                text: format!("{label}: {values}. Computed by {}'s code.{scope}", author(figure.proposer)),
                status: FindingStatus::Descriptive,
                effect: figure.values[0].value,
                interval: None,
                rows: figure.rows,
            }
        };
        self.story.sources.figures.iter().enumerate().map(line).collect()
    }

    /// What a column that no table has was made from, and how.
    pub(super) fn derivation(&self, column: &Derived) -> Vec<Block> {
        let text = Text::name(quoted(&column.name))
            .and(format!("is not in the file. Code that {} wrote made it from", author(column.proposer)))
            .and(Text::name(list(&column.sources)))
            .then("; nothing checked that it is what its name says.");
        [Block::Note(text)].into_iter().chain(self.code("The code that made it", &column.code)).collect()
    }

    fn code(&self, title: &'static str, digest: &Digest) -> Option<Block> {
        Some(Block::Code { title, source: self.story.sources.code.get(digest)?.clone() })
    }
}

fn extremes(figure: &Figure) -> Text {
    let by_value = |left: &&FigureValue, right: &&FigureValue| left.value.total_cmp(&right.value);
    let (Some(top), Some(bottom)) = (figure.values.iter().max_by(by_value), figure.values.iter().min_by(by_value))
    else {
        return Text::default();
    };
    let value = |one: &FigureValue| Text::number(one.value, |value| figure_value(figure.kind, value).text);
    let named = |one: &FigureValue| value(one).and("for").and(Text::name(quoted(group_name(one))));
    if top.value == bottom.value {
        Text::from("Every group has").and(value(top)).then(".")
    } else {
        Text::from("It runs from").and(named(bottom)).and("to").and(named(top)).then(".")
    }
}
