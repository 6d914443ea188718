//! Each segment's portrait, how well the segments hold up, and the candidates.

use anyhow::Result;
use assay_contracts::segmentation::{Method, Segment};

use super::{Portraits, about, main_traits};
use crate::charts::Subject;
use crate::document::{Block, Heading, Part, Row, Section, Table, Text};
use crate::evidence::Origin;
use crate::format::{capitalised, list, list_some, share, significant};
use crate::sections::Report;

impl Portraits<'_> {
    pub(super) fn body(&self, report: &Report) -> Result<Vec<Section>> {
        let mut parts = Vec::new();
        for (segment, number) in self.numbered() {
            let mut blocks = vec![Block::Paragraph(self.portrait(report, segment, number)?)];
            if report.evidence.has(&format!("answer.{number}.rule")) {
                let rule = "{.rule}. Of the {.matched} {data.noun} that meet it, {.precision} are in this segment, and it \
                    finds {.recall} of the segment.";
                let rule = report.say(&about(number, &format!("take those where {rule}")))?;
                blocks.push(Block::Paragraph(Text::strong("A simple rule:").and(rule)));
            }
            let part = Part { badge: Some("Descriptive"), ..Part::titled(self.claim(report, number)?, blocks) };
            parts.push(part.beside(report.charts.get(Subject::Own(number))));
        }
        Ok(vec![
            Section::new("findings", "The segments", Origin::Segments, parts),
            Section::new("stability", "How well they hold up", Origin::Segments, vec![self.stability(), self.basis()]),
        ])
    }

    pub(super) fn card(&self, report: &Report) -> Result<Vec<Section>> {
        let limits = [
            "On rows unlike those in this file. Every row is given its nearest segment, however far off that is.",
            "To predict an outcome. The segments were formed without one.",
            "To decide about one person or case. Rows near a border could as well be in the next segment.",
        ];
        let limits = vec![Part::untitled(vec![Block::Bullets(limits.map(Text::from).into())])];
        let mut sections = self.body(report)?;
        sections.extend([
            Section::new("evaluation", "Against tables with no groups", Origin::Segments, vec![self.candidates()]),
            Section::new("limits", "When not to use them", Origin::Segments, limits),
        ]);
        Ok(sections)
    }

    pub(super) fn claim(&self, report: &Report, number: usize) -> Result<Text> {
        Ok(Text::name(format!("{number}.")).and(report.say(&about(number, "{.name}: {.share} of {data.noun}"))?))
    }

    pub(super) fn portrait(&self, report: &Report, segment: &Segment, number: usize) -> Result<Text> {
        let traits = main_traits(segment);
        let mut text = "This segment has {.rows} {data.noun}.".to_owned();
        for (one, rank) in traits.iter().zip(1..) {
            let sentence = match one.category {
                Some(_) => " {.name} for {.value}, against {.overall} of all.",
                None => " {.name} averages {.value}, against {.overall} for all.",
            };
            text += &sentence.replace("{.", &format!("{{.trait.{rank}."));
        }
        if traits.is_empty() {
            text += " They are close to the average in every column.";
        }
        report.say(&about(number, &text))
    }

    fn stability(&self) -> Part {
        let [rows, resampled, held_back] = ["Rows", "On resamples", "On held-back rows"].map(Heading::number);
        let line = |(segment, number): (&Segment, usize)| {
            let name = format!("{number}. {}", capitalised(&segment.name));
            Row::named(name).rows(segment.rows).number(segment.stability, share).number_or(
                segment.replication,
                share,
                "–",
            )
        };
        let table = Table::new([Heading::text("Segment"), rows, resampled, held_back], self.numbered().map(line));
        let note = "Each figure is the overlap between a segment and its closest match in a new fit: the rows in both, as a \
            share of the rows in either. Above 75% a segment is stable; below 60% it was not found again.";
        let heading = match self.found.segments.iter().filter(|segment| segment.stability >= 0.75).count() {
            0 => "No segment comes back the same when the rows are resampled".to_owned(),
            stable if stable == self.found.segments.len() => {
                "Every segment comes back when the rows are resampled".to_owned()
            }
            stable => format!("Resampling the rows brings back {stable} of the {} segments", self.found.segments.len()),
        };
        Part::titled(heading, vec![Block::Table(table), Block::Note(note.into())])
    }

    fn basis(&self) -> Part {
        let mut blocks = vec![Block::Paragraph(format!("They were built on {}.", list(self.telling_columns())).into())];
        let mut reasons: Vec<(&str, Vec<&str>)> = Vec::new();
        for left in &self.found.unused {
            match reasons.iter_mut().find(|(reason, _)| *reason == left.reason) {
                Some((_, columns)) => columns.push(&left.column),
                None => reasons.push((left.reason.as_str(), vec![left.column.as_str()])),
            }
        }
        if !reasons.is_empty() {
            let line = |(reason, columns): (&str, Vec<&str>)| {
                format!("Not used, as {reason}: {}.", list_some(columns, 12)).into()
            };
            blocks.push(Block::Bullets(reasons.into_iter().map(line).collect()));
        }
        let command = Text::command("assay predict DIR FILE");
        blocks.push(Block::Paragraph(
            Text::from("Each row's segment is in segments.csv.").and(command).and("assigns new rows."),
        ));
        Part::titled("What the segments are built on", blocks)
    }

    pub(super) fn candidates(&self) -> Part {
        let [groups, columns, separation, null, stability, smallest] =
            ["Groups", "Columns", "Separation", "With no groups", "Stability", "Smallest"].map(Heading::number);
        let rows = self.found.candidates.iter().enumerate().map(|(at, one)| {
            let method = if one.method == Method::KMeans { "k-means" } else { "Gaussian mixture" };
            Row::named(format!("{method}{}", if at == self.found.chosen { " (chosen)" } else { "" }))
                .count(one.count.into())
                .count(one.columns.len() as u64)
                .number(one.separation, |value| significant(value, 2))
                .number(one.null_separation, |value| significant(value, 2))
                .number(one.stability, share)
                .number(one.smallest, share)
                .cell(if one.distinct { "yes" } else { "no" })
        });
        let headings = [
            Heading::text("Method"),
            groups,
            columns,
            separation,
            null,
            stability,
            smallest,
            Heading::text("Distinct"),
        ];
        let rule = "Separation is the mean silhouette. It is set against simulated tables with the same correlations, and \
            the same margins but with one peak each. Among distinct, stable candidates with no tiny group, the fewest \
            groups that have nine tenths of the best gain over those tables are kept. If none is distinct, the most stable \
            division into three or four is kept. A number that you ask for is used as it is.";
        Part::titled(
            "Candidate groupings",
            vec![Block::Table(Table::new(headings, rows)), Block::Paragraph(rule.into())],
        )
        .traced_to(Origin::Segments)
    }
}
