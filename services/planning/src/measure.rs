//! How a measure's values combine, and which series a table holds.

use assay_contracts::plan::{Aggregate, Focus};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint};
use assay_table::words;

use crate::Situation;
use crate::goal::{Goal, lists, stems};
use crate::{task, timing};

/// Rates, prices and levels, which mean nothing when added up.
const LEVELS: &str = "rate ratio percent percentage pct share price average avg mean median temp temperature level \
    index score rating age speed humidity pressure concentration balance close open high low yield satisfaction \
    utilisation utilization occupancy discount per density ph bmi height latency ppm stock inventory headcount";
const BURDENS: &str = "cost costs loss losses expense expenses spend waste refund refunds delay defects downtime";
const MOST_SERIES: u64 = 200;

pub(crate) fn is_measure(column: &ColumnProfile) -> bool {
    task::holds_amounts(column) && column.distinct > 2
}

pub(crate) fn aggregate(goal: &Goal, target: &ColumnProfile) -> Aggregate {
    let name = words(&target.name);
    let is_level = name.iter().any(|word| lists(LEVELS, word))
        || target.name.contains(['%', '°'])
        || target.unit.as_ref().is_some_and(|unit| unit.contains(['%', '°']));
    if goal.uses("average mean typical") {
        Aggregate::Mean
    } else if goal.uses("total sum") || name.iter().any(|word| word == "total") {
        Aggregate::Sum
    } else if is_level || goal.uses("level levels concentration temperature") {
        Aggregate::Mean
    } else {
        Aggregate::Sum
    }
}

/// The worst of a cost or a loss is its highest value.
pub(crate) fn focus(goal: &Goal, target: Option<&ColumnProfile>) -> Focus {
    let is_burden = target.is_some_and(|target| words(&target.name).iter().any(|word| lists(BURDENS, word)));
    match goal.focus() {
        Focus::Low if is_burden && !goal.uses("lowest least") => Focus::High,
        focus => focus,
    }
}

/// The column that names several series: the one that the goal asks by, else one with a row for each time.
pub(crate) fn series<'a>(
    situation: &Situation,
    free: &[&'a ColumnProfile],
    time: &ColumnProfile,
) -> Option<&'a ColumnProfile> {
    let Situation { profile, goal, .. } = situation;
    let could_name = |column: &&ColumnProfile| {
        (column.kind.is_text() || column.kind == ColumnType::Integer)
            && column.personal.is_none()
            && !timing::counts_periods(column)
            && (2..=MOST_SERIES).contains(&column.distinct)
            && profile.rows > time.distinct
    };
    let asked_by =
        stems(goal.words.windows(2).filter(|pair| lists("each every per by", &pair[0])).map(|pair| &pair[1]));
    let is_asked = |column: &&ColumnProfile| {
        let mut name = words(&column.name);
        name.retain(|word| !lists("id name code no number nbr", word));
        matches!(&stems(&name)[..], [only] if asked_by.contains(only))
    };
    let fills_grid = |column: &&ColumnProfile| {
        let cells = column.distinct * time.distinct;
        (column.kind.is_text() || column.has(Hint::Entity) || !column.levels.is_empty())
            && column.levels.iter().all(|level| level.rows <= time.distinct)
            && profile.rows <= cells
            && profile.rows * 10 >= cells * 7
            && !words(&column.name).iter().any(|word| lists("hour hr minute mnth weekday season", word))
    };
    let names = || free.iter().copied().filter(could_name);
    names().find(is_asked).or_else(|| names().find(fills_grid).filter(|_| !goal.uses("total overall combined")))
}
