//! Plans for a small generated table, by the playbook and from designs that a model might send.

mod goals;
mod measures;
mod tasks;

use std::io::Write;

use assay_agent::Craft;
use assay_contracts::feedback::{Feedback, FeedbackKind, Fix};
use assay_contracts::plan::{Answer, Plan, Question, Role, SplitKind, Task, Topic};
use assay_contracts::profile::Profile;
use assay_contracts::record::Proposer;
use assay_contracts::spec::RunOptions;
use assay_contracts::stage::Stage;

use crate::design::{Design, Exclusion};
use crate::goal::Goal;
use crate::overrides::Overrides;
use crate::plan::Outcome;
use crate::{Situation, playbook};

fn profile_of(header: &str, rows: usize, row: impl Fn(usize) -> String) -> Profile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "{header}\n{}", (0..rows).map(row).collect::<Vec<_>>().join("\n")).unwrap();
    assay_table::profile_file(file.path(), &Default::default()).unwrap()
}

fn members() -> Profile {
    profile_of("member_id,email,tier,fee,monthly fee,stars,country,remark,empty,Cancelled", 90, |n| {
        let (tier, cancelled) = (["gold", "silver", "tin"][n % 3], if n % 4 == 0 { "no" } else { "yes" });
        format!(
            "M{n},m{n}@post.example,{tier},{}.5,{}.25,{},Peru,said thing {n},,{cancelled}",
            n * 7 % 31,
            n % 17,
            n % 5 + 1
        )
    })
}

fn situation<'a>(profile: &'a Profile, goal: &str, options: &RunOptions) -> Result<Situation<'a>, String> {
    Ok(Situation {
        profile,
        goal: Goal::read(goal),
        fixed: Overrides::resolve(profile, options, &[])?,
        feedback: vec![],
        tables: Default::default(),
    })
}

fn outcome(profile: &Profile, goal: &str, options: RunOptions) -> Result<Outcome, String> {
    situation(profile, goal, &options)?.by_playbook()
}

fn planned(outcome: Result<Outcome, String>) -> Plan {
    match outcome {
        Ok(Outcome::Planned(plan)) => *plan,
        other => panic!("no plan: {other:?}"),
    }
}

fn asked(outcome: Result<Outcome, String>) -> Question {
    match outcome {
        Ok(Outcome::Unsure(question)) => question,
        other => panic!("no question: {other:?}"),
    }
}

fn plan_for(goal: &str) -> Plan {
    planned(outcome(&members(), goal, RunOptions::default()))
}

fn targeting(name: &str) -> RunOptions {
    RunOptions { target: Some(name.into()), ..RunOptions::default() }
}

fn role(plan: &Plan, name: &str) -> Role {
    plan.columns.iter().find(|column| column.name == name).unwrap().role
}

#[test]
fn a_goal_that_names_a_column_gives_a_whole_plan() {
    let plan = plan_for("Which of our members are about to cancel?");
    assert_eq!((plan.target_name(), plan.task, plan.split), ("Cancelled", Task::Binary, SplitKind::Stratified));
    assert_eq!((plan.positive.as_deref(), plan.row_noun.as_str(), plan.ranks_rows), (Some("yes"), "members", true));
    let roles = ["member_id", "email", "country", "empty", "fee"].map(|name| role(&plan, name));
    assert_eq!(roles, [Role::Identifier, Role::Personal, Role::Constant, Role::Constant, Role::Feature]);
    assert!(plan.assumptions[0].contains("--target"));
}

#[test]
fn inputs_named_in_the_goal_are_not_taken_for_the_target() {
    for (goal, target) in [
        ("Predict the tier from fee and stars", "tier"),
        ("How does tier affect the monthly fee?", "monthly fee"),
        ("What is the effect of stars on fees?", "fee"),
        ("Predict stars and explain what drives it.", "stars"),
    ] {
        assert_eq!(plan_for(goal).target_name(), target, "{goal}");
    }
    assert!(!plan_for("Which factors drive the fee?").ranks_rows);
}

#[test]
fn an_unclear_goal_is_a_question_with_usable_options() {
    assert_eq!(
        asked(outcome(&members(), "Look at tier and stars", RunOptions::default())).options[..2],
        ["tier", "stars"]
    );
    let options = asked(outcome(&members(), "Who is at risk?", RunOptions::default())).options;
    assert_eq!(options[0], "Cancelled");
    assert!(options.iter().all(|name| !["member_id", "email", "remark", "country"].contains(&name.as_str())));
}

#[test]
fn an_automatic_answer_is_disclosed() {
    let profile = members();
    let answers = [Answer { topic: Topic::Target, choice: "tier".into(), automatic: true }];
    let fixed = Overrides::resolve(&profile, &RunOptions::default(), &answers).unwrap();
    let plan = planned(
        Situation { profile: &profile, goal: Goal::read("Help"), fixed, feedback: vec![], tables: Default::default() }
            .by_playbook(),
    );
    assert_eq!((plan.target_name(), plan.task), ("tier", Task::Multiclass));
    assert!(plan.caveats[0].text.contains("without asking"));
}

#[test]
fn flags_override_every_guess() {
    let options = RunOptions {
        task: Some(Task::Regression),
        include: vec!["member_id".into()],
        exclude: vec!["TIER".into()],
        group: Some("monthly fee".into()),
        ..targeting("stars")
    };
    let plan = planned(outcome(&members(), "Who will cancel?", options));
    assert_eq!((plan.target_name(), plan.task, plan.split), ("stars", Task::Regression, SplitKind::Group));
    assert_eq!([role(&plan, "member_id"), role(&plan, "tier")], [Role::Feature, Role::Excluded]);
}

#[test]
fn each_bad_input_names_its_cause() {
    let every_input = ["tier", "fee", "monthly fee", "stars", "remark"].map(String::from).to_vec();
    let cases = [
        (targeting("Canceled"), "Did you mean \"Cancelled\"?"),
        (RunOptions { exclude: vec!["teir".into()], ..targeting("fee") }, "Did you mean \"tier\"?"),
        (RunOptions { exclude: vec!["fee".into()], ..targeting("fee") }, "both --target and --exclude"),
        (targeting("country"), "only one value"),
        (targeting("empty"), "no values"),
        (targeting("remark"), "free text"),
        (targeting("email"), "e-mail addresses"),
        (RunOptions { positive: Some("maybe".into()), ..targeting("Cancelled") }, "Use \"yes\" or \"no\""),
        (RunOptions { task: Some(Task::Regression), ..targeting("tier") }, "does not hold numbers"),
        (RunOptions { task: Some(Task::Binary), ..targeting("tier") }, "3 values, not two"),
        (RunOptions { time: Some("tier".into()), ..targeting("fee") }, "neither dates nor numbers"),
        (RunOptions { exclude: every_input, ..targeting("Cancelled") }, "No column is left"),
    ];
    for (options, expected) in cases {
        let error = outcome(&members(), "Help", options).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let tiny = profile_of("a,b", 6, |n| format!("x{n},{}", n % 2));
    assert!(outcome(&tiny, "Help", targeting("b")).unwrap_err().contains("only 6 rows"));
}

#[test]
fn series_and_entities_choose_the_split() {
    let series = profile_of("day,load", 28, |n| format!("2024-02-{:02},{}.5", n + 1, n * 7 % 23));
    let plan = planned(outcome(&series, "Forecast the load", RunOptions::default()));
    assert_eq!((plan.split, plan.time.as_deref()), (SplitKind::Time, Some("day")));
    assert_eq!((plan.task, plan.unanswered), (Task::Forecast, None));

    let visits = profile_of("clinic,seen,dose,load", 100, |n| {
        format!("C{:03},2024-02-{:02},{},{}.5", n % 25, n * 11 % 28 + 1, n % 7, n % 23)
    });
    let plan = planned(outcome(&visits, "Predict load", RunOptions::default()));
    assert_eq!(
        (plan.split, plan.group.as_deref(), role(&plan, "seen")),
        (SplitKind::Group, Some("clinic"), Role::Feature)
    );
}

#[test]
fn a_redesign_leaves_out_what_was_objected_to() {
    let profile = members();
    let mut situation = situation(&profile, "Who will cancel?", &RunOptions::default()).unwrap();
    let (columns, evidence) = (vec!["fee".into()], "It is set afterwards.".into());
    situation.feedback =
        vec![Feedback { kind: FeedbackKind::Redesign, raised_by: Stage::Model, columns, evidence, fix: Fix::Exclude }];
    assert_eq!(role(&planned(situation.by_playbook()), "fee"), Role::Excluded);
}

fn by_model(options: RunOptions, change: impl FnOnce(&mut Design)) -> Result<Outcome, String> {
    let profile = members();
    let situation = situation(&profile, "Who will cancel?", &options)?;
    let mut design = playbook::design(&situation);
    change(&mut design);
    situation.plan(&design, Proposer::Model)
}

fn excluding(names: &[&str], reason: &str) -> Vec<Exclusion> {
    names.iter().map(|name| Exclusion { column: (*name).into(), reason: reason.into() }).collect()
}

#[test]
fn a_model_cannot_state_numbers_hide_an_exclusion_or_beat_a_flag() {
    let options = RunOptions { include: vec!["stars".into()], ..RunOptions::default() };
    let plan = planned(by_model(options, |design| {
        design.exclusions = excluding(&["fee", "stars", "email"], "It is 97% noise");
        (design.row_noun, design.unanswered) = ("97 things".into(), Some("Sales rose 97%".into()));
    }));
    assert!(!serde_json::to_string(&plan).unwrap().contains("97"));
    assert_eq!(
        ["fee", "stars", "email"].map(|name| role(&plan, name)),
        [Role::Excluded, Role::Feature, Role::Personal]
    );
    assert!(plan.caveats[0].text.contains("--include \"fee\""));
}

#[test]
fn a_model_cannot_wreck_the_plan() {
    let changes: [fn(&mut Design); 5] = [
        |design| design.target = Some("fee".into()),
        |design| design.task = Some(Task::Regression),
        |design| design.time = Some("no such column".into()),
        |design| design.group = Some("email".into()),
        |design| design.exclusions = excluding(&["fee", "tier", "stars"], "Weak"),
    ];
    for change in changes {
        assert!(by_model(targeting("Cancelled"), change).is_err());
    }
}

#[test]
fn a_model_that_disagrees_with_the_wording_causes_a_question() {
    let question = asked(by_model(RunOptions::default(), |design| design.target = Some("tier".into())));
    assert_eq!(question.options[..2], ["tier", "Cancelled"]);
}

#[test]
fn a_model_sees_no_personal_value_and_no_free_text() {
    let profile = members();
    let brief = situation(&profile, "Help", &RunOptions::default()).unwrap().brief();
    let context = serde_json::json!([brief.context, brief.columns]).to_string();
    assert!(context.contains("gold") && !context.contains("post.example") && !context.contains("said thing"));
}

#[test]
fn a_models_words_state_no_number_cause_or_sign_off() {
    let plan = planned(by_model(RunOptions::default(), |design| {
        design.exclusions = excluding(&["fee"], "The fee causes nothing but trouble");
        (design.row_noun, design.unanswered) = ("million members".into(), Some("All else is verified".into()));
    }));
    assert_eq!((plan.row_noun.as_str(), &plan.unanswered), ("rows", &None));
    assert!(!plan.caveats[0].text.contains("trouble"));
}

#[test]
fn a_model_may_add_a_time_or_group_but_not_replace_one() {
    let visits = profile_of("clinic_id,seen,dose,load", 100, |n| {
        format!("{},2024-02-{:02},{},{}.5", n / 4, n * 11 % 28 + 1, n % 7, n % 23)
    });
    let series = profile_of("day,due,load", 28, |n| format!("2024-02-{:02},2024-03-{:02},{n}.5", n + 1, n % 9 + 1));
    let proposing = |profile, time: Option<&str>, group: Option<&str>| {
        let situation = situation(profile, "Predict load", &RunOptions::default()).unwrap();
        let design =
            Design { time: time.map(Into::into), group: group.map(Into::into), ..playbook::design(&situation) };
        situation.plan(&design, Proposer::Model)
    };
    for (time, group) in [(None, Some("dose")), (Some("clinic_id"), None), (Some("seen"), Some("dose"))] {
        let plan = planned(proposing(&visits, time, group));
        assert_eq!(
            (plan.time.as_deref(), plan.group.as_deref()),
            (time.filter(|name| *name == "seen"), Some("clinic_id"))
        );
    }
    assert!(proposing(&visits, Some("dose"), None).unwrap_err().contains("a date or sorted"));
    assert_eq!(planned(proposing(&series, Some("due"), Some("day"))).time.as_deref(), Some("day"));
}

#[test]
fn a_synonym_decides_and_the_plan_says_so() {
    let plan = plan_for("Who will quit?");
    assert_eq!(plan.target_name(), "Cancelled");
    assert!(plan.assumptions[0].contains("from the words \"quit\""));
}

#[test]
fn a_negated_goal_asks_for_the_other_class() {
    for goal in ["Which members will not cancel?", "Who won't cancel?", "Who is least likely to cancel?"] {
        let plan = plan_for(goal);
        assert_eq!(plan.positive.as_deref(), Some("no"), "{goal}");
        assert!(plan.assumptions.concat().contains("negation"));
    }
    for goal in
        ["Whether or not they cancel", "Who will cancel, and who will not cancel?", "Who is not happy and cancels?"]
    {
        assert_eq!(plan_for(goal).positive.as_deref(), Some("yes"), "{goal}");
    }
}

#[test]
fn the_row_is_not_the_outcome_and_an_amount_is_not_a_category() {
    for goal in ["How much money will each tier take?", "How much does a tier take?"] {
        assert_ne!(asked(outcome(&members(), goal, RunOptions::default())).options, Vec::<String>::new());
    }
    assert_eq!(plan_for("Predict each tier's stars").target_name(), "stars");
}

#[test]
fn the_rows_are_named_from_the_goals_subject() {
    for (goal, noun) in [
        ("What will a used car sell for, and why?", "cars"),
        ("How much will each branch take next week?", "branches"),
        ("Predict customer churn", "customers"),
        ("Will a credit card default?", "rows"),
    ] {
        assert_eq!(Goal::read(goal).row_noun(), noun);
    }
}

#[test]
fn a_stray_label_or_a_chosen_event_makes_a_binary_task() {
    let stray =
        profile_of("size,left", 60, |n| format!("{n}.5,{}", if n == 4 { "unsure" } else { ["yes", "no"][n % 2] }));
    let plan = planned(outcome(&stray, "Help", targeting("left")));
    assert_eq!((plan.task, plan.positive.as_deref()), (Task::Binary, Some("yes")));
    assert!(plan.assumptions[0].contains("--task multiclass"));
    for task in [None, Some(Task::Binary)] {
        let plan = planned(outcome(
            &members(),
            "Help",
            RunOptions { task, positive: Some("tin".into()), ..targeting("tier") },
        ));
        assert_eq!((plan.task, plan.positive.as_deref()), (Task::Binary, Some("tin")));
    }
}

#[test]
fn a_mostly_empty_column_is_offered_last() {
    let sparse =
        profile_of("tier,note", 90, |n| format!("{},{}", ["a", "b", "c"][n % 3], ["x", "y", "", "", "", ""][n % 6]));
    assert_eq!(asked(outcome(&sparse, "Help", RunOptions::default())).options, ["tier", "note"]);
}
