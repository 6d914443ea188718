//! A tenant's tools. An analyst publishes one, and an admin lets agents use it.

use std::time::Duration;

use assay_bus::now;
use assay_contracts::api::Page;
use assay_contracts::envelope::Context;
use assay_contracts::team::Role;
use assay_contracts::tool::{NewTool, Tool};
use assay_db::hold;
use assay_knowledge::tools::Tools;
use axum::Json;
use axum::http::StatusCode;
use serde_json::json;

use super::memories::Search;
use crate::auth::Caller;
use crate::extract::{Document, Ids, Paging, Parameters};
use crate::openapi::{Operation, Routes};
use crate::problem::{Kind, Reply};

const EXAMPLES_PATIENCE: Duration = Duration::from_secs(15 * 60);

pub fn routes(routes: Routes) -> Routes {
    const ALL: &str = "/v1/tools";
    const ONE: &str = "/v1/tools/{tool}";
    let publishing = "Publish a version of a tool. Its examples are run in the sandbox first, and each must hold.";
    let enabling = "Let agents call this version, in place of any other. It also ends a bypass.";
    let manifest = json!({
        "name": "add-vat", "version": "1.0.0", "description": "Adds the standard rate of VAT to a net amount.",
        "input_schema": {"type": "object", "properties": {"net": {"type": "number"}}, "required": ["net"]},
        "output_schema": {"type": "number"},
        "examples": [{"arguments": {"net": 100}, "returns": 120}],
    });
    let switch =
        |path, id, description| Operation::post(Role::Admin, path, id, description).gives::<Tool>(200, "The tool");
    routes
        .add(
            Operation::get(Role::Viewer, ALL, "listTools", "List every version of every tool, with its meter.")
                .query::<Search>()
                .gives::<Page<Tool>>(200, "One page"),
            async |caller: Caller, Parameters(Search { words, cursor, limit }): Parameters<Search>| {
                Paging { cursor, limit }.after(list(&caller, words.as_deref()).await?, |tool| tool.id.clone()).map(Json)
            },
        )
        .add(
            Operation::post(Role::Analyst, ALL, "publishTool", publishing)
                .takes::<NewTool>()
                .example(
                    json!({"manifest": manifest, "code": "def run(arguments):\n    return arguments['net'] * 1.2\n"}),
                )
                .gives::<Tool>(201, "The tool, not yet enabled")
                .may(Kind::Conflict)
                .may(Kind::OverQuota),
            async |caller: Caller, Document(new): Document<NewTool>| {
                Reply::Ok((StatusCode::CREATED, Json(publish(&caller, &new).await?)))
            },
        )
        .add(
            Operation::get(Role::Viewer, ONE, "getTool", "Fetch a tool, as `NAME@VERSION`.")
                .gives::<Tool>(200, "The tool"),
            async |caller: Caller, Ids(id): Ids<String>| get(&caller, &id).await.map(Json),
        )
        .add(
            Operation::delete(Role::Admin, ONE, "removeTool", "Remove a version of a tool.")
                .gives::<Tool>(200, "What it was"),
            async |caller: Caller, Ids(id): Ids<String>| remove(&caller, &id).await.map(Json),
        )
        .add(switch("/v1/tools/{tool}/enable", "enableTool", enabling), async |caller: Caller, Ids(id): Ids<String>| {
            set_enabled(&caller, &id, true).await.map(Json)
        })
        .add(
            switch("/v1/tools/{tool}/disable", "disableTool", "Take a tool away from agents."),
            async |caller: Caller, Ids(id): Ids<String>| set_enabled(&caller, &id, false).await.map(Json),
        )
}

fn of(caller: &Caller) -> Tools<'_> {
    Tools { database: caller.database(), tenant: caller.tenant(), now: now() }
}

pub async fn list(caller: &Caller, words: Option<&str>) -> Reply<Vec<Tool>> {
    Ok(of(caller).list(words).await?)
}

pub async fn get(caller: &Caller, id: &str) -> Reply<Tool> {
    Ok(of(caller).get(id).await?)
}

pub async fn publish(caller: &Caller, new: &NewTool) -> Reply<Tool> {
    caller.require(Role::Analyst)?;
    let (tools, id, deadline) = (of(caller), hold::passing_id(), Some(now() + EXAMPLES_PATIENCE.as_millis() as i64));
    let context = Context { deadline, ..Context::outside_stage(caller.tenant().clone(), id.clone()) };
    let bench = assay_knowledge::tools::bench(&caller.app.api.bus, &caller.artifacts, context);
    let publishing = Box::pin(tools.publish(&bench, new, &caller.identity.name));
    Ok(hold::named(caller.database(), caller.tenant(), &id, publishing).await??)
}

pub async fn set_enabled(caller: &Caller, id: &str, is_enabled: bool) -> Reply<Tool> {
    caller.require(Role::Admin)?;
    Ok(of(caller).set_enabled(id, is_enabled, &caller.identity.name).await?)
}

pub async fn remove(caller: &Caller, id: &str) -> Reply<Tool> {
    caller.require(Role::Admin)?;
    Ok(of(caller).remove(id, &caller.identity.name).await?)
}
