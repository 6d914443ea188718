//! Counts of rows, dates in several columns, and goals about only some rows.

use assay_contracts::plan::{Aggregate, Horizon, Period};

use super::goals::generated;
use super::*;

const ORDERS: &str = "order_id:id,date:anyday,region:Europe/Asia/Africa,order_status:c,order_value:f";
const COMPLAINTS: &str = "received:anyday,channel:c,product:c";

fn plan_on(profile: &Profile, goal: &str) -> Plan {
    planned(outcome(profile, goal, RunOptions::default()))
}

#[test]
fn rows_are_counted_when_they_are_what_the_goal_counts() {
    for (columns, goal, task, noun) in [
        (ORDERS, "How many orders will we get next month?", Task::Forecast, "orders"),
        (ORDERS, "Where do most orders come from?", Task::Explain, "orders"),
        (COMPLAINTS, "Where do most complaints come from?", Task::Explain, "complaints"),
        (COMPLAINTS, "Which channel has the fewest complaints?", Task::Explain, "complaints"),
        (COMPLAINTS, "Why did complaints rise?", Task::Explain, "complaints"),
        ("ticket_id:id,opened:anyday,hours:f", "Forecast tickets for the next 6 weeks", Task::Forecast, "tickets"),
    ] {
        let plan = plan_on(&generated(columns, 360), goal);
        assert_eq!((plan.task, plan.aggregate, plan.subject()), (task, Some(Aggregate::Count), noun), "{goal}");
        assert_eq!((plan.target, plan.unanswered), (None, None), "{goal}");
    }
}

#[test]
fn a_column_that_holds_the_answer_is_not_displaced_by_a_count() {
    for (columns, goal, target) in [
        ("day:day,orders:n", "How many orders will we get next month?", "orders"),
        ("month:month,value:n", "How many passengers next year?", "value"),
        ("sale_id:id,date:anyday,amount:f", "Forecast sales", "amount"),
        ("customer_id:id,plan:c,churn:yn", "Where are we losing customers?", "churn"),
        ("year:year,profit:n", "Forecast profit", "profit"),
    ] {
        assert_eq!(plan_on(&generated(columns, 360), goal).target_name(), target, "{goal}");
    }
    let unsure =
        outcome(&generated("id:id,date:anyday,minutes:f", 360), "How many calls next week?", RunOptions::default());
    assert!(asked(unsure).text.contains("--aggregate count"));
}

#[test]
fn the_flag_counts_rows_and_takes_no_target() {
    let profile = generated(ORDERS, 360);
    let counting = |options| RunOptions { aggregate: Some(Aggregate::Count), ..options };
    assert_eq!(planned(outcome(&profile, "Forecast order value", counting(RunOptions::default()))).target, None);
    assert!(outcome(&profile, "Forecast", counting(targeting("order_value"))).unwrap_err().contains("no --target"));
    assert!(outcome(&profile, "Predict it", counting(RunOptions::default())).unwrap_err().contains("--task forecast"));
}

#[test]
fn a_date_may_be_spread_over_columns_or_spelled_as_a_number() {
    let months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let spread = profile_of("year,month,shop,sales", 80, |row| {
        format!("{},{},{},{}.5", 2020 + row / 24, months[row / 2 % 12], ["east", "west"][row % 2], row * 7 % 31)
    });
    let plan = plan_on(&spread, "Forecast sales for next year");
    assert_eq!((plan.time.as_deref(), plan.time_parts[0].column.as_str()), (Some("year"), "month"));
    assert_eq!(
        (plan.group.as_deref(), plan.horizon),
        (Some("shop"), Some(Horizon { periods: 12, period: Period::Month }))
    );
    let by_month = RunOptions { time: Some("month".into()), ..RunOptions::default() };
    assert!(outcome(&spread, "Forecast sales", by_month).unwrap_err().contains("--time \"year\""));

    let coded = profile_of("month,sales", 40, |row| format!("{},{}.5", 202_001 + row / 12 * 100 + row % 12, row % 7));
    assert_eq!(plan_on(&coded, "Forecast sales for next year").horizon, plan.horizon);
}

#[test]
fn events_with_a_time_of_day_are_not_forecast_by_the_hour() {
    let stamped = |minutes: fn(usize) -> usize| {
        let start = chrono::NaiveDate::from_ymd_opt(2024, 1, 1).unwrap().and_time(chrono::NaiveTime::MIN);
        let at = |row| start + chrono::Duration::minutes(minutes(row) as i64);
        let profile = profile_of("time,sales", 600, |row| format!("{},{}.5", at(row), row % 13));
        plan_on(&profile, "Forecast sales for next week").horizon.map(|horizon| (horizon.periods, horizon.period))
    };
    assert_eq!(stamped(|row| row * 60), Some((168, Period::Hour)));
    assert_eq!(stamped(|row| row * 60 + (row * row + 3) % 47), Some((7, Period::Day)));
}

#[test]
fn a_goal_about_some_rows_is_told_that_all_were_used() {
    let profile = generated("date:anyday,region:Europe/Asia/Africa,age:n,smoker:yn,sales:f", 360);
    for (goal, phrase) in [
        ("Forecast sales in Europe", Some("Europe")),
        ("Break down sales for 2015", Some("for 2015")),
        ("Break down sales last quarter", Some("last quarter")),
        ("Predict sales for smokers", Some("for smokers")),
        ("Predict sales for customers over 50", Some("over 50")),
        ("Why did sales fall in 2016?", None),
        ("Forecast sales for 2017", None),
        ("Forecast sales over 3 months for each region", None),
        ("Break down sales in Europe, Asia and Africa", None),
    ] {
        let said = plan_on(&profile, goal).unanswered.filter(|text| text.contains("only some rows"));
        assert_eq!(said.as_ref().map(|text| text.split('"').nth(1).unwrap()), phrase, "{goal}");
    }
}
