//! Hides the line breaks inside cells from the text reader, so that its line numbers are the sheet's row numbers.

use assay_contracts::reading::Dialect;

use crate::Result;
use crate::read::text::Delimited;
use crate::read::{Batch, Source};

/// Unicode sets these aside for a program's own use.
const LINE_FEED: &str = "\u{fdd0}";
const CARRIAGE_RETURN: &str = "\u{fdd1}";

pub(super) fn hidden(text: &str) -> String {
    text.replace('\n', LINE_FEED).replace('\r', CARRIAGE_RETURN)
}

fn restored(text: &str) -> String {
    text.replace(LINE_FEED, "\n").replace(CARRIAGE_RETURN, "\r")
}

pub(super) struct Restored {
    text: Delimited,
    header: Vec<String>,
}

impl Restored {
    pub fn new(text: Delimited) -> Self {
        Self { header: text.header().iter().map(|name| restored(name)).collect(), text }
    }
}

impl Source for Restored {
    fn dialect(&self) -> Dialect {
        self.text.dialect()
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        let notes = self.text.scan(&mut |batch| {
            let mut columns: Vec<_> = (0..batch.width()).map(|position| batch.column(position)).collect();
            let mut copy = Batch::default();
            for _ in 0..batch.len() {
                copy.push_row(columns.iter_mut().map(|cells| restored(cells.next().unwrap_or_default())));
            }
            visit(&copy)
        })?;
        Ok(notes.iter().map(|note| note.replace(LINE_FEED, " ").replace(CARRIAGE_RETURN, "")).collect())
    }
}
