//! Dates that the table spreads over several columns, or spells as numbers.

use assay_contracts::plan::Period;
use assay_contracts::profile::{ColumnProfile, ColumnType, Range};
use assay_table::series::{coded_dates, is_year, part_number};
use assay_table::words;
use chrono::DateTime;

use crate::goal::lists;
use crate::{Situation, horizon, timing};

const YEAR: f64 = 365.25;
const SECONDS_A_DAY: f64 = 86_400.0;

/// A column that says which such period of a longer one a row is in.
pub(crate) type Part<'a> = (&'a ColumnProfile, Period);

fn ends(column: &ColumnProfile) -> Option<[f64; 2]> {
    let range = column.range.as_ref()?;
    Some([range.min.parse().ok()?, range.max.parse().ok()?])
}

fn holds_years(column: &ColumnProfile) -> bool {
    column.kind == ColumnType::Integer
        && words(&column.name).iter().any(|word| lists("year yr fy", word))
        && ends(column).is_some_and(|ends| ends.into_iter().all(is_year))
}

fn numbers(column: &ColumnProfile, period: Period) -> bool {
    // A day that never passes the seventh is a weekday.
    let (names, lowest, highest) = match period {
        Period::Quarter => ("quarter qtr", 1, 2..=4),
        Period::Month => ("month mnth mon mo", 1, 2..=12),
        Period::Week => ("week wk", 1, 6..=53),
        Period::Day => ("day dom", 1, 8..=31),
        _ => ("hour hr", 0, 1..=24),
    };
    let mut name = words(&column.name);
    name.retain(|word| !lists("name number num no of the fiscal calendar iso", word));
    if name.ends_with(&["year".to_owned()]) || name == ["day", "month"] {
        name.pop();
    }
    let values: Option<Vec<u32>> = match ends(column) {
        Some(ends) => ends.iter().map(|end| part_number(&end.to_string(), period)).collect(),
        None => column.levels.iter().map(|level| part_number(&level.value, period)).collect(),
    };
    let fits = |values: Vec<u32>| {
        values.iter().all(|value| *value >= lowest) && values.iter().max().is_some_and(|most| highest.contains(most))
    };
    name.last().is_some_and(|word| lists(names, word)) && values.is_some_and(fits)
}

/// What a name says besides its period: "order" in `order_month`.
fn subject(column: &ColumnProfile) -> Vec<String> {
    let general =
        "year yr fy quarter qtr month mnth mon mo week wk day dom name number num no of the fiscal calendar iso";
    words(&column.name).into_iter().filter(|word| !lists(general, word)).collect()
}

impl<'a> Situation<'a> {
    /// The columns that divide `time` more finely, longest period first.
    pub fn time_parts(&self, time: &ColumnProfile) -> Vec<Part<'a>> {
        let is_free = |column: &&ColumnProfile| {
            !self.fixed.reserves(column)
                && !self.fixed.includes(column)
                && self.fixed.target != Some(*column)
                && timing::has_few_gaps(self.profile, column)
        };
        let find = |period: Period| {
            let belongs = |column: &&ColumnProfile| period == Period::Hour || subject(column) == subject(time);
            let mut columns = self.profile.columns.iter().filter(is_free).filter(belongs);
            columns.find(|column| numbers(column, period)).map(|column| (column, period))
        };
        // A fiscal year's months belong to two calendar years, and nothing says which.
        let is_fiscal = words(&time.name).iter().any(|word| lists("fiscal fy financial", word));
        let mut parts = match find(Period::Month).filter(|_| !is_fiscal) {
            _ if !holds_years(time) => Vec::new(),
            Some(month) => [month].into_iter().chain(find(Period::Day)).collect(),
            None => Vec::from_iter(find(Period::Week).filter(|_| !is_fiscal).or_else(|| find(Period::Quarter))),
        };
        let has_days = time.kind == ColumnType::Date || parts.last().is_some_and(|part| part.1 == Period::Day);
        if has_days && self.fixed.period.map_or(horizon::counts_hours(&self.goal), |period| period == Period::Hour) {
            parts.extend(find(Period::Hour));
        }
        parts
    }

    /// Taken alone as the time, a month's number would add up that month of every year.
    pub fn check_runs_on(&self, time: &ColumnProfile) -> Result<(), String> {
        let comes_round =
            [Period::Quarter, Period::Month, Period::Week].into_iter().any(|period| numbers(time, period));
        let is_its_year = |year: &&ColumnProfile| {
            holds_years(year) && year.distinct > 1 && subject(year) == subject(time) && !self.fixed.reserves(year)
        };
        match self.profile.columns.iter().find(is_its_year).filter(|_| comes_round) {
            Some(ColumnProfile { name, .. }) => Err(format!(
                "\"{}\" starts again in each \"{name}\". Give --time \"{name}\", and the two are read as one date.",
                time.name
            )),
            None => Ok(()),
        }
    }

    /// `time` as a column of dates, if its parts or its digits make it one. With parts, only the length of the range
    /// is meant, and it is an estimate: a profile does not say in which month the first year starts.
    pub fn as_dates(&self, time: &ColumnProfile, parts: &[Part]) -> ColumnProfile {
        let dated = |seconds: [f64; 2], distinct| {
            let spell = |seconds: f64| DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default().naive_utc();
            let [min, max] = seconds.map(|seconds| spell(seconds).to_string());
            ColumnProfile {
                kind: ColumnType::Date,
                range: Some(Range { min, max, mean: None }),
                distinct,
                ..time.clone()
            }
        };
        let Some((_, finest)) = parts.last() else {
            let coded = ends(time).filter(|_| time.kind == ColumnType::Integer);
            return match coded.and_then(|ends| coded_dates(&ends.map(Some))).as_deref() {
                Some(&[Some(first), Some(last)]) => dated([first, last], time.distinct),
                _ => time.clone(),
            };
        };
        let cells = parts.iter().fold(time.distinct, |cells, (column, _)| cells * column.distinct);
        let distinct = cells.min(self.profile.rows);
        let least = horizon::extent(time).unwrap_or_default() * if time.kind.is_date() { 1.0 } else { YEAR };
        let days = least.max(distinct.saturating_sub(1) as f64 * horizon::days(*finest));
        dated([0.0, days * SECONDS_A_DAY], distinct)
    }
}
