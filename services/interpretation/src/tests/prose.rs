//! How the playbook's report reads.

use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::Finding;
use assay_contracts::modeling::EvaluationDetail;
use assay_contracts::outputs::{Built, Explored};
use assay_contracts::plan::Task;
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use super::fixtures::{TASKS, finding, from, members, sources};
use super::gate::{prints, refuses};
use super::report::write;
use crate::sources::Sources;

fn findings(run: &mut Sources) -> &mut Vec<Finding> {
    &mut run.exploration.as_mut().unwrap().findings
}

#[test]
fn a_goal_with_two_parts_gets_a_headline_with_both() {
    let headlines = TASKS.map(|task| {
        let mut run = sources(task, "plan", "Basic");
        run.spec.goal = "What will happen, and what matters most?".into();
        // The first finding leads only because the goal named it.
        findings(&mut run)[1].strength = 0.5;
        write(&run).answer().headline.clone()
    });
    assert!(headlines[0].ends_with("67% of those that lapsed; visits also matters"), "{}", headlines[0]);
    assert!(headlines[1].ends_with("for 90% of members, and visits matters most"), "{}", headlines[1]);
    assert!(headlines[2].ends_with("within 12.5 on average, and visits matters most"), "{}", headlines[2]);
}

#[test]
fn a_target_of_zeros_and_ones_is_never_a_bare_code() {
    let mut run = members();
    (run.plan.target, run.plan.positive) = (Some("label".into()), Some("1".into()));
    run.cleaned.classes = vec!["0".into(), "1".into()];
    run.exploration.as_mut().unwrap().class = Some("1".into());
    findings(&mut run).iter_mut().for_each(|finding| finding.class = Some("1".into()));
    run.plan.caveats = vec![Caveat::general(CaveatKind::Imbalance, "label is \"1\" in only 9 rows.")];
    let written = write(&run);
    assert!(written.answer().headline.ends_with("of positive cases"), "{}", written.answer().headline);
    assert!(written.markdown.contains("were positive cases (label “1”)."));
    assert!(written.answer().trust.contains("label is yes in only"));
}

#[test]
fn the_playbook_passes_the_gate_whatever_the_names_end_in() {
    for (task, noun) in TASKS.into_iter().zip(["cases", "times", "days"]) {
        for (column, label) in [("2019", "8731"), ("Sensor 2", "two"), ("cause", "approved")] {
            let mut run = sources(task, column, label);
            (run.plan.row_noun, run.plan.target, run.spec.goal) = (noun.into(), Some("Q 4".into()), "Why?".into());
            assert!(write(&run).analysis.findings[0].text.contains(&format!("“{label}”")));
        }
    }
}

#[test]
fn a_lesser_finding_that_only_echoes_another_is_not_the_main_caveat() {
    let trust = |goal: &str| {
        let mut run = members();
        run.spec.goal = goal.into();
        findings(&mut run)[1].adjusted = from(json!({
            "by": "plan", "pattern": "groups", "effect": 0.01, "interval": [-0.1, 0.1], "rows": 800, "standing": "vanishes",
        }));
        run.plan.caveats = vec![Caveat::new(CaveatKind::Confounding, ["visits", "plan"], "Tangled.")];
        write(&run).answer().trust.clone()
    };
    assert!(trust("Who lapses?").contains("not what causes what"));
    assert!(
        trust("Do visits matter?").contains("column visits: it mostly disappears among members with the same plan")
    );
}

#[test]
fn a_derived_column_is_explained_and_its_counts_are_called_held_back() {
    let mut run = members();
    let lead = finding("visits per year", &[("4 to 90", 0.5), ("1 to 3", 0.1)]);
    *findings(&mut run) = vec![Finding { held_back_only: true, ..lead }];
    run.exploration.as_mut().unwrap().derived = from(
        json!([{"name": "visits per year", "type": "float", "sources": ["visits", "locker"], "code": Digest::of("code")}]),
    );
    let written = write(&run);
    let first_screen = written.markdown.split("## Findings").next().unwrap();
    assert!(first_screen.contains("held back for testing. Here visits per year is worked out from visits and locker."));
    assert!(written.answer().next_steps[1].starts_with("If you plan to act, start with members with visits per year"));
    assert!(written.analysis.findings[0].text.ends_with("from visits and locker."));
}

#[test]
fn a_spent_budget_is_a_caveat_and_no_planning_question() {
    let says_so =
        |run: &Sources| write(run).analysis.caveats.iter().any(|caveat| caveat.text.contains("playbooks finished"));
    let answered = |choice: &str| Sources {
        answers: from(json!([{"topic": "budget", "choice": choice, "automatic": true}])),
        ..members()
    };
    assert!(says_so(&answered("finish")) && !says_so(&answered("retry")));
    assert!(!write(&answered("finish")).markdown.contains("did not settle"));
    let step = from(json!({"name": "recipe", "proposer": "model", "rejection": assay_agent::BUDGET_SPENT}));
    assert!(says_so(&Sources { steps: vec![(Stage::Clean, step)], ..members() }));
}

#[test]
fn inputs_are_listed_by_weight() {
    let mut run = members();
    run.modeled.as_mut().unwrap().inputs = vec!["locker".into(), "visits".into(), "plan".into()];
    assert!(write(&run).markdown.contains("columns: plan, visits and locker."));
}

/// `lead` replaces fields of the leading segment, and may be null for none.
fn breakdown(sought: &str, aggregate: &str, lead: &Value) -> Sources {
    let amounts = |rows: u64, total: f64| {
        let shift = json!({"before": 9000, "rows": [rows / 2, rows / 2], "mix": total * 0.75, "rate": total * 0.25});
        json!({
            "rows": rows, "value": total, "contribution": total, "losses": total.min(-900.0), "losing_rows": 40,
            "shift": (sought == "change").then_some(shift),
        })
    };
    let own = if sought == "loss" { -800.0 } else { 800.0 };
    let slice = |column: &str, value: &str, rival: &str, kept: f64| {
        json!({
            "conditions": [{"column": column, "test": {"type": "is", "value": value}}], "amounts": amounts(100, own),
            "others": amounts(1100, 5000.0 - own), "ceded_rows": 0, "stands_out": true, "rests_on_few": false,
            "within": {"column": rival, "kept": kept}, "persistence": [4, 4],
        })
    };
    let mut leaders = vec![
        slice("plan", "Basic", "locker", 0.8),
        slice("locker", "B", "plan", 0.1),
        slice("visits", "few", "plan", 0.2),
    ];
    match lead.as_object() {
        Some(fields) => fields.iter().for_each(|(name, field)| leaders[0][name] = field.clone()),
        None => leaders.clear(),
    }
    let found = from(json!({
        "sought": sought, "aggregate": aggregate, "periods": (sought == "change").then_some(["2023", "2024"]),
        "period_unit": "year", "whole": amounts(1200, 5000.0), "leaders": leaders, "rest": amounts(900, 7400.0),
        "views": [], "dimensions": ["plan", "locker", "visits"], "unused": [], "compared": 30,
        "table": Digest::of("table"), "caveats": [],
    }));
    Sources { explored: Some(Explored::Breakdown(found)), ..without_stages(Task::Explain) }
}

pub fn losses() -> Sources {
    breakdown("loss", "sum", &json!({}))
}

fn without_stages(task: Task) -> Sources {
    let mut run = Sources { exploration: None, modeled: None, ..sources(Task::Regression, "plan", "Basic") };
    run.plan.task = task;
    run
}

fn segments(distinct: bool) -> Sources {
    let segment = |name: &str, rows: u64, distance: f64| {
        let traits = ["Age", "Spend (k)"].map(
            |column| json!({"column": column, "value": 40.0 + 9.0 * distance, "overall": 40, "distance": distance}),
        );
        let conditions = [json!({"column": "Age", "test": {"type": "at_least", "value": 50}})];
        let rule = json!({"conditions": conditions, "matched": rows, "members": rows - 9});
        json!({"name": name, "rows": rows, "traits": traits, "rule": rule, "stability": 0.9})
    };
    let grouping = json!({
        "method": "k_means", "count": 3, "columns": ["Age", "Spend (k)"], "separation": 0.5, "null_separation": 0.3,
        "distinct": distinct, "stability": 0.9, "smallest": 0.2,
    });
    let all = [
        segment("high Age, high Spend", 600, 1.0),
        segment("low Age", 360, -1.0),
        segment("near the average", 240, 0.0),
    ];
    let found = from(json!({
        "segments": all, "candidates": [grouping], "chosen": 0, "stability": 0.9, "replication": 0.8, "unused": [],
        "saved_model": Digest::of("model"), "membership": Digest::of("segments"), "caveats": [],
    }));
    Sources { built: Some(Built::Segments(found)), ..without_stages(Task::Segmentation) }
}

#[test]
fn every_kind_of_breakdown_passes_the_gate_with_steps_that_differ() {
    let past = json!({"conditions": [{"column": "day", "test": {"type": "during", "period": "2024"}}]});
    let echo = json!({"within": {"column": "locker", "kept": -0.5}});
    let leads = [json!({}), json!({"rests_on_few": true}), json!({"stands_out": false}), past, echo, Value::Null];
    let kinds = ["low", "high", "change"].into_iter().flat_map(|sought| [(sought, "sum"), (sought, "mean")]);
    for (sought, aggregate) in kinds.chain([("loss", "sum")]) {
        for lead in &leads {
            let written = write(&breakdown(sought, aggregate, lead));
            let steps = &written.answer().next_steps;
            assert!(steps.iter().filter(|step| step.starts_with("Look at")).count() <= 1, "{steps:?}");
        }
    }
}

#[test]
fn segments_are_named_in_plain_words_and_keep_their_own_numbers() {
    let markdown = write(&segments(true)).markdown;
    assert!(
        markdown.contains("set apart by age and spend")
            && markdown.contains("The groups are: high age and high spend (")
    );
    assert!(write(&segments(false)).answer().headline.contains("form no distinct groups"));
    prints(&segments(true), "They hold {sum(answer.1.share, answer.2.share)}.", "They hold 80%.");
    refuses(&segments(true), "another group", &["Those with {answer.1.name} are {answer.2.share} of all"]);
}

#[test]
fn the_second_step_says_where_a_model_needs_care() {
    let second = |run: &Sources| write(run).answer().next_steps[1].clone();
    let mut run = sources(Task::Regression, "plan", "Basic");
    assert!(second(&run).starts_with("Leave a wider margin on high estimates: they missed by 20"));
    if let EvaluationDetail::Regression { spreads, .. } = &mut run.modeled.as_mut().unwrap().evaluation.detail {
        spreads.clear();
    }
    assert!(second(&run).starts_with("Leave a wider margin for members with plan “Basic”"));
    let mut run = sources(Task::Multiclass, "plan", "Basic");
    run.modeled.as_mut().unwrap().evaluation.weak_slices.clear();
    assert!(second(&run).starts_with("Make sure that new members have plan recorded"));
}

#[test]
fn a_breakdown_gives_each_piece_of_advice_once() {
    let written = write(&losses());
    let steps = &written.answer().next_steps;
    assert!(steps.len() == 2 && steps[1].contains("locker is “B”, or on members where visits is “few”"), "{steps:?}");
    assert!(written.answer().trust.contains("only members with the same locker are compared (80% as much)."));
    assert!(written.answer().trust.contains("loses in each of the 4 years."));
    prints(&losses(), "The rest are {difference(answer.rows, answer.1.rows)}.", "The rest are 1,100.");
}

#[test]
fn a_first_screen_fits_a_laptop() {
    for run in
        TASKS.map(|task| sources(task, "plan", "Basic")).into_iter().chain([losses(), segments(true), segments(false)])
    {
        let written = write(&run);
        let lines = written.markdown.split("## Findings").next().unwrap().lines();
        let summary = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '*'])).map(str::to_owned).next();
        let answer = written.answer();
        let all =
            [vec![answer.headline.clone(), summary.unwrap(), answer.trust.clone()], answer.next_steps.clone()].concat();
        assert!(all.join(" ").split_whitespace().count() <= 170, "{all:?}");
    }
}
