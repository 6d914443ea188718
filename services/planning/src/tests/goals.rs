//! Goals in everyday words, on tables from many fields.

use super::*;

/// Columns are `NAME:KIND`. A kind with slashes lists its values.
pub(super) fn generated(columns: &str, rows: usize) -> Profile {
    let columns: Vec<_> = columns.split(',').map(|column| column.rsplit_once(':').unwrap()).collect();
    let header: Vec<_> = columns.iter().map(|column| column.0).collect();
    let start = chrono::NaiveDate::from_ymd_opt(2015, 1, 1).unwrap();
    let day = |days: usize| (start + chrono::Days::new(days as u64)).to_string();
    profile_of(&header.join(","), rows, |row| {
        let cell = |(at, (_, kind)): (usize, &(&str, &str))| {
            let draw = ((row + 1) * (row + 7 * at + 3) * 7919 + row * row * row) % 1009;
            let pick = |values: &str| values.split('/').cycle().nth(draw).unwrap().to_owned();
            match *kind {
                "id" => format!("K{row:05}"),
                "f" => format!("{draw}.25"),
                "n" => (draw % 90 * 3).to_string(),
                "5" => (draw % 5 + 1).to_string(),
                "01" => pick("0/0/1"),
                "yn" => pick("no/no/yes"),
                "MF" => pick("male/female"),
                "c" => pick("alpha/beta/gamma"),
                "day" => day(row),
                "anyday" => day(draw % 400),
                "thirdday" => day(row / 3),
                "third" => ["east", "west", "north"][row % 3].to_owned(),
                "month" => format!("{}-{:02}-01", 2010 + row / 12, row % 12 + 1),
                "year" => (1900 + row).to_string(),
                "email" => format!("p{}@post.example", row % 30),
                values => pick(values),
            }
        };
        columns.iter().enumerate().map(cell).collect::<Vec<_>>().join(",")
    })
}

#[test]
fn the_target_is_found_or_offered_and_never_wrong() {
    let (mut profile, mut right, mut offered, mut wrong) = (Profile::default(), 0, Vec::new(), Vec::new());
    for line in include_str!("goals.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(columns) = line.strip_prefix("table ") {
            profile = generated(columns, 120);
            continue;
        }
        let (goal, target) = line.split_once(" -> ").unwrap();
        match outcome(&profile, goal, RunOptions::default()) {
            Ok(Outcome::Planned(plan)) if plan.target_name() == target => right += 1,
            Ok(Outcome::Unsure(asked)) if asked.options.iter().take(3).any(|name| name == target) => offered.push(goal),
            Ok(Outcome::Planned(plan)) => wrong.push(format!("{line}: chose {:?}", plan.target)),
            other => wrong.push(format!("{line}: {other:?}")),
        }
    }
    println!(
        "{right} right, {} asked with the target in the top three, {} wrong: {offered:#?}",
        offered.len(),
        wrong.len()
    );
    assert_eq!(wrong, Vec::<String>::new());
    assert!(right >= 4 * offered.len(), "{offered:#?}");
}

#[test]
fn a_subject_that_no_column_holds_is_a_question() {
    for (columns, goal) in [
        ("age:n,plan:c,fee:f,churn:yn", "What is the weather on Mars?"),
        ("age:n,plan:c,fee:f,churn:yn", "Which customers will commit fraud?"),
        ("age:n,smoker:yn,bill:f", "Predict lung capacity for smokers"),
        ("month:month,visitors:n", "Forecast profit for next year"),
        ("a:f,b:f,target:01", "Tell me something."),
    ] {
        assert_eq!(
            asked(outcome(&generated(columns, 120), goal, RunOptions::default())).topic,
            Topic::Target,
            "{goal}"
        );
    }
}

#[test]
fn the_event_follows_opposites_and_named_values() {
    for (column, goal, event) in [
        ("churn:yn", "Who will stay?", "no"),
        ("churn:yn", "Who will not stay?", "yes"),
        ("churn:yn", "Who will not leave?", "no"),
        ("churn:yn", "Who will leave and who will stay?", "yes"),
        ("survived:01", "Who died?", "0"),
        ("status:Stayed/Stayed/Left", "Who will remain?", "Stayed"),
        ("status:Stayed/Stayed/Left", "Who will quit?", "Left"),
        ("No-show:yn", "Who will attend?", "no"),
        ("state:Delivered/Cancelled/Pending", "Which orders get cancelled?", "Cancelled"),
    ] {
        let plan = planned(outcome(&generated(&format!("size:f,{column}"), 120), goal, RunOptions::default()));
        assert_eq!((plan.task, plan.positive.as_deref()), (Task::Binary, Some(event)), "{goal}");
    }
}
