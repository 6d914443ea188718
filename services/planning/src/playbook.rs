//! The built-in procedure: a design from the goal's wording and the profile alone.

use assay_contracts::feedback::Fix;
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Profile};
use assay_table::words;

use crate::design::{Design, Exclusion};
use crate::goal::lists;
use crate::{Situation, target};

/// Fewer distinct times or entities than this make a poor split, so the playbook does not choose one.
const USEFUL_PARTS: u64 = 20;
const PERIODS: &str = "year month week day date period timestamp time";
/// Codes that classify rows, rather than naming who or what they are about.
const CLASSIFYING: &str = "zip postcode postal category type class diagnosis";

pub(crate) fn design(situation: &Situation) -> Design {
    let Situation { profile, goal, fixed, feedback, tables } = situation;
    let doubted = |column: &ColumnProfile| feedback.iter().any(|feedback| feedback.columns.contains(&column.name));
    let ranking = target::rank(situation);
    let reconsidered = |column: &&ColumnProfile| {
        feedback.iter().any(|feedback| feedback.fix == Fix::Reconsider && feedback.columns == [column.name.as_str()])
    };
    let target = fixed.target.or(ranking.clear.filter(|column| !reconsidered(column) && !tables.contested));
    let free = profile.columns.iter().filter(|column| {
        let claimed = Some(*column) == target || fixed.reserves(column) || fixed.includes(column);
        !claimed
            && !doubted(column)
            && !tables.is_summary(column)
            && column.personal.is_none()
            && column.distinct >= USEFUL_PARTS
    });
    let mostly_present = |column: &&ColumnProfile| has_few_gaps(profile, column);
    let time = free.clone().filter(mostly_present).find(|column| orders_rows(column));
    let is_entity = |column: &&ColumnProfile| {
        column.has(Hint::Entity)
            && !words(&column.name).iter().any(|word| lists(CLASSIFYING, word))
            && !counts_periods(column)
    };
    // Holding out the finest entities still separates most rows that are alike, and leaves the most to learn from.
    let finest = free.clone().filter(mostly_present).filter(is_entity).rev().max_by_key(|column| column.distinct);
    let target_key = target.and_then(|target| tables.key_of(target));
    let shares_target = |column: &&ColumnProfile| {
        Some(column.name.as_str()) == target_key && column.distinct + column.missing < profile.rows
    };
    let group = free.clone().find(shares_target).or(finest);
    let exclusions = feedback.iter().flat_map(|feedback| {
        feedback.columns.iter().map(|column| Exclusion { column: column.clone(), reason: feedback.evidence.clone() })
    });
    Design {
        target: target.map(|column| column.name.clone()),
        candidates: ranking.options.iter().map(|column| column.name.clone()).collect(),
        task: None,
        positive: None,
        // A time that was only guessed must not displace a split that was asked for.
        time: time.filter(|_| fixed.group.is_none()).map(|column| column.name.clone()),
        group: group.map(|column| column.name.clone()),
        exclusions: exclusions.collect(),
        row_noun: goal.row_noun(),
        ranks_rows: goal.ranks_rows(),
        unanswered: None,
    }
}

pub(crate) fn has_few_gaps(profile: &Profile, column: &ColumnProfile) -> bool {
    column.missing * 10 <= profile.rows
}

/// A date in no order, such as a birthday, describes a row; it does not make the table a series.
fn orders_rows(column: &ColumnProfile) -> bool {
    (column.kind.is_date() || counts_periods(column))
        && (column.has(Hint::Sorted) || column.has(Hint::Consecutive))
        && !words(&column.name).iter().any(|word| lists("birth birthday born dob", word))
}

fn counts_periods(column: &ColumnProfile) -> bool {
    column.kind == ColumnType::Integer && matches!(&words(&column.name)[..], [only] if lists(PERIODS, only))
}
