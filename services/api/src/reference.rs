//! The reference page, made from the OpenAPI document. It needs no script and no outside request.

use askama::Template;
use serde_json::Value;

use crate::openapi::{ROLE, SCHEMAS};
use crate::problem::{Description, Kind};

pub const PATH: &str = "/v1/docs";

#[derive(Template)]
#[template(path = "reference.html")]
struct Page {
    operations: Vec<Section>,
    problems: Vec<Description>,
    schemas: Vec<Section>,
}

struct Section {
    anchor: String,
    title: String,
    summary: String,
    details: String,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    shape: Shape,
    about: String,
}

/// A type in words, with the schema that it names.
#[derive(Default)]
struct Shape {
    words: String,
    link: Option<String>,
}

pub fn render(document: &Value) -> String {
    let methods = members(&document["paths"])
        .flat_map(|(path, methods)| members(methods).map(move |(method, body)| operation(method, path, body)));
    let page = Page {
        operations: methods.collect(),
        problems: Kind::ALL.map(Kind::describe).into(),
        schemas: members(&document["components"]["schemas"]).map(|(name, body)| schema(name, body)).collect(),
    };
    page.render().expect("the template cannot fail")
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn operation(method: &str, path: &str, body: &Value) -> Section {
    let content = |holder: &Value| match members(&holder["content"]).next() {
        Some((_, content)) if content["schema"].is_object() => shape(&content["schema"]),
        Some((media_type, _)) => Shape { words: media_type.clone(), link: None },
        None => Shape::default(),
    };
    let parameters = items(&body["parameters"]).filter(|parameter| parameter["in"] != "path").map(|parameter| Row {
        name: format!("{}{}", if parameter["in"] == "query" { "?" } else { "" }, text(&parameter["name"])),
        shape: shape(&parameter["schema"]),
        about: text(&parameter["description"]),
    });
    let role = Row {
        name: "least role".to_owned(),
        shape: Shape { words: text(&body[ROLE]), link: Some("Role".to_owned()) },
        about: String::new(),
    };
    let request = body.get("requestBody").map(|request| Row {
        name: "body".to_owned(),
        shape: content(request),
        about: String::new(),
    });
    let replies = members(&body["responses"]).filter(|(status, _)| status.starts_with('2') || *status == "409");
    let replies = replies.map(|(status, reply)| Row {
        name: format!("→ {status}"),
        shape: content(reply),
        about: text(&reply["description"]),
    });
    Section {
        anchor: text(&body["operationId"]),
        title: format!("{} {path}", method.to_uppercase()),
        summary: text(&body["summary"]),
        details: text(&body["description"]),
        rows: [role].into_iter().chain(parameters).chain(request).chain(replies).collect(),
    }
}

fn schema(name: &str, body: &Value) -> Section {
    let mut rows = fields(body);
    for choice in items(&body["oneOf"]).chain(body.get("enum").map(|_| body)) {
        let about = text(&choice["description"]);
        match choice.get("properties") {
            Some(_) => rows.extend(
                fields(choice)
                    .into_iter()
                    .map(|row| if row.name == "type" { Row { about: about.clone(), ..row } } else { row }),
            ),
            None => rows.push(Row {
                name: String::new(),
                shape: shape(choice),
                about: if choice == body { String::new() } else { about },
            }),
        }
    }
    Section {
        anchor: name.to_owned(),
        title: name.to_owned(),
        summary: String::new(),
        details: text(&body["description"]),
        rows,
    }
}

fn fields(object: &Value) -> Vec<Row> {
    members(&object["properties"])
        .map(|(name, field)| Row { name: name.clone(), shape: shape(field), about: text(&field["description"]) })
        .collect()
}

fn shape(schema: &Value) -> Shape {
    let around = |inner: &Value, before: &str, after: &str| {
        let Shape { words, link } = shape(inner);
        Shape { words: format!("{before}{words}{after}"), link }
    };
    let plain = |words: Vec<String>| Shape { words: words.join(" or "), link: None };
    if let Some(name) = schema["$ref"].as_str().and_then(|target| target.strip_prefix(SCHEMAS)) {
        Shape { words: name.to_owned(), link: Some(name.to_owned()) }
    } else if let Some(first) = schema["anyOf"].get(0) {
        around(first, "", " or null")
    } else if let Some(item) = schema.get("items") {
        around(item, "list of ", "")
    } else if schema.get("const").is_some() || schema.get("enum").is_some() {
        plain(schema.get("const").into_iter().chain(items(&schema["enum"])).map(Value::to_string).collect())
    } else {
        plain(
            schema["type"]
                .as_array()
                .map_or_else(|| vec![text(&schema["type"])], |types| types.iter().map(text).collect()),
        )
    }
}
