//! The options of a fork.

use assay_contracts::spec::RunOptions;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Refusal;

/// They say how the old goal was meant, so a new goal or target drops them.
const ABOUT_THE_GOAL: [&str; 8] =
    ["target", "task", "positive", "horizon", "period", "aggregate", "segments", "policy"];

/// `before`, with each field of `given` that is not as `unset` has it. Lists grow, but a column is never both included
/// and excluded.
pub fn corrected(
    before: &RunOptions,
    given: &Value,
    unset: Option<&Value>,
    has_new_goal: bool,
) -> Result<RunOptions, Refusal> {
    fn merge(old: &mut Value, given: &Value, unset: Option<&Value>) {
        match (old, given) {
            _ if Some(given) == unset => {}
            (Value::Object(old), Value::Object(given)) if !given.get("type").is_some_and(is_policy) => {
                given.iter().for_each(|(name, field)| {
                    merge(old.entry(name).or_insert(Value::Null), field, unset.map(|unset| &unset[name]))
                });
            }
            (Value::Array(old), Value::Array(given)) => {
                old.retain(|item| !given.contains(item));
                old.extend(given.iter().cloned());
            }
            (old, given) => *old = given.clone(),
        }
    }
    fn is_policy(tag: &Value) -> bool {
        tag.as_str().is_some_and(|tag| ["capacity", "share", "costs"].contains(&tag))
    }

    let read = |options: &Value| {
        RunOptions::deserialize(options)
            .map_err(|error| Refusal::Invalid(format!("the options cannot be used: {error}")))
    };
    let (mut before, named) = (before.clone(), read(given)?);
    before.replay.clear();
    before.exclude.retain(|name| !named.include.contains(name));
    before.include.retain(|name| !named.exclude.contains(name));
    for column in [&mut before.time, &mut before.group] {
        column.take_if(|name| named.exclude.contains(name));
    }
    let mut options = json!(before);
    ABOUT_THE_GOAL.iter().filter(|_| has_new_goal).for_each(|name| options[name] = Value::Null);
    merge(&mut options, given, unset);
    read(&options)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(fields: Value) -> RunOptions {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_correction_changes_only_what_it_names() {
        let before = options(json!({
            "target": "paid", "exclude": ["a", "b"], "seed": 4, "policy": {"type": "capacity", "rows": 9},
            "reading": {"delimiter": ";", "columns": {"zip": {"type": "integer", "personal": false}}},
        }));
        let given = options(json!({
            "exclude": ["c"], "include": ["a"], "policy": {"type": "share", "share": 0.1},
            "reading": {"columns": {"zip": {"type": "category"}, "day": {"date_order": "dmy"}}},
        }));
        let expected = options(json!({
            "target": "paid", "exclude": ["b", "c"], "include": ["a"], "seed": 4, "policy": {"type": "share", "share": 0.1},
            "reading": {"delimiter": ";", "columns": {"zip": {"type": "category", "personal": false}, "day": {"date_order": "dmy"}}},
        }));
        let flags = |is_new| corrected(&before, &json!(given), Some(&json!(RunOptions::default())), is_new).unwrap();
        assert_eq!(flags(false), expected);
        assert_eq!(flags(true), RunOptions { target: None, ..expected });

        let cleared = corrected(&before, &json!({"policy": null, "seed": 0}), None, false).unwrap();
        assert_eq!(cleared, RunOptions { policy: None, seed: 0, ..before.clone() });
        assert!(corrected(&before, &json!({"sed": 0}), None, false).unwrap_err().to_string().contains("sed"));
    }
}
