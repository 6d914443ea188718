//! A run's outcome: its plan, findings, model and forecast.

use assay_contracts::exploration::FindingStatus;
use assay_contracts::result::Analysis;

use super::{Sheet, word};
use crate::measure::Measure;
use crate::record::Aspect;

const FORECAST_TOLERANCE: f64 = 0.1;

pub(super) fn mark(sheet: &mut Sheet, analysis: &Analysis) {
    let (expect, plan, model) = (sheet.expect, analysis.plan.as_ref(), analysis.model.as_ref());
    if let Some(wanted) = expect.task {
        let task = plan.map(|plan| plan.task);
        let fault = (task != Some(wanted)).then(|| format!("the task was {}, not {}", word(task), word(wanted)));
        sheet.check(Aspect::Task, fault);
    }
    if let Some(wanted) = &expect.target {
        let target = plan.map_or("", |plan| plan.target_name());
        sheet.check(Aspect::Target, (target != wanted).then(|| format!("the target was {target:?}, not {wanted:?}")));
    }
    mark_columns(sheet, analysis);
    if let Some(wanted) = expect.beats_baseline {
        let fault = match (wanted, model.is_some_and(|model| model.beats_baseline)) {
            (true, false) => Some("no model beat the baseline"),
            (false, true) => Some("a model beat the baseline, where there is nothing to learn"),
            _ => None,
        };
        sheet.check(Aspect::BeatsBaseline, fault.map(str::to_owned));
    }
    if let Some(model) = model {
        sheet.measure(Measure::Error, model.holdout / model.baseline);
    }
    if !expect.forecast.is_empty() {
        mark_forecast(sheet, analysis);
    }
}

fn mark_columns(sheet: &mut Sheet, analysis: &Analysis) {
    let expect = sheet.expect;
    let confirmed = || analysis.findings.iter().filter(|finding| finding.status == FindingStatus::Confirmed);
    let is_found = |column: &String| confirmed().any(|finding| finding.columns.contains(column));
    let is_input = |column: &String| analysis.model.iter().any(|model| model.inputs.contains(column));
    let mut check = |name, columns: &[String], is_wrong: &dyn Fn(&String) -> bool, words: &str| {
        // A misspelt column is in no finding and no model, so it would pass.
        let unknown = listed(columns, &|name| analysis.columns.iter().all(|column| column.name != *name));
        let fault = unknown.map(|names| format!("the table has no column {names}"));
        if !columns.is_empty() {
            sheet.check(name, fault.or_else(|| listed(columns, is_wrong).map(|names| format!("{words} {names}"))));
        }
    };
    check(Aspect::Effects, &expect.effects, &|column| !is_found(column), "no finding confirms the effect of");
    check(Aspect::NoEffects, &expect.no_effects, &is_found, "a false finding was confirmed about");
    check(Aspect::Leaks, &expect.leaks, &|it| is_found(it) || is_input(it), "the model or a finding uses the leak");

    if !expect.effects.is_empty() {
        let found = expect.effects.iter().filter(|column| is_found(column)).count();
        sheet.measure(Measure::EffectsFound, found as f64 / expect.effects.len() as f64);
    }
    if !expect.no_effects.is_empty() {
        let wrong = confirmed().filter(|finding| finding.columns.iter().any(|it| expect.no_effects.contains(it)));
        sheet.measure(Measure::FalseFindings, wrong.count() as f64);
    }
}

fn listed(columns: &[String], is_wanted: &dyn Fn(&String) -> bool) -> Option<String> {
    let names = Vec::from_iter(columns.iter().filter(|name| is_wanted(name)).map(|name| format!("{name:?}")));
    (!names.is_empty()).then(|| names.join(", "))
}

fn mark_forecast(sheet: &mut Sheet, analysis: &Analysis) {
    let (truth, points) = (&sheet.expect.forecast, analysis.forecast.as_deref().unwrap_or_default());
    if points.len() != truth.len() {
        let fault = format!("the forecast has {} periods, not {}", points.len(), truth.len());
        return sheet.check(Aspect::Forecast, Some(fault));
    }
    let missed: f64 = points.iter().zip(truth).map(|(point, value)| (point.value - value).abs()).sum();
    let miss = missed / truth.iter().map(|value| value.abs()).sum::<f64>();
    let allowed = sheet.expect.tolerance.unwrap_or(FORECAST_TOLERANCE);
    let fault = || format!("the forecast misses by {:.1}%, and {:.1}% is allowed", miss * 100.0, allowed * 100.0);
    sheet.check(Aspect::Forecast, (miss > allowed).then(fault));
    sheet.measure(Measure::ForecastMiss, miss);
}
