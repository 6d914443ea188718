//! Decides each column's type, and converts text to it.

mod amounts;
mod calendar;
pub(crate) mod cell;
mod clock;
pub(crate) mod codes;
pub(crate) mod convert;
mod dates;
pub(crate) mod decision;
pub(crate) mod evidence;
pub(crate) mod markers;
pub(crate) mod moment;
pub(crate) mod month_names;
pub(crate) mod number;
mod truth;
pub(crate) mod units;
mod votes;

/// Whether the word is in a list that is written with spaces.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}
