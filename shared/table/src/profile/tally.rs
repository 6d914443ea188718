//! All that is gathered about one column while the file streams by.
//!
//! While a column has few spellings they are only counted, and each is examined once at the end. Past that, every
//! cell is examined as it comes, and summarised under a guess at the type. A wrong guess costs a second pass.

use super::spellings::Spellings;
use super::summary::{Steps, Summary};
use crate::personal::{SHORTEST_NUMBER, Signs};
use crate::typing::cell::{self, Reader, Value};
use crate::typing::evidence::Evidence;
use crate::typing::number::{self, Number};

/// What one column may keep, so that all of them together stay within a bound.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    spellings: usize,
    hashes: usize,
}

impl Allowance {
    const BYTES_PER_SPELLING: usize = 128;

    pub fn among(columns: usize) -> Self {
        let share = |all: usize, least, most| (all / columns.max(1)).clamp(least, most);
        Self { spellings: share(1 << 19, 64, 1 << 13), hashes: share(1 << 22, 1 << 9, 1 << 15) }
    }
}

pub(super) struct Tally {
    pub evidence: Evidence,
    pub signs: Signs,
    pub summary: Summary,
    pub steps: Steps,
    pub reader: Reader,
    /// Every spelling with its count, once the first pass is closed. None if there are too many.
    pub spellings: Option<Vec<(Box<str>, u64)>>,
    counting: Option<Spellings>,
    /// The user's own markers.
    missing: Vec<String>,
    allowance: Allowance,
}

impl Tally {
    pub fn new(guess: Reader, missing: Vec<String>, allowance: Allowance) -> Self {
        let (evidence, signs, steps) = Default::default();
        Self {
            evidence,
            signs,
            summary: Summary::new(allowance.hashes),
            steps,
            reader: guess,
            spellings: None,
            counting: Some(Spellings::default()),
            missing,
            allowance,
        }
    }

    pub fn observe<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        // A column's cells lie far apart, and a tight loop lets the processor fetch many at once.
        let mut texts = Vec::with_capacity(cells.size_hint().0);
        cells.map(cell::trim).filter(|text| !text.is_empty()).for_each(|text| texts.push(text));
        for text in texts {
            let position = match self.counting.as_mut().map(|counting| counting.get_mut(text)) {
                Some(Some(spelling)) => {
                    spelling.times += 1;
                    spelling.position
                }
                Some(None) => self.add_spelling(text),
                None => self.examine_and_summarise(text),
            };
            self.steps.observe(position);
        }
    }

    fn add_spelling(&mut self, text: &str) -> Option<f64> {
        let position = self.reader.read(text).ok().and_then(Value::position);
        let counting = self.counting.as_mut()?;
        counting.add(text, position);
        let most = self.allowance.spellings;
        if counting.len() > most || counting.bytes > most * Allowance::BYTES_PER_SPELLING {
            self.close();
            self.summarise_spellings();
            self.spellings = None;
        }
        position
    }

    #[inline(always)]
    fn examine_and_summarise(&mut self, text: &str) -> Option<f64> {
        // Inlined apart, the usual case loses every branch that concerns units and signs.
        match number::plain(text) {
            Some(number) => self.take_parsed(text, Some(&number)),
            None => self.take_other(text),
        }
    }

    #[inline(never)]
    fn take_other(&mut self, text: &str) -> Option<f64> {
        self.take_parsed(text, number::read(text).as_ref())
    }

    #[inline(always)]
    fn take_parsed(&mut self, text: &str, number: Option<&Number>) -> Option<f64> {
        if self.evidence.observe_parsed(text, number, 1, &self.missing) {
            if text.len() < SHORTEST_NUMBER && number.is_some_and(|number| number.is_bare() && number.whole.is_none()) {
                self.signs.observe_amount();
            } else {
                self.signs.observe(text, 1);
            }
        }
        let Some(value) = number.and_then(|number| self.reader.read_parsed(number)) else {
            return self.summarise(text, 1);
        };
        self.summary.observe(Ok(value), 1);
        value.position()
    }

    fn examine(&mut self, text: &str, times: u64) {
        if self.evidence.observe(text, times, &self.missing) {
            self.signs.observe(text, times);
        }
    }

    fn summarise(&mut self, text: &str, times: u64) -> Option<f64> {
        let value = self.reader.read(text);
        self.summary.observe(value, times);
        value.ok()?.position()
    }

    /// Completes the evidence and the signs.
    pub fn close(&mut self) {
        let Some(counting) = self.counting.take() else { return };
        let spellings = counting.into_sorted();
        spellings.iter().for_each(|(text, times)| self.examine(text, *times));
        self.spellings = Some(spellings);
    }

    /// Replaces the guess. Returns whether the cells must then be passed to [`Self::observe_again`].
    pub fn settle(&mut self, reader: Reader) -> bool {
        let changed = reader != self.reader;
        if changed {
            (self.reader, self.summary, self.steps) = (reader, Summary::new(self.allowance.hashes), Steps::default());
        }
        self.summarise_spellings();
        changed && (self.spellings.is_none() || self.reader.has_order())
    }

    fn summarise_spellings(&mut self) {
        for (text, times) in self.spellings.iter().flatten() {
            self.summary.observe(self.reader.read(text), *times);
        }
    }

    pub fn observe_again<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        for text in cells.map(cell::trim) {
            let position = match self.spellings {
                Some(_) => self.reader.read(text).ok().and_then(Value::position),
                None => self.summarise(text, 1),
            };
            self.steps.observe(position);
        }
    }
}
