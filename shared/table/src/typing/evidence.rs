//! Counts what a column's cells could be, and decides its type from all of them.

use std::collections::BTreeSet;

use assay_contracts::profile::{ColumnType, Format};
use chrono::NaiveTime;

use super::cell::{self, BOOLEANS};
use super::moment;
use super::number::{self, Mark};
use crate::words;

/// A type must fit all but less than this share of the cells.
const STRAY_SHARE: f64 = 0.05;
/// Strays with digits in them (`3+`, `A12`) are likelier to be real values, so fewer are allowed.
const STRAY_WITH_DIGITS_SHARE: f64 = 0.01;

/// Cells that allow only the first reading, only the second, or both with different results.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Votes {
    first: u64,
    second: u64,
    open: u64,
}

impl Votes {
    fn cast<T: PartialEq>(&mut self, first: Option<T>, second: Option<T>) {
        match (first, second) {
            (Some(_), None) => self.first += 1,
            (None, Some(_)) => self.second += 1,
            (first, second) => self.open += u64::from(first != second),
        }
    }

    /// Whether the first reading wins; None when nothing tells.
    fn verdict(self) -> Option<bool> {
        (self.first != self.second).then_some(self.first > self.second)
    }

    fn conflict(self) -> bool {
        self.first > 0 && self.second > 0 && self.open > 0
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// Cells that are not blank.
    pub filled: u64,
    markers: u64,
    numbers: u64,
    fractions: u64,
    code_like: u64,
    symbols: BTreeSet<char>,
    with_symbol: u64,
    /// First: a decimal comma.
    marks: Votes,
    open_with_comma: u64,
    dates: u64,
    compact_dates: u64,
    dotted_dates: u64,
    with_time: u64,
    shifted: u64,
    /// First: the day comes first.
    orders: Votes,
    times: u64,
    /// For each pair in [`BOOLEANS`], the false and the true cells.
    booleans: [[u64; 2]; BOOLEANS.len()],
    strays_with_digits: u64,
    capital_codes: u64,
    two_letter_codes: u64,
}

/// What the rest of the file says, for a column whose own cells leave a question open.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    decimal_comma: Option<bool>,
    day_first: Option<bool>,
    /// Semicolons are what spreadsheets write where the comma is the decimal mark.
    semicolons: bool,
}

impl Habits {
    pub fn of<'a>(columns: impl Iterator<Item = &'a Evidence> + Clone, delimiter: &str) -> Self {
        let agreed = |verdicts: BTreeSet<bool>| verdicts.first().copied().filter(|_| verdicts.len() == 1);
        let numbers = columns.clone().filter(|column| column.fits(column.numbers));
        let dates = columns.filter(|column| column.fits(column.dates));
        Self {
            decimal_comma: agreed(numbers.filter_map(|column| column.marks.verdict()).collect()),
            day_first: agreed(dates.filter_map(|column| column.orders.verdict()).collect()),
            semicolons: delimiter == ";",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Decision {
    /// Never `Category`: that takes a count of distinct values.
    pub kind: ColumnType,
    pub format: Format,
    pub unit: Option<String>,
    pub mostly_numbers: bool,
    pub assumptions: Vec<String>,
}

impl Evidence {
    /// `text` is trimmed and not blank.
    pub fn observe(&mut self, text: &str) {
        self.filled += 1;
        if self.observe_number(text) {
            return;
        }
        if cell::is_typed_marker(text) {
            self.markers += 1;
        } else if text.bytes().any(|byte| byte.is_ascii_digit()) {
            self.observe_moment(text);
        } else {
            if let Some((pair, value)) = cell::boolean(text) {
                self.booleans[pair][usize::from(value)] += 1;
            }
            if (2..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase()) {
                self.capital_codes += 1;
                self.two_letter_codes += u64::from(text.len() == 2);
            }
        }
    }

    fn observe_number(&mut self, text: &str) -> bool {
        let (comma, point) = (number::read(text, Mark::Comma), number::read(text, Mark::Point));
        let Some(number) = point.or(comma) else { return false };
        let open_before = self.marks.open;
        self.marks.cast(comma.map(|number| number.value), point.map(|number| number.value));
        if self.marks.open > open_before {
            self.open_with_comma += u64::from(text.contains(','));
        }
        self.numbers += 1;
        self.fractions +=
            u64::from(comma.and_then(|number| number.whole).or(number.whole).is_none() && !number.code_like);
        self.code_like += u64::from(number.code_like);
        self.compact_dates += u64::from(text.len() == 8 && moment::compact(text).is_some());
        self.with_symbol += u64::from(number.symbol.is_some());
        self.symbols.extend(number.symbol);
        true
    }

    fn observe_moment(&mut self, text: &str) {
        let (date, time) = (moment::read(text), moment::time(text));
        self.times += u64::from(time.is_some());
        self.strays_with_digits += u64::from(date.is_none() && time.is_none());
        if let Some(date) = date {
            self.dates += 1;
            self.dotted_dates += u64::from(text.bytes().take(3).any(|byte| byte == b'.'));
            self.with_time += u64::from(date.resolve(true).is_some_and(|moment| moment.time() != NaiveTime::MIN));
            self.shifted += u64::from(date.shifted);
            self.orders.cast(date.day_first, date.month_first);
        }
    }

    /// The file's format guarantees a decimal point.
    pub fn insist_on_point(&mut self) {
        self.marks.second += 1;
    }

    fn values(&self) -> u64 {
        self.filled - self.markers
    }

    fn fits(&self, count: u64) -> bool {
        count > 0 && ((self.values() - count) as f64) < STRAY_SHARE * self.values() as f64
    }

    /// `known` is how the same column was read in another file.
    pub fn decide(&self, name: &str, habits: Habits, known: Option<&Format>) -> Decision {
        let told_mark = self.marks.verdict().or(habits.decimal_comma);
        let decimal_comma = (told_mark.or(known.map(|format| format.decimal_comma)))
            .unwrap_or(habits.semicolons && self.open_with_comma > 0);
        let told_order = self.orders.verdict().or(habits.day_first);
        let continental = self.dotted_dates > 0 || habits.semicolons || habits.decimal_comma == Some(true);
        let day_first = told_order.or(known.map(|format| format.day_first)).unwrap_or(continental);
        let among_codes = self.two_letter_codes > 0 && self.capital_codes == self.values();
        let na_is_value = known.map_or(among_codes, |format| format.na_is_value);
        let kind = self.kind(name, decimal_comma);

        let mut assumptions = Vec::new();
        if kind.is_number() {
            let in_doubt = told_mark.is_none() && self.marks.open > 0 && (decimal_comma || self.open_with_comma > 0);
            if in_doubt || self.marks.conflict() {
                let mark = if decimal_comma { "comma" } else { "point" };
                assumptions.push(format!(
                    "The numbers in \"{name}\" can be read with a decimal point or a decimal comma; a {mark} was \
                     assumed. To settle it, write them with a point and no thousands separator."
                ));
            }
            if self.symbols.contains(&'%') && self.with_symbol < self.numbers {
                assumptions.push(format!("Only some numbers in \"{name}\" have a percent sign; none was rescaled."));
            }
        }
        if kind.is_date() {
            if (told_order.is_none() && self.orders.open > 0) || self.orders.conflict() {
                let first = if day_first { "day" } else { "month" };
                assumptions.push(format!(
                    "Day and month cannot be told apart in \"{name}\"; the {first} was assumed to come first. To \
                     settle it, write the dates as year-month-day."
                ));
            }
            if self.shifted > 0 {
                assumptions.push(format!("Times in \"{name}\" that have an offset were converted to UTC."));
            }
        }
        if self.symbols.len() > 1 && self.fits(self.numbers) {
            assumptions.push(format!("\"{name}\" mixes currencies or units, so it was kept as text."));
        }
        Decision {
            kind,
            format: Format { decimal_comma, day_first, na_is_value },
            unit: self.symbols.first().filter(|_| kind.is_number()).map(char::to_string),
            mostly_numbers: kind.is_text()
                && !self.are_codes()
                && self.symbols.len() <= 1
                && self.numbers * 2 > self.values(),
            assumptions,
        }
    }

    fn are_codes(&self) -> bool {
        self.code_like > 0 && self.fractions == 0
    }

    fn kind(&self, name: &str, decimal_comma: bool) -> ColumnType {
        let digit_strays = self.strays_with_digits + self.dates.max(self.times);
        let named_as_date = || words(name).iter().any(|word| word == "date" || word == "day");
        if self.is_boolean() {
            ColumnType::Boolean
        } else if self.fits(self.compact_dates) && named_as_date() {
            ColumnType::Date
        } else if self.fits(self.numbers) {
            // `1,234` has a fraction under a decimal comma, and `1.234` under a point.
            let open_fractions =
                if decimal_comma { self.open_with_comma } else { self.marks.open - self.open_with_comma };
            if self.are_codes()
                || self.symbols.len() > 1
                || digit_strays as f64 > STRAY_WITH_DIGITS_SHARE * self.values() as f64
            {
                ColumnType::Text
            } else if self.fractions + open_fractions > 0 {
                ColumnType::Float
            } else {
                ColumnType::Integer
            }
        } else if self.fits(self.dates) && self.dates >= self.times {
            if self.with_time > 0 { ColumnType::Datetime } else { ColumnType::Date }
        } else if self.fits(self.times) {
            ColumnType::Time
        } else {
            ColumnType::Text
        }
    }

    /// No strays: a third answer is a category. A letter counts only beside its opposite, since `F` may mean female.
    fn is_boolean(&self) -> bool {
        let spelled_out = self.booleans[..2].as_flattened().iter().any(|count| *count > 0);
        let paired = self.booleans[2..].iter().all(|[no, yes]| (*no > 0) == (*yes > 0));
        let total: u64 = self.booleans.as_flattened().iter().sum();
        total > 0 && total == self.values() && (spelled_out || paired)
    }
}
