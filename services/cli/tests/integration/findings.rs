//! Findings, confounding and leaks, through a whole run.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::Site;

fn table(header: &str, rows: usize, mut line: impl FnMut(usize, &mut ChaCha8Rng) -> String) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row, &mut rng) + "\n")
}

fn run(table: String, goal: &str, extra: &[&str]) -> Site {
    let site = Site::with_table(table);
    let arguments = ["run", "table.csv", "--goal", goal, "--out", "out", "--time-budget", "1", "--yes"];
    site.assay(&[&arguments, extra].concat()).succeeds();
    site
}

fn entries<'a>(result: &'a Value, list: &str, field: &str, value: &str) -> Vec<&'a Value> {
    result[list].as_array().unwrap().iter().filter(|entry| entry[field] == value).collect()
}

#[test]
fn a_reversed_gap_is_flagged_and_does_not_lead() {
    let table = table("course,illness,noise,recovered", 900, |_, rng| {
        let is_severe = rng.random_bool(0.5);
        let is_new = rng.random_bool(if is_severe { 0.85 } else { 0.15 });
        let recovered = rng.random_bool(0.72 + 0.25 * f64::from(is_new) - 0.68 * f64::from(is_severe));
        let (course, illness) = (if is_new { "new" } else { "usual" }, if is_severe { "severe" } else { "mild" });
        format!("{course},{illness},{:.3},{}", rng.random_range(0.0..1.0_f64), if recovered { "yes" } else { "no" })
    });
    let site = run(table, "Does the course matter for who recovered?", &["--target", "recovered"]);
    let result = site.result();
    assert_eq!(entries(&result, "caveats", "kind", "confounding")[0]["columns"], json!(["course", "illness"]));
    assert!(!result["answer"]["headline"].as_str().unwrap().contains("course"), "{}", result["answer"]);
    assert!(site.read("out/report.md").contains("the gap runs the other way"));
}

#[test]
fn tomorrows_target_is_removed_and_an_honest_gap_and_a_week_are_found() {
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    let days = Vec::from_iter((0..337).map(|day| {
        let is_open = rng.random_bool(0.5);
        (is_open, 100.0 + 60.0 * f64::from(is_open) + 20.0 * f64::from(day % 7 == 5) + rng.random_range(0.0..9.0_f64))
    }));
    let starts = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let table = table("day,annex,outlook,visitors", 336, |day, _| {
        let month = starts.partition_point(|start| *start <= day);
        let (date, annex) = (day - starts[month - 1] + 1, if days[day].0 { "open" } else { "shut" });
        format!("2023-{month:02}-{date:02},{annex},{:.2},{:.2}", days[day + 1].1, days[day].1)
    });
    let site =
        run(table, "What goes with visitors?", &["--target", "visitors", "--task", "regression", "--time", "day"]);
    assert_eq!([&site.column("outlook")["role"], &site.column("annex")["role"]], ["leak", "feature"]);
    let result = site.result();
    let confirmed = entries(&result, "findings", "status", "confirmed");
    assert_eq!(confirmed[0]["columns"], json!(["annex", "visitors"]));
    assert!(confirmed.iter().any(|found| found["text"].as_str().unwrap().contains("on Fridays")), "{confirmed:?}");
}
