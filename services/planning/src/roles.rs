//! Gives every column its role.

use assay_contracts::plan::{PlannedColumn, Role};
use assay_contracts::profile::{ColumnProfile, Hint};
use assay_table::counted;

use crate::Situation;
use crate::cast::Cast;
use crate::intent::Kind;

/// A split needs this many times or entities.
const MIN_PARTS: u64 = 5;

pub(crate) fn assign(situation: &Situation, cast: &Cast, column: &ColumnProfile) -> PlannedColumn {
    let name = &column.name;
    let guess = |role, reason: &str| (role, Some(format!("{reason} (override: --include \"{name}\")")));
    let (role, reason) = if Some(column) == cast.target {
        (Role::Target, None)
    } else if cast.time == Some(column) {
        (Role::Time, Some("It orders the rows in time".to_owned()))
    } else if cast.time_parts.iter().any(|part| part.0 == column) {
        guess(Role::Time, "It is part of the date")
    } else if cast.group == Some(column) && cast.kind == Kind::Forecast {
        (Role::Group, Some("It names the series".to_owned()))
    } else if cast.group == Some(column) {
        (Role::Group, Some("It tells which rows belong together".to_owned()))
    } else if situation.fixed.includes(column) {
        (Role::Feature, None)
    } else if let Some(personal) = column.personal.filter(|_| !column.has(Hint::MentionsPeople)) {
        guess(Role::Personal, &format!("It seems to hold {}", personal.noun()))
    } else if situation.fixed.exclude.contains(&name.as_str()) {
        (Role::Excluded, Some("It was left out with --exclude".to_owned()))
    } else if let Some((role, reason)) = situation.tables.role(column, cast.target) {
        guess(role, &reason)
    } else if column.distinct == 0 {
        (Role::Constant, Some("It has no values".to_owned()))
    // One value among blanks is a flag.
    } else if column.distinct == 1 && column.missing == 0 {
        (Role::Constant, Some("It has the same value in every row".to_owned()))
    } else if column.has(Hint::Identifier) {
        guess(Role::Identifier, "It names rows rather than describing them")
    } else if cast.kind == Kind::Segmentation && column.has(Hint::Entity) {
        guess(Role::Identifier, "It names things rather than describing them")
    } else if let Some(left_out) = cast.left_out.iter().find(|left_out| left_out.column == column) {
        guess(Role::Excluded, left_out.reason.trim().trim_end_matches('.'))
    } else {
        (Role::Feature, None)
    };
    PlannedColumn { name: name.clone(), role, reason }
}

pub(crate) fn check_time(column: &ColumnProfile, kind: Kind) -> Result<(), String> {
    if !column.kind.is_date() && !column.kind.is_number() {
        return Err(format!(
            "\"{}\" holds neither dates nor numbers, so it cannot order the rows. Choose another --time.",
            column.name
        ));
    }
    if kind == Kind::Prediction { check_parts(column, "--time") } else { Ok(()) }
}

pub(crate) fn check_group(column: &ColumnProfile) -> Result<(), String> {
    check_parts(column, "--group")
}

fn check_parts(column: &ColumnProfile, flag: &str) -> Result<(), String> {
    if column.distinct >= MIN_PARTS {
        return Ok(());
    }
    let (name, values) = (&column.name, counted(column.distinct, "value"));
    Err(format!("\"{name}\" has only {values}, and splitting by it needs {MIN_PARTS}. Choose another {flag}, or none."))
}
