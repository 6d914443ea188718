//! Dates and times as people write them.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Two-digit years from here on are in the 1900s, as in POSIX.
const CENTURY_PIVOT: u32 = 69;
const LONGEST: usize = 48;

/// A cell under each order of day and month; at least one is set. Times with an offset are in UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub day_first: Option<NaiveDateTime>,
    pub month_first: Option<NaiveDateTime>,
    /// It was written with an offset other than zero.
    pub shifted: bool,
}

impl Moment {
    /// Falls back on the other order, for a cell such as `28/01/2023` that allows only one.
    pub fn resolve(self, day_first: bool) -> Option<NaiveDateTime> {
        if day_first { self.day_first.or(self.month_first) } else { self.month_first.or(self.day_first) }
    }
}

/// A date, with or without a time. `text` has no space at its ends.
pub(crate) fn read(text: &str) -> Option<Moment> {
    if !(6..=LONGEST).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (day, (time, offset)) = match text.find(':') {
        None => (text, (NaiveTime::MIN, 0)),
        Some(colon) => {
            let day = text[..colon].trim_end_matches(|character: char| character.is_ascii_digit());
            (day.strip_suffix([' ', 'T'])?, zoned_time(&text[day.len()..])?)
        }
    };
    let at = |date: Option<NaiveDate>| Some(date?.and_time(time) - TimeDelta::minutes(offset));
    let (day_first, month_first) = dates(day)?;
    (day_first.or(month_first)).map(|_| Moment {
        day_first: at(day_first),
        month_first: at(month_first),
        shifted: offset != 0,
    })
}

/// `20240131`, which is a date only where the column's name says so.
pub(crate) fn compact(text: &str) -> Option<NaiveDate> {
    let digits =
        text.parse::<u32>().ok().filter(|digits| text.len() == 8 && (1900..2100).contains(&(digits / 10_000)))?;
    NaiveDate::from_ymd_opt((digits / 10_000) as i32, digits / 100 % 100, digits % 100)
}

/// `18:05`, `6:05:30.25 pm` or `18.05.30`.
pub(crate) fn time(text: &str) -> Option<NaiveTime> {
    let end = text.find(|character: char| !character.is_ascii_digit() && !":.".contains(character));
    let (clock, half) = text.split_at(end.unwrap_or(text.len()));
    let dotted = !clock.contains(':');
    let mut parts = clock.split(if dotted { '.' } else { ':' });
    let (hour, minute, second) = (parts.next()?, parts.next()?, parts.next());
    let (second, fraction) = match second {
        Some(second) => second.split_once('.').unwrap_or((second, "")),
        None if dotted => return None,
        None => ("00", ""),
    };
    if parts.next().is_some() || hour.len() > 2 || minute.len() != 2 || second.len() != 2 {
        return None;
    }
    let hour: u32 = hour.parse().ok()?;
    let hour = match half.trim().to_ascii_lowercase().replace('.', "").as_str() {
        "" => hour,
        "am" if hour <= 12 => hour % 12,
        "pm" if hour <= 12 => hour % 12 + 12,
        _ => return None,
    };
    let micros = format!("{fraction:0<6}")[..6].parse().ok()?;
    NaiveTime::from_hms_micro_opt(hour, minute.parse().ok()?, second.parse().ok()?, micros)
}

/// The time, and its offset from UTC in minutes.
fn zoned_time(text: &str) -> Option<(NaiveTime, i64)> {
    let (clock, zone) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let clock = clock.trim_end();
    let clock = ["Z", "UTC", "GMT"].iter().find_map(|name| clock.strip_suffix(name)).unwrap_or(clock);
    let offset = match zone.get(1..).map(|digits| digits.replace(':', "")) {
        None => 0,
        Some(digits) if matches!(digits.len(), 2 | 4) => {
            let packed: u16 = format!("{digits:0<4}").parse().ok()?;
            i64::from(packed / 100 * 60 + packed % 100) * if zone.starts_with('-') { -1 } else { 1 }
        }
        Some(_) => return None,
    };
    Some((time(clock.trim_end())?, offset))
}

#[derive(Clone, Copy)]
enum Part {
    /// A value and its number of digits.
    Digits(u32, usize),
    Month(u32),
}

/// The date when the day comes first, and when the month does.
fn dates(text: &str) -> Option<(Option<NaiveDate>, Option<NaiveDate>)> {
    use Part::{Digits, Month};
    let date = |year: u32, digits: usize, month: u32, day: u32| {
        let year = match digits {
            2 => year + if year < CENTURY_PIVOT { 2000 } else { 1900 },
            4 if year >= 1000 => year,
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year as i32, month, day)
    };
    let only = match *parts(text)?.as_slice() {
        [Digits(year, 4), Digits(month, 1..=2) | Month(month), Digits(day, 1..=2)] => date(year, 4, month, day),
        [Digits(first, first_size @ 1..=2), Digits(second, second_size @ 1..=2), Digits(year, size)] => {
            // `1.2.10` is a version, and `1 2 10` a list.
            let doubtful = text.contains(['.', ' ']) && size == 2 && (first_size, second_size) != (2, 2);
            return (!doubtful).then(|| (date(year, size, second, first), date(year, size, first, second)));
        }
        [Digits(day, 1..=2), Month(month), Digits(year, size)]
        | [Month(month), Digits(day, 1..=2), Digits(year, size)] => date(year, size, month, day),
        [Month(month), Digits(year, 4)] | [Digits(year, 4), Month(month)] => date(year, 4, month, 1),
        [Digits(year @ 1800..2200, 4), Digits(month, 2)] | [Digits(month, 2), Digits(year @ 1800..2200, 4)]
            if !text.contains(['.', ',', ' ']) =>
        {
            date(year, 4, month, 1)
        }
        _ => None,
    };
    Some((only, only))
}

fn parts(text: &str) -> Option<Vec<Part>> {
    if text.starts_with('-') {
        return None;
    }
    let mut parts = Vec::with_capacity(3);
    for token in text.split(['-', '/', '.', ' ', ',', '年', '月', '日']).filter(|token| !token.is_empty()) {
        if token.as_bytes()[0].is_ascii_digit() {
            let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| token.strip_suffix(ending)).unwrap_or(token);
            parts.push(Part::Digits(digits.parse().ok()?, digits.len()));
            continue;
        }
        let word = token.to_ascii_lowercase();
        let begins = |name: &&str| word.len() >= 3 && name.starts_with(&word);
        match MONTHS.iter().position(begins) {
            Some(month) => parts.push(Part::Month(month as u32 + 1)),
            None if WEEKDAYS.iter().any(begins) => {}
            None => return None,
        }
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_dates() {
        let cases = [
            ("2024-03-05", "2024-03-05 00:00:00"),
            ("5.3.2024", "2024-03-05 00:00:00"),
            ("03/25/99", "1999-03-25 00:00:00"),
            ("05-Mar-24", "2024-03-05 00:00:00"),
            ("Tuesday, March 5th, 2024 6:05 PM", "2024-03-05 18:05:00"),
            ("2024年3月5日", "2024-03-05 00:00:00"),
            ("2024-03", "2024-03-01 00:00:00"),
            ("2024-03-05T00:30:00.250+01:00", "2024-03-04 23:30:00.250"),
            ("2024-03-05 12:00:00Z", "2024-03-05 12:00:00"),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text).and_then(|moment| moment.resolve(true)).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn near_misses_are_not() {
        for text in ["2024-02-30", "1.2.10", "2024.03", "10.0.0.1", "555-12-1234", "March 5", "12:30:00", "é:é 123"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn times_of_day() {
        for (text, expected) in [("12:05 a.m.", "00:05:00"), ("18.00.00", "18:00:00"), ("7:10pm", "19:10:00")] {
            assert_eq!(time(text).unwrap().to_string(), expected);
        }
        for text in ["25:00", "1:2", "18.30", "13:00 pm", "1:00:00.1.2"] {
            assert_eq!(time(text), None, "{text}");
        }
    }
}
