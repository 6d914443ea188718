//! Summarises one typed column.

use std::collections::{BTreeMap, HashMap};

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Level, Personal, Range};

use super::distinct::Distinct;
use crate::typing::cell::{self, Absence, Value};
use crate::typing::convert::merge_spellings;
use crate::typing::evidence::Decision;
use crate::words;

/// Spellings are counted until there are more than this.
const MAX_SPELLINGS: usize = 500;
const MAX_LEVELS: usize = 20;
/// Fewer rows than this say nothing about order or uniqueness.
const TELLING_ROWS: u64 = 20;
/// Longer text, on average, is prose even when it repeats.
const CATEGORY_BYTES: u64 = 100;
#[rustfmt::skip]
const ENTITY_NOUNS: [&str; 19] = [
    "account", "client", "company", "customer", "device", "employee", "firm", "household", "machine", "member",
    "participant", "patient", "person", "respondent", "student", "subject", "subscriber", "user", "vehicle",
];
const NUMBERINGS: [&str; 6] = ["code", "no", "nr", "num", "number", "ref"];

pub(super) struct Summary {
    name: String,
    decision: Decision,
    personal: Option<Personal>,
    present: u64,
    missing: u64,
    unreadable: u64,
    distinct: Distinct,
    spellings: Option<HashMap<String, u64>>,
    line: Line,
    shape: TextShape,
}

/// Values that have an order.
#[derive(Default)]
struct Line {
    least: Option<(f64, String)>,
    greatest: Option<(f64, String)>,
    count: u64,
    mean: f64,
    last: Option<f64>,
    rises: u64,
    falls: u64,
}

#[derive(Default)]
struct TextShape {
    bytes: u64,
    with_space: u64,
    /// Cells such as `AB-1234`: a letter first and a digit last.
    coded: u64,
}

impl Line {
    fn observe(&mut self, position: f64, value: Value) {
        if self.least.as_ref().is_none_or(|(least, _)| position < *least) {
            self.least = Some((position, value.render()));
        }
        if self.greatest.as_ref().is_none_or(|(greatest, _)| position > *greatest) {
            self.greatest = Some((position, value.render()));
        }
        self.count += 1;
        // Divided first, so that enormous values cannot overflow.
        self.mean += position / self.count as f64 - self.mean / self.count as f64;
        if let Some(last) = self.last.replace(position) {
            self.rises += u64::from(position > last);
            self.falls += u64::from(position < last);
        }
    }

    /// A few steps back are allowed: late entries, or several series one after another.
    fn is_sorted(&self) -> bool {
        self.rises.min(self.falls) * 50 < self.rises.max(self.falls)
    }

    fn span(&self) -> Option<f64> {
        Some(self.greatest.as_ref()?.0 - self.least.as_ref()?.0)
    }
}

impl Summary {
    pub fn new(name: String, mut decision: Decision, personal: Option<Personal>, exact_distinct: usize) -> Self {
        if personal.is_some() && decision.kind == ColumnType::Integer {
            decision.kind = ColumnType::Text;
        }
        let (line, shape) = Default::default();
        let (distinct, spellings) = (Distinct::new(exact_distinct), Some(HashMap::new()));
        Self { name, decision, personal, present: 0, missing: 0, unreadable: 0, distinct, spellings, line, shape }
    }

    pub fn observe(&mut self, cell: &str) {
        let text = cell.trim();
        let value = match cell::read(text, self.decision.kind, &self.decision.format) {
            Ok(value) => value,
            Err(absence) => {
                self.missing += 1;
                self.unreadable += u64::from(absence == Absence::Unreadable);
                return;
            }
        };
        self.present += 1;
        let position = value.position();
        if self.count_spelling(text) {
            match position {
                Some(position) => self.distinct.insert((position + 0.0).to_bits()),
                None => self.distinct.insert(value.key()),
            }
        }
        if let Some(position) = position {
            self.line.observe(position, value);
        } else if let Value::Text(text) = value {
            self.shape.bytes += text.len() as u64;
            self.shape.with_space += u64::from(text.contains(' '));
            let coded = text.starts_with(char::is_alphabetic) && text.bytes().rev().take(3).all(|b| b.is_ascii_digit());
            self.shape.coded += u64::from(coded);
        }
    }

    /// Returns whether the spelling may be new.
    fn count_spelling(&mut self, text: &str) -> bool {
        let Some(spellings) = &mut self.spellings else { return true };
        if let Some(count) = spellings.get_mut(text) {
            *count += 1;
            return false;
        }
        spellings.insert(text.to_owned(), 1);
        if spellings.len() > MAX_SPELLINGS {
            self.spellings = None;
        }
        true
    }

    pub fn finish(self) -> ColumnProfile {
        let distinct = self.distinct.count().min(self.present);
        let repeats = distinct * 2 <= self.present || (distinct < self.present && distinct <= MAX_LEVELS as u64);
        let kind = match self.decision.kind {
            ColumnType::Text if self.present > 0 && repeats && self.shape.bytes <= CATEGORY_BYTES * self.present => {
                ColumnType::Category
            }
            other => other,
        };
        let has_levels = kind == ColumnType::Category || (kind != ColumnType::Text && distinct <= MAX_LEVELS as u64);
        let shown = self.personal.is_none();
        let range = self.line.least.clone().zip(self.line.greatest.clone()).filter(|_| shown);
        ColumnProfile {
            kind,
            missing: self.missing,
            distinct,
            unreadable: self.unreadable,
            format: self.decision.format.clone(),
            range: range.map(|((_, min), (_, max))| Range {
                min,
                max,
                mean: kind.is_number().then_some(self.line.mean),
            }),
            levels: if has_levels && shown { self.levels() } else { Vec::new() },
            hints: self.hints(distinct),
            personal: self.personal,
            name: self.name,
            unit: self.decision.unit,
            assumptions: self.decision.assumptions,
        }
    }

    fn levels(&self) -> Vec<Level> {
        let counts: BTreeMap<&str, u64> =
            self.spellings.iter().flatten().map(|(text, n)| (text.as_str(), *n)).collect();
        let mut rows = BTreeMap::new();
        for (spelling, label) in merge_spellings(counts.clone(), self.decision.kind, &self.decision.format) {
            *rows.entry(label).or_insert(0) += counts[spelling];
        }
        let mut levels: Vec<Level> =
            rows.into_iter().map(|(value, rows)| Level { value: value.into(), rows }).collect();
        levels.sort_by_key(|level| std::cmp::Reverse(level.rows));
        levels.truncate(MAX_LEVELS);
        levels
    }

    fn hints(&self, distinct: u64) -> Vec<Hint> {
        let kind = self.decision.kind;
        let telling = self.present >= TELLING_ROWS;
        let unique = distinct as f64 >= 0.95 * self.present as f64;
        let consecutive = telling
            && unique
            && matches!(kind, ColumnType::Integer | ColumnType::Date)
            && self.line.span() == Some((self.present - 1) as f64);
        let words = words(&self.name);
        let is_id =
            |word: Option<&String>| word.is_some_and(|word| ["id", "uuid", "guid", "key"].contains(&word.as_str()));
        let named = (kind.is_text() || kind == ColumnType::Integer) && (is_id(words.last()) || is_id(words.first()));
        let tokens = kind.is_text() && self.shape.with_space == 0 && !self.decision.mostly_numbers;
        let counter = kind == ColumnType::Integer && (consecutive || (telling && unique && self.is_steady_counter()));
        let recurs = distinct * 3 <= self.present * 2;
        let identifier = self.present > 0 && ((named && !recurs) || counter || (tokens && telling && unique));
        let mut nouns = words.iter().map(String::as_str).filter(|word| !NUMBERINGS.contains(word));
        let is_noun = nouns.next().is_some_and(|noun| ENTITY_NOUNS.contains(&noun)) && nouns.next().is_none();
        let by_noun = is_noun && (kind.is_text() || kind == ColumnType::Integer);
        let entity =
            recurs && distinct >= TELLING_ROWS && (named || by_noun || (tokens && self.shape.coded == self.present));
        let all = [
            (Hint::Identifier, identifier),
            (Hint::Entity, entity),
            (Hint::Sorted, telling && self.line.is_sorted()),
            (Hint::Consecutive, consecutive),
            (Hint::MostlyNumbers, self.decision.mostly_numbers && self.personal.is_none()),
        ];
        all.into_iter().filter_map(|(hint, holds)| holds.then_some(hint)).collect()
    }

    /// A row number from which some rows have been removed.
    fn is_steady_counter(&self) -> bool {
        self.line.rises + 1 == self.present && self.line.span().is_some_and(|span| span < 2.0 * self.present as f64)
    }
}
