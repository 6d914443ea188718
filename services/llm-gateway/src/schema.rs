//! Rewrites a JSON Schema for OpenAI's strict mode. The caller still validates the reply against its own type.

use serde_json::{Map, Value};

/// Keywords that strict mode or a local server's grammar refuses or ignores.
const UNSUPPORTED: [&str; 7] = ["$schema", "default", "format", "maximum", "minimum", "title", "uniqueItems"];

/// Every object is closed and requires all its properties, and `oneOf` becomes `anyOf`.
pub fn strict(schema: &Value) -> Value {
    let Value::Object(keywords) = schema else { return schema.clone() };
    let mut rewritten = Map::new();
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            (keyword, _) if UNSUPPORTED.contains(&keyword) => {}
            ("properties" | "$defs", Value::Object(named)) => {
                rewritten
                    .insert(keyword.clone(), named.iter().map(|(name, part)| (name.clone(), strict(part))).collect());
            }
            ("oneOf" | "anyOf", Value::Array(choices)) => {
                drop(rewritten.insert("anyOf".into(), choices.iter().map(strict).collect()))
            }
            ("const", value) => drop(rewritten.insert("enum".into(), Value::Array(vec![value.clone()]))),
            ("items", item) => drop(rewritten.insert(keyword.clone(), strict(item))),
            _ => drop(rewritten.insert(keyword.clone(), value.clone())),
        }
    }
    if let Some(Value::Object(properties)) = keywords.get("properties") {
        rewritten.insert("required".into(), properties.keys().cloned().collect());
        rewritten.insert("additionalProperties".into(), false.into());
    }
    Value::Object(rewritten)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn objects_are_closed_and_a_property_named_like_a_keyword_is_kept() {
        let loose = json!({"title": "T", "type": "object", "required": [], "properties": {
            "title": {"type": ["integer", "null"], "format": "uint32", "minimum": 0},
            "parts": {"type": "array", "items": {"oneOf": [{"const": "a"}, {"properties": {"b": true}}]}},
        }});
        let expected = json!({"type": "object", "required": ["title", "parts"], "additionalProperties": false, "properties": {
            "title": {"type": ["integer", "null"]},
            "parts": {"type": "array", "items": {"anyOf": [
                {"enum": ["a"]},
                {"properties": {"b": true}, "required": ["b"], "additionalProperties": false},
            ]}},
        }});
        assert_eq!(super::strict(&loose), expected);
    }
}
