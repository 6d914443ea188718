//! A breakdown's findings, how they add up, and its method.

use anyhow::Result;
use assay_contracts::breakdown::{Breakdown, Slice};
use assay_contracts::condition::all_of;

use super::Account;
use crate::charts::Subject;
use crate::document::{Block, Part, Section, Text};
use crate::evidence::Origin;
use crate::format::{list, list_some};
use crate::sections::Report;
use crate::tasks::Telling;

const NAMED: usize = 10;

impl Account<'_> {
    pub(super) fn body(&self, report: &Report) -> Result<Vec<Section>> {
        let topics = self.topics();
        let mut next_figure = usize::from(topics.first().is_some_and(|lead| lead.view.is_none()));
        let mut parts = Vec::new();
        for topic in topics.iter().filter(|_| !self.found_nothing()) {
            let mut blocks = vec![Block::Paragraph(report.say(&self.detail(topic, report.evidence))?)];
            let mut figure = None;
            if let Some(view) = topic.view {
                if !view.merged.is_empty() {
                    let names = list_some(&view.merged, NAMED);
                    blocks.push(Block::Note(
                        format!("Merged into this, as they divide the rows along the same lines: {names}.").into(),
                    ));
                }
                figure = report.charts.below_the_lead(Subject::Own(next_figure));
                next_figure += 1;
            }
            let part = Part::titled(report.say(&self.claim(topic, report.evidence))?, blocks);
            parts.push(Part { badge: Some("Descriptive"), ..part }.beside(figure));
        }
        parts.push(self.the_rest());
        let mut sections = vec![Section::new("findings", "Findings", Origin::Breakdown, parts)];
        if !self.found.leaders.is_empty() {
            sections.push(Section::new("totals", "How it adds up", Origin::Breakdown, vec![self.ledger()]));
        }
        Ok(sections)
    }

    fn the_rest(&self) -> Part {
        let Breakdown { dimensions, leaders, views, unused, .. } = self.found;
        let is_told = |name: &&String| {
            let leads = leaders.iter().flat_map(|slice| &slice.conditions).any(|condition| condition.column == **name);
            !self.found_nothing()
                && (leads || views.iter().any(|view| view.column == **name || view.merged.contains(name)))
        };
        let (quiet, mut blocks) = (Vec::from_iter(dimensions.iter().filter(|name| !is_told(name))), Vec::new());
        if !quiet.is_empty() {
            let title =
                if self.found_nothing() { "Nothing stands out in:" } else { "Also examined, with less to show:" };
            blocks.push(Block::Paragraph(Text::strong(title).and(format!("{}.", list_some(quiet, NAMED)))));
        }
        if !unused.is_empty() {
            let lines = unused.iter().map(|left| format!("{} was not used: {}.", left.column, left.reason).into());
            blocks.push(Block::Bullets(lines.collect()));
        }
        let note = "Findings may share rows, so do not add them up. Every value of every column is in breakdown.csv.";
        blocks.push(Block::Note(note.into()));
        Part::titled("What was examined", blocks)
    }

    fn ledger(&self) -> Part {
        let label = |slice: &Slice| {
            format!("{}{}", all_of(&slice.conditions), if slice.ceded_rows > 0 { ", less the rows above" } else { "" })
        };
        let lines = self.found.leaders.iter().map(|slice| (label(slice), &slice.amounts));
        let table = self.table("Segment", lines.chain([("All the rest".to_owned(), &self.found.rest)]));
        let note = match (&self.found.periods, self.is_mean()) {
            _ if self.of_counts().is_some() => "The lines add up to the last one.",
            (Some(_), false) => {
                "A contribution is the part from having more or fewer rows, plus the part from the amount on each."
            }
            (Some(_), true) => {
                "A contribution is the part from the segment's share of the rows, plus the part from its own average."
            }
            (None, true) => {
                "A pull is the segment's distance from the overall average, times its share of the rows. Pulls add up to zero."
            }
            (None, false) => "The lines add up to the last one, apart from rounding.",
        };
        Part::titled("Each row is counted once here", vec![Block::Table(table), Block::Note(note.into())])
    }

    pub(super) fn how_it_was_done(&self) -> Part {
        let lines = [
            format!("Broken down by: {}.", if self.found.dimensions.is_empty() { "nothing".into() } else { list(&self.found.dimensions) }),
            "A segment is a category, a period, a band or a tail of a number, or two of these together.".to_owned(),
            "Segments are ranked by what they contribute beyond their size, divided by the fourth root of their rows. \
            Each leading segment is sought among the rows that the earlier ones left."
                .to_owned(),
            "A segment stands out if its gap is wider than the widest expected by chance among so many, treating rows as \
            independent. This is a screen and not a test, so every finding is descriptive."
                .to_owned(),
            "Each gap is measured again within the three strongest other columns, and the one that leaves least is reported.".to_owned(),
        ];
        let mut lines = Vec::from(lines);
        if self.of_counts().is_some() && self.found.periods.is_none() {
            lines = vec![lines[0].clone(), super::counts::METHOD.to_owned(), lines[3].clone()];
        }
        Part::titled("How the breakdown was made", vec![Block::Bullets(lines.into_iter().map(Text::from).collect())])
            .traced_to(Origin::Breakdown)
    }
}
