//! The words around the references. They pass a run's checks, but may also quote the person and the data's own names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use assay_agent::{asserted_certainty, check_causes, check_no_number, check_reserved};
use regex::Regex;

use super::reference::MARK;

/// They state no quantity, and templates are made of them.
const SYMBOLS: &str = " \n.,;:!?'\"()-–—‘’“”_/&=<>[]@%";
const COUNTING: [&str; 13] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
/// They name a statistic or a period. A report keeps some from its first screen, but a person may ask for them.
const TERMS: [&str; 13] = [
    "quartile",
    "quartiles",
    "percentile",
    "percentiles",
    "decile",
    "quintile",
    "quarters",
    "percent",
    "auc",
    "rmse",
    "loss",
    "p",
    "cent",
];
const BEFORE_A_PERIOD: [&str; 11] =
    ["first", "second", "third", "fourth", "last", "next", "this", "that", "each", "by", "per"];
const BEFORE_A_PRONOUN: [&str; 9] = ["no", "each", "the", "any", "which", "this", "that", "every", "other"];
/// How many words away a quoted number's neighbour may stand.
const REACH: usize = 2;
const FILLERS: [&str; 12] = ["the", "a", "an", "is", "are", "was", "were", "of", "and", "to", "be", "it"];
const LONGEST_NAME: usize = 120;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[.,][0-9]+)+|[\p{L}\p{M}\p{N}_]+").expect("a valid pattern"));
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{1,3}(?:,[0-9]{3})+\b(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?").expect("a valid pattern")
});
static ALONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\w[\[=]\s*["']?-?[0-9][0-9.,]*["']?\s*(\]|$|[,;\n])"#).expect("a valid pattern"));

/// Every number that is written in digits.
pub fn numerals(text: &str) -> Vec<f64> {
    let whole = NUMERAL.find_iter(text).map(|found| found.as_str());
    // In code, `1,234` may also be two arguments.
    whole
        .flat_map(|text| text.split(',').map(str::to_owned).chain([text.replace(',', "")]))
        .filter_map(|text| text.parse().ok())
        .collect()
}

pub fn tokens(text: &str) -> Vec<String> {
    TOKEN.find_iter(text).map(|found| found.as_str().to_lowercase()).collect()
}

/// Of digits, or of a small number's word.
pub fn value_of(token: &str) -> Option<f64> {
    let in_digits =
        token.starts_with(|first: char| first.is_ascii_digit()).then(|| token.replace(',', "").parse().ok());
    in_digits.flatten().or_else(|| COUNTING.iter().position(|word| *word == token).map(|at| at as f64))
}

/// A number word that counts nothing here: "no one", "last quarter".
pub fn counts_nothing(words: &[String], at: usize) -> bool {
    let follows = |list: &[&str]| at > 0 && list.contains(&words[at - 1].as_str());
    let next = words.get(at + 1).map_or("", String::as_str);
    match words[at].as_str() {
        "one" => follows(&BEFORE_A_PRONOUN),
        "quarter" => follows(&BEFORE_A_PERIOD) || next != "of" && !follows(&["a", "one"]),
        "half" => follows(&BEFORE_A_PERIOD),
        "third" | "fifth" | "eighth" | "ninth" => next != "of" && !follows(&["a", "an", "one", "by"]),
        word => TERMS.contains(&word),
    }
}

pub struct Vocabulary {
    said: String,
    said_words: Vec<String>,
    code: String,
    /// Lowercase, longest first.
    names: Vec<String>,
}

impl Vocabulary {
    pub fn new(said: &str, code: &str, names: impl Iterator<Item = String>) -> Self {
        // A name with no letter would let any number through.
        let named = names.filter(|name| name.contains(char::is_alphabetic) && name.len() <= LONGEST_NAME);
        let spellings = named.flat_map(|name| [name.to_lowercase(), name.to_lowercase().replace('_', " ")]);
        let mut names = Vec::from_iter(BTreeSet::from_iter(spellings.map(|name| name.trim().to_owned())));
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        Self { said: said.to_lowercase(), said_words: tokens(said), code: code.to_lowercase(), names }
    }

    pub fn has_template(&self) -> bool {
        self.said.contains(['[', '{', '<', '='])
    }

    pub fn speaks_of_percent(&self) -> bool {
        numerals(&self.code).contains(&100.0) || self.said.contains("percent") || self.said.contains('%')
    }

    /// `prose` has a [`MARK`] in place of each reference. The error is for the model to read.
    pub fn check(&self, prose: &str) -> Result<(), String> {
        if ALONE.is_match(prose) {
            return Err("a template's value must be a reference to the result, never a typed number".to_owned());
        }
        let prose = self.without_names(prose);
        let is_allowed = |letter: char| {
            letter.is_ascii_alphanumeric() || letter == MARK || SYMBOLS.contains(letter) || self.has_quotable(letter)
        };
        if let Some(other) = prose.chars().find(|letter| !is_allowed(*letter)) {
            return Err(format!(
                "it holds {other:?}, which the question does not; write plain English words and punctuation"
            ));
        }
        let (written, words) = (Vec::from_iter(TOKEN.find_iter(&prose).map(|found| found.as_str())), tokens(&prose));
        for (at, word) in written.iter().enumerate() {
            self.check_word(word, &words, at)?;
        }
        // A template's field, such as `drivers_count`, is a name and claims nothing.
        let without = |is_dropped: &dyn Fn(&str) -> bool| {
            let kept = |found: &regex::Captures| {
                if is_dropped(&found[0].to_lowercase()) { " ".to_owned() } else { found[0].to_owned() }
            };
            TOKEN.replace_all(&prose, kept).into_owned()
        };
        check_causes(&without(&|word| word.contains('_')))?;
        let unquoted = without(&|word| TERMS.contains(&word) || self.is_said(word) || word.contains('_'));
        check_reserved(&unquoted)?;
        let is_tested = ["signific", "p_value", "pvalue", "confirmed"]
            .iter()
            .any(|sign| self.code.contains(sign) || self.said.contains(sign));
        match asserted_certainty(&unquoted).filter(|_| !is_tested) {
            Some(phrase) => Err(format!("{phrase:?} claims what only a test can show")),
            None => Ok(()),
        }
    }

    fn has_quotable(&self, letter: char) -> bool {
        let is_named_currency = |sign, name| {
            letter == sign && (self.said.contains(name) || self.names.iter().any(|own| own.contains(name)))
        };
        !letter.is_control() && letter.to_lowercase().all(|lower| self.said.contains(lower))
            || is_named_currency('$', "usd")
            || is_named_currency('$', "dollar")
    }

    fn is_said(&self, word: &str) -> bool {
        self.said_words.iter().any(|own| own == word)
    }

    fn check_word(&self, written: &str, words: &[String], at: usize) -> Result<(), String> {
        let word = &words[at];
        if counts_nothing(words, at) {
            return Ok(());
        }
        if let Some(value) = value_of(word) {
            return self.is_quoted(value, words, at).then_some(()).ok_or_else(|| {
                format!("{written:?} is a typed number; use a reference to its cell, {{row_count}}, or say it without a number")
            });
        }
        if self.is_said(word) || !word.is_ascii() && self.said.contains(word) {
            return Ok(());
        }
        check_no_number(&written.replace('_', " ")).map_err(|why| format!("{written:?}: {why}"))
    }

    /// The person wrote this number, and either beside a word that it has here too, or as a setting of the code.
    fn is_quoted(&self, value: f64, words: &[String], at: usize) -> bool {
        let around = |words: &[String], at: usize| {
            let near = words.iter().enumerate().take(at + REACH + 1).skip(at.saturating_sub(REACH));
            BTreeSet::from_iter(
                near.filter(|(place, word)| *place != at && !FILLERS.contains(&word.as_str()))
                    .map(|(_, word)| word.clone()),
            )
        };
        let places = Vec::from_iter(
            (0..self.said_words.len()).filter(|place| value_of(&self.said_words[*place]) == Some(value)),
        );
        let has_neighbour =
            places.iter().any(|place| !around(&self.said_words, *place).is_disjoint(&around(words, at)));
        has_neighbour || !places.is_empty() && numerals(&self.code).contains(&value)
    }

    /// Names and labels that the checks would take for numbers or claims, such as "Two year" or `drivers`.
    fn without_names(&self, prose: &str) -> String {
        let (mut prose, lowered) = (prose.to_owned(), prose.to_lowercase());
        let is_plain = |name: &str| {
            check_no_number(name).and_then(|()| check_causes(name)).and_then(|()| check_reserved(name)).is_ok()
                && asserted_certainty(name).is_none()
                && check_no_number(&name.to_uppercase()).is_ok()
        };
        for name in self.names.iter().filter(|name| lowered.contains(name.as_str()) && !is_plain(name)) {
            // Bounds in ASCII, so that a name can stand between Chinese characters.
            let Ok(pattern) = Regex::new(&format!("(?i)(^|[^a-z0-9_]){}($|[^a-z0-9_])", regex::escape(name))) else {
                continue;
            };
            prose = pattern.replace_all(&prose, "${1} ${2}").into_owned();
        }
        prose
    }
}
