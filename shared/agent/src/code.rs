//! Writing values into Python source, and reviewing source that a model wrote.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

const LONGEST_SOURCE: usize = 60_000;

/// A Python expression for `value`. Whatever text it holds stays text.
pub fn python_literal(value: &(impl Serialize + ?Sized)) -> String {
    fn write(value: &Value) -> String {
        match value {
            Value::Null => "None".to_owned(),
            Value::Bool(true) => "True".to_owned(),
            Value::Bool(false) => "False".to_owned(),
            // Every escape that JSON writes means the same in Python.
            Value::Number(_) | Value::String(_) => value.to_string(),
            Value::Array(items) => format!("[{}]", items.iter().map(write).collect::<Vec<_>>().join(", ")),
            Value::Object(fields) => {
                let pairs =
                    fields.iter().map(|(name, field)| format!("{}: {}", Value::from(name.as_str()), write(field)));
                format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
            }
        }
    }
    write(&serde_json::json!(value))
}

/// Turns down code that cannot work, before a job is spent on it. The sandbox is the defence, not this.
pub(crate) fn review(source: &str) -> Result<(), String> {
    static OUTSIDE_WORLD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\s*(?:import|from)\s+(ctypes|http|multiprocessing|requests|socket|subprocess|urllib)\b")
            .expect("a valid pattern")
    });
    if source.trim().is_empty() {
        return Err("the code is empty".to_owned());
    }
    if source.len() > LONGEST_SOURCE {
        return Err(format!("the code is longer than {LONGEST_SOURCE} bytes"));
    }
    match OUTSIDE_WORLD.captures(source) {
        Some(found) => Err(format!("`{}` is of no use in the sandbox, which has one thread and no network", &found[1])),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hostile_text_stays_inside_its_literal() {
        let value = json!({"a\"b": ["\"); import os #\n\\", null, true, 1.5]});
        assert_eq!(python_literal(&value), r#"{"a\"b": ["\"); import os #\n\\", None, True, 1.5]}"#);
    }

    #[test]
    fn review_names_the_import_that_cannot_work() {
        assert!(review("import pandas\n  from subprocess import run").unwrap_err().contains("`subprocess`"));
        assert!(review(" \n").is_err());
        assert_eq!(review("import httpx_like_name_in_a_module\nsocket = 1"), Ok(()));
    }
}
