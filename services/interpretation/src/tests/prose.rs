//! How the playbook's report reads.

use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::exploration::Finding;
use assay_contracts::outputs::Explored;
use assay_contracts::plan::Task;
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use super::fixtures::{TASKS, finding, from, members, sources};
use super::gate::prints;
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
        trust("Do visits matter?").contains("The gap by visits mostly disappears among members with the same plan")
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
    assert!(written.answer().next_steps[1].starts_with("Find out what sets members with visits per year"));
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

fn losses() -> Sources {
    let amounts = |rows: u64, total: f64| json!({"rows": rows, "value": total, "contribution": total, "losses": total.min(-900.0), "losing_rows": 40});
    let slice = |column: &str, value: &str, rival: &str, kept: f64| {
        json!({
            "conditions": [{"column": column, "test": {"type": "is", "value": value}}], "amounts": amounts(100, -800.0),
            "others": amounts(1100, 5800.0), "ceded_rows": 0, "stands_out": true, "rests_on_few": false,
            "within": {"column": rival, "kept": kept}, "persistence": [4, 4],
        })
    };
    let leaders: [Value; 3] =
        [slice("plan", "Basic", "locker", 0.8), slice("locker", "B", "plan", 0.1), slice("visits", "few", "plan", 0.2)];
    let found = from(json!({
        "sought": "loss", "period_unit": "year", "aggregate": "sum", "whole": amounts(1200, 5000.0), "leaders": leaders, "rest": amounts(900, 7400.0),
        "views": [], "dimensions": ["plan", "locker", "visits"], "unused": [], "compared": 30, "table": Digest::of("table"),
        "caveats": [],
    }));
    let mut run = Sources {
        explored: Some(Explored::Breakdown(found)),
        exploration: None,
        modeled: None,
        ..sources(Task::Regression, "plan", "Basic")
    };
    run.plan.task = Task::Explain;
    run
}

#[test]
fn a_breakdown_gives_each_piece_of_advice_once() {
    let written = write(&losses());
    let steps = &written.answer().next_steps;
    assert!(steps.len() == 2 && steps[1].contains("locker is “B”, or on members where visits is “few”"), "{steps:?}");
    assert!(written.answer().trust.contains("Among members with the same locker, 80% of the gap remains."));
    assert!(written.answer().trust.contains("loses in each of the 4 years."));
    prints(&losses(), "The rest are {difference(answer.rows, answer.1.rows)}.", "The rest are 1,100.");
}

#[test]
fn a_first_screen_fits_a_laptop() {
    for run in TASKS.map(|task| sources(task, "plan", "Basic")).into_iter().chain([losses()]) {
        let written = write(&run);
        let lines = written.markdown.split("## Findings").next().unwrap().lines();
        let summary = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '*'])).map(str::to_owned).next();
        let answer = written.answer();
        let all =
            [vec![answer.headline.clone(), summary.unwrap(), answer.trust.clone()], answer.next_steps.clone()].concat();
        assert!(all.join(" ").split_whitespace().count() <= 170, "{all:?}");
    }
}
