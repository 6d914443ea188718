//! Normalises the target. No recipe sees it, so this is done here.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::StageError;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::Doubt;
use assay_contracts::plan::{Plan, are_strays};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use assay_table::{Column, changed_rows, counted, labels};

use crate::changes::Rule;
use crate::repair::placeholders::{self, Placeholders};
use crate::spread::Spread;
use crate::typed::Typed;

#[derive(Default)]
pub(crate) struct Normalised {
    pub classes: Vec<String>,
    /// What became of any other labels.
    pub relabelled: Option<Caveat>,
    pub possible_placeholders: Vec<Doubt>,
}

/// Adds the target to `typed`, which holds the other columns, as labels or as floats.
pub(crate) fn normalise(
    typed: &mut Typed,
    raw: &Column,
    column: &ColumnProfile,
    plan: &Plan,
    is_kept: bool,
) -> Result<Normalised, StageError> {
    let name = &column.name;
    if !plan.task.has_classes() {
        typed.convert(name, raw, ColumnType::Float, &column.format)?;
        let spread = Spread::of(typed.frame.numbers(name)?.into_iter().flatten());
        let mut found = if is_kept { Placeholders::default() } else { placeholders::in_target(typed, name, &spread)? };
        found.spare(&column.format.not_missing);
        if spread.without(&found.certain).counts.len() < 2 {
            return Err(unusable(name, "has fewer than two different numbers"));
        }
        return Ok(Normalised { possible_placeholders: found.apply(typed, name)?, ..Normalised::default() });
    }

    // For its log of markers and unreadable cells.
    typed.convert(name, raw, column.kind, &column.format)?;
    let mut labels = labels(raw, column.kind, &column.format)?;
    let classes: BTreeSet<String> = labels.iter().flatten().cloned().collect();
    if classes.len() < 2 {
        return Err(unusable(name, &format!("has {}", counted(classes.len() as u64, "value"))));
    }
    if let Some(positive) = plan.positive.as_ref().filter(|positive| !classes.contains(*positive)) {
        return Err(StageError::BadInput(format!("\"{name}\" has no value \"{positive}\". Check --positive.")));
    }
    let respelled = Column::from(labels.clone());
    let mut changed = changed_rows(raw, &respelled)?;
    changed.retain(|row| respelled.has_value(*row));
    for (rule, rows) in Rule::sort(&changed, raw, &respelled, respelling)? {
        typed.log.add(name, rule, &rows, raw, &respelled)?;
    }
    let event = plan.positive.as_deref().filter(|_| classes.len() > 2);
    let caveat = event.map(|event| Caveat::new(CaveatKind::DataQuality, [name], keep_two(&mut labels, name, event)));
    let (classes, labels) = (BTreeSet::from_iter(labels.iter().flatten().cloned()), Column::from(labels));
    typed.log.add(name, Rule::OtherLabel, &changed_rows(&respelled, &labels)?, &respelled, &labels)?;
    typed.set(name, labels, ColumnType::Category)?;
    Ok(Normalised { classes: classes.into_iter().collect(), relabelled: caveat, ..Normalised::default() })
}

/// Leaves the event and one other class, and says how. Strays become missing; real classes are pooled.
fn keep_two(labels: &mut [Option<String>], target: &str, event: &str) -> String {
    let mut others: BTreeMap<String, u64> = BTreeMap::new();
    for label in labels.iter().flatten().filter(|label| *label != event) {
        *others.entry(label.clone()).or_default() += 1;
    }
    let usual = others.iter().max_by_key(|(_, rows)| **rows).map(|(label, _)| label.clone()).unwrap_or_default();
    let strays = others.iter().filter(|(label, _)| **label != usual).map(|(_, rows)| rows).sum();
    let (replacement, text) = if are_strays(strays, labels.iter().flatten().count() as u64) {
        others.remove(&usual);
        let rows = counted(strays, "row");
        (
            None,
            format!("\"{target}\" is neither \"{event}\" nor \"{usual}\" in {rows}. These labels were read as missing"),
        )
    } else {
        let pooled = format!("not {event}");
        let text = format!("Every value of \"{target}\" but \"{event}\" counts as \"{pooled}\"");
        (Some(pooled), text)
    };
    for label in labels.iter_mut().filter(|label| label.as_ref().is_some_and(|label| others.contains_key(label))) {
        label.clone_from(&replacement);
    }
    format!("{text}: {}.", crate::listed(others.keys().map(|label| format!("\"{label}\""))))
}

fn respelling(before: Option<&str>, after: Option<&str>) -> Rule {
    if before.map(str::trim) == after { Rule::Spacing } else { Rule::Variant }
}

fn unusable(name: &str, fault: &str) -> StageError {
    StageError::BadInput(format!("Once cleaned, the target \"{name}\" {fault}. Choose another column with --target."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strays_lose_their_label_and_real_classes_are_pooled() {
        let kept = |maybes: usize| {
            let labels = [vec!["yes"; 40], vec!["no"; 60], vec!["maybe"; maybes]].concat();
            let mut labels: Vec<_> = labels.into_iter().map(|label| Some(label.to_owned())).collect();
            assert!(keep_two(&mut labels, "left", "yes").contains("\"maybe\""));
            [labels[0].take(), labels[40].take(), labels[100].take()].map(Option::unwrap_or_default)
        };
        assert_eq!([kept(1), kept(30)], [["yes", "no", ""], ["yes", "not yes", "not yes"]]);
    }
}
