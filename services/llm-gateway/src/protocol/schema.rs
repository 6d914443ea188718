//! Rewrites a JSON Schema into the subset that a provider can enforce. The caller still validates the reply.

use serde_json::{Map, Value, json};

/// Dropping one of these would change what shape a reply may have, and no provider enforces them all.
const INEXPRESSIBLE: [&str; 6] = ["$ref", "allOf", "if", "not", "patternProperties", "prefixItems"];

pub struct Rules {
    /// Whether any `minItems` and `maxItems` are accepted.
    pub bounds_lists: bool,
    /// A nullable field is a union too.
    pub most_unions: usize,
    pub most_properties: usize,
    pub most_levels: usize,
}

impl Rules {
    /// Objects are closed and require every property, and each choice is one flat `anyOf`. Formats, bounds and
    /// descriptions go. None if the schema cannot be put that way, or is past a limit.
    pub fn rewrite(&self, schema: &Value) -> Option<Value> {
        let mut rewriter = Rewriter { rules: self, unions: 0, properties: 0 };
        let root = rewriter.node(schema, 1).filter(|root| root["type"] == "object")?;
        (rewriter.unions <= self.most_unions && rewriter.properties <= self.most_properties).then_some(root)
    }
}

struct Rewriter<'a> {
    rules: &'a Rules,
    unions: usize,
    properties: usize,
}

impl Rewriter<'_> {
    fn node(&mut self, schema: &Value, level: usize) -> Option<Value> {
        let mut choices = merge_enums(self.choices(schema, level)?);
        if choices.len() <= 1 {
            return choices.pop();
        }
        self.unions += 1;
        Some(json!({"anyOf": choices}))
    }

    /// Each has one type: Anthropic refuses an `enum` beside a list of types.
    fn choices(&mut self, schema: &Value, level: usize) -> Option<Vec<Value>> {
        let keywords = schema.as_object().filter(|it| !INEXPRESSIBLE.iter().any(|word| it.contains_key(*word)))?;
        if let Some(branches) = keywords.get("oneOf").or(keywords.get("anyOf")) {
            let branches = branches.as_array().filter(|_| !keywords.contains_key("properties"))?;
            let nested: Option<Vec<_>> = branches.iter().map(|branch| self.choices(branch, level)).collect();
            return Some(nested?.concat());
        }
        if let Some(values) = keywords.get("const").or(keywords.get("enum")) {
            return listed(values).iter().map(constant).collect();
        }
        listed(keywords.get("type")?).iter().map(|kind| self.of_type(kind.as_str()?, schema, level)).collect()
    }

    fn of_type(&mut self, kind: &str, schema: &Value, level: usize) -> Option<Value> {
        match kind {
            "object" | "array" if level > self.rules.most_levels => None,
            "object" => self.object(schema, level),
            "array" => {
                let mut list = json!({"type": kind, "items": self.node(&schema["items"], level + 1)?});
                for bound in ["minItems", "maxItems"].into_iter().filter(|bound| schema[bound].is_u64()) {
                    if self.rules.bounds_lists || (bound == "minItems" && schema[bound] == 1) {
                        list[bound] = schema[bound].clone();
                    }
                }
                Some(list)
            }
            _ => Some(json!({"type": kind})),
        }
    }

    fn object(&mut self, schema: &Value, level: usize) -> Option<Value> {
        // Closing a map would leave it no keys.
        let is_map = match &schema["additionalProperties"] {
            Value::Null => schema["properties"].is_null(),
            others => others.as_bool() != Some(false),
        };
        if is_map {
            return None;
        }
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            properties.insert(name.clone(), self.node(property, level + 1)?);
        }
        self.properties += properties.len();
        let required: Vec<&String> = properties.keys().collect();
        Some(json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}))
    }
}

fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn constant(value: &Value) -> Option<Value> {
    let kind = match value {
        Value::Null => return Some(json!({"type": "null"})),
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) | Value::Object(_) => return None,
    };
    Some(json!({"type": kind, "enum": [value]}))
}

/// An enum with documented variants arrives as a choice among constants, which would count as a union.
fn merge_enums(choices: Vec<Value>) -> Vec<Value> {
    let mut merged: Vec<Value> = Vec::new();
    for choice in choices {
        let same_type = merged.iter_mut().filter(|earlier| earlier["type"] == choice["type"]);
        let earlier = same_type.filter_map(|earlier| earlier.get_mut("enum")?.as_array_mut()).next();
        match earlier.zip(choice["enum"].as_array()) {
            Some((values, more)) => values.extend_from_slice(more),
            None => merged.push(choice),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULES: Rules = Rules { bounds_lists: false, most_unions: 2, most_properties: 9, most_levels: 3 };

    fn rewritten(field: Value) -> Option<Value> {
        let schema = json!({"title": "T", "type": "object", "properties": {"title": field}});
        let mut root = RULES.rewrite(&schema)?;
        assert_eq!((&root["required"], &root["additionalProperties"]), (&json!(["title"]), &json!(false)));
        Some(root["properties"]["title"].take())
    }

    #[test]
    fn each_construct_becomes_one_that_providers_accept() {
        let or_null = |choice: Value| json!({"anyOf": [choice, {"type": "null"}]});
        let (words, flag) = (json!({"type": "string", "enum": ["a", "b"]}), json!({"type": "boolean"}));
        let documented = json!({"oneOf": [{"type": "string", "enum": ["a"]}, {"const": "b", "description": "B"}]});
        for (given, expected) in [
            (
                json!({"type": ["integer", "null"], "format": "uint32", "minimum": 0}),
                or_null(json!({"type": "integer"})),
            ),
            (json!({"type": ["string", "null"], "enum": ["a", "b", null]}), or_null(words.clone())),
            (documented.clone(), words.clone()),
            (or_null(documented), or_null(words)),
            (json!({"type": "array", "items": flag, "minItems": 2}), json!({"type": "array", "items": flag})),
            (
                json!({"type": ["object", "null"], "properties": {"b": flag}}),
                or_null(
                    json!({"type": "object", "properties": {"b": flag}, "required": ["b"], "additionalProperties": false}),
                ),
            ),
        ] {
            assert_eq!(rewritten(given), Some(expected));
        }
    }

    #[test]
    fn what_cannot_be_enforced_is_not_narrowed() {
        let (nullable, list) = (json!({"type": ["string", "null"]}), |items| json!({"type": "array", "items": items}));
        for field in [
            json!(true),
            json!({"$ref": "#"}),
            json!({"type": "object", "additionalProperties": {"type": "string"}}),
            json!({"type": "array", "prefixItems": [nullable]}),
            json!({"type": "object", "properties": {"a": nullable, "b": nullable, "c": nullable}}),
            list(list(list(json!({"type": "string"})))),
        ] {
            assert_eq!(rewritten(field.clone()), None, "{field}");
        }
        assert_eq!(RULES.rewrite(&json!({"type": "string"})), None);
    }
}
