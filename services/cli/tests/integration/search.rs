//! The model search copes with awkward targets and failing candidates.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::Site;

/// `outcome` is given each row's number, and a level from zero to five that follows `effort`.
fn table(outcome: impl Fn(usize, f64) -> String) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let rows = (0..400).map(|row| {
        let (effort, team) = (random.random_range(0.0..3.0_f64), ["red", "blue", "green"][random.random_range(0..3)]);
        format!("{effort:.2},{team},{}\n", outcome(row, effort + random.random_range(0.0..2.0)))
    });
    format!("effort,team,result\n{}", rows.collect::<String>())
}

#[test]
fn a_class_of_two_rows_and_an_unseen_category_get_probabilities() {
    let grade = |row, level| if row < 2 { "odd" } else { ["low", "fair", "high"][(level * 0.6) as usize] }.to_owned();
    let site = Site::with_table(table(grade));
    site.analyse(&["--yes", "--target", "result", "--task", "multiclass"]).succeeds();
    assert_eq!(site.result()["model"]["beats_baseline"], true);
    assert!(site.read("out/report.md").contains("Same prediction for every row"));

    site.write("new.csv", "effort,team\n2.9,purple\n0.1,\n");
    let scored = site.assay(&["predict", "out", "new.csv"]).succeeds().stdout;
    let rows: Vec<Vec<&str>> = scored.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!([rows[1][0], rows[2][0]], ["high", "low"], "{scored}");
    let rare = rows[0].iter().position(|name| *name == "p_odd").unwrap();
    assert!((1e-9..0.1).contains(&rows[1][rare].parse::<f64>().unwrap()), "{scored}");
}

#[test]
fn when_every_candidate_fails_the_findings_and_the_reasons_are_reported() {
    // The square of any error overflows.
    let site = Site::with_table(table(|_, level| format!("{:.3}e200", level + 1.0)));
    site.analyse(&["--yes", "--target", "result"]).succeeds();
    let (result, report) = (site.result(), site.read("out/report.md"));
    assert!(result["model"].is_null());
    assert!(result["findings"].to_string().contains("effort"), "{}", result["findings"]);
    for words in ["every candidate model failed", "Boosted trees: ", "rescale it"] {
        assert!(report.contains(words), "{words}: {report}");
    }
}
