//! Everyday synonyms, abbreviations and opposites. A meaning is the number of a group in `vocabulary.txt`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use assay_table::words;

use crate::goal::stem;

const LONGEST_PHRASE: usize = 5;

/// From a phrase's stems to its meanings. A line has two numbers, so opposites differ only in their last bit.
static MEANINGS: LazyLock<BTreeMap<Vec<String>, Vec<usize>>> = LazyLock::new(|| {
    let mut meanings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (line, text) in include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#')).enumerate() {
        for (side, group) in text.split("<>").enumerate() {
            for phrase in group.split(',').map(words).filter(|phrase| !phrase.is_empty()) {
                meanings.entry(phrase.iter().map(|word| stem(word)).collect()).or_default().push(2 * line + side);
            }
        }
    }
    meanings
});

/// A known word or phrase within a text.
#[derive(Debug)]
pub(crate) struct Sense {
    pub at: Range<usize>,
    pub meanings: &'static [usize],
}

pub(crate) fn opposite(meaning: usize) -> usize {
    meaning ^ 1
}

pub(crate) fn meanings(stems: &[String]) -> &'static [usize] {
    MEANINGS.get(stems).map_or(&[], Vec::as_slice)
}

/// The longest phrase wins, so "pay back" is not about pay.
pub(crate) fn senses(stems: &[String]) -> Vec<Sense> {
    let (mut found, mut start) = (Vec::new(), 0);
    while start < stems.len() {
        let ends = (start + 1..=stems.len().min(start + LONGEST_PHRASE)).rev();
        let mut phrases = ends.map(|end| Sense { at: start..end, meanings: meanings(&stems[start..end]) });
        let sense = phrases.find(|sense| !sense.meanings.is_empty());
        start = sense.as_ref().map_or(start + 1, |sense| sense.at.end);
        found.extend(sense);
    }
    found
}

pub(crate) fn all_meanings(stems: &[String]) -> Vec<usize> {
    senses(stems).iter().flat_map(|sense| sense.meanings).copied().collect()
}

/// Whether `stems` hold this stem, or a synonym's.
pub(crate) fn implies(stems: &[String], word: &String) -> bool {
    let own = meanings(std::slice::from_ref(word));
    stems.contains(word) || all_meanings(stems).iter().any(|meaning| own.contains(meaning))
}
