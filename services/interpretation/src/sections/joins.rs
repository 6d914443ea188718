//! How several tables were made into one.

use super::Report;
use crate::document::{Block, Part, Text};
use crate::evidence::Origin;

const NAMED_COLUMNS: usize = 40;

impl Report<'_> {
    pub(super) fn joins(&self) -> Option<Part> {
        let joining = self.story.sources.plan.joining.as_ref()?;
        let mut blocks = Vec::new();
        for join in joining.joins.iter().rev() {
            blocks.push(Block::Paragraph(Text::strong(join.action()).and(join.rates())));
            let flags = Text::command(&join.flags);
            blocks.push(Block::Note(Text::from(join.additions(NAMED_COLUMNS)).and("To override, change").and(flags)));
        }
        if !joining.notes.is_empty() {
            blocks.push(Block::Bullets(joining.notes.iter().map(|note| note.as_str().into()).collect()));
        }
        Some(Part::titled(format!("The rows are those of \"{}\"", joining.rows_of), blocks).traced_to(Origin::Joining))
    }
}
