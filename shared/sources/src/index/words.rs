//! Names, questions and values, reduced to what can be compared.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// English words that say nothing of which table is meant.
const STOP_WORDS: &str = "a about all also an and any are as at be been both but by can could did do does each either \
    every find for from get give had has have how i if in into is it its list many me more most much my no not of on or \
    our please return s show so some tell than that the their them then there these they this those to us was we were \
    what when where which who whose why will with would you";

pub(crate) fn is_stop_word(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    KNOWN.contains(word)
}

/// Of a script that puts no spaces between its words: Thai, kana, Chinese characters.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2ffff}')
}

/// Lower-case words with no accents, separated by single spaces. Each letter of an unspaced script is a word.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut breaks = false;
    let mut add = |letter: char| {
        if letter.is_alphanumeric() {
            if (breaks || is_unspaced(letter)) && !plain.is_empty() {
                plain.push(' ');
            }
            plain.extend(letter.to_lowercase());
        }
        breaks = !letter.is_alphanumeric() || is_unspaced(letter);
    };
    if text.is_ascii() {
        text.chars().for_each(&mut add);
    } else {
        text.nfkd().filter(|letter| !is_combining_mark(*letter)).for_each(&mut add);
    }
    plain
}

/// Also splits `unitPrice`, `HTTPStatus` and `address2`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let before = if at > 0 { letters[at - 1] } else { ' ' };
        // The `s` of `IDs` starts no word.
        let word_follows =
            matches!(letters[at + 1..], [next, after, ..] if next.is_lowercase() && after.is_lowercase());
        if (letter.is_uppercase() && (before.is_lowercase() || word_follows))
            || letter.is_numeric() != before.is_numeric()
        {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    plain(&spaced).split_whitespace().map(str::to_owned).collect()
}

pub(crate) fn stem(word: &str) -> String {
    match word {
        "people" => "person".to_owned(),
        "children" => "child".to_owned(),
        _ => Stemmer::create(Algorithm::English).stem(word).into_owned(),
    }
}

pub(crate) fn stems(name: &str) -> Vec<String> {
    words(name).iter().map(|word| stem(word)).collect()
}

/// What is searched for: stems, without stop words, and each pair of neighbours in an unspaced script.
pub fn terms(text: &str) -> Vec<String> {
    let words = words(text);
    let is_letter = |at: usize| words.get(at).is_some_and(|word| word.starts_with(is_unspaced));
    let term = |(at, word): (usize, &String)| match (is_letter(at), is_letter(at + 1)) {
        (true, true) => Some(format!("{word}{}", words[at + 1])),
        (true, false) => (at == 0 || !is_letter(at - 1)).then(|| word.clone()),
        (false, _) => (!is_stop_word(word)).then(|| stem(word)),
    };
    let mut terms: Vec<String> = words.iter().enumerate().filter_map(term).collect();
    terms.sort();
    terms.dedup();
    terms
}

/// How surely a question's term is what a name's term means, from 0 to 1. Names abbreviate, and run words together.
pub(crate) fn agreement(asked: &str, named: &str) -> f64 {
    if asked == named {
        1.0
    } else if named.len() >= 3 && asked.starts_with(named) {
        if named.len() > 3 { 0.6 } else { 0.4 }
    } else if asked.len() >= 4 && named.contains(asked.trim_end_matches('i')) {
        0.6
    } else if asked.len() >= 5 && named.len() >= 5 && asked.len().abs_diff(named.len()) <= 1 {
        if strsim::osa_distance(asked, named) == 1 { 0.5 } else { 0.0 }
    } else if is_contraction(asked, named) {
        0.4
    } else {
        0.0
    }
}

/// As `qty` and `amt` are: a word's first letter, then some of its consonants.
fn is_contraction(word: &str, short: &str) -> bool {
    let mut letters = word.chars();
    (3..word.len()).contains(&short.len())
        && word.chars().next() == short.chars().next()
        && short.chars().skip(1).all(|letter| letter.is_ascii_alphabetic() && !"aeiou".contains(letter))
        && short.chars().all(|letter| letters.any(|own| own == letter || (own, letter) == ('i', 'y')))
}
