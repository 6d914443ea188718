//! What a whole run measures and says about its model, on tables whose truth is known.

use serde_json::Value;

use crate::support::{Site, tables};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_classifier_is_set_against_a_rule_and_its_flags_follow_one_threshold() {
    let site = Site::with_table(tables::accounts());
    site.analyse(&["--yes"]).succeeds();
    let result = site.result();
    let evaluation = &result["model"]["details"]["evaluation"];
    let column = evaluation["rivals"][0]["method"]["column"].as_str().unwrap();
    assert!(["tier", "balance"].contains(&column), "{column}");
    assert!(result["answer"]["trust"].as_str().unwrap().contains(&format!("when going by {column} alone")));

    let decision = &evaluation["detail"]["decision"];
    let scored = site.read("out/scored.csv");
    assert!(scored.lines().next().unwrap().ends_with(",actual,reasons,basis,flag"));
    let held_back = |actual: &str, flag: &str| {
        let rows = scored.lines().filter(|row| row.ends_with(&format!(",held back,{flag}")));
        rows.filter(|row| row.split(',').nth(3) == Some(actual)).count() as f64
    };
    let counted = [held_back("yes", "yes"), held_back("no", "yes"), held_back("yes", "no")];
    assert_eq!(counted, ["hits", "false_alarms", "misses"].map(|name| number(&decision[name])));
    assert!(counted[0] > counted[1]);
    assert!(site.read("out/report.md").contains("the chance falls from"));
}

#[test]
fn a_regression_recovers_the_effect_of_a_step_and_its_ranges_hold() {
    let site = Site::with_table(tables::flats());
    site.assay(&["run", "table.csv", "--goal", "Predict rent", "--out", "out", "--time-budget", "1", "--yes"])
        .succeeds();
    let details = &site.result()["model"]["details"];
    assert_eq!(details["beats_rule"], true);
    assert_eq!(details["evaluation"]["rivals"][0]["method"]["type"], "line");
    let step = &details["importance"][0]["curve"]["step"];
    assert!(number(&step["size"]) == 10.0 && (number(&step["change"]) - 120.0).abs() < 12.0, "{step}");
    assert!((0.8..0.98).contains(&number(&details["evaluation"]["detail"]["coverage"])));
    assert!(site.read("out/report.html").contains("How the estimate moves with each leading input"));
    assert!(!site.read("out/report.md").contains("could not be drawn"));
}
