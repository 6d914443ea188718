//! No number may reach the report except through a reference.

use std::sync::LazyLock;

use assay_agent::check_no_number;
use regex::Regex;

use crate::evidence::{Fact, Piece, Unit};
use crate::story::Story;

/// Plain English in which a number word counts nothing. Only the part in brackets is excused.
static IDIOM: LazyLock<Regex> = LazyLock::new(|| {
    let idioms = [
        r"(?:no|this|that|which|each)[ -](one)",
        r"(?:the|those|these|new|other|[a-z]+(?:er|est)) (ones)",
        r"(one) another",
        r"(?:random|randomly chosen|the other) (half)",
        r"(?:next|last|each|every|this|same|per) (quarter)",
        r"(third)[ -]part(?:y|ies)",
        r"(double)[ -]check",
    ];
    Regex::new(&format!(r"(?i)\b(?:{})\b", idioms.join("|"))).expect("a valid pattern")
});

/// Other ways to count, small Roman numerals, and letters that pass for digits.
static DISGUISED: LazyLock<Regex> = LazyLock::new(|| {
    let words = "a (pair|couple|score|brace) of|every second|trio|duo|decades?|fortnights?|century|centuries|naught\
        |umpteen|mn|bn|[ivx]{2,}";
    let shapes = "[VX]|[lISBZ]O[OlI]*|[lI]+O+|OO+|[lI]oo+|[lI]*(Il|lI)|[lI][.,][OlI]+";
    Regex::new(&format!(r"\b((?i:{words})|{shapes})\b")).expect("a valid pattern")
});

/// What may be glued to a number word.
const PREFIXES: [&str; 6] = ["about", "minus", "over", "top", "under", "x"];
const SUFFIXES: [&str; 11] =
    ["first", "ish", "k", "odd", "pct", "percent", "plus", "second", "something", "times", "x"];
/// The letters in the longest number word that is sought across spaces and marks.
const LONGEST_WORD: usize = 11;

/// After a number, each would make it another number or give it another unit.
#[rustfmt::skip]
const SCALES: &[&str] = &[
    "k", "m", "b", "x", "grand", "times", "fold", "point", "points", "percentage", "pp", "bps", "squared", "cubed",
    "minus", "plus",
];
/// The evidence knows none of these, so one may follow a number only if the user's own words hold it.
#[rustfmt::skip]
const MEASURES: &[&str] = &[
    "second", "minute", "hour", "day", "week", "month", "year", "pound", "yen", "rupee", "kg", "km", "mile", "degree",
];
/// After a label that ends in a number, each would make that number a count.
const COUNTED: &[&str] = &["of", "out", "rows", "cases", "people", "times"];

pub fn check(pieces: &[Piece], story: &Story) -> Result<(), String> {
    let cites_top =
        pieces.iter().any(|piece| matches!(piece, Piece::Fact { fact, .. } if fact.key.contains("model.top.")));
    for piece in pieces {
        if let Piece::Free(text) = piece {
            check_text(&if cites_top { text.replace("top fifth", "top part") } else { (*text).to_owned() })?;
        }
    }
    for (at, window) in pieces.windows(3).enumerate() {
        if let [Piece::Free(before), Piece::Fact { fact, .. }, Piece::Free(after)] = window {
            let next = if let Some(Piece::Fact { fact, .. }) = pieces.get(at + 3) { Some(*fact) } else { None };
            check_joins(before, fact, after, next)?;
            check_neighbours(before, fact, after, next, story)?;
        }
    }
    Ok(())
}

/// For a writer's own words.
pub fn check_text(text: &str) -> Result<(), String> {
    let mut rest = text.to_owned();
    for idiom in IDIOM.captures_iter(text) {
        let Some(word) = idiom.iter().skip(1).flatten().next() else { continue };
        // "The other half of them left" and "that one in ten" do count.
        let after = text[word.end()..].trim_start();
        let counts = ["of ", "in ", "out "].iter().any(|joint| after.starts_with(joint));
        if !counts || idiom[0].contains("random") || word.as_str() == "ones" {
            rest.replace_range(word.range(), &"q".repeat(word.len()));
        }
    }
    check_no_number(&rest)?;
    let disguised = DISGUISED.find(&rest).map(|found| found.as_str().to_owned()).or_else(|| spliced(&rest));
    disguised.map_or(Ok(()), |word| Err(format!("{word:?} reads as a number in words; say it without a number")))
}

/// A number word that is broken up ("for-ty") or glued to something ("fortyish").
fn spliced(text: &str) -> Option<String> {
    let lowercase = text.to_lowercase();
    let words = Vec::from_iter(lowercase.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()));
    let is_number = |word: &str| check_no_number(word).is_err();
    (0..words.len()).find_map(|at| {
        let stems = PREFIXES.iter().filter_map(|prefix| words[at].strip_prefix(prefix));
        let mut stems = stems.chain(SUFFIXES.iter().filter_map(|suffix| words[at].strip_suffix(suffix)));
        let joined = (at + 2..=words.len()).map(|end| words[at..end].concat());
        let mut joined = joined.take_while(|word| word.len() <= LONGEST_WORD);
        stems.any(is_number).then(|| words[at].to_owned()).or_else(|| joined.find(|word| is_number(word)))
    })
}

/// `{a}.{b}`, `-{a}` and `{a}k` would each show a number that the evidence does not hold.
fn check_joins(before: &str, fact: &Fact, after: &str, next: Option<&Fact>) -> Result<(), String> {
    let opens = before.is_empty() || before.ends_with([' ', '(', '"', '“', '‘']);
    let closes = !after.starts_with(char::is_alphabetic);
    let runs_on = next.is_some_and(|next| {
        let digits_meet = fact.value.text.ends_with(char::is_numeric) && next.value.text.starts_with(char::is_numeric);
        let are_numbers = fact.value.unit != Unit::Words && next.value.unit != Unit::Words;
        !after.contains(' ') || after.trim().is_empty() && (are_numbers || digits_meet)
    });
    if opens && closes && !runs_on {
        return Ok(());
    }
    Err(format!("{{{}}} is joined to what is next to it; set each reference apart with words", fact.key))
}

/// "minus {a}", "{a} k" and "{label} members" would too.
fn check_neighbours(before: &str, fact: &Fact, after: &str, next: Option<&Fact>, story: &Story) -> Result<(), String> {
    let (plan, key) = (&story.sources.plan, &fact.key);
    let after = after.trim_start_matches([' ', '-', '"', '”', '’', '\'']);
    let following = next.filter(|_| after.is_empty()).map_or(after, |next| &next.value.text).to_lowercase();
    let word = following.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
    if fact.value.unit == Unit::Words {
        let ends_in_number = fact.value.text.trim_end_matches('”').ends_with(char::is_numeric);
        let is_counted = COUNTED.contains(&word) || following.starts_with(&plan.row_noun);
        return match ends_in_number && is_counted {
            true => Err(format!("{{{key}}} ends in a label, which would read as a count before {word:?}; reword it")),
            false => Ok(()),
        };
    }
    let sign = before.trim_end_matches([' ', '(', '"', '“', '‘']).rsplit(' ').next().unwrap_or_default().to_lowercase();
    if ["minus", "negative"].contains(&sign.as_str()) {
        return Err(format!("{sign:?} changes the number {{{key}}}, which has its own sign"));
    }
    let (measure, given) =
        (word.trim_end_matches('s'), [story.sources.spec.goal.as_str(), plan.row_noun.as_str(), plan.target_name()]);
    let is_given = given.iter().any(|words| words.to_lowercase().contains(measure));
    if !after.is_empty()
        && (SCALES.contains(&word) && word != plan.row_noun || MEASURES.contains(&measure) && !is_given)
    {
        return Err(format!("{word:?} gives {{{key}}} a unit or a scale; its text already has any that is known"));
    }
    Ok(())
}
