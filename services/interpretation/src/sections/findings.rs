//! The findings, and what was tested and showed nothing.

use anyhow::Result;
use assay_contracts::exploration::{Exploration, Finding, FindingStatus, Pattern};

use super::Report;
use crate::charts::Subject;
use crate::document::{Block, Part, Text};
use crate::format::{counted, list_some};
use crate::playbook;
use crate::story::Numbered;

const NAMED: usize = 8;

impl Report<'_> {
    pub(super) fn findings(&self) -> Result<Vec<Part>> {
        let Some(exploration) = &self.story.sources.exploration else {
            let text = "The search for patterns did not finish, so there are no findings. The caveats say why.";
            return Ok(vec![Part::untitled(vec![Block::Paragraph(text.into())])]);
        };
        let written = self.story.shown.iter().zip(&self.prose.findings);
        let parts = written.map(|(shown, (claim, text))| self.finding(shown, claim, text));
        let mut parts = parts.collect::<Result<Vec<Part>>>()?;
        parts.push(self.the_rest(exploration));
        Ok(parts)
    }

    fn finding(&self, shown: &Numbered, claim: &Text, text: &Text) -> Result<Part> {
        let (badge, meaning) = match shown.finding.status {
            FindingStatus::Confirmed if shown.finding.pattern == Pattern::Trend => {
                ("Confirmed", Some("The change was steadier than drift would be, but it need not go on."))
            }
            FindingStatus::Descriptive if shown.finding.pattern == Pattern::Trend => {
                ("Descriptive", Some("True of this file, but it cannot be told from drift, so do not extend it."))
            }
            FindingStatus::Confirmed if shown.finding.interval[0] <= 0.0 => {
                ("Confirmed", Some("The groups differ as a whole, but this particular gap is uncertain."))
            }
            FindingStatus::Confirmed => ("Confirmed", None),
            FindingStatus::Exploratory => ("Exploratory", Some("This did not pass its test, so it may be chance.")),
            FindingStatus::Descriptive => ("Descriptive", Some("A plain fact about this file, not tested beyond it.")),
        };
        let mut blocks = vec![Block::Paragraph(text.clone())];
        if let Some(adjustment) = playbook::adjustment(shown) {
            let block = if shown.finding.stands() { Block::Note } else { Block::Warning };
            blocks.push(block(self.say(&adjustment)?));
        }
        if shown.finding.held_back_only {
            let note = "The training rows suggested this, so it was tested and counted on the held-back rows alone.";
            blocks.push(Block::Note(note.into()));
        }
        blocks.extend(meaning.map(|meaning| Block::Note(meaning.into())));
        if !shown.merged.is_empty() {
            let names = list_some(shown.merged.iter().copied().map(name), NAMED);
            blocks.push(Block::Note(format!("Much the same pattern shows in {names}.").into()));
        }
        let derived = self.story.sources.derived().iter().filter(|column| shown.finding.columns.contains(&column.name));
        blocks.extend(derived.flat_map(|column| self.derivation(column)));
        let subject = Subject::Finding(shown.number);
        let mut part =
            Part { badge: Some(badge), ..Part::titled(claim.clone(), blocks) }.beside(self.charts.get(subject));
        // The first screen has just shown the drawing, so here its table adds more.
        part.figure.iter_mut().filter(|_| self.charts.lead == Some(subject)).for_each(|figure| figure.svg = None);
        Ok(part)
    }

    fn the_rest(&self, exploration: &Exploration) -> Part {
        let is_merged = |other: &&Numbered| {
            self.story.shown.iter().flat_map(|shown| &shown.merged).any(|merged| std::ptr::eq(*merged, other.finding))
        };
        let smaller: Vec<_> = self.story.others.iter().filter(|other| !is_merged(other)).collect();
        let is_reported =
            |columns: &[String]| self.story.all_findings().any(|numbered| numbered.finding.columns == columns);
        let mut empty: Vec<String> = Vec::new();
        for name in exploration
            .tests
            .iter()
            .filter(|test| test.rows > 0 && !is_reported(&test.columns))
            .map(|test| grouping(&test.columns))
        {
            if !empty.contains(&name) {
                empty.push(name);
            }
        }

        // A gap that only dependence between rows keeps from passing is unsettled, which is not the same as absent.
        let unconfirmed = Vec::from_iter(exploration.findings.iter().map(|finding| grouping(&finding.columns)));
        let (open, empty): (Vec<_>, Vec<_>) =
            empty.into_iter().partition(|name| !self.story.found_nothing() && unconfirmed.contains(name));

        let mut blocks = Vec::new();
        if !smaller.is_empty() {
            let names = list_some(smaller.iter().map(|other| name(other.finding)), NAMED);
            blocks.push(Block::Paragraph(Text::strong("Also confirmed, but smaller:").and(format!("{names}."))));
        }
        if !open.is_empty() {
            let names = format!("{}.", list_some(&open, NAMED));
            blocks.push(Block::Paragraph(Text::strong("Seen, but not confirmed:").and(names)));
        }
        if !empty.is_empty() {
            let names = format!("{}.", list_some(&empty, NAMED));
            blocks.push(Block::Paragraph(Text::strong("Tested, with no clear pattern:").and(names)));
        }
        let note = match exploration.tests.len() as u64 {
            0 => "No column could be divided into groups large enough to compare.".to_owned(),
            tests => format!(
                "A pattern is confirmed only if it is too strong to be chance, allowing for the {} made. One that is \
                not confirmed may still exist, too faint to see in this file.",
                counted(tests, "test", "tests")
            ),
        };
        blocks.push(Block::Note(note.into()));
        Part::titled("What was tested", blocks)
    }
}

fn name(finding: &Finding) -> String {
    let columns = grouping(&finding.columns);
    match finding.pattern {
        Pattern::Trend => format!("a trend in {columns}"),
        Pattern::Break => format!("a break in {columns}"),
        pattern => pattern.cycle().map_or(columns, str::to_owned),
    }
}

fn grouping(columns: &[String]) -> String {
    columns.join(" with ")
}
