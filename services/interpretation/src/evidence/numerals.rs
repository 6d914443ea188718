//! Tells the numbers in a stage's own sentences from the digits in names, labels and dates.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Words,
    /// It has digits, but they measure nothing.
    Name,
    /// One number, or a few that are read together: "3 of 40 (7.5%)".
    Number,
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"“[^”]*”|"[^"]*""#;
    let level = r"9\d% (?:interval|range)";
    let month = r"\b(?:\d{1,2} )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* \d{4}\b";
    let moment = r"\d{4}-\d\d(?:-\d\d)?\b|\d\d:\d\d(?::\d\d)?";
    let word = r"[\p{L}_]\w*(?:[-./:]\w+)*";
    let one = r"[−+<>]?\d+(?:[,.]\d+)*(?:e[−+-]?\d+)?[%×]?";
    let run = format!(r"{one}(?:(?: of | to |\x{{2060}}?–\x{{2060}}?){one})*(?: \({one}\))?");
    Regex::new(&format!(r"{quoted}|{level}|{month}|{moment}|{word}|(?<number>{run})(?<suffix>\w*)"))
        .expect("a valid pattern")
});

pub struct Numerals<'a> {
    /// The names that would otherwise seem to hold a number, such as "Score (1-100)". Longest first.
    names: Vec<&'a str>,
}

impl<'a> Numerals<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let has_number = |name: &str| scan(name).iter().any(|(token, _)| *token == Token::Number);
        // A name with no letter would hide every number that equals it.
        let mut names = Vec::from_iter(names.into_iter().filter(|name| name.contains(char::is_alphabetic)));
        names.retain(|name| has_number(name));
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        Self { names }
    }

    /// The pieces make up the whole text.
    pub fn split<'t>(&self, text: &'t str) -> Vec<(Token, &'t str)> {
        let named = Vec::from_iter(
            self.names.iter().flat_map(|name| text.match_indices(name)).map(|(at, name)| at..at + name.len()),
        );
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (token, range) in scan(text) {
            let is_named = named.iter().any(|name| name.contains(&range.start));
            pieces.push((Token::Words, &text[done..range.start]));
            done = range.end;
            pieces.push((if is_named { Token::Name } else { token }, &text[range]));
        }
        pieces.push((Token::Words, &text[done..]));
        pieces.retain(|(_, piece)| !piece.is_empty());
        pieces
    }
}

pub fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

fn scan(text: &str) -> Vec<(Token, Range<usize>)> {
    let found = TOKEN.captures_iter(text).filter(|found| has_digit(&found[0]));
    found
        .map(|found| {
            let is_number = found.name("suffix").is_some_and(|suffix| suffix.is_empty());
            (if is_number { Token::Number } else { Token::Name }, found.get_match().range())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_told_from_names_labels_and_dates() {
        for (text, numbers) in [
            ("It has 1,683 of 9,357 rows (18%).", &["1,683 of 9,357", "18%"][..]),
            ("360 of 360 (100%) matched, by −0.5 to 1.2e−7.", &["360 of 360 (100%)", "−0.5 to 1.2e−7"]),
            ("C6H6(GT), 1stFloor and model-4o have 3 gaps", &["3"]),
            ("Score (1-100) is “7” or \"8 to 9\" in 2 rows", &["2"]),
            ("From 2024-03-01 10:30 to 5 Mar 2025, the 95% interval held 12", &["12"]),
        ] {
            let pieces = Numerals::new(["Score (1-100)", "2"]).split(text);
            assert_eq!(String::from_iter(pieces.iter().map(|(_, piece)| *piece)), text);
            let found = pieces.iter().filter(|(token, _)| *token == Token::Number).map(|(_, piece)| *piece);
            assert_eq!(Vec::from_iter(found), numbers);
        }
    }
}
