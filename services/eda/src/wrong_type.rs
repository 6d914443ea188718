//! Decides which text columns really hold numbers or dates.

use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::profile::ColumnType;
use assay_contracts::stage::Stage;
use assay_contracts::wording::thousands;
use serde::Deserialize;

const MOSTLY: f64 = 0.7;
/// A few numbers beside a few words are categories, and the words carry meaning.
const FEWEST_DISTINCT: u64 = 10;

/// Counts of a column's filled cells.
#[derive(Default, Deserialize)]
pub struct Readings {
    pub column: String,
    cells: u64,
    numbers: u64,
    whole: u64,
    /// Digits that a number would not keep: a leading zero, or too many.
    padded: u64,
    dates: u64,
    /// Dates with a time of day.
    moments: u64,
    /// Cells with no digit, and stand-ins such as 0001-01-01.
    words: u64,
    /// Different numbers and dates.
    distinct: u64,
}

pub struct Mistyped {
    pub column: String,
    pub seen: String,
    to: ColumnType,
}

pub fn judge(readings: &Readings) -> Option<Mistyped> {
    let (matching, to, noun) = if readings.dates > readings.numbers {
        (readings.dates, if readings.moments > 0 { ColumnType::Datetime } else { ColumnType::Date }, "dates")
    } else {
        let to = if readings.whole == readings.numbers { ColumnType::Integer } else { ColumnType::Float };
        (readings.numbers, to, "numbers")
    };
    // Where the other cells mix letters and digits, the numbers are codes like them.
    let codes = readings.padded > 0 || 2 * readings.words < readings.cells - matching;
    // The reader cannot miss a column of plain whole numbers, so it took these for codes.
    let codes = codes || readings.whole == readings.cells;
    let mostly = matching as f64 >= MOSTLY * readings.cells as f64 && readings.distinct >= FEWEST_DISTINCT;
    (mostly && !codes).then(|| Mistyped {
        column: readings.column.clone(),
        seen: format!(
            "{} was read as text, but {} of its {} values in the training rows are {noun}.",
            readings.column,
            thousands(matching),
            thousands(readings.cells)
        ),
        to,
    })
}

/// One fix has one type, so this takes the columns of the first one's family, and the type that holds them all.
pub fn feedback(mistyped: &[&Mistyped]) -> Option<Feedback> {
    let is_number = |found: &Mistyped| matches!(found.to, ColumnType::Integer | ColumnType::Float);
    let first = mistyped.first()?;
    let family: Vec<_> = mistyped.iter().filter(|found| is_number(found) == is_number(first)).collect();
    let wider = family.iter().find(|found| matches!(found.to, ColumnType::Float | ColumnType::Datetime));
    Some(Feedback {
        kind: FeedbackKind::WrongType,
        raised_by: Stage::Explore,
        columns: family.iter().map(|found| found.column.clone()).collect(),
        evidence: family.iter().map(|found| found.seen.as_str()).collect::<Vec<_>>().join(" "),
        fix: Fix::Retype { to: wider.map_or(first.to, |found| found.to) },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mostly_numbers() -> Readings {
        let column = "weight".to_owned();
        Readings { column, cells: 1000, numbers: 850, whole: 850, words: 150, distinct: 90, ..Readings::default() }
    }

    #[test]
    fn numbers_among_stray_words_are_retyped() {
        let found = judge(&mostly_numbers()).unwrap();
        assert_eq!(found.to, ColumnType::Integer);
        assert_eq!(
            found.seen,
            "weight was read as text, but 850 of its 1,000 values in the training rows are numbers."
        );
    }

    #[test]
    fn codes_and_categories_are_left_alone() {
        assert!(judge(&Readings { padded: 40, ..mostly_numbers() }).is_none());
        assert!(judge(&Readings { words: 5, ..mostly_numbers() }).is_none());
        assert!(judge(&Readings { distinct: 4, ..mostly_numbers() }).is_none());
        assert!(judge(&Readings { numbers: 500, words: 500, ..mostly_numbers() }).is_none());
        assert!(judge(&Readings { numbers: 1000, whole: 1000, words: 0, ..mostly_numbers() }).is_none());
        assert!(judge(&Readings::default()).is_none());
    }

    #[test]
    fn one_feedback_takes_all_the_numbers_and_leaves_the_dates() {
        let dates = Readings { column: "sent".into(), numbers: 0, whole: 0, dates: 850, ..mostly_numbers() };
        let floats = Readings { column: "price".into(), whole: 3, ..mostly_numbers() };
        let found = [mostly_numbers(), dates, floats].map(|readings| judge(&readings).unwrap());
        let feedback = feedback(&found.each_ref()).unwrap();
        assert_eq!(feedback.columns, ["weight", "price"]);
        assert_eq!(feedback.fix, Fix::Retype { to: ColumnType::Float });
    }
}
