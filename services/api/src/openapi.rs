//! Routes and their OpenAPI description, declared together so that neither can exist without the other.
//!
//! Each is declared with the least role that may call it, and [`Routes::add`] checks that before its handler runs.
//! The schemas come from `schemars`, which the contracts already derive.

use std::sync::Arc;

use assay_contracts::RunId;
use assay_contracts::api::Problem;
use assay_contracts::erasure::Erasable;
use assay_contracts::team::Role;
use assay_db::erasure::Subject;
use axum::Router;
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::routing::{MethodFilter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::auth::Caller;
use crate::problem::{self, Kind, Reply};
use crate::{App, idempotency};

pub const SCHEMAS: &str = "#/components/schemas/";
pub const ROLE: &str = "x-role";

type Describe = fn(&mut SchemaGenerator) -> Schema;

enum Content {
    Json(Describe),
    Bytes(&'static str),
    Nothing,
}

pub struct Operation {
    role: Role,
    method: (&'static str, MethodFilter),
    path: &'static str,
    id: &'static str,
    /// The first sentence is the summary.
    description: &'static str,
    query: Option<Describe>,
    headers: Vec<(&'static str, &'static str)>,
    body: Content,
    example: Option<Value>,
    replies: Vec<(u16, &'static str, Content)>,
    problems: Vec<Kind>,
}

impl Operation {
    pub fn get(role: Role, path: &'static str, id: &'static str, description: &'static str) -> Self {
        let mut problems = vec![Kind::Malformed, Kind::Unauthenticated, Kind::RateLimited, Kind::Unavailable];
        problems.extend((role > Role::Viewer).then_some(Kind::Forbidden));
        problems.extend([Kind::NotFound, Kind::Gone].into_iter().filter(|_| path.contains('{')));
        let method = ("get", MethodFilter::GET);
        Self {
            role,
            method,
            path,
            id,
            description,
            query: None,
            headers: Vec::new(),
            body: Content::Nothing,
            example: None,
            replies: Vec::new(),
            problems,
        }
    }

    pub fn post(role: Role, path: &'static str, id: &'static str, description: &'static str) -> Self {
        Self { method: ("post", MethodFilter::POST), ..Self::get(role, path, id, description) }
    }

    pub fn put(role: Role, path: &'static str, id: &'static str, description: &'static str) -> Self {
        Self { method: ("put", MethodFilter::PUT), ..Self::get(role, path, id, description) }
    }

    pub fn patch(role: Role, path: &'static str, id: &'static str, description: &'static str) -> Self {
        Self { method: ("patch", MethodFilter::PATCH), ..Self::get(role, path, id, description) }
    }

    pub fn delete(role: Role, path: &'static str, id: &'static str, description: &'static str) -> Self {
        Self { method: ("delete", MethodFilter::DELETE), ..Self::get(role, path, id, description) }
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

    /// A valid body. In its text, `{run}`, `{dataset}` and `{digest}` stand for ids.
    pub fn example(self, body: Value) -> Self {
        Self { example: Some(body), ..self }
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

    /// The last reply may also come as CSV.
    pub fn or_csv(mut self) -> Self {
        let (status, description, _) = self.replies.last().expect("a reply was declared");
        self.replies.push((*status, description, Content::Bytes("text/csv")));
        self
    }

    pub fn or_nothing(self, description: &'static str) -> Self {
        self.gives_nothing(description)
    }

    pub fn gives_nothing(mut self, description: &'static str) -> Self {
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
        let mut operation = json!({"operationId": self.id, "summary": summary, "description": details, ROLE: self.role, "parameters": self.parameters(schemas)});
        if let Some(content) = self.body.describe(schemas) {
            operation["requestBody"] = json!({"required": true, "content": content});
        }
        if let Some(example) = &self.example {
            operation["requestBody"]["content"]["application/json"]["example"] = example.clone();
        }
        for (status, description, content) in &self.replies {
            let reply = &mut operation["responses"][status.to_string()];
            reply["description"] = json!(description);
            for (media_type, about) in content.describe(schemas).iter().filter_map(Value::as_object).flatten() {
                reply["content"][media_type] = about.clone();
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
    pub(crate) fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = SCHEMAS.into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn add<T: 'static>(mut self, operation: Operation, handler: impl Handler<T, Arc<App>>) -> Self {
        self.paths[operation.path][operation.method.0] = operation.describe(&mut self.schemas);
        let role = operation.role;
        let guarded = move |State(app): State<Arc<App>>, mut request: Request| async move {
            let caller = Caller::for_bearer(&app, request.headers()).await?;
            caller.require(role)?;
            let id = request.uri().path().split('/').nth(3).and_then(|id| id.parse::<RunId>().ok());
            request.extensions_mut().insert(caller.clone());
            let response = handler.call(request, app).await;
            // Here, so that no service need know of tombstones for its routes to tell what is gone from what never was.
            if let Some(id) = id.filter(|_| response.status() == StatusCode::NOT_FOUND)
                && Subject::new(caller.tenant(), Erasable::Run, &id).tombstone(&**caller.database()).await?.is_some()
            {
                return Err(Kind::Gone.because(format!("{id} has been erased")));
            }
            Reply::Ok(response)
        };
        Self { router: self.router.route(operation.path, on(operation.method.1, guarded)), ..self }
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
