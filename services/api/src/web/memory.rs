//! What Assay remembers for the visitor and their team.

use std::sync::Arc;

use askama::Template;
use assay_contracts::memory::{
    Importance, Memory, MemoryChange, MemoryKind, MemoryScope, NewMemory, SavedMemory, TurnOf,
};
use assay_contracts::team::Role;
use assay_contracts::{MemoryId, RunId};
use axum::Router;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use serde::Deserialize;

use super::form::Choice;
use super::{Frame, Page, Posted, Section, Visitor, render_form, words};
use crate::App;
use crate::auth::Caller;
use crate::problem::Kind;
use crate::routes::memories;

pub fn routes() -> Router<Arc<App>> {
    let page = async |visitor: Visitor| show(&visitor, Sent::default(), Ok(Vec::new())).await;
    Router::new().route("/memory", get(page).post(act))
}

#[derive(Template)]
#[template(path = "web/memory.html")]
struct MemoryPage {
    frame: Frame,
    lines: Vec<Line>,
    /// None if the visitor may add nothing.
    new: Option<Fields>,
    evicted: Vec<String>,
    fault: Option<String>,
}

struct Line {
    memory: Memory,
    kind: &'static str,
    words: String,
    /// None if the visitor may not change it.
    fields: Option<Fields>,
    was_refused: bool,
}

struct Fields {
    text: String,
    sql: Option<String>,
    scopes: Vec<Choice>,
    importances: Vec<Choice>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sent {
    action: String,
    id: Option<MemoryId>,
    text: String,
    sql: Option<String>,
    scope: MemoryScope,
    importance: Importance,
    conversation: Option<RunId>,
    turn: u32,
}

impl Fields {
    fn of(text: &str, sql: &Option<String>, scope: MemoryScope, importance: Importance) -> Self {
        let scopes = [(MemoryScope::Personal, "personal", "Only me"), (MemoryScope::Team, "team", "The whole team")];
        let importances = [
            (Importance::Low, "low", "Low"),
            (Importance::Normal, "normal", "Normal"),
            (Importance::High, "high", "High"),
            (Importance::Pinned, "pinned", "Pinned: never fades"),
        ];
        Self {
            text: text.to_owned(),
            sql: sql.clone(),
            scopes: scopes.map(|(own, value, words)| Choice::new(value, words, own == scope)).into(),
            importances: importances.map(|(own, value, words)| Choice::new(value, words, own == importance)).into(),
        }
    }
}

async fn show(visitor: &Visitor, sent: Sent, outcome: Result<Vec<Memory>, String>) -> Page {
    let as_sent = || Fields::of(&sent.text, &sent.sql, sent.scope, sent.importance);
    let line = |memory: Memory| {
        let was_refused = sent.action == "save" && sent.id.as_ref() == Some(&memory.id);
        let as_stored = || Fields::of(&memory.text, &memory.sql, memory.scope, memory.importance);
        Line {
            kind: match memory.kind {
                MemoryKind::Definition => "Definition",
                MemoryKind::Correction => "Correction",
                MemoryKind::Query => "Approved query",
            },
            words: words::capital(&memory.words()),
            fields: memories::may_change(&visitor.caller, &memory)
                .then(|| if was_refused { as_sent() } else { as_stored() }),
            was_refused,
            memory,
        }
    };
    let blank = || Fields::of("", &None, MemoryScope::default(), Importance::default());
    let page = MemoryPage {
        frame: visitor.frame(Section::Memory, "Memory").await,
        lines: memories::list(&visitor.caller, None).await?.into_iter().map(line).collect(),
        new: visitor.may(Role::Analyst).then(|| if sent.action == "add" { as_sent() } else { blank() }),
        evicted: outcome.iter().flatten().map(Memory::words).collect(),
        fault: outcome.err(),
    };
    render_form(&page, page.fault.is_some())
}

async fn act(Posted(visitor, sent): Posted<Sent>) -> Page {
    visitor.must(Role::Analyst)?;
    match carry_out(&visitor.caller, &sent).await {
        Ok(Some(SavedMemory { evicted, .. })) if !evicted.is_empty() => {
            show(&visitor, Sent::default(), Ok(evicted)).await
        }
        Ok(_) => Ok(Redirect::to("/memory").into_response()),
        Err(refusal) => show(&visitor, sent, Err(refusal.mendable()?)).await,
    }
}

async fn carry_out(caller: &Caller, sent: &Sent) -> Page<Option<SavedMemory>> {
    let (text, scope, importance) = (sent.text.clone(), sent.scope, sent.importance);
    match (sent.action.as_str(), &sent.id) {
        ("add" | "approve", None) => {
            let turn = sent.conversation.clone().map(|conversation| TurnOf { conversation, number: sent.turn });
            memories::add(caller, NewMemory { text, scope, importance, turn, ..NewMemory::default() }).await.map(Some)
        }
        ("save", Some(id)) => {
            let change = MemoryChange {
                text: Some(text),
                sql: sent.sql.clone(),
                scope: Some(scope),
                importance: Some(importance),
            };
            memories::change(caller, id, &change).await.map(Some)
        }
        ("erase", Some(id)) => memories::erase(caller, id).await.map(|_| None),
        _ => Err(Kind::Malformed.because("the form does not say what to do")),
    }
}
