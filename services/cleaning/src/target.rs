//! Normalises the target. No recipe sees it, so this is done here.

use std::collections::BTreeSet;

use assay_agent::StageError;
use assay_contracts::plan::{Plan, Task};
use assay_contracts::profile::{ColumnProfile, ColumnType};
use assay_table::{CellChange, Column, counted, diff, labels};

use crate::changes::Rule;
use crate::typed::Typed;

/// The same thresholds as `assaykit.cleaning.find_placeholders`, which treats the inputs.
const MIN_OTHER_VALUES: usize = 5;
const FAR: f64 = 3.0;

/// Adds the target to `typed`, as labels or as floats, and returns the classes.
pub(crate) fn normalise(
    typed: &mut Typed,
    raw: &Column,
    column: &ColumnProfile,
    plan: &Plan,
) -> Result<Vec<String>, StageError> {
    let name = &column.name;
    if plan.task == Task::Regression {
        typed.convert(name, raw, ColumnType::Float, column.format)?;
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
        return Ok(Vec::new());
    }

    // For its log of markers and unreadable cells.
    typed.convert(name, raw, column.kind, column.format)?;
    let labels = labels(raw, column.kind, column.format)?;
    let classes: BTreeSet<String> = labels.iter().flatten().cloned().collect();
    if classes.len() < 2 || (plan.task == Task::Binary && classes.len() != 2) {
        return Err(unusable(name, &format!("has {}", counted(classes.len() as u64, "value"))));
    }
    if let Some(positive) = plan.positive.as_ref().filter(|positive| !classes.contains(*positive)) {
        return Err(StageError::BadInput(format!("\"{name}\" has no value \"{positive}\". Check --positive.")));
    }
    let labels = Column::from(labels);
    for change in diff(raw, &labels)?.into_iter().filter(|change| change.after.is_some()) {
        typed.log.add(name, respelling(&change), change);
    }
    typed.set(name, labels, ColumnType::Category)?;
    Ok(classes.into_iter().collect())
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
    let low_is = low < 0.0 && stands_out && (is_nines(low) || (low % 100.0 == 0.0 && lows.len() >= 3));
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
        assert_eq!(found(&[-100.0; 3], &[]), [-100.0]);
        assert!(found(&[-1.0; 3], &[99.0, 99.0]).is_empty());
        assert!(found(&[-100.0], &[999.0]).is_empty());
    }
}
