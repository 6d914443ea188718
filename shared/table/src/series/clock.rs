//! Reads a time column as seconds since 1970, or as plain numbers.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Weekday};

use crate::{Column, Error, Result};

pub const HOUR: f64 = 3600.0;
pub const DAY: f64 = 24.0 * HOUR;
pub const YEAR: f64 = 365.25 * DAY;

pub struct Times {
    pub values: Vec<Option<f64>>,
    pub are_dates: bool,
}

pub fn read(name: &str, column: &Column) -> Result<Times> {
    if let Some(numbers) = column.numbers() {
        let values: Vec<_> = numbers.into_iter().map(|cell| cell.filter(|number| number.is_finite())).collect();
        return Ok(match coded_dates(&values) {
            Some(values) => Times { values, are_dates: true },
            None => Times { values, are_dates: false },
        });
    }
    let texts = column.texts()?;
    let values: Vec<_> = texts.iter().map(|text| parse(text.as_deref()?)).collect();
    if values.iter().flatten().count() * 2 <= texts.iter().flatten().count() {
        return Err(Error::Unusable(format!(
            "\"{name}\" holds neither dates nor numbers, so the rows cannot be put in order. Name a date with --time."
        )));
    }
    Ok(Times { values, are_dates: true })
}

fn parse(text: &str) -> Option<f64> {
    if let Ok(moment) = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f") {
        return Some(moment.and_utc().timestamp() as f64);
    }
    text.parse().ok().map(midnight).or_else(|| quarter(text))
}

/// "2021-Q3" or "Q3 2021".
fn quarter(text: &str) -> Option<f64> {
    let (before, after) = text.split_once(['Q', 'q'])?;
    let number = i64::from(after.chars().next()?.to_digit(5).filter(|number| *number > 0)?);
    let year: i64 = format!("{before}{}", &after[1..]).trim_matches([' ', '-', '/']).parse().ok()?;
    is_year(year as f64).then(|| start_of_month(year * 12 + (number - 1) * 3))
}

/// Numbers that spell months (202403), weeks (202437), days (20240315) or twelfths of a year (2024.1667).
pub fn coded_dates(numbers: &[Option<f64>]) -> Option<Vec<Option<f64>>> {
    fn day(number: f64) -> Option<f64> {
        let whole = (number.fract() == 0.0 && is_year((number / 1e4).floor())).then_some(number as u32)?;
        NaiveDate::from_ymd_opt((whole / 10_000) as i32, whole / 100 % 100, whole % 100).map(midnight)
    }
    fn month(number: f64) -> Option<f64> {
        day(number * 100.0 + 1.0).filter(|_| number.fract() == 0.0)
    }
    fn week(number: f64) -> Option<f64> {
        let whole = (number.fract() == 0.0 && is_year((number / 100.0).floor())).then_some(number as u32)?;
        NaiveDate::from_isoywd_opt((whole / 100) as i32, whole % 100, Weekday::Mon).map(midnight)
    }
    fn twelfth(number: f64) -> Option<f64> {
        let months = number * 12.0;
        (is_year(number) && (months - months.round()).abs() < 0.07).then(|| start_of_month(months.round() as i64))
    }
    let has_fractions = numbers.iter().flatten().any(|number| number.fract() != 0.0);
    let readings: &[fn(f64) -> Option<f64>] = if has_fractions { &[twelfth] } else { &[day, month, week] };
    let reading = readings.iter().find(|reading| numbers.iter().flatten().all(|number| reading(*number).is_some()))?;
    Some(numbers.iter().map(|cell| cell.and_then(reading)).collect())
}

pub fn is_year(number: f64) -> bool {
    (1500.0..2200.0).contains(&number)
}

pub fn midnight(date: NaiveDate) -> f64 {
    date.and_time(chrono::NaiveTime::MIN).and_utc().timestamp() as f64
}

pub fn civil(seconds: f64) -> NaiveDateTime {
    DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default().naive_utc()
}

/// Months are counted from January of the year 0.
pub fn month_of(seconds: f64) -> i64 {
    let date = civil(seconds);
    i64::from(date.year()) * 12 + i64::from(date.month0())
}

pub fn start_of_month(month: i64) -> f64 {
    let date = NaiveDate::from_ymd_opt(month.div_euclid(12) as i32, month.rem_euclid(12) as u32 + 1, 1);
    midnight(date.unwrap_or_default())
}

/// The value with this share of the others below it; zero if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get((values.len().saturating_sub(1) as f64 * share).round() as usize).copied().unwrap_or_default()
}

pub fn gaps(sorted: &[f64]) -> impl Iterator<Item = f64> + Clone {
    sorted.windows(2).map(|pair| pair[1] - pair[0])
}
