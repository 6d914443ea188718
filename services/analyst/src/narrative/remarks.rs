//! A model's words that quote no result: its assumptions, a question back, a reason, a suggested question.

use std::collections::BTreeSet;

use assay_agent::{check_no_number, keep_ends};

use super::prose::{counts_nothing, numerals, tokens, value_of};

const MOST_ASSUMPTIONS: usize = 6;
const LONGEST_REMARK: usize = 400;
/// A question may ask for so many rows or periods: "the top 5", "the last 12 months".
const BEFORE_A_SETTING: [&str; 6] = ["top", "bottom", "first", "last", "past", "next"];

/// A remark may hold only the numbers of the text that it was made for.
pub struct Remarks {
    words: BTreeSet<String>,
    numbers: Vec<f64>,
}

impl Remarks {
    pub fn quoting(known: &str) -> Self {
        let words = BTreeSet::from_iter(tokens(known));
        let numbers = numerals(known).into_iter().chain(words.iter().filter_map(|word| value_of(word))).collect();
        Self { words, numbers }
    }

    /// The words that state a number from nowhere.
    fn strays(&self, text: &str) -> Vec<String> {
        let words = tokens(text);
        let is_stray = |at: usize| {
            let (word, is_setting) = (&words[at], at > 0 && BEFORE_A_SETTING.contains(&words[at - 1].as_str()));
            match value_of(word) {
                _ if self.words.contains(word) || counts_nothing(&words, at) => false,
                // "One row for each order" defines, and counts nothing.
                Some(value) => !(is_setting || word == "one" || word == "zero" || self.numbers.contains(&value)),
                None if word.contains(char::is_numeric) => {
                    let inner = numerals(word);
                    inner.is_empty() || !inner.iter().all(|number| *number <= 4.0 || self.numbers.contains(number))
                }
                None => word.chars().all(|letter| letter.is_ascii_alphabetic()) && check_no_number(word).is_err(),
            }
        };
        (0..words.len()).filter(|at| is_stray(*at)).map(|at| words[at].clone()).collect()
    }

    /// The reader must hear of an assumption, so a stray number is blanked and the rest is kept.
    pub fn assumptions(&self, all: &[String]) -> Vec<String> {
        all.iter().take(MOST_ASSUMPTIONS).filter_map(|text| self.message(text)).collect()
    }

    pub fn message(&self, text: &str) -> Option<String> {
        let (text, strays) = (tidy(text)?, self.strays(text));
        let blanked = |word: &str| {
            if tokens(word).iter().any(|own| strays.contains(own)) { "[a number]" } else { word }.to_owned()
        };
        Some(Vec::from_iter(text.split(' ').map(blanked)).join(" "))
    }

    /// One with a stray number, a reference or a token is left out.
    pub fn suggestions(&self, all: &[String], most: usize) -> Vec<String> {
        let is_clean =
            |text: &String| self.strays(text).is_empty() && !text.contains('{') && !text.contains("[personal");
        all.iter().filter_map(|text| tidy(text)).filter(is_clean).take(most).collect()
    }
}

fn tidy(text: &str) -> Option<String> {
    let line = Vec::from_iter(
        text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|word| !word.is_empty()),
    );
    (!line.is_empty()).then(|| keep_ends(&line.join(" "), LONGEST_REMARK))
}
