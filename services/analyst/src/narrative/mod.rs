//! The claim gate for an answer: a writer names cells, and the numbers are filled in from the executed result.

mod agreement;
mod prose;
mod reference;
mod remarks;
#[cfg(test)]
mod tests;

use assay_contracts::answer::{Chart, cell_text};
use assay_contracts::wording::counted;
use assay_sources::Rows;

use self::prose::Vocabulary;
pub use self::prose::numerals;
use self::reference::{Piece, Reference};
pub use self::reference::{readable, spoken};
pub use self::remarks::Remarks;

const LONGEST_TEXT: usize = 2500;
/// A writer saw no more rows than these, so it can have typed no other's label.
const LABELLED_ROWS: usize = 200;
const PLAIN_COLUMNS: usize = 8;
const PLAIN_CHARACTERS: usize = 200;

#[derive(Debug)]
pub struct Narrative {
    pub text: String,
    /// The columns that it quotes, in the order that it does.
    pub cited: Vec<usize>,
    pub follow_ups: Vec<String>,
}

pub struct Gate<'a> {
    rows: &'a Rows,
    vocabulary: Vocabulary,
}

impl<'a> Gate<'a> {
    /// `said` is what the person wrote, and `names` are the source's tables and columns.
    pub fn new<'n>(rows: &'a Rows, said: &str, code: &str, names: impl Iterator<Item = &'n str>) -> Self {
        let cells = rows.rows.iter().take(LABELLED_ROWS).flatten().filter_map(|cell| cell.as_str());
        let names = names.map(str::to_owned).chain(rows.unique_names()).chain(cells.map(str::to_owned));
        Self { rows, vocabulary: Vocabulary::new(said, code, names) }
    }

    /// The result's labels and years, which a suggested question may name.
    pub fn labels(&self) -> String {
        let is_year = |cell: &serde_json::Value| cell.as_i64().is_some_and(|number| (1900..=2100).contains(&number));
        let cells = self.rows.rows.iter().take(LABELLED_ROWS).flat_map(|row| row.iter().zip(&self.rows.columns));
        let labels = cells.filter(|(cell, field)| !field.kind.is_number() || is_year(cell));
        Vec::from_iter(labels.map(|(cell, _)| cell_text(cell))).join("\n")
    }

    /// The text with its references filled in. The error is for the model to read, and holds no cell.
    pub fn pass(&self, text: &str) -> Result<Narrative, String> {
        let text = text.trim();
        if text.is_empty() || text.len() > LONGEST_TEXT {
            return Err(format!("write the answer, in at most {LONGEST_TEXT} characters"));
        }
        let pieces = reference::parse(text, self.rows)?;
        let references = Vec::from_iter(pieces.iter().filter_map(Piece::reference));
        let has_numbers = (0..self.rows.columns.len()).any(|column| self.rows.number(0, column).is_some());
        if references.is_empty() && !self.rows.rows.is_empty() && has_numbers && !self.vocabulary.has_template() {
            return Err("the text must quote the result, with a reference such as {column} or {column[1]}".to_owned());
        }
        reference::check_neighbours(&pieces, self.rows, self.vocabulary.speaks_of_percent())?;
        self.vocabulary.check(&String::from_iter(pieces.iter().map(Piece::prose)))?;
        agreement::check(&pieces, self.rows)?;
        let cited = references.iter().filter_map(|reference| reference.column).collect();
        Ok(Narrative { text: reference::fill(&pieces, self.rows), cited, follow_ups: Vec::new() })
    }
}

/// Built-in words for any result.
pub fn plain(rows: &Rows, chart: Option<&Chart>) -> String {
    let size = counted(rows.rows.len() as u64, "row");
    match rows.rows.len() {
        0 => "No rows match.".to_owned(),
        1 if rows.columns.len() <= PLAIN_COLUMNS && rows.truncated.is_none() => {
            let field = |(column, name): (usize, &String)| {
                let value = Reference::cell(column, 0).text(rows, false);
                format!("{}: {}", spoken(name), assay_agent::keep_ends(&value, PLAIN_CHARACTERS))
            };
            Vec::from_iter(rows.unique_names().iter().enumerate().map(field)).join("; ")
        }
        _ if rows.truncated.is_some() => format!("These are the first {size} of a longer result."),
        _ => format!("The result has {size}.{}", chart.map(|chart| format!(" {}.", chart.title)).unwrap_or_default()),
    }
}
