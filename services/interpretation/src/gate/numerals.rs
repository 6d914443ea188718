//! No number may reach the report except through a reference.

use std::sync::LazyLock;

use assay_agent::has_numeral;
use regex::Regex;

use crate::evidence::{Piece, Unit};

/// Besides ASCII letters. Allowing only these shuts out numerals of other scripts, look-alike letters, invisible
/// characters, currency and percent signs, and markup, without having to list them.
const PUNCTUATION: &str = " .,;:!?'\"()-–—‘’“”";

static NUMBER_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let cardinal = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve\
        |(thir|four|fif|six|seven|eigh|nine)teen\
        |(twen|thir|fou?r|fif|six|seven|eigh|nine)t(y|ie)|hundred|thousand|(m|b|tr|quadr|z)illion|dozen|lakh|crore";
    let other = "third|fifth|eighth|ninth|twelfth|quarter|half|halve[sd]?|halving|twice|thrice|nought|nil\
        |(doubl|tripl|trebl|quadrupl|quintupl)(e|ed|ing|y)|(dec|quart|quint|percent)ile";
    Regex::new(&format!("(?i)^(({cardinal})(and)?)*({cardinal}|{other})(th)?(s|es|fold)?$")).expect("a valid pattern")
});

static ROMAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})$").expect("a valid pattern"));

const UNITS: [&str; 11] =
    ["percent", "pct", "cent", "cents", "dollar", "dollars", "euro", "euros", "usd", "eur", "gbp"];

pub fn check(pieces: &[Piece]) -> Result<(), String> {
    for piece in pieces {
        if let Piece::Free(text) = piece {
            check_characters(text)?;
            check_words(text)?;
        }
    }
    check_joins(pieces)
}

fn check_characters(text: &str) -> Result<(), String> {
    match text.chars().find(|letter| !letter.is_ascii_alphabetic() && !PUNCTUATION.contains(*letter)) {
        None => Ok(()),
        Some(digit) if digit.is_numeric() => Err(format!(
            "it holds the numeral {digit:?}; use a reference for every number, and for a name that has digits in it"
        )),
        Some(other) => Err(format!(
            "it holds {other:?}; write plain English letters and punctuation, and use references for names and units"
        )),
    }
}

fn check_words(text: &str) -> Result<(), String> {
    for word in text.split(|letter: char| !letter.is_alphabetic()) {
        if NUMBER_WORD.is_match(word) || word.len() > 1 && ROMAN.is_match(word) {
            return Err(format!("{word:?} is a number in words; use a reference, or say it without a number"));
        }
        if UNITS.contains(&word.to_lowercase().as_str()) {
            return Err(format!("{word:?} is a unit; a reference brings its own, and no currency is known"));
        }
    }
    Ok(())
}

/// `{a}.{b}`, `-{a}` and `{a}k` would each show a number that the evidence does not hold.
fn check_joins(pieces: &[Piece]) -> Result<(), String> {
    for (at, piece) in pieces.iter().enumerate() {
        let (Piece::Fact { fact, .. }, Some([Piece::Free(before), _, Piece::Free(after)])) =
            (piece, pieces.get(at.saturating_sub(1)..at + 2))
        else {
            continue;
        };
        let is_number = fact.value.unit != Unit::Words;
        let opens = before.is_empty() || before.ends_with([' ', '(', '"', '“', '‘']);
        let closes = !after.starts_with(|letter: char| letter.is_alphabetic());
        let runs_on = match pieces.get(at + 2) {
            Some(Piece::Fact { fact: next, .. }) => {
                !after.contains(' ') || after.trim().is_empty() && is_number && next.value.unit != Unit::Words
            }
            _ => false,
        };
        if !opens || !closes || runs_on {
            let key = &fact.key;
            return Err(format!("{{{key}}} is joined to what is next to it; set each reference apart with words"));
        }
    }
    Ok(())
}

/// A short name that a model wrote, if it states no number. The columns that it names may hold digits.
pub fn vetted_label<'a>(label: &'a str, columns: &[&str]) -> Option<&'a str> {
    let mut columns: Vec<&str> = columns.iter().copied().filter(|name| name.contains(char::is_alphabetic)).collect();
    columns.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let rest = columns.iter().filter(|name| has_numeral(name) || check_words(name).is_err());
    let rest = rest.fold(label.to_owned(), |rest, name| rest.replace(name, " "));
    (!label.trim().is_empty() && !has_numeral(&rest) && check_words(&rest).is_ok()).then_some(label)
}
