//! What the report says about a model.

use assay_contracts::caveat::CaveatKind;
use assay_contracts::modeling::{Evaluation, EvaluationDetail};
use assay_contracts::plan::{Policy, Task};
use regex::Regex;
use serde_json::json;

use super::fixtures::{TASKS, estimate, from, members, sources, without_skill};
use super::report::write;
use crate::sources::Sources;

fn with(task: Task, change: impl FnOnce(&mut Evaluation)) -> Sources {
    let mut run = sources(task, "plan", "Basic");
    change(&mut run.modeled.as_mut().unwrap().evaluation);
    run
}

#[track_caller]
fn assert_says(run: &Sources, phrases: &[&str]) {
    let link = Regex::new(r"\[([^\]]*)\]\(#e[^)]*\)").unwrap();
    let text = link.replace_all(&write(run).markdown, "$1").replace(['\u{2060}', '*'], "");
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase}\n{text}");
    }
}

#[test]
fn the_section_gives_the_rule_the_flags_the_directions_and_the_weak_spots() {
    let phrases = [
        "against 50% when going by plan alone, and 25% when picking at random.",
        "It beats the best simple rule",
        "Hits: 36 of the 64 flagged",
        "Visits: the chance falls from 40% at 1 to 20% at 21.",
        "Members with plan “Basic”: it is wrong for 40% of the 80 tested, against 10% of the rest.",
    ];
    assert_says(&members(), &phrases);
    assert_says(&sources(Task::Regression, "plan", "Basic"), &["about 0.1 for each step of 10."]);
}

#[test]
fn an_unbeaten_rival_is_on_the_first_screen() {
    for task in TASKS {
        let mut run = with(task, |found| (found.rivals[0].beaten, found.rivals[0].gain) = (false, [-0.01, 0.1]));
        run.modeled.as_mut().unwrap().scored = None;
        let written = write(&run);
        assert!(written.answer().trust.contains("It does not clearly beat a simple rule."));
        assert!(written.answer().next_steps[0].starts_with("Try going by plan alone first"));
        assert_eq!(written.analysis.caveats[0].kind, CaveatKind::SimpleRule);

        let recent = json!({"method": {"type": "recent_level", "rows": 90}, "holdout": 0.3, "gain": [-0.2, -0.05],
            "beaten": false, "score": 0.7});
        run.modeled.as_mut().unwrap().evaluation.rivals.push(from(recent));
        assert_says(&run, &["A simple rule does better than the model.", "when repeating the recent level, and"]);
    }
}

#[test]
fn costs_are_set_against_acting_on_none_and_on_all() {
    let policy = Some(Policy::Costs { miss: 10.0, false_alarm: 2.0 });
    let mut run = with(Task::Binary, |found| {
        let EvaluationDetail::Binary { decision, .. } = &mut found.detail else { panic!() };
        let cost =
            json!({"model": estimate(296.0), "acting_on_none": 600, "acting_on_all": 360, "saving": estimate(64.0)});
        (decision.policy, decision.cost) = (policy, from(cost));
    });
    run.plan.policy = policy;
    assert_says(
        &run,
        &["cost 296, against 600 for acting on none and 360", "saved 64", "members flagged in scored.csv"],
    );
}

#[test]
fn drift_and_poor_calibration_are_caveats_only_for_a_model_that_may_be_used() {
    let run = with(Task::Binary, |found| {
        let shift = |column| json!({"column": column, "level": {"type": "missing"}, "training": 0.1, "held_back": 0.6});
        found.drift.inputs = from(json!([shift("locker"), shift("visits")]));
        let band = json!({"rows": 60, "predicted": 0.9, "actual": 0.6, "interval": [0.5, 0.7]});
        found.calibration = from(json!({"bands": [band], "poor_band": 0}));
    });
    let caveats = write(&run).analysis.caveats;
    assert_eq!([caveats[0].kind, caveats[1].kind], [CaveatKind::Drift, CaveatKind::Calibration]);
    assert_eq!(caveats[0].columns, ["visits"]);
    assert_says(&run, &["The share with no visits recorded was 10%", "where it said 90%, that came true for 60%"]);
    assert_eq!(write(&without_skill(run)).analysis.caveats.len(), 1);
}

#[test]
fn a_class_with_no_held_back_row_is_called_untested() {
    let run = with(Task::Multiclass, |found| {
        let EvaluationDetail::Multiclass { confusion, recall, .. } = &mut found.detail else { panic!() };
        (confusion[0], recall[0]) = (vec![0; 3], None);
    });
    assert_says(&run, &["To find “maybe”: none was held back"]);
}

#[test]
fn the_reasons_that_every_candidate_failed_are_given() {
    let why_no_model = Some("every candidate model failed (Trees: it ran out of memory)".to_owned());
    assert_says(&Sources { modeled: None, why_no_model, ..members() }, &["(Trees: it ran out of memory). This report"]);
}
