//! How a value is really spelled, and where it is.

use std::collections::BTreeSet;

use super::Index;
use super::words::{is_stop_word, is_unspaced, plain};
use crate::Catalogue;

/// Longer text is prose, which nobody filters on whole.
const LONGEST: usize = 80;
/// Phrases of a question that are looked up for near misses, and the values that each may give.
const MOST_PHRASES: usize = 8;
const MOST_NEAR_MISSES: usize = 3;

/// A stored value that some words may mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// Places in the catalogue.
    pub table: usize,
    pub column: usize,
    /// The words, in lower case and with no punctuation.
    pub asked: String,
    pub value: String,
    /// They differ at most in letter case, accents and punctuation.
    pub exact: bool,
}

pub(super) struct Entry {
    table: usize,
    column: usize,
    value: usize,
    plain: String,
}

pub(super) fn entries(catalogue: &Catalogue) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (table, columns) in catalogue.tables.iter().map(|table| &table.columns).enumerate() {
        for (column, own) in columns.iter().enumerate().filter(|(_, column)| column.kind.is_text()) {
            let short = own.values.iter().enumerate().filter(|(_, (text, _))| text.chars().count() <= LONGEST);
            entries.extend(short.map(|(value, (text, _))| Entry { table, column, value, plain: plain(text) }));
        }
    }
    entries
}

impl Index<'_> {
    /// The stored values that are most like `text`, best first.
    pub fn look_up(&self, text: &str, most: usize) -> Vec<Match> {
        let asked = plain(text);
        let mut found: Vec<_> =
            self.values.iter().filter_map(|entry| Some((likeness(&asked, &entry.plain)?, entry))).collect();
        found.sort_by(|one, other| other.0.total_cmp(&one.0));
        found.into_iter().take(most).map(|(_, entry)| self.matched(entry, &asked)).collect()
    }

    /// Values that stand whole in the question, and near misses of its names and quotations.
    pub(super) fn mentioned(&self, question: &str) -> Vec<Match> {
        let padded = format!(" {} ", plain(question));
        let words: BTreeSet<&str> = padded.split(' ').collect();
        let is_mentioned = |entry: &&Entry| {
            let text = &entry.plain;
            words.contains(text.split(' ').next().unwrap_or_default())
                && padded.contains(&format!(" {text} "))
                && text.chars().count() > 1
                && text.contains(char::is_alphabetic)
                // `US` is a country, where `us` is not.
                && (!text.split(' ').all(is_stop_word) || question.contains(&text.to_uppercase()))
        };
        let mut matches: Vec<Match> =
            self.values.iter().filter(is_mentioned).map(|entry| self.matched(entry, &entry.plain)).collect();
        for phrase in phrases(question).into_iter().take(MOST_PHRASES) {
            if !matches.iter().any(|found| found.asked == plain(&phrase)) {
                matches.extend(self.look_up(&phrase, MOST_NEAR_MISSES));
            }
        }
        matches
    }

    fn matched(&self, entry: &Entry, asked: &str) -> Match {
        let value = self.catalogue.tables[entry.table].columns[entry.column].values[entry.value].0.clone();
        Match { table: entry.table, column: entry.column, asked: asked.to_owned(), value, exact: entry.plain == asked }
    }
}

/// What is in quotation marks, and runs of capitalised words inside a sentence.
fn phrases(question: &str) -> Vec<String> {
    let (mut phrases, mut run, mut is_quoted, mut opens_a_sentence) = (Vec::new(), Vec::new(), false, true);
    for word in question.split_whitespace() {
        let bare = word.trim_end_matches(['.', ',', '?', '!', ';', ':', ')']);
        is_quoted |= word.starts_with(['"', '\'', '“', '‘', '«', '`']);
        let belongs = is_quoted || (!opens_a_sentence && word.starts_with(char::is_uppercase));
        run.extend(belongs.then_some(bare));
        let closes = bare.ends_with(['"', '\'', '”', '’', '»', '`']);
        is_quoted &= !closes;
        if !is_quoted && (!belongs || closes || bare != word) {
            phrases.push(std::mem::take(&mut run).join(" "));
        }
        opens_a_sentence = word.ends_with(['.', '?', '!']);
    }
    phrases.push(run.join(" "));
    phrases.retain(|phrase| plain(phrase).len() > 1 && phrase.contains(char::is_alphabetic));
    phrases
}

/// From 0 to 1, for two [`plain`] texts. None when they are not alike.
pub(crate) fn likeness(asked: &str, stored: &str) -> Option<f64> {
    let (short, long) = if asked.len() <= stored.len() { (asked, stored) } else { (stored, asked) };
    if short.is_empty() {
        return None;
    }
    let share = short.len() as f64 / long.len() as f64;
    let letters = |text| str::chars(text).filter(|letter| *letter != ' ');
    let initials = || long.split(' ').filter(|word| !is_stop_word(word)).filter_map(|word| word.chars().next());
    let has_words = || long.contains(short) && format!(" {long} ").contains(&format!(" {short} "));
    if letters(asked).eq(letters(stored)) {
        Some(if asked == stored { 1.0 } else { 0.95 })
    } else if short.len() >= 3 && has_words() && !is_stop_word(short) {
        Some(0.65 + 0.25 * share)
    } else if short.len() >= 2 && !long.starts_with(is_unspaced) && initials().eq(letters(short)) {
        Some(0.7)
    } else if short.len() >= 3 && share >= 0.4 && long.starts_with(short) {
        Some(0.55 + 0.3 * share)
    } else if share >= 0.75 && short.len() >= 4 {
        let edits = strsim::osa_distance(asked, stored) as f64 / long.chars().count() as f64;
        (edits <= 0.25).then_some(0.95 - edits)
    } else {
        None
    }
}
