//! Joins a date that is spread over several columns.

use std::sync::Arc;

use arrow_array::TimestampSecondArray;
use assay_contracts::plan::{Period, TimePart};
use chrono::{Datelike, NaiveDate, Weekday};

use super::clock::{self, HOUR};
use crate::typing::month_names;
use crate::{Column, Frame, Result};

/// The number of a month, a quarter, a week, a day or an hour: `3`, `March` or `Q3`.
pub fn part_number(cell: &str, period: Period) -> Option<u32> {
    let cell = cell.trim();
    match period {
        Period::Month => cell.parse().ok().or_else(|| month_names::month(cell.trim_end_matches('.'))),
        Period::Quarter => cell.trim_start_matches(['Q', 'q']).trim().parse().ok(),
        _ => cell.parse().ok(),
    }
}

/// `table`, with the start of each row's period in `time`, which held years or days. `parts` are longest first. A row
/// whose parts make no date has none.
pub fn with_whole_dates(table: Frame, time: &str, parts: &[TimePart]) -> Result<Frame> {
    if parts.is_empty() {
        return Ok(table);
    }
    let start = clock::read(time, table.column(time)?)?;
    let new_year = |year: f64| clock::is_year(year).then(|| clock::start_of_month(year as i64 * 12));
    let mut times = start.values;
    if !start.are_dates {
        times.iter_mut().for_each(|time| *time = time.and_then(new_year));
    }
    for TimePart { column, period } in parts {
        let numbers = Vec::from_iter(table.texts(column)?.into_iter().map(|cell| part_number(&cell?, *period)));
        // Hours that run to 24 are named by their end.
        let first_hour = u32::from(numbers.contains(&Some(24)) && !numbers.contains(&Some(0)));
        for (time, number) in times.iter_mut().zip(numbers) {
            *time = time.zip(number).and_then(|(time, number)| match period {
                Period::Hour => (number <= 24).then(|| time + f64::from(number - first_hour) * HOUR),
                _ => within(clock::civil(time).date(), *period, number).map(clock::midnight),
            });
        }
    }
    let seconds = TimestampSecondArray::from_iter(times.into_iter().map(|time| Some(time? as i64)));
    table.with(time, Column(Arc::new(seconds)))
}

fn within(start: NaiveDate, period: Period, number: u32) -> Option<NaiveDate> {
    match period {
        Period::Quarter => start.with_month0(number.checked_sub(1)?.checked_mul(3)?),
        Period::Month => start.with_month(number),
        Period::Week => NaiveDate::from_isoywd_opt(start.year(), number, Weekday::Mon),
        _ => start.with_day(number),
    }
}
