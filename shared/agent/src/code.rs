//! Writing values into Python source, and reading source that a model wrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

/// A whole script, or changes to the last one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Source {
    /// A complete Python script; null when `edits` mend the rejected one.
    #[serde(default)]
    code: Option<String>,
    #[serde(default)]
    edits: Vec<Edit>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// Text that stands exactly once in the rejected script.
    find: String,
    replace: String,
}

impl Source {
    /// The error is for the model to read.
    pub(crate) fn script(self, last: Option<&str>) -> Result<String, String> {
        if let Some(code) = self.code.filter(|code| !code.trim().is_empty()) {
            return Ok(unfenced(&code).to_owned());
        }
        let last = last.filter(|_| !self.edits.is_empty()).ok_or("the reply holds no code; send a whole script")?;
        self.edits.iter().enumerate().try_fold(last.to_owned(), |script, (at, Edit { find, replace })| {
            match script.matches(find.as_str()).count() {
                1 => Ok(script.replace(find, replace)),
                times => Err(format!("edits[{at}].find stands {times} times in the script, and must stand once")),
            }
        })
    }
}

/// The code inside a Markdown fence, if it is in one.
pub fn unfenced(code: &str) -> &str {
    let inner = code.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    inner.unwrap_or(code)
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
    fn an_edit_must_name_one_place_in_the_last_script() {
        let script = |reply: Value, last| serde_json::from_value::<Source>(reply).unwrap().script(last);
        let edit = |find: &str| json!({"code": null, "edits": [{"find": find, "replace": "b = 2"}]});
        assert_eq!(script(edit("a = 1"), Some("a = 1\nprint(a)")).unwrap(), "b = 2\nprint(a)");
        assert!(script(edit("a"), Some("a = 1\nprint(a)")).unwrap_err().contains("2 times"));
        assert!(script(edit("a"), None).is_err() && script(json!({"code": " "}), Some("a")).is_err());
        assert_eq!(script(json!({"code": "```python\na = 1\n```"}), None).unwrap(), "a = 1\n");
    }
}
