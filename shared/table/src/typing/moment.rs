//! Dates and times as people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::calendar::{self, Day};
use super::clock::{self, Zone};

const LONGEST: usize = 72;
/// In a column of past dates, two-digit years from here on are in the 1900s.
pub(super) const PAST_PIVOT: u32 = 35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub day: Day,
    /// Since midnight, in `zone`.
    pub time: TimeDelta,
    pub zone: Zone,
}

/// How a column's dates are read where a cell does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Order {
    pub day_first: bool,
    pub year_first: bool,
    pub past_years: bool,
}

impl Moment {
    /// In UTC. Day and month swap for a cell such as `28/01/2023` that allows only one order.
    pub fn resolve(self, order: Order) -> Option<NaiveDateTime> {
        let Day { day_first, month_first, year_first, short_year, .. } = self.day;
        let usual = if order.day_first { day_first.or(month_first) } else { month_first.or(day_first) };
        let mut date = year_first.filter(|_| order.year_first).or(usual)?;
        if order.past_years && short_year.is_some() && date.year() >= 2000 + PAST_PIVOT as i32 {
            date = date.with_year(date.year() - 100)?;
        }
        Some(date.and_time(NaiveTime::MIN) + (self.time - TimeDelta::minutes(self.zone.minutes)))
    }
}

/// A date, with or without a time. `text` has no space at its ends.
pub(crate) fn read(text: &str) -> Option<Moment> {
    if !(6..=LONGEST).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let Some(colon) = text.find(':') else {
        let alone = calendar::read(text, "").map(|day| Moment { day, time: TimeDelta::zero(), zone: Zone::default() });
        // `18.05.30`, `18h05` and `6 pm` have no colon to find them by.
        let timed = || text.rmatch_indices(' ').take(2).find_map(|(space, _)| with_time(text, space + 1));
        return alone.or_else(timed).or_else(|| basic(text));
    };
    match text[..colon].bytes().rev().take_while(u8::is_ascii_digit).count() {
        hour @ 1..=2 => with_time(text, colon - hour),
        // A year, as in `10/Oct/2024:13:55:36`.
        4 => with_time(text, colon + 1),
        _ => None,
    }
}

fn with_time(text: &str, start: usize) -> Option<Moment> {
    let (time, rest) = clock::take_time(&text[start..])?;
    let (zone, rest) = clock::take_zone(rest);
    let before = text[..start].trim_end_matches([' ', ',', ':', '_', '-']);
    let before =
        before.strip_suffix('T').filter(|day| day.ends_with(|last: char| last.is_ascii_digit())).unwrap_or(before);
    let (day, rest) = if before.is_empty() { (rest.trim_start_matches([' ', ',']), "") } else { (before, rest) };
    let day = calendar::read(day, rest).or_else(|| compact(day).filter(|_| rest.is_empty()).map(Day::certain))?;
    Some(Moment { day, time, zone })
}

/// `20240305T180500Z`.
fn basic(text: &str) -> Option<Moment> {
    let day = Day::certain(text.get(8..9).filter(|mark| *mark == "T").and_then(|_| compact(&text[..8]))?);
    let time = packed_time(text.get(9..15)?.parse().ok()?)?;
    let (zone, rest) = clock::take_zone(&text[15..]);
    rest.is_empty().then_some(Moment { day, time: time - NaiveTime::MIN, zone })
}

fn compact(text: &str) -> Option<NaiveDate> {
    packed_date(text.parse().ok().filter(|_| text.len() == 8)?)
}

fn packed_date(digits: u32) -> Option<NaiveDate> {
    let year = Some(digits / 10_000).filter(|year| (1900..2100).contains(year))?;
    NaiveDate::from_ymd_opt(year as i32, digits / 100 % 100, digits % 100)
}

fn packed_time(digits: u32) -> Option<NaiveTime> {
    NaiveTime::from_hms_opt(digits / 10_000, digits / 100 % 100, digits % 100)
}

/// `18:05`, `6:05:30.25 pm`, `6 pm`, `18h05` or `18.05.30`.
pub(crate) fn time(text: &str) -> Option<NaiveTime> {
    let (time, rest) = clock::take_time(text)?;
    (matches!(rest, "" | "Z") && time < TimeDelta::days(1)).then(|| NaiveTime::MIN + time)
}

/// The ways in which a number stands for a date. Their ranges do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Count {
    /// Days as a spreadsheet counts them, for 1927 to 2064.
    Serial,
    /// `20240305` or `20240305180500`.
    Packed,
    /// Seconds or milliseconds since 1970, for 1995 to 2039.
    Unix,
}

#[inline]
pub(super) fn counted(number: f64) -> Option<(Count, NaiveDateTime)> {
    const SERIAL_OF_1970: f64 = 25_569.0;
    let unix = |millis: f64| Some(DateTime::from_timestamp_millis(millis.round() as i64)?.naive_utc());
    let whole = number as u64;
    match whole {
        10_000..60_000 => Some((Count::Serial, unix(((number - SERIAL_OF_1970) * 86_400.0).round() * 1e3)?)),
        800_000_000..2_200_000_000 => Some((Count::Unix, unix(number * 1e3)?)),
        800_000_000_000..2_200_000_000_000 => Some((Count::Unix, unix(number)?)),
        _ if whole as f64 != number => None,
        19_000_000..21_000_000 => Some((Count::Packed, packed_date(whole as u32)?.and_time(NaiveTime::MIN))),
        19_000_000_000_000..21_000_000_000_000 => {
            let (date, time) = (packed_date((whole / 1_000_000) as u32)?, packed_time((whole % 1_000_000) as u32)?);
            Some((Count::Packed, date.and_time(time)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
