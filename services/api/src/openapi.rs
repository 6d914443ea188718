//! Routes and their OpenAPI description, declared together so that neither can exist without the other.
//!
//! The schemas come from `schemars`, which the contracts already derive.

use std::sync::Arc;

use assay_contracts::api::Problem;
use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::problem::{self, Kind};
use crate::{App, idempotency};

pub const SCHEMAS: &str = "#/components/schemas/";

type Describe = fn(&mut SchemaGenerator) -> Schema;

enum Content {
    Json(Describe),
    Bytes(&'static str),
    Nothing,
}

pub struct Operation {
    method: (&'static str, MethodFilter),
    path: &'static str,
    id: &'static str,
    /// The first sentence is the summary.
    description: &'static str,
    query: Option<Describe>,
    headers: Vec<(&'static str, &'static str)>,
    body: Content,
    replies: Vec<(u16, &'static str, Content)>,
    problems: Vec<Kind>,
}

impl Operation {
    pub fn get(path: &'static str, id: &'static str, description: &'static str) -> Self {
        let mut problems = vec![Kind::Malformed, Kind::Unauthenticated, Kind::RateLimited, Kind::Unavailable];
        problems.extend(path.contains('{').then_some(Kind::NotFound));
        let method = ("get", MethodFilter::GET);
        Self {
            method,
            path,
            id,
            description,
            query: None,
            headers: Vec::new(),
            body: Content::Nothing,
            replies: Vec::new(),
            problems,
        }
    }

    pub fn post(path: &'static str, id: &'static str, description: &'static str) -> Self {
        Self { method: ("post", MethodFilter::POST), ..Self::get(path, id, description) }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn header(mut self, name: &'static str, description: &'static str) -> Self {
        self.headers.push((name, description));
        self
    }

    pub fn idempotent(self) -> Self {
        self.header(
            idempotency::HEADER,
            "Sending the same request with the same key within 24 hours creates nothing new.",
        )
        .may(Kind::KeyReused)
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Content::Json(SchemaGenerator::subschema_for::<T>), ..self }.may(Kind::TooLarge).may(Kind::Invalid)
    }

    pub fn takes_a_file(self) -> Self {
        Self { body: Content::Bytes("application/octet-stream"), ..self }.may(Kind::TooLarge).may(Kind::Invalid)
    }

    pub fn gives<T: JsonSchema>(mut self, status: u16, description: &'static str) -> Self {
        self.replies.push((status, description, Content::Json(SchemaGenerator::subschema_for::<T>)));
        self
    }

    pub fn gives_bytes(mut self, media_type: &'static str, description: &'static str) -> Self {
        self.replies.push((200, description, Content::Bytes(media_type)));
        self
    }

    pub fn or_nothing(mut self, description: &'static str) -> Self {
        self.replies.push((204, description, Content::Nothing));
        self
    }

    pub fn may(mut self, problem: Kind) -> Self {
        self.problems.push(problem);
        self
    }

    fn describe(&self, schemas: &mut SchemaGenerator) -> Value {
        let (summary, details) =
            self.description.split_once(". ").unwrap_or((self.description.trim_end_matches('.'), ""));
        let mut operation = json!({"operationId": self.id, "summary": summary, "description": details, "parameters": self.parameters(schemas)});
        if let Some(content) = self.body.describe(schemas) {
            operation["requestBody"] = json!({"required": true, "content": content});
        }
        for (status, description, content) in &self.replies {
            let reply = &mut operation["responses"][status.to_string()];
            reply["description"] = json!(description);
            if let Some(content) = content.describe(schemas) {
                reply["content"] = content;
            }
        }
        for problem in Kind::ALL.into_iter().filter(|kind| self.problems.contains(kind)).map(Kind::describe) {
            let reply = &mut operation["responses"][problem.status.to_string()];
            let titles =
                reply["description"].as_str().into_iter().chain([problem.title]).collect::<Vec<_>>().join(". ");
            *reply = json!({"description": titles, "content": {problem::MEDIA_TYPE: {"schema": schemas.subschema_for::<Problem>()}}});
        }
        operation
    }

    fn parameters(&self, schemas: &mut SchemaGenerator) -> Vec<Value> {
        let in_path = self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<_> = in_path
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
            .collect();
        let query = self.query.map(|describe| describe(schemas).to_value()).unwrap_or_default();
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let description = schema["description"].as_str().unwrap_or_default();
            parameters.push(json!({"name": name, "in": "query", "required": required, "description": description, "schema": schema}));
        }
        for (name, description) in &self.headers {
            parameters
                .push(json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}}));
        }
        parameters
    }
}

impl Content {
    fn describe(&self, schemas: &mut SchemaGenerator) -> Option<Value> {
        match self {
            Self::Json(describe) => Some(json!({"application/json": {"schema": describe(schemas)}})),
            Self::Bytes(media_type) => Some(json!({*media_type: {}})),
            Self::Nothing => None,
        }
    }
}

pub struct Routes {
    router: Router<Arc<App>>,
    paths: Value,
    schemas: SchemaGenerator,
}

impl Routes {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = SCHEMAS.into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn add<T: 'static>(mut self, operation: Operation, handler: impl Handler<T, Arc<App>>) -> Self {
        self.paths[operation.path][operation.method.0] = operation.describe(&mut self.schemas);
        Self { router: self.router.route(operation.path, on(operation.method.1, handler)), ..self }
    }

    /// Describes a type that no JSON body names.
    pub fn mention<T: JsonSchema>(mut self) -> Self {
        self.schemas.subschema_for::<T>();
        self
    }

    pub fn finish(mut self) -> (Router<Arc<App>>, Value) {
        let mut schemas = self.schemas.take_definitions(true);
        schemas.sort_keys();
        let document = json!({
            "openapi": "3.1.0",
            "info": {"title": "Assay", "version": "1", "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"}},
            "security": [{"key": []}],
            "paths": self.paths,
            "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
        });
        (self.router, document)
    }
}
