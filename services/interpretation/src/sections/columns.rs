//! A card for each column: what it holds, the part it played, and what to beware of.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::CleanColumn;
use assay_contracts::plan::Role;
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};
use assay_contracts::wording::in_words;

use super::Report;
use crate::caveats;
use crate::document::{Alert, Block, Card, Part, Text};
use crate::format::{amount, count, counted};

const LEVELS_SHOWN: usize = 4;

impl Report<'_> {
    pub(super) fn column_cards(&self) -> Vec<Part> {
        let (sources, caveats) = (self.story.sources, self.caveats());
        let columns = sources.cleaned.columns.iter().zip(&sources.profile.columns);
        let cards = columns.map(|(column, read)| self.card(column, read, &caveats)).collect();
        let note = "Each column as it was read, before cleaning. A badge names a caveat about it.";
        vec![Part::untitled(vec![Block::Note(note.into()), Block::Cards(cards)])]
    }

    fn card(&self, column: &CleanColumn, read: &ColumnProfile, caveats: &[Caveat]) -> Card {
        let is_private = matches!(column.role, Role::Personal | Role::Identifier)
            || read.personal.is_some()
            || read.has(Hint::MentionsPeople);
        let mut summary = Text::from(format!("{}, ", counted(read.distinct, "value", "distinct values")));
        summary = summary.then(match (read.missing, column.missing) {
            (0, 0) => "none missing.".to_owned(),
            (before, after) if before == after => format!("{} missing.", count(before)),
            (before, after) => format!("{} missing ({} after cleaning).", count(before), count(after)),
        });
        if let Some(range) = read.range.as_ref().filter(|_| !is_private) {
            let end = |end: &String| match end.parse() {
                Ok(value) if end.len() > 8 => Text::number(value, amount),
                _ => end.as_str().into(),
            };
            let mean = range.mean.map(|mean| Text::from(", averaging").and(Text::number(mean, amount)));
            summary = summary.and("From").and(end(&range.min)).and("to").and(end(&range.max));
            summary = summary.then(mean.unwrap_or_default()).then(".");
        }
        let all = self.story.sources.profile.rows.max(1);
        let levels = read.levels.iter().filter(|_| !is_private && column.kind != ColumnType::Text).take(LEVELS_SHOWN);
        let levels = levels.map(|level| (level.value.clone(), count(level.rows).into(), 100 * level.rows / all));

        let about_it = caveats.iter().filter(|caveat| caveat.columns.contains(&column.name));
        let mut kinds = Vec::from_iter(about_it.map(|caveat| caveat.kind));
        kinds.dedup();
        let alert = |kind| Alert { title: caveats::title(kind), is_grave: kind == CaveatKind::Leakage };
        Card {
            name: column.name.clone(),
            kind: format!("{}, {}", in_words(column.kind), in_words(column.role)),
            alerts: kinds.into_iter().map(alert).collect(),
            summary,
            levels: levels.collect(),
        }
    }
}
