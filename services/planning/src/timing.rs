//! Which column, if any, places the rows in time.

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Profile};
use assay_table::words;

use crate::Situation;
use crate::goal::{lists, stems};

/// Fewer distinct times or entities than this make a poor split, so the playbook does not choose one.
pub(crate) const USEFUL_PARTS: u64 = 20;
const PERIODS: &str = "year yr quarter month week day date period timestamp time step";
/// A date with one of these in its name is a trait of a person or a thing, not the moment of the row.
const TRAITS: &str = "birth birthday birthdate born dob signup sign signed join joined joining hire hired hiring \
    registration registered enrolment enrollment enrolled since founded built opened release released expiry expires";
/// These follow the event that the row records.
const SEQUELS: &str = "ship shipped shipping due end ended close closed delivery delivered paid updated modified \
    resolved return returned discharge last";
const EVENTS: &str = "order transaction invoice sale sales purchase booking created event observation reading at \
    datetime ds dt of ending";

pub(crate) fn has_few_gaps(profile: &Profile, column: &ColumnProfile) -> bool {
    column.missing * 10 <= profile.rows
}

pub(crate) fn counts_periods(column: &ColumnProfile) -> bool {
    let mut name = words(&column.name);
    name.retain(|word| !lists("fiscal calendar number no index", word));
    column.kind.is_number() && matches!(&name[..], [only] if lists(PERIODS, only))
}

fn is_named(column: &ColumnProfile, list: &str) -> bool {
    words(&column.name).iter().any(|word| lists(list, word))
}

fn is_ordered(column: &ColumnProfile) -> bool {
    column.has(Hint::Sorted) || column.has(Hint::Consecutive)
}

fn dates_the_row(column: &ColumnProfile) -> bool {
    words(&column.name).iter().all(|word| lists(PERIODS, word) || lists(EVENTS, word))
}

/// For a prediction: the column by which the latest rows are held back.
pub(crate) fn for_split<'a>(situation: &Situation, free: &[&'a ColumnProfile]) -> Option<&'a ColumnProfile> {
    let is_time = |column: &&ColumnProfile| {
        (column.kind.is_date() || (counts_periods(column) && column.kind == ColumnType::Integer))
            && column.distinct >= USEFUL_PARTS
            && !is_named(column, TRAITS)
    };
    let times = || free.iter().copied().filter(is_time);
    let ahead = situation.goal.looks_ahead() || situation.goal.says_forecast();
    // One row a day is a series in any order.
    let is_series =
        |column: &ColumnProfile| column.kind == ColumnType::Date && column.distinct == situation.profile.rows;
    times().find(|column| is_ordered(column)).or_else(|| {
        times().find(|column| column.kind.is_date() && dates_the_row(column) && (ahead || is_series(column)))
    })
}

/// For a forecast or a breakdown: the columns that could give the periods. Several are equally likely.
pub(crate) fn for_periods<'a>(situation: &Situation, free: &[&'a ColumnProfile]) -> Vec<&'a ColumnProfile> {
    let Situation { profile, goal, fixed, .. } = situation;
    let is_time = |column: &&ColumnProfile| {
        // A month's or a weekday's number comes round again, and so orders nothing.
        let runs_on = is_ordered(column) || column.distinct == profile.rows || is_named(column, "year yr period");
        let is_spread = !column.kind.is_date() && !situation.time_parts(column).is_empty();
        (is_spread || (column.distinct > 1 && (column.kind.is_date() || (counts_periods(column) && runs_on))))
            && (fixed.kind.is_some() || goal.says_forecast() || !is_named(column, TRAITS))
    };
    let mut times: Vec<_> = free.iter().copied().filter(is_time).collect();
    let said = stems(&goal.words);
    let preferences: [&dyn Fn(&ColumnProfile) -> bool; 7] = [
        &|column| column.kind.is_date(),
        &|column| !column.kind.is_date() && !situation.time_parts(column).is_empty(),
        &|column| words(&column.name).len() > 1 && stems(&words(&column.name)).iter().all(|stem| said.contains(stem)),
        &|column| !is_named(column, TRAITS),
        &|column| !is_named(column, SEQUELS),
        &is_ordered,
        &dates_the_row,
    ];
    for preferred in preferences {
        if times.iter().any(|column| preferred(column)) {
            times.retain(|column| preferred(column));
        }
    }
    times
}
