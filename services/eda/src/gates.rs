//! Runs the gates on the training rows, and decides between going back to cleaning and coping.

use assay_agent::{Attempt, StageError};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::modeling::Problem;
use assay_contracts::stage::Stage;
use assay_contracts::wording::thousands;
use serde::Deserialize;

use crate::leaks::{self, Measurements, Suspect};
use crate::wrong_type::{self, Readings};
use crate::{SAMPLE_ROWS, built_in, run_step, try_step};

/// Each costs a cross-validation; further suspects share the last one.
const MOST_COMPARISONS: usize = 3;

pub enum Screened {
    SendBack(Feedback),
    Continue { left_out: Vec<String>, caveats: Vec<Caveat> },
}

#[derive(Deserialize)]
struct Screening {
    leaks: Measurements,
    readings: Vec<Readings>,
}

/// A small model's cross-validated error: the rows that it gets wrong, or its mean miss.
#[derive(Deserialize)]
struct Comparison {
    rows: u64,
    with: f64,
    without: f64,
}

pub async fn screen(attempt: &Attempt, cleaned: &Cleaned, problem: &Problem) -> Result<Screened, StageError> {
    let screening = built_in(include_str!("../jobs/screen.py"), problem).json("most_rows.json", &SAMPLE_ROWS);
    let job = |rows| screening.clone().input("train.parquet", rows);
    let Screening { leaks, readings } = run_step(attempt, "screen inputs", job(&cleaned.tables.train)).await?;
    let earlier = attempt.feedback().await?;
    let is_new = |kind, column: &String| !earlier.iter().any(|past| past.kind == kind && past.columns.contains(column));
    let include = &attempt.spec.options.include;
    let is_included = |column: &String| include.iter().any(|name| name.trim().to_lowercase() == column.to_lowercase());
    let (mut left_out, mut caveats) = (Vec::new(), Vec::new());

    let suspects = |measured: &Measurements| {
        if is_leak_gate_disabled() { Default::default() } else { leaks::suspects(measured, problem) }
    };
    let (mut proven, mut doubtful) = suspects(&leaks);
    if let Some(rows) = &cleaned.tables.train_before_recipe {
        let before: Screening = run_step(attempt, "screen inputs before the recipe", job(rows)).await?;
        leaks::add_hidden(&mut proven, &mut doubtful, suspects(&before.leaks));
    }
    let (kept, removed): (Vec<_>, Vec<_>) = proven.into_iter().partition(|leak| leak.columns.iter().all(is_included));
    if let Some(mut leak) = Suspect::merge(removed) {
        let spared;
        (spared, leak.columns) = leak.columns.into_iter().partition(is_included);
        let evidence = evidence(attempt, cleaned, problem, &leak).await?;
        if attempt.task.may_reroute && leak.columns.iter().all(|column| is_new(FeedbackKind::Leak, column)) {
            let (kind, columns, fix) = (FeedbackKind::Leak, leak.columns, Fix::Exclude);
            return Ok(Screened::SendBack(Feedback { kind, raised_by: Stage::Explore, columns, evidence, fix }));
        }
        let text = format!("{evidence} Left out of the findings and the model: {}.", leak.columns.join(", "));
        caveats.push(Caveat::new(CaveatKind::Leakage, leak.columns.iter().chain(&spared), text));
        left_out = leak.columns;
    }

    let is_set =
        |column: &str| attempt.spec.options.reading.columns.get(column).is_some_and(|options| options.kind.is_some());
    let unsettled = |readings: &&Readings| !left_out.contains(&readings.column) && !is_set(&readings.column);
    let mistyped: Vec<_> = readings.iter().filter(unsettled).filter_map(wrong_type::judge).collect();
    let fresh: Vec<_> = mistyped.iter().filter(|found| is_new(FeedbackKind::WrongType, &found.column)).collect();
    if let Some(feedback) = wrong_type::feedback(&fresh).filter(|_| attempt.task.may_reroute) {
        return Ok(Screened::SendBack(feedback));
    }
    for found in mistyped {
        let consequence = if is_included(&found.column) {
            "It is still read as text, so its order is lost."
        } else {
            left_out.push(found.column.clone());
            "It could not be read again, so it is left out of the findings and the model."
        };
        caveats.push(Caveat::new(CaveatKind::DataQuality, [found.column], format!("{} {consequence}", found.seen)));
    }

    let remaining = problem.clone().without(&left_out);
    if let Some(leak) = Suspect::merge(kept) {
        let evidence = evidence(attempt, cleaned, &remaining, &leak).await?;
        let text = format!("{evidence} Kept because of --include, so the model may do far worse in use than here.");
        caveats.push(Caveat::new(CaveatKind::Leakage, leak.columns, text));
    }
    doubtful.retain(|suspect| !suspect.columns.iter().any(|column| left_out.contains(column)));
    let rest = doubtful.split_off(doubtful.len().min(MOST_COMPARISONS - 1));
    for suspect in doubtful.into_iter().chain(Suspect::merge(rest)) {
        let evidence = evidence(attempt, cleaned, &remaining, &suspect).await?;
        let text = format!(
            "{evidence} If that is known only after the outcome, the model will do worse in use; --exclude leaves a \
             column out."
        );
        caveats.push(Caveat::new(CaveatKind::Leakage, suspect.columns, text));
    }
    Ok(Screened::Continue { left_out, caveats })
}

/// To show that `assay eval` notices a missing gate. A release build cannot have one switched off.
fn is_leak_gate_disabled() -> bool {
    cfg!(debug_assertions) && std::env::var_os("ASSAY_DISABLE_GATE").is_some_and(|gate| gate == "leaks")
}

/// What was seen, and what it does to a model.
async fn evidence(
    attempt: &Attempt,
    cleaned: &Cleaned,
    problem: &Problem,
    suspect: &Suspect,
) -> Result<String, StageError> {
    let before_recipe = cleaned.tables.train_before_recipe.as_ref().filter(|_| suspect.before_recipe);
    let job = built_in(include_str!("../jobs/compare.py"), problem)
        .input("train.parquet", before_recipe.unwrap_or(&cleaned.tables.train))
        .json("columns.json", &suspect.columns);
    let Comparison { rows, with, without } = match try_step(attempt, "compare with and without", job).await? {
        Ok(comparison) => comparison,
        Err(error) => return Ok(format!("{} A trial without it failed: {}.", suspect.seen, error.failure)),
    };
    let them = match suspect.columns.as_slice() {
        [only] => only.as_str(),
        _ => "these columns",
    };
    let result = if problem.classes.is_empty() {
        format!("misses by {} on average with {them}, and by {} without", rounded(with), rounded(without))
    } else {
        let (with, without) = (thousands(with as u64), thousands(without as u64));
        format!("gets {with} of {} rows wrong with {them}, and {without} without", thousands(rows))
    };
    Ok(format!("{} In a cross-validated trial, a small model {result}.", suspect.seen))
}

/// Three significant digits, or a whole number if that has more.
fn rounded(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        100.0..1e15 => thousands(value.round() as u64),
        1e-4..100.0 => format!("{value:.*}", (2.0 - value.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn misses_are_rounded_for_reading() {
        let spelled = [0.0, 0.012345, 7.126, 25_431.7, 3e20].map(super::rounded);
        assert_eq!(spelled, ["0", "0.0123", "7.13", "25,432", "3.00e20"]);
    }
}
