//! What a tool's package, arguments and output must be.

use anyhow::Result;
use assay_agent::keep_ends;
use assay_contracts::tool::NewTool;
use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use serde_json::{Map, Value, json};

use crate::invalid;

const LONGEST_DESCRIPTION: usize = 1000;
const LONGEST_CODE: usize = 60_000;
/// Both go into prompts.
const LONGEST_SCHEMA: usize = 4000;
const MOST_EXAMPLES: usize = 20;
const LONGEST_PACKAGE: usize = 200_000;
const LONGEST_FAULT: usize = 600;

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

pub fn is_version(text: &str) -> bool {
    (1..=32).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
}

pub fn package(new @ NewTool { manifest, code }: &NewTool) -> Result<()> {
    let described = manifest.description.trim().chars().count();
    let rules = [
        (
            is_name(&manifest.name),
            "a tool's name is up to 64 lowercase letters, digits, hyphens and underscores".into(),
        ),
        (
            is_version(&manifest.version),
            "a version is up to 32 letters, digits, dots and hyphens, such as 1.2.0".into(),
        ),
        (
            (1..=LONGEST_DESCRIPTION).contains(&described),
            format!("a description has from 1 to {LONGEST_DESCRIPTION} characters"),
        ),
        ((1..=LONGEST_CODE).contains(&code.trim().len()), format!("a tool's code has from 1 to {LONGEST_CODE} bytes")),
        (
            (1..=MOST_EXAMPLES).contains(&manifest.examples.len()),
            format!("a tool has from 1 to {MOST_EXAMPLES} examples"),
        ),
        ((1..=600).contains(&manifest.calls_per_minute), "calls_per_minute is from 1 to 600".into()),
        ((1..=60).contains(&manifest.timeout_seconds), "timeout_seconds is from 1 to 60".into()),
        (
            json!(new).to_string().len() <= LONGEST_PACKAGE,
            format!("a tool and its examples are at most {LONGEST_PACKAGE} bytes"),
        ),
    ];
    if let Some((_, rule)) = rules.into_iter().find(|(holds, _)| !holds) {
        return Err(invalid(rule));
    }
    for (field, schema) in [("input_schema", &manifest.input_schema), ("output_schema", &manifest.output_schema)] {
        compile(schema).map_err(|why| invalid(format!("{field} cannot be used: {why}")))?;
    }
    for (example, number) in manifest.examples.iter().zip(1..) {
        let misfit = |part, schema, why| invalid(format!("the {part} of example {number} do not fit {schema}: {why}"));
        fits(&manifest.input_schema, &json!(example.arguments))
            .map_err(|why| misfit("arguments", "input_schema", why))?;
        fits(&manifest.output_schema, &example.returns).map_err(|why| misfit("returns", "output_schema", why))?;
        if example.table.is_some() != manifest.takes_table {
            return Err(invalid(format!(
                "example {number} must have a table if takes_table is true, and none otherwise"
            )));
        }
    }
    Ok(())
}

fn compile(schema: &Map<String, Value>) -> Result<(Schemas, SchemaIndex), String> {
    let schema = json!(schema);
    if schema.to_string().len() > LONGEST_SCHEMA {
        return Err(format!("it is longer than {LONGEST_SCHEMA} bytes"));
    }
    // A few references to references would take exponential time to check, and a model reads them badly.
    if has_reference(&schema) {
        return Err("it holds a $ref; write each part out in its place".to_owned());
    }
    let (mut compiler, mut schemas, place) = (Compiler::new(), Schemas::new(), "urn:assay:tool");
    // The default loader would read this machine's files.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    let fault = |error| keep_ends(&format!("{error:#}"), LONGEST_FAULT);
    compiler.add_resource(place, schema).map_err(fault)?;
    let index = compiler.compile(place, &mut schemas).map_err(fault)?;
    Ok((schemas, index))
}

fn has_reference(schema: &Value) -> bool {
    match schema {
        Value::Object(fields) => fields.iter().any(|(name, part)| {
            ["$ref", "$dynamicRef", "$recursiveRef"].contains(&name.as_str()) || has_reference(part)
        }),
        Value::Array(parts) => parts.iter().any(has_reference),
        _ => false,
    }
}

/// The error may quote the value.
pub fn fits(schema: &Map<String, Value>, value: &Value) -> Result<(), String> {
    let (schemas, index) = compile(schema)?;
    schemas.validate(value, index).map_err(|error| {
        let faults = Vec::from_iter(
            error.to_string().lines().skip(1).map(|line| line.trim_start_matches([' ', '-']).to_owned()),
        );
        keep_ends(&faults.join("; "), LONGEST_FAULT)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_refused_with_the_rule_that_it_breaks() {
        let sound = json!({
            "name": "vat", "version": "1", "description": "Adds tax.", "output_schema": {"type": "number"},
            "input_schema": {"properties": {"net": {"type": "number"}}, "required": ["net"]},
            "examples": [{"arguments": {"net": 1}, "returns": 1.2}],
        });
        let check = |field: &str, value: Value| {
            let mut manifest = sound.clone();
            manifest[field] = value;
            package(&serde_json::from_value(json!({"manifest": manifest, "code": "pass"})).unwrap())
        };
        check("takes_table", json!(false)).unwrap();
        for (field, value, expected) in [
            ("name", json!("V@T"), "lowercase"),
            ("examples", json!([]), "from 1 to 20 examples"),
            ("examples", json!([{"arguments": {"net": "1"}, "returns": 1}]), "input_schema: at '/net': want number"),
            ("examples", json!([{"arguments": {"net": 1}, "returns": "1"}]), "output_schema"),
            ("takes_table", json!(true), "must have a table"),
            ("input_schema", json!({"type": "nothing"}), "input_schema cannot be used"),
            ("output_schema", json!({"anyOf": [{"$ref": "#"}]}), "$ref"),
            ("output_schema", json!({"$schema": "file:///no-such-schema.json"}), "unsupported scheme"),
        ] {
            let refusal = check(field, value).unwrap_err().to_string();
            assert!(refusal.contains(expected), "{refusal}");
        }
    }
}
