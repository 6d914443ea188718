//! Whether a sentence agrees with the cells that it quotes, as far as a few rules can tell.

use std::sync::LazyLock;

use assay_contracts::wording::has_word;
use assay_sources::Rows;
use regex::Regex;

use super::LABELLED_ROWS;
use super::prose::tokens;
use super::reference::{Piece, Reference};

const FALLING: [&str; 19] = [
    "fell",
    "fall",
    "falling",
    "fallen",
    "dropped",
    "drop",
    "declined",
    "decline",
    "decreased",
    "decrease",
    "down",
    "lower",
    "less",
    "fewer",
    "below",
    "loss",
    "lost",
    "shrank",
    "behind",
];
/// Shorter labels, such as "A" or "no", are also ordinary words.
const SHORTEST_LABEL: usize = 4;

static END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[.!?;](\s|$)|\n").expect("a valid pattern"));
static SUPERLATIVE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "(?:(highest|largest|biggest|greatest|most)|(lowest|smallest|least|fewest))";
    Regex::new(&format!(r"(?i)\b(?:is|was|has|had) the {words}\b")).expect("a valid pattern")
});

#[derive(Default)]
struct Sentence<'a> {
    prose: String,
    references: Vec<&'a Reference>,
}

pub fn check(pieces: &[Piece], rows: &Rows) -> Result<(), String> {
    let mut sentence = Sentence::default();
    for piece in pieces {
        match piece {
            Piece::Reference(reference) => sentence.references.push(reference),
            Piece::Text(text) => {
                for (at, part) in END.split(text).enumerate() {
                    if at > 0 {
                        std::mem::take(&mut sentence).check(rows)?;
                    }
                    sentence.prose += &format!(" {part}");
                }
            }
        }
    }
    sentence.check(rows)
}

impl Sentence<'_> {
    fn check(&self, rows: &Rows) -> Result<(), String> {
        let cells = self.references.iter().filter(|reference| reference.rows.len() == 1 && reference.is_number(rows));
        let numbers = Vec::from_iter(
            cells.filter_map(|own| Some((*own, own.column?, rows.number(own.rows.start, own.column?)?))),
        );
        let falls = tokens(&self.prose).iter().any(|word| FALLING.contains(&word.as_str()));
        if !falls && numbers.iter().any(|(own, _, value)| own.is_absolute && *value < 0.0) {
            return Err("abs() hides that a number is below zero; say that it fell, or keep its sign".to_owned());
        }
        let [(_, column, value)] = numbers[..] else { return Ok(()) };
        let named = self.named_rows(rows);
        if !named.is_empty() && !named.iter().any(|row| rows.number(*row, column) == Some(value)) {
            return Err(
                "a sentence gives one row's name with another row's number; use the same row for both".to_owned()
            );
        }
        let all = || (0..rows.rows.len()).filter_map(|row| rows.number(row, column));
        let is_extreme = |is_beyond: fn(&f64, &f64) -> bool| !all().any(|other| is_beyond(&other, &value));
        let (is_greatest, is_least) = (is_extreme(f64::gt), is_extreme(f64::lt));
        // A rank or a date runs the other way, so only the opposite end of a measure is surely wrong.
        let is_rank = tokens(&rows.columns[column].name.replace('_', " ")).iter().any(|word| word == "rank");
        match Vec::from_iter(SUPERLATIVE.captures_iter(&self.prose)).as_slice() {
            [only] if !is_rank && is_greatest != is_least && only.get(1).is_some() == is_least => Err(format!(
                "{:?} is the reverse of what the result shows for the row that the sentence quotes",
                &only[0]
            )),
            _ => Ok(()),
        }
    }

    /// Those whose label the sentence gives, by reference or in its own words.
    fn named_rows(&self, rows: &Rows) -> Vec<usize> {
        let referred = self.references.iter().filter(|reference| !reference.is_number(rows));
        let is_typed = |cell: &serde_json::Value| {
            cell.as_str().is_some_and(|label| {
                label.len() >= SHORTEST_LABEL && self.prose.contains(label) && has_word(&self.prose, label)
            })
        };
        let typed = rows.rows.iter().take(LABELLED_ROWS).enumerate().filter(|(_, row)| row.iter().any(is_typed));
        referred.flat_map(|reference| reference.rows.clone()).chain(typed.map(|(row, _)| row)).collect()
    }
}
