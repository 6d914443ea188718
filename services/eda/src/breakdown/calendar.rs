//! Days, and the calendar periods that hold them.

use std::fmt;
use std::ops::Range;

use assay_table::{Coded, Column};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: i32,
    /// From 0.
    pub month: i32,
    pub day: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Day,
    Month,
    Quarter,
    Year,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub start: Day,
    pub unit: Unit,
}

/// A column of dates, with or without times of day.
pub fn days(column: &Column) -> assay_table::Result<Vec<Option<Day>>> {
    let Coded { codes, firsts } = column.coded()?;
    let read = |text: Option<String>| {
        let text = text?;
        let number = |digits: Range<usize>| text.get(digits)?.parse::<i32>().ok();
        Some(Day { year: number(0..4)?, month: number(5..7)? - 1, day: number(8..10)? })
    };
    let distinct = Vec::from_iter(column.take(&firsts)?.texts()?.into_iter().map(read));
    Ok(codes.into_iter().map(|code| distinct.get(code as usize).copied().flatten()).collect())
}

/// The calendar months that the days touch, first and last included.
pub fn months_spanned(days: &[Option<Day>]) -> i32 {
    let months = || days.iter().flatten().map(|day| day.year * 12 + day.month);
    months().max().zip(months().min()).map_or(0, |(last, first)| last - first + 1)
}

impl Unit {
    pub fn months(self) -> i32 {
        match self {
            Self::Day | Self::Month => 1,
            Self::Quarter => 3,
            Self::Year => 12,
        }
    }

    /// The longest of which this many months hold several.
    pub fn dividing(months: i32) -> Self {
        match months {
            36.. => Self::Year,
            13.. => Self::Quarter,
            3.. => Self::Month,
            _ => Self::Day,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Month => "month",
            Self::Quarter => "quarter",
            Self::Year => "year",
        }
    }
}

impl Day {
    pub fn period(self, unit: Unit) -> Period {
        let first = Self { month: self.month - self.month % unit.months(), day: 1, ..self };
        Period { start: if unit == Unit::Day { self } else { first }, unit }
    }

    pub fn ends_month(self) -> bool {
        let is_leap = self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0);
        self.day
            == match self.month {
                1 => 28 + i32::from(is_leap),
                3 | 5 | 8 | 10 => 30,
                _ => 31,
            }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Day { year, month, day } = self.start;
        match self.unit {
            Unit::Day => write!(formatter, "{day} {} {year}", MONTHS[month as usize]),
            Unit::Month => write!(formatter, "{} {year}", MONTHS[month as usize]),
            Unit::Quarter => write!(formatter, "Q{} {year}", month / 3 + 1),
            Unit::Year => write!(formatter, "{year}"),
        }
    }
}
