//! The task, and the choices that each task needs.

use assay_contracts::caveat::CaveatKind;
use assay_contracts::plan::{Aggregate, Focus, Horizon, Period, Policy};

use super::goals::generated;
use super::*;
use crate::policy;

const SALES: &str = "date:anyday,region:c,product:c,temp:f,wind:f,sales:f";
const ACCOUNTS: &str = "age:n,gender:MF,plan:c,duration:n,cancellation reason:c,churn:yn";

fn plan_on(columns: &str, goal: &str) -> Plan {
    planned(outcome(&generated(columns, 360), goal, RunOptions::default()))
}

fn excluded(plan: &Plan) -> Vec<&str> {
    plan.columns.iter().filter(|column| column.role == Role::Excluded).map(|column| column.name.as_str()).collect()
}

#[test]
fn the_wording_gives_the_task() {
    for (goal, task) in [
        ("Forecast sales", Task::Forecast),
        ("How much will we sell next quarter?", Task::Forecast),
        ("Predict sales from the weather", Task::Regression),
        ("Predict sales and explain what drives it.", Task::Regression),
        ("Which factors matter most for sales?", Task::Regression),
        ("Why did sales fall?", Task::Explain),
        ("Break down sales by region", Task::Explain),
        ("Which products contribute most to sales?", Task::Explain),
        ("Group the orders into a few types", Task::Segmentation),
        ("What kinds of orders do we have?", Task::Segmentation),
    ] {
        assert_eq!(plan_on(SALES, goal).task, task, "{goal}");
    }
    assert_eq!(plan_on(ACCOUNTS, "Where are we losing customers?").task, Task::Binary);
    assert_eq!(plan_on(ACCOUNTS, "Which customers will churn next month?").unanswered, None);
    let targeted = planned(outcome(&generated(SALES, 360), "Where are we losing money?", targeting("sales")));
    assert_eq!((targeted.task, targeted.focus, targeted.split), (Task::Explain, Some(Focus::Low), SplitKind::Random));
    assert_eq!(plan_on(SALES, "Why did sales fall?").focus, Some(Focus::Change));
    let segments = plan_on(SALES, "Split our orders into four groups");
    assert_eq!((segments.target, segments.segments, segments.metric), (None, Some(4), None));
}

#[test]
fn the_horizon_is_counted_in_the_forecasts_periods() {
    for (columns, goal, periods, period) in [
        ("month:month,sales:f", "Forecast sales for the next two years", 24, Period::Month),
        ("month:month,sales:f", "Forecast quarterly sales for next year", 4, Period::Quarter),
        ("month:month,sales:f", "Forecast sales", 12, Period::Month),
        ("day:day,sales:f", "Sales over the next 6 weeks", 42, Period::Day),
        ("day:day,sales:f", "Weekly sales, 6 weeks ahead", 6, Period::Week),
        ("day:day,sales:f", "How many sales tomorrow?", 1, Period::Day),
        (SALES, "Forecast sales for the next 6 weeks", 6, Period::Week),
        (SALES, "Forecast sales for next year", 12, Period::Month),
        ("year:year,sales:f", "Forecast sales for the next decade", 10, Period::Step),
    ] {
        assert_eq!(plan_on(columns, goal).horizon, Some(Horizon { periods, period }), "{goal}");
    }
}

#[test]
fn a_forecast_finds_its_series_and_its_aggregate() {
    let plan = plan_on("day:thirdday,shop:third,sales:f", "Forecast sales");
    assert_eq!((plan.group.as_deref(), plan.aggregate), (Some("shop"), Some(Aggregate::Sum)));
    let plan = plan_on(SALES, "Forecast the temperature for each region");
    assert_eq!((plan.group.as_deref(), plan.aggregate), (Some("region"), Some(Aggregate::Mean)));
    assert_eq!(plan_on(SALES, "Forecast sales").group, None);
}

#[test]
fn a_dozen_periods_make_a_forecast_and_bad_flags_are_refused() {
    let forecast = |rows, options| outcome(&generated("month:month,sales:f", rows), "Forecast sales", options);
    assert_eq!(planned(forecast(12, RunOptions::default())).horizon.map(|horizon| horizon.periods), Some(3));
    let default = RunOptions::default;
    for (rows, options, expected) in [
        (8, default(), "needs at least 12"),
        (60, RunOptions { period: Some(Period::Day), ..default() }, "Use --period month"),
        (60, RunOptions { period: Some(Period::Year), ..default() }, "covers only 6 years"),
        (60, RunOptions { horizon: Some(3), segments: Some(3), ..default() }, "Drop one of them"),
        (60, RunOptions { policy: Some(Policy::Share { share: 0.1 }), ..default() }, "yes-or-no"),
    ] {
        let error = forecast(rows, options).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_unclear_task_or_time_is_asked_and_the_answer_is_used() {
    let profile = generated("seen:anyday,tested:anyday,region:c,sales:f", 120);
    assert_eq!(asked(outcome(&profile, "Analyse sales", RunOptions::default())).topic, Topic::Task);
    let answered = |answers: &[Answer]| {
        let fixed = Overrides::resolve(&profile, &RunOptions::default(), answers).unwrap();
        Situation { fixed, ..situation(&profile, "Analyse sales", &RunOptions::default()).unwrap() }.by_playbook()
    };
    let answers = [(Topic::Task, "forecast"), (Topic::Time, "tested")].map(|(topic, choice)| Answer {
        topic,
        choice: choice.into(),
        automatic: false,
    });
    assert_eq!(asked(answered(&answers[..1])).options, ["seen", "tested"]);
    let plan = planned(answered(&answers));
    assert_eq!((plan.task, plan.time.as_deref()), (Task::Forecast, Some("tested")));
}

#[test]
fn a_trait_is_no_time_and_a_person_may_be_the_entity() {
    assert_eq!(plan_on("signup date:day,age:n,churn:yn", "Who will churn next month?").split, SplitKind::Stratified);
    assert_eq!(plan_on("order date:anyday,age:n,late:yn", "Which orders will be late?").split, SplitKind::Stratified);
    assert_eq!(plan_on("order date:anyday,age:n,late:yn", "Which future orders will be late?").split, SplitKind::Time);
    assert_eq!(plan_on("email:email,age:n,late:yn", "Which orders will be late?").group.as_deref(), Some("email"));
}

#[test]
fn the_goal_rules_columns_out() {
    for (goal, expected) in [
        ("Predict churn without using age or sex", vec!["age", "gender"]),
        ("Predict churn. Ignore plan, age and duration.", vec!["age", "plan", "duration"]),
        ("Predict churn using only age and plan", vec!["gender", "duration", "cancellation reason"]),
        ("Who will churn, before the call is made?", vec!["duration", "cancellation reason"]),
        ("Predict churn from age and behaviour", vec![]),
        ("Predict churn for those without a plan", vec![]),
    ] {
        assert_eq!(excluded(&plan_on(ACCOUNTS, goal)), expected, "{goal}");
    }
    assert!(plan_on(ACCOUNTS, "Predict churn, ignoring income").caveats[0].text.contains("no column is called that"));
    let caveat = &plan_on(ACCOUNTS, "Predict churn").caveats[0];
    assert_eq!((caveat.kind, &caveat.columns[..]), (CaveatKind::Leakage, &["cancellation reason".to_owned()][..]));
}

#[test]
fn a_capacity_or_costs_are_read_from_the_goal() {
    let costs = |miss, false_alarm| Some(Policy::Costs { miss, false_alarm });
    for (goal, expected) in [
        ("We can call 200 a week", Some(Policy::Capacity { rows: 200 })),
        ("We can only review 1,500 cases", Some(Policy::Capacity { rows: 1500 })),
        ("Find the top 10%", Some(Policy::Share { share: 0.1 })),
        ("A miss costs 5 times a false alarm", costs(5.0, 1.0)),
        ("A false alarm is twice as bad as a miss", costs(1.0, 2.0)),
        ("A missed fraud costs $500 and a false alarm $2.50", costs(500.0, 2.5)),
        ("Can we check who leaves within 30 days?", None),
        ("Give the top 5 reasons", None),
    ] {
        assert_eq!(policy::read(goal), expected, "{goal}");
    }
    assert_eq!(plan_on(ACCOUNTS, "Who will churn? We can call 50.").policy, Some(Policy::Capacity { rows: 50 }));
    let invented = |design: &mut Design| design.policy = Some(Policy::Capacity { rows: 7 });
    assert!(by_model(RunOptions::default(), invented).unwrap_err().contains("does not state"));
}

#[test]
fn what_is_not_answered_is_said() {
    for (columns, goal, expected) in [
        ("region:c,sales:f", "Forecast sales", "no column dates the rows"),
        ("region:c,sales:f", "Why did sales fall?", "asks about a change"),
        (ACCOUNTS, "What causes churn?", "cause and effect"),
        (SALES, "Segment the orders and forecast sales", "--task forecast"),
        ("month:month,sales:f", "Forecast daily sales", "too far apart"),
    ] {
        assert!(plan_on(columns, goal).unanswered.unwrap_or_default().contains(expected), "{goal}");
    }
    let both = planned(outcome(&generated(SALES, 120), "Predict sales and wind", targeting("sales")));
    assert!(both.unanswered.unwrap().contains("\"wind\""));
}

#[test]
fn a_model_that_reads_another_task_causes_a_question() {
    let profile = generated(SALES, 120);
    let proposing = |goal| {
        let situation = situation(&profile, goal, &targeting("sales")).unwrap();
        situation.plan(&Design { task: Some(Task::Explain), ..playbook::design(&situation) }, Proposer::Model)
    };
    assert_eq!(asked(proposing("Predict sales")).options, ["prediction", "explain"]);
    assert_eq!(planned(proposing("Woher kommt der Umsatz?")).task, Task::Explain);
}
