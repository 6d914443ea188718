//! The analyst's gate on a small result, with what must hold of its verdicts.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::narrative::Gate;
use crate::rows::{Field, Kind, Rows};

/// A question in words about several rows, and a template to fill from one row.
pub const CASES: usize = 2;
/// They hold no number, so an answer has none to quote.
const QUESTIONS: [&str; CASES] = ["Which plan earned most, in percent?", r#"Give @mean[x] and {"plan": name}"#];

static RESULTS: LazyLock<[Rows; CASES]> = LazyLock::new(|| [result(3), result(1)]);
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\{[^{}"'][^{}]*\}"#).unwrap());

fn result(rows: usize) -> Rows {
    let columns = [
        ("plan", Kind::Text),
        ("revenue", Kind::Float),
        ("change", Kind::Integer),
        ("price", Kind::Decimal),
        ("ids", Kind::Nested),
        ("größe:d", Kind::Mixed),
    ];
    let cells = [
        json!(["Two year", 1234567.891, -12, "12345678901234567890.50", [3, 14], "0870"]),
        json!(["Monthly", 1.7e308, i64::MIN, "-0.004", [], 5e-324]),
        json!(["北京", "NaN", null, "7", [[null]], true]),
    ];
    Rows {
        dialect: (),
        columns: columns.map(|(name, kind)| Field { name: name.to_owned(), kind, native: String::new() }).into(),
        rows: cells[..rows].iter().map(|row| row.as_array().unwrap().clone()).collect(),
        truncated: None,
        warnings: Vec::new(),
    }
}

/// Panics if the gate passes what it must not.
pub fn judge(text: &str, case: usize) {
    let rows = &RESULTS[case];
    let Ok(told) = Gate::new(rows, QUESTIONS[case], "SELECT", std::iter::empty()).pass(text) else { return };
    assert!(!REFERENCE.replace_all(text, " ").contains(char::is_numeric), "a typed numeral passed: {:?}", told.text);
    assert!(told.cited.iter().all(|column| *column < rows.columns.len()), "it cites no column: {text:?}");
}
