//! What waits for a person.

use std::sync::Arc;

use askama::Template;
use assay_bus::now;
use assay_contracts::RunId;
use assay_contracts::oversight::InboxItem;
use assay_contracts::team::Role;
use axum::Router;
use axum::routing::get;
use serde::Deserialize;

use super::words::{self, Markup};
use super::{Asked, Frame, Page, Section, Visitor, names, render};
use crate::App;
use crate::extract::Limit;
use crate::routes::approvals;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/inbox", get(show))
}

#[derive(Template)]
#[template(path = "web/inbox.html")]
struct InboxPage {
    frame: Frame,
    lines: Vec<Line>,
    next: Option<String>,
}

struct Line {
    run: RunId,
    request: &'static str,
    goal: String,
    file: String,
    started_by: Option<String>,
    opened: Markup,
    expires: Option<Markup>,
    is_overdue: bool,
    holder: Option<String>,
}

#[derive(Deserialize)]
struct After {
    after: Option<String>,
}

async fn show(visitor: Visitor, Asked(After { after }): Asked<After>) -> Page {
    let waiting = approvals::inbox(&visitor.caller, after, Limit::default()).await?;
    let line = |InboxItem { pending, goal, file, started_by }| Line {
        run: pending.run,
        request: names::request(pending.pause),
        goal: words::clipped(&goal, 140),
        file,
        started_by,
        opened: words::when(pending.opened_at),
        expires: pending.escalated_at.and(pending.expires_at).map(words::when),
        is_overdue: pending.escalated_at.is_some(),
        holder: pending.lease.filter(|lease| lease.is_live(now())).map(|lease| lease.holder),
    };
    render(&InboxPage {
        frame: visitor.frame(Section::Inbox, "Inbox").await,
        lines: waiting.items.into_iter().map(line).collect(),
        next: waiting.next_cursor.map(|cursor| words::address("/inbox", &[("after", &cursor)])),
    })
}

/// How many requests wait, for someone who can act on any.
pub async fn count(visitor: &Visitor) -> Page<Option<String>> {
    if !visitor.may(Role::Analyst) {
        return Ok(None);
    }
    let waiting = approvals::inbox(&visitor.caller, None, Limit(9)).await?;
    let more = if waiting.next_cursor.is_some() { "+" } else { "" };
    Ok((!waiting.items.is_empty()).then(|| format!("{}{more}", waiting.items.len())))
}
