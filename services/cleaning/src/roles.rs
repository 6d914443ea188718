//! The plan's roles and the profile's types, as amended by feedback.

use assay_agent::StageError;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::plan::{Plan, PlannedColumn, Role};
use assay_contracts::profile::{ColumnProfile, ColumnType, Profile};

use crate::repair::{Scope, Subject};

pub(crate) fn is_input(role: Role) -> bool {
    matches!(role, Role::Feature | Role::Time | Role::Group)
}

/// The columns that `--keep` names, as the file spells them.
pub(crate) fn kept(profile: &Profile, keep: &[String]) -> Result<Vec<String>, StageError> {
    let names = || profile.columns.iter().map(|column| &column.name);
    let find = |wanted: &String| {
        let alike = || names().find(|name| name.to_lowercase() == wanted.trim().to_lowercase());
        names().find(|name| *name == wanted).or_else(alike).cloned().ok_or_else(|| {
            let names = crate::listed(names().map(|name| format!("\"{name}\"")));
            StageError::BadInput(format!("--keep names \"{wanted}\", but there is no such column. There are {names}."))
        })
    };
    keep.iter().map(find).collect()
}

/// What the built-in repairs may read and change. The target, leaks and excluded columns must not reach an input.
pub(crate) fn subjects(columns: &[PlannedColumn], profile: &Profile, keep: &[String]) -> Vec<Subject> {
    let subject = |(planned, found): (&PlannedColumn, &ColumnProfile)| {
        let scope = match planned.role {
            Role::Target | Role::Leak | Role::Excluded | Role::Constant => return None,
            _ if keep.contains(&planned.name) => Scope::ReadOnly,
            // The split rests on these, so a row must not take another's value.
            Role::Identifier | Role::Group => Scope::ReadOnly,
            Role::Time => Scope::Placeholders,
            Role::Feature | Role::Personal => Scope::Everything,
        };
        Some(Subject::new(found, scope))
    };
    columns.iter().zip(&profile.columns).filter_map(subject).collect()
}

/// The latest feedback wins.
pub(crate) fn kind_of(column: &ColumnProfile, feedback: &[Feedback]) -> ColumnType {
    let retype = |feedback: &Feedback| match feedback.fix {
        Fix::Retype { to } if feedback.columns.contains(&column.name) => Some(to),
        _ => None,
    };
    feedback.iter().rev().find_map(retype).unwrap_or(column.kind)
}

/// Marks leaks, except those that the user insists on, and gives a caveat for each.
pub(crate) fn with_leaks(plan: &Plan, feedback: &[Feedback], include: &[String]) -> (Vec<PlannedColumn>, Vec<Caveat>) {
    let (mut columns, mut caveats) = (plan.columns.clone(), Vec::new());
    for leak in feedback.iter().filter(|feedback| feedback.kind == FeedbackKind::Leak) {
        let (mut removed, mut kept) = (Vec::new(), Vec::new());
        for column in columns.iter_mut().filter(|column| is_input(column.role) && leak.columns.contains(&column.name)) {
            if include.iter().any(|name| name.trim().to_lowercase() == column.name.to_lowercase()) {
                kept.push(column.name.clone());
            } else {
                (column.role, column.reason) = (Role::Leak, Some(leak.evidence.clone()));
                removed.push(column.name.clone());
            }
        }
        let quoted = |names: &[String]| crate::listed(names.iter().map(|name| format!("\"{name}\"")));
        if !removed.is_empty() {
            let flags: Vec<String> = removed.iter().map(|name| format!("--include \"{name}\"")).collect();
            let (evidence, names, flags) = (&leak.evidence, quoted(&removed), flags.join(" "));
            let text = format!("{evidence} The findings and the model do without {names} (override: {flags}).");
            caveats.push(Caveat::new(CaveatKind::Leakage, removed, text));
        }
        if !kept.is_empty() {
            let (evidence, names) = (&leak.evidence, quoted(&kept));
            let text = format!("{evidence} --include keeps {names} in use, so the scores may be too good to be true.");
            caveats.push(Caveat::new(CaveatKind::Leakage, kept, text));
        }
    }
    (columns, caveats)
}
