//! The team's tools: their code, their meters, and an admin's switch.

use std::sync::Arc;

use askama::Template;
use assay_contracts::team::Role;
use assay_contracts::tool::{Tool, ToolState};
use assay_contracts::wording::counted;
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use serde::Deserialize;

use super::{Frame, Page, Posted, Section, Visitor, render, words};
use crate::App;
use crate::routes::tools;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/tools", get(show).post(switch))
}

#[derive(Template)]
#[template(path = "web/tools.html")]
struct ToolsPage {
    frame: Frame,
    lines: Vec<Line>,
    may_switch: bool,
}

struct Line {
    tool: Tool,
    meter: String,
    manifest: String,
}

#[derive(Deserialize)]
struct Sent {
    tool: String,
    enabled: bool,
}

async fn show(visitor: Visitor) -> Page {
    let line = |tool: Tool| Line {
        meter: format!(
            "This month: {}, {} failed, {} refused",
            counted(tool.meter.calls, "call"),
            tool.meter.failures,
            tool.meter.refusals
        ),
        manifest: format!("{:#}", serde_json::json!(tool.manifest)),
        tool,
    };
    let lines = tools::list(&visitor.caller, None).await?.into_iter().map(line).collect();
    render(&ToolsPage {
        frame: visitor.frame(Section::Tools, "Tools").await,
        lines,
        may_switch: visitor.may(Role::Admin),
    })
}

async fn switch(Posted(visitor, sent): Posted<Sent>) -> Page {
    tools::set_enabled(&visitor.caller, &sent.tool, sent.enabled).await?;
    Ok(Redirect::to("/tools").into_response())
}
