use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::result::rows_for_test;

const QUESTION: &str = "Which were our top three plans in 2024, among approved loans above 500?";
const CODE: &str = "SELECT ... WHERE year = 2024 AND amount > 500 LIMIT 3";

fn plans() -> Rows {
    let rows = json!([["Two year", 1234567.891, 0.4567, -12], ["Monthly", 20500.0, 0.25, 8], ["B2", 12.5, 0.001, 3]]);
    rows_for_test(&["plan", "revenue", "share", "change"], rows)
}

fn told(text: &str) -> Result<String, String> {
    Gate::new(&plans(), QUESTION, CODE, ["drivers"].into_iter()).pass(text).map(|narrative| narrative.text)
}

#[test]
fn references_are_filled_in_as_their_format_says() {
    for (text, filled) in [
        ("{plan[1]} earned {revenue[1]}, or {share[1]:.1%}.", "Two year earned 1,234,567.89, or 45.7%."),
        ("The top three in 2024: {plan[*]}.", "The top three in 2024: Two year, Monthly, B2."),
        ("Two year fell by {abs(change[1])}.", "Two year fell by 12."),
        ("Of {row_count} plans, B2 has the lowest, {revenue[3]:.2f}.", "Of 3 plans, B2 has the lowest, 12.50."),
        (
            "Drivers with approved loans above 500 paid {revenue[2]:,.0f}.",
            "Drivers with approved loans above 500 paid 20,500.",
        ),
        ("It was the third plan last quarter, at {share[3]}.", "It was the third plan last quarter, at 0.001."),
    ] {
        assert_eq!(told(text).as_deref(), Ok(filled));
    }
}

#[test]
fn a_template_is_obeyed_and_its_values_are_never_typed() {
    let question = "Give @q1_mean[x] @p_value[p] @is_normal[yes or no] @ids[list], between 0 and 1, to two decimals";
    let rows = rows_for_test(&["mean", "p", "ok", "ids"], json!([[123456.785, -0.00001, true, [3, 14]]]));
    let gate = Gate::new(&rows, question, "round(x, 2) > 0", std::iter::empty());
    let text = gate.pass("@q1_mean[{mean}]\n@p_value[{p:.4f}] @is_normal[{ok}] @ids[{ids}]").unwrap().text;
    assert_eq!(text, "@q1_mean[123456.79]\n@p_value[0.0000] @is_normal[True] @ids[3, 14]");
    assert!(gate.pass("@q1_mean[{mean}] @p_value[0]").unwrap_err().contains("never a typed number"));
}

#[test]
fn invented_numbers_causes_and_mismatches_are_refused() {
    for text in [
        "Sales were good.",
        "{plan[1]} earned 87.",
        "{plan[1]} earned twice as much.",
        "{plan[1]} earned ٥.",
        "{plan[1]} earned half of it.",
        "{plan[1]} earned {revenue[1]} million.",
        "{plan[1]} earned ${revenue[1]}.",
        "{plan[1]} earned {revenue[1]}k.",
        "{plan[1]} earned -{revenue[1]}.",
        "{plan[1]} earned –{revenue[1]}.",
        "It was {change[2]}{change[3]}.",
        "It was {change[2]}.{change[3]}.",
        "{plan[1]} has {share[1]}%.",
        "{plan[1]} earned {revenue}.",
        "{plan[4]} earned {profit[1]}.",
        "{plan[1]} earned {revenue[2]}.",
        "Monthly earned {revenue[1]}.",
        "{plan[3]} has the highest revenue, {revenue[3]}.",
        "{plan[1]} rose by {abs(change[1])}.",
        "{plan[1]} leads because it is cheap.",
        "{plan[1]} is significantly ahead.",
        "{plan[1]} leads, and this is verified.",
        "{plan[1]} leads.\u{1b}[2J",
    ] {
        assert!(told(text).is_err(), "{text}");
    }
}

#[test]
fn a_cell_is_never_read_as_a_reference() {
    let rows = rows_for_test(&["note", "n"], json!([["{n} <b>", 7]]));
    assert_eq!(Gate::new(&rows, "", "", std::iter::empty()).pass("It says {note}").unwrap().text, "It says {n} <b>");
}

#[test]
fn remarks_hold_only_numbers_that_were_given() {
    let remarks = Remarks::quoting("Sales above 500 since 2024-03-01");
    let texts =
        ["Large means above 500, from March 2024.", "About 87% are large.", "Show the top 5?"].map(String::from);
    assert_eq!(remarks.assumptions(&texts)[..2], [texts[0].as_str(), "About [a number] are large."]);
    assert_eq!(remarks.suggestions(&texts, 3), [texts[0].as_str(), &texts[2]]);
}

#[test]
fn the_built_in_words_give_a_row_or_the_size() {
    assert_eq!(plain(&rows_for_test(&["mean_age", "n"], json!([[29.699, 71400]])), None), "mean age: 29.7; n: 71,400");
    assert_eq!(plain(&plans(), None), "The result has 3 rows.");
    assert_eq!(plain(&rows_for_test(&["n"], json!([])), None), "No rows match.");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_planted_number_never_passes(number in 501u32..2000, at in 0usize..6, dress in "[a-z_@(]{0,2}") {
        let mut words = vec!["{plan[1]}", "earned", "{revenue[1]}", "in", "2024"];
        let planted = format!("{dress}{number}");
        words.insert(at, &planted);
        prop_assert!(told(&words.join(" ")).is_err());
    }

    #[test]
    fn no_text_panics(text in r"([{}\[\]:.,*%0-9 ]|plan|revenue|abs\(|\)|é|\PC){0,12}") {
        let _ = told(&text);
    }
}
