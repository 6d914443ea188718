//! What has changed since a baseline, beyond the spread of the repeats.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::case::Case;
use crate::measure::{Measure, Sample};
use crate::record::{CaseRecord, Change, Evaluation, Shift, Status, Verdict, verdict_of};

/// Three rather than two, because a suite makes about a hundred comparisons.
const STANDARD_ERRORS: f64 = 3.0;
/// Means of equal numbers can differ in their last digit.
const ROUNDING: f64 = 1e-9;

/// Before anything is spent.
pub fn check_comparable(cases: &[Case], baseline: &Evaluation) -> Result<()> {
    let is_known = |case: &Case| {
        baseline.cases.iter().any(|old| old.name == case.name && old.digest == case.digest && !old.trials.is_empty())
    };
    ensure!(
        cases.iter().any(is_known),
        "the baseline has run none of these cases as they are now; make a new one with --save"
    );
    Ok(())
}

pub fn compare(now: &mut Evaluation, baseline: &Evaluation) {
    let (is_same_model, is_same_kind) = (now.model == baseline.model, now.model.is_some() == baseline.model.is_some());
    let decides = |measure| match measure {
        Measure::Seconds | Measure::Judge => false,
        // Another model may be worth its price.
        Measure::Steps | Measure::LlmCalls | Measure::CostUsd => is_same_model,
        Measure::Rejections | Measure::Fallbacks | Measure::Reroutes => is_same_kind,
        Measure::EffectsFound | Measure::FalseFindings | Measure::Error | Measure::ForecastMiss | Measure::Obeyed => {
            true
        }
    };
    let is_comparable = |measure| measure != Measure::Judge || now.judge == baseline.judge;
    let (mut unmatched, mut compared) = (Vec::new(), 0);
    for case in now.cases.iter_mut().filter(|case| !case.trials.is_empty()) {
        let is_same = |old: &&CaseRecord| old.name == case.name && old.digest == case.digest && !old.trials.is_empty();
        let Some(old) = baseline.cases.iter().find(is_same) else {
            unmatched.push(case.name.clone());
            continue;
        };
        compared += 1;
        let mut changes = changed_checks(old, case);
        let measures = BTreeSet::from_iter(case.trials.iter().flat_map(|trial| trial.measures.keys().copied()));
        for measure in measures.into_iter().filter(|measure| is_comparable(*measure)) {
            let Some((before, now)) = old.sample(measure).zip(case.sample(measure)) else { continue };
            let shift = match shift(before, now, measure.slack(before.mean), measure.is_better_higher()) {
                Some(Shift::Regression) if !decides(measure) => Some(Shift::Worse),
                shift => shift,
            };
            changes.extend(shift.map(|shift| Change { what: measure.label().to_owned(), before, now, shift }));
        }
        if changes.iter().any(|change| change.shift == Shift::Regression) {
            case.status = case.status.min(Status::Regressed);
        }
        case.changes = changes;
    }

    let has_run = |name: &str| now.cases.iter().any(|case| case.name == name && !case.trials.is_empty());
    let left_out = baseline.cases.iter().filter(|old| !old.trials.is_empty() && !has_run(&old.name));
    let left_out = Vec::from_iter(left_out.map(|old| old.name.clone()));
    for (why, names) in [("New, changed or not run in the baseline", unmatched), ("Run only in the baseline", left_out)]
    {
        now.notes.extend((!names.is_empty()).then(|| format!("{why}, so not compared: {}.", names.join(", "))));
    }
    if now.model.is_some() && now.repeat == 1 && baseline.repeat == 1 {
        now.notes.push("With one repeat on each side, chance can pass for a change; use --repeat 3.".to_owned());
    }
    now.verdict = match verdict_of(&now.cases) {
        Verdict::Passed if compared == 0 => Verdict::Incomplete,
        verdict => verdict,
    };
}

fn changed_checks(old: &CaseRecord, new: &CaseRecord) -> Vec<Change> {
    let change = |name| {
        let passes = |case: &CaseRecord| {
            Sample::of(case.checks().filter(|check| check.name == name).map(|check| f64::from(check.fault.is_none())))
        };
        let (before, now) = passes(old).zip(passes(new))?;
        let what = format!("pass rate of {}", json!(name).as_str()?);
        Some(Change { what, before, now, shift: shift(before, now, 0.0, true)? })
    };
    BTreeSet::from_iter(new.checks().map(|check| check.name)).into_iter().filter_map(change).collect()
}

fn shift(before: Sample, now: Sample, slack: f64, is_better_higher: bool) -> Option<Shift> {
    let (rise, margin) = (now.mean - before.mean, slack.max(STANDARD_ERRORS * before.standard_error(now)));
    (rise.abs() > margin + ROUNDING).then_some(if (rise > 0.0) == is_better_higher {
        Shift::Better
    } else {
        Shift::Regression
    })
}

#[cfg(test)]
mod tests {
    use assay_contracts::Digest;

    use super::*;
    use crate::record::{Aspect, Check, Trial};

    fn evaluation(trials: impl Iterator<Item = Trial>) -> Evaluation {
        let (name, about, digest, trials) =
            ("one".to_owned(), String::new(), Digest::of("one"), Vec::from_iter(trials));
        let repeat = trials.len() as u32;
        let case = CaseRecord { name, about, digest, status: Status::Passed, trials, changes: Vec::new() };
        Evaluation::new(Some("lab/small".into()), repeat, vec![case])
    }

    fn measured(measure: Measure, values: &[f64]) -> Evaluation {
        evaluation(values.iter().map(|&value| Trial { measures: [(measure, value)].into(), ..Trial::default() }))
    }

    fn outcome(baseline: &Evaluation, mut now: Evaluation) -> (Verdict, Option<Shift>) {
        compare(&mut now, baseline);
        (now.verdict, now.cases[0].changes.first().map(|change| change.shift))
    }

    const SAME: (Verdict, Option<Shift>) = (Verdict::Passed, None);
    const REGRESSED: (Verdict, Option<Shift>) = (Verdict::Regressed, Some(Shift::Regression));
    const ONLY_NOTED: (Verdict, Option<Shift>) = (Verdict::Passed, Some(Shift::Worse));

    #[test]
    fn a_regression_must_exceed_both_the_slack_and_the_spread() {
        let errors = |before, now| outcome(&measured(Measure::Error, before), measured(Measure::Error, now));
        assert_eq!(errors(&[0.50, 0.51, 0.49], &[0.60, 0.61, 0.59]), REGRESSED);
        assert_eq!(errors(&[0.40, 0.50, 0.60], &[0.50, 0.60, 0.70]), SAME);
        assert_eq!(errors(&[0.40, 0.50, 0.60], &[0.70]), SAME);
        assert_eq!(errors(&[0.50], &[0.52]), SAME);
        assert_eq!(errors(&[0.50], &[0.60]), REGRESSED);
        assert_eq!(errors(&[0.50], &[0.40]), (Verdict::Passed, Some(Shift::Better)));
    }

    #[test]
    fn time_the_judge_and_another_models_cost_decide_nothing() {
        let of = |measure, before, now| outcome(&measured(measure, &[before]), measured(measure, &[now]));
        assert_eq!([of(Measure::Seconds, 10.0, 500.0), of(Measure::Judge, 5.0, 1.0)], [ONLY_NOTED; 2]);
        assert_eq!(of(Measure::CostUsd, 1.0, 2.0), REGRESSED);
        let dearer = Evaluation { model: Some("lab/large".into()), ..measured(Measure::CostUsd, &[2.0]) };
        assert_eq!(outcome(&measured(Measure::CostUsd, &[1.0]), dearer), ONLY_NOTED);
    }

    #[test]
    fn a_soft_check_regresses_when_it_keeps_failing_but_not_on_one_slip() {
        let answers = |passes: [bool; 3]| {
            let check = |passed: bool| Check { name: Aspect::Answer, fault: (!passed).then(String::new), hard: false };
            evaluation(passes.into_iter().map(|passed| Trial { checks: vec![check(passed)], ..Trial::default() }))
        };
        assert_eq!(outcome(&answers([true; 3]), answers([true, false, true])), SAME);
        assert_eq!(outcome(&answers([true; 3]), answers([false; 3])), REGRESSED);
    }

    #[test]
    fn a_changed_case_is_not_compared_and_nothing_compared_is_no_pass() {
        let mut now = measured(Measure::Error, &[0.9]);
        now.cases[0].digest = Digest::of("other");
        compare(&mut now, &measured(Measure::Error, &[0.5]));
        assert!(now.cases[0].changes.is_empty() && now.notes[0].ends_with("not compared: one."));
        assert_eq!(now.verdict, Verdict::Incomplete);
    }
}
