//! The day in a date, however it is written.

use std::ops::Range;

use chrono::{NaiveDate, Weekday};

use super::{lists, month_names};

/// Two-digit years from here on are in the 1900s, as in POSIX.
pub(super) const CENTURY_PIVOT: u32 = 69;
/// Without a day beside them, other numbers are likelier to be codes than years.
const USUAL_YEARS: Range<u32> = 1800..2200;
const SEPARATORS: &str = "-/., '’\u{a0}\u{202f}–年月日년월일";
const ORDINALS: &str = "st nd rd th er o º";
const FILLERS: &str = "of the at de del um à le den г";

/// What a spelling leaves open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Certain,
    /// `03/04/2024` or `03.04.24`.
    Numbers {
        first: u32,
        second: u32,
        dotted: bool,
    },
    /// `Jan-24`, which may be a day rather than a year.
    MonthAndNumber {
        month: u32,
    },
    /// A quarter or a week, read as its first day.
    Period,
    /// `2011-12`, which may be two years rather than a month.
    Season,
}

/// A date under each order of its parts; at least one is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Day {
    pub day_first: Option<NaiveDate>,
    pub month_first: Option<NaiveDate>,
    /// Set only where the year has two digits.
    pub year_first: Option<NaiveDate>,
    /// The last number, when it is a year of two digits.
    pub short_year: Option<u32>,
    pub shape: Shape,
}

impl Day {
    pub fn certain(date: NaiveDate) -> Self {
        Self {
            day_first: Some(date),
            month_first: Some(date),
            year_first: None,
            short_year: None,
            shape: Shape::Certain,
        }
    }
}

#[derive(Clone, Copy)]
enum Part {
    /// A value and its number of digits.
    Digits(u32, usize),
    Month(u32),
    /// `Q`, `W` or `M`, in capitals.
    Letter(u8),
}

#[derive(Default)]
struct Parts {
    parts: [Option<Part>; 4],
    count: usize,
    /// The first part is a month that may also be a weekday, as `mar` is in French.
    opens_doubtfully: bool,
}

impl Parts {
    fn push(&mut self, part: Part) -> Option<()> {
        *self.parts.get_mut(self.count)? = Some(part);
        self.count += 1;
        Some(())
    }

    fn extend(&mut self, mut text: &str) -> Option<()> {
        let mut after_digits = false;
        while let Some(first) = text.chars().next() {
            let mut end = first.len_utf8();
            if first.is_ascii_digit() {
                end = text.bytes().take_while(u8::is_ascii_digit).count();
                self.push(Part::Digits(text[..end].parse().ok().filter(|_| end <= 4)?, end))?;
            } else if !SEPARATORS.contains(first) {
                end = text.find(|next: char| !next.is_alphabetic()).unwrap_or(text.len());
                self.push_word(&text[..end], after_digits)?;
            }
            (text, after_digits) = (&text[end..], first.is_ascii_digit());
        }
        Some(())
    }

    fn push_word(&mut self, word: &str, after_digits: bool) -> Option<()> {
        if let [letter @ (b'Q' | b'q' | b'W' | b'w' | b'M')] = word.as_bytes() {
            return self.push(Part::Letter(letter.to_ascii_uppercase()));
        }
        if let Some(month) = month_names::month(word) {
            if self.count == 0 {
                self.opens_doubtfully = month_names::is_weekday(word);
            } else if std::mem::take(&mut self.opens_doubtfully) {
                self.parts.rotate_left(1);
                (self.parts[3], self.count) = (None, self.count - 1);
            }
            return self.push(Part::Month(month));
        }
        // Two letters are a weekday only when written as a word, since `SO-2024-01` is a code.
        let is_weekday = || month_names::is_weekday(word) && (word.len() > 2 || word.ends_with(char::is_lowercase));
        let is_filler = self.count > 0 && (lists(FILLERS, word) || (after_digits && lists(ORDINALS, word)));
        (is_filler || is_weekday()).then_some(())
    }
}

fn date(year: u32, digits: usize, month: u32, day: u32) -> Option<NaiveDate> {
    let year = match digits {
        2 => year + if year < CENTURY_PIVOT { 2000 } else { 1900 },
        4 if year >= 1000 => year,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year as i32, month, day)
}

/// `2024-03-05`, as nearly every date is written.
fn iso(text: &str) -> Option<NaiveDate> {
    let &[a, b, c, d, b'-', e, f, b'-', g, h] = text.as_bytes() else { return None };
    let number =
        |digits: &[u8]| digits.iter().try_fold(0, |sum, digit| Some(sum * 10 + (*digit as char).to_digit(10)?));
    date(number(&[a, b, c, d])?, 4, number(&[e, f])?, number(&[g, h])?)
}

/// `rest` is what stood after a time of day, such as the year in `Mar 5 18:05 2024`.
pub(super) fn read(text: &str, rest: &str) -> Option<Day> {
    use Part::{Digits, Letter, Month};
    if let Some(date) = iso(text).filter(|_| rest.is_empty()) {
        return Some(Day::certain(date));
    }
    if text.starts_with('-') {
        return None;
    }
    let mut found = Parts::default();
    found.extend(text)?;
    found.extend(rest)?;
    let parts = found.parts.map(|part| part.unwrap_or(Letter(0)));
    let shaped = |date: Option<NaiveDate>, shape| Some(Day { shape, ..Day::certain(date?) });
    let month_of = |year, month| date(year, 4, month, 1).filter(|_| USUAL_YEARS.contains(&year));
    let week = |year: u32, week, day: u32| {
        let day = Weekday::try_from(u8::try_from(day).ok()?.checked_sub(1)?).ok()?;
        NaiveDate::from_isoywd_opt(year as i32, week, day).filter(|_| USUAL_YEARS.contains(&year))
    };
    match parts[..found.count] {
        [Digits(year, 4), Digits(month, 1..=2) | Month(month), Digits(day, 1..=2)] => {
            date(year, 4, month, day).map(Day::certain)
        }
        [Digits(first, first_size @ 1..=2), Digits(second, second_size @ 1..=2), Digits(year, size)] => {
            // `1.2.10` is a version, and `1 2 10` and `10,11,12` are lists.
            let unpadded = text.contains(['.', ' ']) && (first_size, second_size) != (2, 2);
            let day = Day {
                day_first: date(year, size, second, first),
                month_first: date(year, size, first, second),
                year_first: date(first, first_size, second, year).filter(|_| size == 2),
                short_year: (size == 2).then_some(year),
                shape: Shape::Numbers { first, second, dotted: text.contains('.') },
            };
            let doubtful = size == 2 && (unpadded || text.contains(','));
            day.day_first.or(day.month_first).or(day.year_first).filter(|_| !doubtful).map(|_| day)
        }
        [Digits(day, day_size @ 1..=2), Month(month), Digits(year, size)] => Some(Day {
            year_first: date(day, day_size, month, year).filter(|_| size == 2),
            short_year: (size == 2).then_some(year),
            ..Day::certain(date(year, size, month, day)?)
        }),
        [Month(month), Digits(day, 1..=2), Digits(year, size)] => {
            Some(Day { short_year: (size == 2).then_some(year), ..Day::certain(date(year, size, month, day)?) })
        }
        [Month(month), Digits(year, 4)]
        | [Digits(year, 4), Month(month)]
        | [Digits(year, 4), Letter(b'M'), Digits(month, 1..=2)] => month_of(year, month).map(Day::certain),
        [Month(month), Digits(year, 2)] if text.contains(['-', '/', '\'', '’']) => {
            Some(Day { short_year: Some(year), ..shaped(date(year, 2, month, 1), Shape::MonthAndNumber { month })? })
        }
        [Digits(year, 4), Digits(month, 2)] | [Digits(month, 2), Digits(year, 4)]
            if !text.contains(['.', ',', ' ']) =>
        {
            shaped(month_of(year, month), if (year + 1) % 100 == month { Shape::Season } else { Shape::Certain })
        }
        [Digits(year, 4), Digits(month, 1)] if text.ends_with('月') => month_of(year, month).map(Day::certain),
        [Digits(year, 4), Letter(b'Q'), Digits(quarter @ 1..=4, 1)]
        | [Letter(b'Q'), Digits(quarter @ 1..=4, 1), Digits(year, 4)]
        | [Digits(quarter @ 1..=4, 1), Letter(b'Q'), Digits(year, 4)] => {
            shaped(month_of(year, quarter * 3 - 2), Shape::Period)
        }
        [Digits(year, 4), Letter(b'W'), Digits(number, 1..=2)] => shaped(week(year, number, 1), Shape::Period),
        [Digits(year, 4), Letter(b'W'), Digits(number, 2), Digits(day, 1)] => week(year, number, day).map(Day::certain),
        _ => None,
    }
}
