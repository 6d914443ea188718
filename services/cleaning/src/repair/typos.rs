//! Mends a rare value that is one slip from a common one, in a column with a closed set of values.

use std::collections::{BTreeMap, BTreeSet};

use assay_contracts::cleaning::Doubt;
use serde::{Deserialize, Serialize};

use super::dependencies::{Dependency, Edits};
use super::doubt;
use super::likeness::{Slip, slip_in_word};
use super::values::{Value, Values};
use crate::changes::Rule;

/// A value is common with this many rows, and a typo is this many times rarer than what it stands for.
const COMMON: usize = 20;
const MOST_COMMON_VALUES: usize = 200;
const MOST_VALUES: usize = 2000;
/// Common values must cover this share of the rows.
const COVERED: f64 = 0.8;
/// In a closed set, this share of the values that occur once or twice are near a common one. A long tail of real
/// values, such as countries, has Iceland beside Ireland.
const NEAR_SHARE: f64 = 0.8;
/// This many different near misses show that the column is mistyped. Fewer may be real.
const HABIT: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    /// Each common value's key and spelling.
    common: BTreeMap<String, String>,
    /// Other keys that stay as they are, without doubt.
    real: BTreeSet<String>,
    is_closed: bool,
    is_mistyped: bool,
}

impl Vocabulary {
    pub fn fit(values: &Values, dependencies: &[Dependency]) -> Option<Self> {
        let (common, rare): (Vec<&Value>, Vec<&Value>) = values.distinct.iter().partition(|value| value.rows >= COMMON);
        let rows = |values: &[&Value]| values.iter().map(|value| value.rows).sum::<usize>() as f64;
        let is_small = common.len() <= MOST_COMMON_VALUES && values.distinct.len() <= MOST_VALUES;
        if !is_small || common.is_empty() || rows(&common) < COVERED * (rows(&common) + rows(&rare)) {
            return None;
        }
        let is_near = |value: &&Value| {
            let mut usual = common.iter().filter(|usual| usual.rows >= COMMON * value.rows);
            usual.any(|usual| slip_in_word(&value.key, &usual.key).is_some())
                && !dependencies.iter().any(|dependency| dependency.established.contains(&value.key))
        };
        let (near, real): (Vec<&Value>, Vec<&Value>) = rare.into_iter().partition(is_near);
        let tail = near.len() + real.iter().filter(|value| value.rows <= 2).count();
        Some(Self {
            common: common.iter().map(|value| (value.key.clone(), value.text.clone())).collect(),
            real: real.iter().map(|value| value.key.clone()).collect(),
            is_closed: near.len() as f64 >= NEAR_SHARE * tail as f64,
            is_mistyped: near.len() >= HABIT,
        })
    }

    /// Adds to `edits`, in rows that have none yet. In rows that are exempt from a dependency, odd values are real.
    pub fn apply<'a>(
        &'a self,
        name: &str,
        values: &Values,
        is_exempt: impl Fn(usize) -> bool,
        edits: &mut Edits<'a>,
    ) -> Option<Doubt> {
        let readings: Vec<_> = values.distinct.iter().map(|value| self.reading(&value.key)).collect();
        let mut doubtful = 0;
        for (row, code) in values.codes.iter().enumerate() {
            match readings.get(*code as usize) {
                Some(Reading::Typo(_) | Reading::Doubtful) if is_exempt(row) => {}
                Some(Reading::Typo(meant)) => _ = edits.entry(row).or_insert((Rule::Typo, meant)),
                Some(Reading::Doubtful) if !edits.contains_key(&row) => doubtful += 1,
                _ => {}
            }
        }
        doubt(name, doubtful, "rare, and spelled almost like a common value")
    }

    fn reading(&self, key: &str) -> Reading<'_> {
        if self.common.contains_key(key) || self.real.contains(key) {
            return Reading::Real;
        }
        let near = self.common.iter().filter_map(|(usual, text)| Some((slip_in_word(key, usual)?, text)));
        match Vec::from_iter(near)[..] {
            [] => Reading::Real,
            [(slip, text)] if self.is_closed && (self.is_mistyped || slip == Slip::Mechanical) => Reading::Typo(text),
            _ => Reading::Doubtful,
        }
    }
}

enum Reading<'a> {
    Real,
    Doubtful,
    Typo(&'a str),
}
