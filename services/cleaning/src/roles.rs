//! The plan's roles and the profile's types, as amended by feedback.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::plan::{Plan, PlannedColumn, Role};
use assay_contracts::profile::{ColumnProfile, ColumnType};

pub(crate) fn is_input(role: Role) -> bool {
    matches!(role, Role::Feature | Role::Time | Role::Group)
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
