//! Counts what a column's cells could be.

use std::collections::BTreeMap;

use super::amounts::AmountEvidence;
use super::dates::DateEvidence;
use super::number::Number;
use super::truth::Truths;
use super::{markers, moment, number};

/// A type must fit all but less than this share of the cells.
const STRAY_SHARE: f64 = 0.05;
const MAX_MARKER_SPELLINGS: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// Cells that are not blank.
    pub filled: u64,
    /// Cells that are neither blank nor a marker.
    pub values: u64,
    /// The usual markers, by spelling.
    pub markers: BTreeMap<String, u64>,
    pub(super) amounts: AmountEvidence,
    pub(super) dates: DateEvidence,
    pub(super) truths: Truths,
    pub(super) times: u64,
    /// Cells such as `45:10`, which show that the times beside them are durations.
    pub(super) durations: u64,
    pub(super) with_digits: u64,
    capital_codes: u64,
    two_letter_codes: u64,
}

impl Evidence {
    /// `text` is trimmed and not blank, and `missing` are the user's own markers. Returns whether it is a value.
    #[inline]
    pub fn observe(&mut self, text: &str, times: u64, missing: &[String]) -> bool {
        self.observe_parsed(text, number::read(text).as_ref(), times, missing)
    }

    /// As [`Self::observe`], for a cell that has been tried as a number.
    #[inline(always)]
    pub fn observe_parsed(&mut self, text: &str, number: Option<&Number>, times: u64, missing: &[String]) -> bool {
        self.filled += times;
        if missing.iter().any(|marker| marker == text) {
            return false;
        }
        if let Some(number) = number {
            if number.is_bare() {
                self.dates.observe_number(number.value(false), times);
            }
            self.amounts.observe(text, number, times);
            self.with_digits += times;
        } else if markers::is_typed_marker(text) {
            if self.markers.len() < MAX_MARKER_SPELLINGS || self.markers.contains_key(text) {
                *self.markers.entry(text.to_owned()).or_default() += times;
            }
            return false;
        } else if text.bytes().any(|byte| byte.is_ascii_digit()) {
            self.with_digits += times;
            self.observe_moment(text, times);
        } else {
            self.truths.observe(text, times);
            if (2..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase()) {
                self.capital_codes += times;
                self.two_letter_codes += times * u64::from(text.len() == 2);
            }
        }
        self.values += times;
        true
    }

    fn observe_moment(&mut self, text: &str, times: u64) {
        if moment::time(text).is_some() {
            self.times += times;
        } else if text.contains(':') && text.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) {
            self.durations += times;
        }
        if let Some(moment) = moment::read(text) {
            self.dates.observe(moment, times);
        }
    }

    pub(super) fn fits(&self, count: u64) -> bool {
        count > 0 && (self.values.saturating_sub(count) as f64) < STRAY_SHARE * self.values as f64
    }

    /// Codes such as `EU` and `APAC`, among which `NA` would be one more.
    pub fn are_capital_codes(&self) -> bool {
        self.two_letter_codes > 0 && self.fits(self.capital_codes)
    }
}
