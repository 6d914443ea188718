//! Naming where two documents differ.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// For one pair of documents.
const MOST_DIFFERENCES: usize = 20;
const CHARACTERS_BEFORE: usize = 40;
const CHARACTERS_SHOWN: usize = 100;
const ABSENT: &str = "nothing";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// A file or a step, and the place in it.
    pub place: String,
    pub recorded: String,
    pub found: String,
}

impl Difference {
    pub fn new(place: impl ToString, recorded: impl ToString, found: impl ToString) -> Self {
        Self { place: place.to_string(), recorded: recorded.to_string(), found: found.to_string() }
    }

    /// Shows each text from just before the first character in which they differ.
    pub(crate) fn in_text(place: &str, recorded: &str, found: &str) -> Self {
        let shared = recorded.chars().zip(found.chars()).take_while(|(was, now)| was == now).count();
        let excerpt = |text: &str| {
            let shown = text.chars().skip(shared.saturating_sub(CHARACTERS_BEFORE)).take(CHARACTERS_SHOWN);
            format!("{:?}", String::from_iter(shown))
        };
        match recorded.chars().take(shared).filter(|letter| *letter == '\n').count() {
            0 => Self::new(place, excerpt(recorded), excerpt(found)),
            lines => Self::new(format!("{place}, line {}", lines + 1), excerpt(recorded), excerpt(found)),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: recorded {}, found {}", self.place, self.recorded, self.found)
    }
}

/// The first ones. Two floats agree when they differ by at most `tolerance` of the larger.
pub fn differences(place: &str, recorded: &Value, found: &Value, tolerance: f64) -> Vec<Difference> {
    let mut all = Vec::new();
    walk(&format!("{place}, at "), Some(recorded), Some(found), tolerance, &mut all);
    all
}

fn walk(path: &str, recorded: Option<&Value>, found: Option<&Value>, tolerance: f64, all: &mut Vec<Difference>) {
    if recorded == found || all.len() >= MOST_DIFFERENCES {
        return;
    }
    let place = path.trim_end_matches(", at ");
    match (recorded, found) {
        (Some(Value::Object(was)), Some(Value::Object(now))) => {
            let dot = if place == path { "." } else { "" };
            for key in BTreeSet::from_iter(was.keys().chain(now.keys())) {
                walk(&format!("{path}{dot}{key}"), was.get(key), now.get(key), tolerance, all);
            }
        }
        (Some(Value::Array(was)), Some(Value::Array(now))) => {
            for at in 0..was.len().max(now.len()) {
                walk(&format!("{path}[{at}]"), was.get(at), now.get(at), tolerance, all);
            }
        }
        (Some(Value::Number(was)), Some(Value::Number(now))) if was.is_f64() && now.is_f64() => {
            let (was, now) = (was.as_f64().unwrap_or_default(), now.as_f64().unwrap_or_default());
            if (was - now).abs() > tolerance * was.abs().max(now.abs()) {
                all.push(Difference::new(place, was, now));
            }
        }
        (Some(Value::String(was)), Some(Value::String(now))) if was.len().max(now.len()) > CHARACTERS_SHOWN => {
            all.push(Difference::in_text(place, was, now));
        }
        _ => all.push(Difference::new(place, shown(recorded), shown(found))),
    }
}

/// Removes the fields that say nothing and that `older` lacks, as a later version's additions to a document do.
pub(crate) fn drop_additions(newer: &mut Value, older: &Value) {
    match (newer, older) {
        (Value::Object(fields), Value::Object(known)) => fields.retain(|name, field| match known.get(name) {
            Some(older) => {
                drop_additions(field, older);
                true
            }
            None => ![Value::Null, json!(false), json!(0), json!(0.0), json!([]), json!({})].contains(field),
        }),
        (Value::Array(items), Value::Array(known)) => {
            items.iter_mut().zip(known).for_each(|(item, older)| drop_additions(item, older));
        }
        _ => {}
    }
}

fn shown(value: Option<&Value>) -> String {
    value.map_or(ABSENT.to_owned(), |value| value.to_string().chars().take(CHARACTERS_SHOWN).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_difference_has_its_path_and_only_floats_a_tolerance() {
        let recorded = json!({"model": {"holdout": 0.5, "near": 1.0, "rows": 10_000_000}, "list": [1]});
        let found = json!({"model": {"holdout": 0.45, "near": 1.000_000_1, "rows": 10_000_001}, "list": [1, 2]});
        let lines = Vec::from_iter(differences("result", &recorded, &found, 1e-6).iter().map(ToString::to_string));
        let expected = [
            "result, at list[1]: recorded nothing, found 2",
            "result, at model.holdout: recorded 0.5, found 0.45",
            "result, at model.rows: recorded 10000000, found 10000001",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn a_later_versions_field_is_dropped_only_if_it_is_empty() {
        let mut newer = json!({"stages": [{"attempt": 0, "inherited": false}], "caveats": ["grave"], "more": null});
        drop_additions(&mut newer, &json!({"stages": [{"attempt": 1}]}));
        assert_eq!(newer, json!({"stages": [{"attempt": 0}], "caveats": ["grave"]}));
    }

    #[test]
    fn a_long_text_is_shown_where_it_differs() {
        let page = |number| format!("é\n{}{number}% left{}", "before ".repeat(50), " after".repeat(50));
        let found = Difference::in_text("report.md", &page(27), &page(72));
        assert!(found.place == "report.md, line 2" && found.recorded.contains("27%") && found.found.contains("72%"));
    }
}
