//! What was done to the data: rows in and out, repairs, doubts, gaps and exclusions.

use anyhow::Result;
use assay_contracts::cleaning::{Change, CleanColumn};
use assay_contracts::feedback::FeedbackKind;
use assay_contracts::plan::{Role, SplitKind};

use super::Report;
use crate::charts::Subject;
use crate::document::{Block, Heading, Part, Row, Table, Text};
use crate::evidence::Origin;
use crate::format::{capitalised, counted, list, sentence};
use crate::wording::quoted;

const LONGEST_EXAMPLE: usize = 40;
/// Earlier stages end a reason with this, the flag and a bracket.
const OVERRIDE: &str = " (override: ";

impl Report<'_> {
    pub(super) fn data(&self) -> Result<Vec<Part>> {
        let rows = self.rows()?.beside(self.charts.below_the_lead(Subject::Distribution));
        let parts =
            [Some(rows), self.reading(), Some(self.repairs()?), self.doubts(), self.gaps(), Some(self.exclusions())];
        Ok(parts.into_iter().flatten().collect())
    }

    pub(super) fn rows(&self) -> Result<Part> {
        let sources = self.story.sources;
        let split = &sources.cleaned.split;
        let how = match (split.kind, &sources.plan.group) {
            (SplitKind::Time, _) => "The latest were held back, so the test looks forward in time.".to_owned(),
            (SplitKind::Group, Some(group)) => format!("All rows with the same {group} were kept on one side."),
            _ => "They were picked at random.".to_owned(),
        };
        let learnt =
            "Models learnt from {data.train} {data.noun}; {data.held_back} were held back to test the chosen one.";
        let uses = match &self.story.telling {
            Some(telling) => telling.use_of_rows(self.evidence)?,
            None if sources.modeled.is_none() => {
                self.say("{data.held_back} {data.noun} were held back to test a model, but none was built.")?
            }
            None => self.say(learnt)?.and(how),
        };
        let mut text = uses.and("The cleaned table is cleaned.parquet.");
        if split.unlabelled_rows > 0 {
            text = text.and(self.say("{data.noun} with no {data.target} ({data.unlabelled}) were not used.")?);
        }
        Ok(Part::titled(self.say("All {data.rows} {data.noun} were kept")?, vec![Block::Paragraph(text)]))
    }

    fn reading(&self) -> Option<Part> {
        let notes = Vec::from_iter(self.story.sources.profile.notes.iter().map(|note| Text::from(sentence(note))));
        let part = (!notes.is_empty()).then(|| Part::titled("How the file was read", vec![Block::Bullets(notes)]));
        part.map(|part| part.traced_to(Origin::Reading))
    }

    fn repairs(&self) -> Result<Part> {
        let sources = self.story.sources;
        let mut blocks = Vec::new();
        for feedback in sources.feedback.iter().filter(|feedback| feedback.kind == FeedbackKind::WrongType) {
            let title = Text::strong(format!("Read again as another type: {}.", list(&feedback.columns)));
            blocks.push(Block::Paragraph(title.and(sentence(&feedback.evidence))));
        }
        let repairs = &sources.cleaned.repairs;
        if repairs.is_empty() {
            return Ok(Part::titled("No cell needed repair", blocks));
        }
        let columns = [
            Heading::text("Column"),
            Heading::text("Repair"),
            Heading::number("Cells"),
            Heading::text("Example"),
            Heading::text("Override"),
        ];
        let rows = repairs.iter().map(|repair| {
            let example = repair.example.as_ref().map_or("withheld".to_owned(), example);
            Row::named(&repair.column)
                .cell(capitalised(&repair.rule))
                .count(repair.cells)
                .cell(Text::name(example))
                .cell(repair.prevented_by.as_ref().map(Text::command).unwrap_or_default())
        });
        blocks.push(Block::Table(Table::new(columns, rows).without_blanks()));
        let is_single = repairs.iter().map(|repair| repair.cells).sum::<u64>() == 1;
        let heading =
            if is_single { "{data.repaired} cell was repaired" } else { "{data.repaired} cells were repaired" };
        Ok(Part::titled(self.say(heading)?, blocks))
    }

    fn doubts(&self) -> Option<Part> {
        let doubts = &self.story.sources.cleaned.doubts;
        let columns = [Heading::text("Column"), Heading::text("Doubt"), Heading::number("Cells")];
        let rows =
            doubts.iter().map(|doubt| Row::named(&doubt.column).cell(capitalised(&doubt.reason)).count(doubt.cells));
        let table = vec![Block::Table(Table::new(columns, rows))];
        (!doubts.is_empty()).then(|| Part::titled("Doubtful cells were left as they are", table))
    }

    fn gaps(&self) -> Option<Part> {
        let gaps = &self.story.sources.cleaned.gaps;
        let columns = [Heading::text("Column"), Heading::number("Missing"), Heading::text("In the models")];
        let rows =
            gaps.iter().map(|gaps| Row::named(&gaps.column).count(gaps.cells).cell(capitalised(gaps.strategy.words())));
        let text = "The gaps stay empty in cleaned.parquet, and no finding rests on an imputed value. A model learns how \
                    to fill them from its own training rows, anew in each fold.";
        let blocks = vec![Block::Paragraph(text.into()), Block::Table(Table::new(columns, rows))];
        let heading = format!("{} missing values", counted(gaps.len() as u64, "column has", "columns have"));
        (!gaps.is_empty()).then(|| Part::titled(heading, blocks))
    }

    pub(super) fn exclusions(&self) -> Part {
        let sources = self.story.sources;
        let left_out = sources.exploration.as_ref().map_or(&[][..], |exploration| &exploration.left_out);
        let mut groups: Vec<(&str, Vec<&str>, Vec<String>)> = Vec::new();
        for column in &sources.cleaned.columns {
            let failed = left_out.contains(&column.name).then_some("It failed a check; see the caveats");
            let Some(reason) = failed.or_else(|| reason(column)) else { continue };
            let (why, remedy) = match reason.strip_suffix(')').and_then(|reason| reason.rsplit_once(OVERRIDE)) {
                Some((why, remedy)) => (why, Some(remedy.to_owned())),
                None => (reason, (column.role == Role::Leak).then(|| format!("--include {:?}", column.name))),
            };
            match groups.iter_mut().find(|(same, ..)| *same == why) {
                Some((_, names, remedies)) => {
                    names.push(&column.name);
                    remedies.extend(remedy);
                }
                None => groups.push((why, vec![&column.name], Vec::from_iter(remedy))),
            }
        }
        let total = groups.iter().map(|(_, names, _)| names.len() as u64).sum();
        if total == 0 {
            return Part::titled("No column was left out", Vec::new());
        }
        let lines = groups.into_iter().map(|(why, names, remedies)| {
            let remedy = if remedies.is_empty() {
                Text::default()
            } else {
                Text::from("To override:").and(Text::command(remedies.join(" ")))
            };
            Text::strong(format!("{}:", list(names))).and(sentence(why)).and(remedy)
        });
        let heading = format!("{} left out of the analysis", counted(total, "column was", "columns were"));
        Part::titled(heading, vec![Block::Bullets(lines.collect())])
    }
}

fn reason(column: &CleanColumn) -> Option<&str> {
    let by_role = match column.role {
        Role::Feature | Role::Target | Role::Time => return None,
        Role::Group => "It only keeps related rows together",
        Role::Identifier => "It names rows rather than describing them",
        Role::Personal => "It holds personal data",
        Role::Leak => "It gives the answer away",
        Role::Constant => "It has one value",
        Role::Excluded => "It was excluded",
    };
    Some(column.reason.as_deref().unwrap_or(by_role))
}

fn example(change: &Change) -> String {
    let show = |cell: &Option<String>| match cell.as_deref() {
        None => "missing".to_owned(),
        Some(cell) if cell.chars().count() > LONGEST_EXAMPLE => {
            quoted(&String::from_iter(cell.chars().take(LONGEST_EXAMPLE).chain(['…'])))
        }
        Some(cell) => quoted(cell),
    };
    format!("{} → {}", show(&change.before), show(&change.after))
}
