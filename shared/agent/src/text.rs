//! The one check on free text that a model wrote and a reader will see. Its errors are for a model to act on.

use std::sync::LazyLock;

use regex::Regex;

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

#[rustfmt::skip]
const CAUSAL: &[&str] = &[
    "cause", "causes", "caused", "causing", "because", "due to", "owing to", "thanks to", "responsible for",
    "drive", "drives", "driven", "driving", "drove", "driver", "drivers", "lead to", "leads to", "led to",
    "leading to", "result in", "results in", "resulted in", "resulting in", "as a result", "results from",
    "effect of", "effect on", "affect", "affects", "affected", "impact", "impacts", "influence", "influences",
    "determines", "explains", "triggers", "boost", "boosts", "raises", "lowers", "reduces", "cuts", "improves",
    "prevents", "protects", "pushes", "hurts", "makes them", "keeps them", "contributes to", "increases the",
    "decreases the", "the reason",
];
const MODALS: &[&str] = &["will", "would", "should", "can"];
#[rustfmt::skip]
const EFFECTS: &[&str] = &[
    "cut", "decrease", "eliminate", "improve", "increase", "lift", "lower", "prevent", "raise", "reduce", "retain",
    "save", "stop",
];
const PROMISES: &[&str] = &["guarantee", "guarantees", "guaranteed", "ensures", "prove", "proves", "proven"];
#[rustfmt::skip]
const CERTAINTY: &[&str] = &[
    "confirmed", "confirms", "significant", "significantly", "clearly", "certainly", "definitely", "undoubtedly",
    "conclusive", "conclusively",
];
/// Only the gates speak of these, or the report keeps them from its first screen. Denying one is refused too.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "draft", "unsigned", "signed", "signature", "sign off", "approved", "approver", "verified", "validated", "audited",
    "certified", "vetted", "endorsed", "reviewed", "caveat", "caveats", "warning below", "warnings", "limitations",
    "disclaimer", "leak", "leaks", "leakage", "trustworthy", "be trusted", "checks passed", "all checks", "auc", "rmse",
    "log loss", "p value", "p values",
];

/// `t` is what is left of "n't".
const NEGATIONS: &[&str] =
    &["no", "not", "nothing", "none", "never", "neither", "nor", "cannot", "t", "failed", "fails", "unable"];
/// A negation of one of these affirms what follows: "no doubt", "not only".
#[rustfmt::skip]
const AFFIRMING: &[&str] = &[
    "doubt", "doubts", "question", "wonder", "surprise", "surprising", "surprisingly", "secret", "accident",
    "coincidence", "mistake", "deny", "denying", "dispute", "only", "just", "merely",
];
/// Words that end a negation's reach.
#[rustfmt::skip]
const JOINTS: &[&str] = &[
    "and", "but", "so", "yet", "since", "as", "though", "although", "whereas", "while", "therefore", "hence", "thus",
    "however", "except",
];

/// For a name, a label or a sentence that no test stands behind. It may quote `columns`, whatever their names hold.
pub fn check_free_text(text: &str, columns: &[&str]) -> Result<(), String> {
    let check = |text: &str| {
        check_no_number(text)?;
        check_claims(text)?;
        asserted_certainty(text).map_or(Ok(()), |phrase| Err(format!("{phrase:?} claims what only a test can show")))
    };
    // A name with no letter would let any number through.
    let mut names: Vec<&str> = columns.iter().copied().filter(|name| name.contains(char::is_alphabetic)).collect();
    names.retain(|name| text.contains(name) && check(name).is_err());
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    check(&names.iter().fold(text.to_owned(), |rest, name| rest.replace(name, " ")))
}

/// Refuses numerals of any script, numbers in words, and units.
pub fn check_no_number(text: &str) -> Result<(), String> {
    check_characters(text)?;
    check_words(text)
}

fn check_characters(text: &str) -> Result<(), String> {
    match text.chars().find(|letter| !letter.is_ascii_alphabetic() && !PUNCTUATION.contains(*letter)) {
        None => Ok(()),
        Some(digit) if digit.is_numeric() => {
            Err(format!("it holds the numeral {digit:?}; write no number, and use a reference where there is one"))
        }
        Some(other) => Err(format!(
            "it holds {other:?}; write plain English letters and punctuation, outside references and column names"
        )),
    }
}

fn check_words(text: &str) -> Result<(), String> {
    for word in text.split(|letter: char| !letter.is_alphabetic()) {
        if NUMBER_WORD.is_match(word) || word.len() > 1 && ROMAN.is_match(word) {
            return Err(format!(
                "{word:?} is a number in words; say it without a number, or use a reference where there is one"
            ));
        }
        if UNITS.contains(&word.to_lowercase().as_str()) {
            return Err(format!("{word:?} is a unit; the report adds units itself, and no currency is known"));
        }
    }
    Ok(())
}

/// Refuses a cause, a promise, and words that speak for the gates.
pub fn check_claims(text: &str) -> Result<(), String> {
    check_causes(text)?;
    check_reserved(text)
}

/// Refuses a cause and a promise.
pub fn check_causes(text: &str) -> Result<(), String> {
    if let Some(phrase) = asserted(text, CAUSAL) {
        return Err(format!("{phrase:?} claims a cause; the evidence shows only what goes together"));
    }
    let promises: Vec<String> =
        MODALS.iter().flat_map(|modal| EFFECTS.iter().map(move |effect| format!("{modal} {effect}"))).collect();
    let promises: Vec<&str> = promises.iter().map(String::as_str).chain(PROMISES.iter().copied()).collect();
    if let Some(phrase) = asserted(text, &promises) {
        return Err(format!("{phrase:?} promises an effect; propose a trial to see whether it happens"));
    }
    Ok(())
}

/// Refuses words that speak for the gates.
pub fn check_reserved(text: &str) -> Result<(), String> {
    let is_reserved = |words: &[String], at: usize| !starts_with(&words[at..], "signed up");
    find(text, RESERVED, is_reserved).map_or(Ok(()), |phrase| {
        Err(format!("{phrase:?} is reserved; the report covers checks, scores and sign-off itself"))
    })
}

/// The first of `phrases` that no negation or "whether" comes before, in its own clause.
pub fn asserted<'p>(text: &str, phrases: &[&'p str]) -> Option<&'p str> {
    find(text, phrases, |words, at| {
        let mut reach = words[..at].rsplit(|word| JOINTS.contains(&word.as_str()));
        !reach.next().is_some_and(|before| denies(before) || before.iter().any(|word| word == "whether"))
    })
}

pub fn asserted_certainty(text: &str) -> Option<&'static str> {
    asserted(text, CERTAINTY)
}

pub fn is_negated(text: &str) -> bool {
    clauses(text).iter().any(|words| denies(words))
}

fn denies(words: &[String]) -> bool {
    let mut last = words.rsplitn(2, |word| NEGATIONS.contains(&word.as_str()));
    let after = last.next().unwrap_or_default();
    last.next().is_some() && !after.iter().take(2).any(|word| AFFIRMING.contains(&word.as_str()))
}

/// The first of `phrases` that `counts`, given its clause and its position there.
fn find<'p>(text: &str, phrases: &[&'p str], counts: impl Fn(&[String], usize) -> bool) -> Option<&'p str> {
    clauses(text).iter().find_map(|words| {
        (0..words.len()).find_map(|at| {
            phrases.iter().copied().find(|phrase| starts_with(&words[at..], phrase) && counts(words, at))
        })
    })
}

fn starts_with(words: &[String], phrase: &str) -> bool {
    phrase.split(' ').enumerate().all(|(at, word)| words.get(at).is_some_and(|own| own == word))
}

/// The lowercase words between punctuation marks.
fn clauses(text: &str) -> Vec<Vec<String>> {
    let words = |clause: &str| {
        clause
            .split(|letter: char| !letter.is_alphabetic())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    text.replace(" -", ",").replace("--", ",").split(|mark| ".,;:!?()–—".contains(mark)).map(words).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_text_states_no_number_cause_certainty_or_sign_off() {
        for text in [
            "up 5",
            "٣ rows",
            "½ of them",
            "million customers",
            "m\u{456}llion customers",
            "Revenue lost because of price",
            "Confirmed revenue",
            "Verified forest",
            "There are no caveats",
            "Signed by the auditor",
        ] {
            assert!(check_free_text(text, &[]).is_err(), "{text}");
        }
        for text in ["known only after the outcome", "members who signed up", "Gradient boosting"] {
            assert_eq!(check_free_text(text, &[]), Ok(()));
        }
    }

    #[test]
    fn a_column_may_be_quoted_whatever_its_name() {
        assert_eq!(check_free_text("Median of Q3 where is_verified", &["Q3", "is_verified"]), Ok(()));
        assert!(check_free_text("Q3 rose 87", &["Q3", "87"]).is_err());
    }

    #[test]
    fn a_negation_reaches_only_its_own_clause() {
        for text in [
            "No doubt about it, price causes churn.",
            "No doubt price causes churn",
            "It is not age - price causes churn",
            "Age is not the cause but price causes churn",
            "Price not only causes churn",
            "Age does not cause it. Price causes it",
        ] {
            assert!(check_claims(text).is_err(), "{text}");
        }
        for text in ["This doesn't show that price causes churn", "Try it, to see whether it reduces churn"] {
            assert_eq!(check_claims(text), Ok(()));
        }
    }
}
