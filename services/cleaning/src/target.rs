//! Normalises the target. No recipe sees it, so this is done here.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::StageError;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::{Plan, Task, are_strays};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use assay_table::{CellChange, Column, counted, diff, labels};

use crate::changes::Rule;
use crate::typed::Typed;

/// The same thresholds as `assaykit.cleaning.find_placeholders`, which treats the inputs.
const MIN_OTHER_VALUES: usize = 5;
const FAR: f64 = 3.0;
const STEPS_APART: f64 = 10.0;

/// Adds the target to `typed`, as labels or as floats, and returns the classes and what became of any other labels.
pub(crate) fn normalise(
    typed: &mut Typed,
    raw: &Column,
    column: &ColumnProfile,
    plan: &Plan,
) -> Result<(Vec<String>, Option<Caveat>), StageError> {
    let name = &column.name;
    if plan.task == Task::Regression {
        typed.convert(name, raw, ColumnType::Float, &column.format)?;
        let numbers = typed.frame.numbers(name)?;
        let mut finite: Vec<f64> = numbers.iter().flatten().copied().filter(|value| value.is_finite()).collect();
        finite.sort_by(f64::total_cmp);
        let placeholders = find_placeholders(&finite);
        let is_real = |value: &f64| value.is_finite() && !placeholders.contains(value);
        finite.retain(is_real);
        if finite.first() == finite.last() {
            return Err(unusable(name, "has fewer than two different numbers"));
        }
        let kept: Vec<_> = numbers.into_iter().map(|value| value.filter(is_real)).collect();
        typed.adopt(&assay_table::Frame::new().with(name, kept)?)?;
        return Ok((Vec::new(), None));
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
    for change in diff(raw, &respelled)?.into_iter().filter(|change| change.after.is_some()) {
        typed.log.add(name, respelling(&change), change);
    }
    let event = plan.positive.as_deref().filter(|_| classes.len() > 2);
    let caveat = event.map(|event| Caveat::new(CaveatKind::DataQuality, [name], keep_two(&mut labels, name, event)));
    let (classes, labels) = (BTreeSet::from_iter(labels.iter().flatten().cloned()), Column::from(labels));
    for change in diff(&respelled, &labels)? {
        typed.log.add(name, Rule::OtherLabel, change);
    }
    typed.set(name, labels, ColumnType::Category)?;
    Ok((classes.into_iter().collect(), caveat))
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

fn respelling(change: &CellChange) -> Rule {
    if change.before.as_deref().map(str::trim) == change.after.as_deref() { Rule::Spacing } else { Rule::Variant }
}

fn unusable(name: &str, fault: &str) -> StageError {
    StageError::BadInput(format!("Once cleaned, the target \"{name}\" {fault}. Choose another column with --target."))
}

fn find_placeholders(sorted: &[f64]) -> Vec<f64> {
    let runs: Vec<&[f64]> = sorted.chunk_by(|left, right| left == right).collect();
    let [lows, inner @ .., highs] = &runs[..] else { return Vec::new() };
    if inner.len() < MIN_OTHER_VALUES {
        return Vec::new();
    }
    let (low, high, least, greatest) = (lows[0], highs[0], inner[0][0], inner[inner.len() - 1][0]);
    let far = FAR * (greatest - least);
    let is_nines = |value: f64| value.abs() >= 99.0 && value.abs().to_string().chars().all(|c| c == '9' || c == '.');
    let stands_out = least - low > far || (least >= 0.0 && lows.len() >= 3);
    let step = (greatest - least) / (inner.len() - 1) as f64;
    let is_spike = low < -1.0 && lows.len() >= 3 && least - low > STEPS_APART * step;
    let low_is = low < 0.0 && stands_out && (is_nines(low) || is_spike);
    let high_is = high > 0.0 && is_nines(high) && highs.len() >= 2 && high - greatest > far;
    [(low, low_is), (high, high_is)].into_iter().filter_map(|(value, is)| is.then_some(value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_placeholder_is_found() {
        let found = |low: &[f64], high: &[f64]| {
            find_placeholders(
                &low.iter().copied().chain((18..80).map(f64::from)).chain(high.iter().copied()).collect::<Vec<_>>(),
            )
        };
        assert_eq!(found(&[-999.0], &[999.0, 999.0]), [-999.0, 999.0]);
        assert_eq!(found(&[-77.0; 3], &[]), [-77.0]);
        assert!(found(&[-1.0; 3], &[99.0, 99.0]).is_empty());
        assert!(found(&[-100.0], &[999.0]).is_empty());
    }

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
