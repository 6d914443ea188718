//! What surrounds every page: its title, the navigation, and who is signed in.

use std::time::Duration;

use askama::Template;
use assay_contracts::Digest;
use assay_contracts::api::Identity;
use assay_contracts::team::Role;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};
use tokio::time::timeout;

use super::visitor::TOKEN_FIELD;
use super::words::Markup;
use super::{Page, Visitor, inbox};
use crate::routes::quotas;

const EXTRAS_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Home,
    Ask,
    Inbox,
    Memory,
    Tools,
    Usage,
    Team,
    Other,
}

/// Each with the least role that is offered it.
const NAVIGATION: &[(Section, &str, &str, Role)] = &[
    (Section::Home, "Home", "/", Role::Viewer),
    (Section::Ask, "Ask", "/ask", Role::Viewer),
    (Section::Inbox, "Inbox", "/inbox", Role::Viewer),
    (Section::Memory, "Memory", "/memory", Role::Viewer),
    (Section::Tools, "Tools", "/tools", Role::Viewer),
    (Section::Usage, "Usage", "/usage", Role::Viewer),
    (Section::Team, "Team", "/team", Role::Admin),
];

pub struct Frame {
    pub title: String,
    pub links: Vec<Link>,
    pub identity: Option<Identity>,
    /// About quotas.
    pub warnings: Vec<String>,
    pub is_refreshing: bool,
    token: Option<Digest>,
}

pub struct Link {
    pub words: String,
    pub address: String,
    pub is_current: bool,
    /// How many things wait behind it.
    pub count: Option<String>,
}

impl Link {
    pub fn new(words: impl Into<String>, address: impl Into<String>, is_current: bool) -> Self {
        Self { words: words.into(), address: address.into(), is_current, count: None }
    }
}

impl Frame {
    pub(super) fn signed_out(title: impl Into<String>) -> Self {
        let title = title.into();
        Self { title, links: Vec::new(), identity: None, warnings: Vec::new(), is_refreshing: false, token: None }
    }

    /// For a page that shows work in progress.
    pub fn refreshing(self) -> Self {
        Self { is_refreshing: true, ..self }
    }

    /// The hidden field that every posted form starts with.
    pub fn token(&self) -> Markup {
        let token = self.token.as_ref().map_or("", Digest::as_str);
        Markup(format!(r#"<input type="hidden" name="{TOKEN_FIELD}" value="{token}">"#))
    }
}

impl Visitor {
    pub async fn frame(&self, section: Section, title: impl Into<String>) -> Frame {
        let mut frame = self.plain_frame(section, title);
        // A page is still worth showing without these.
        let (waiting, quotas) =
            tokio::join!(timeout(EXTRAS_PATIENCE, inbox::count(self)), quotas::standing(&self.caller));
        if let Some(link) = frame.links.iter_mut().find(|link| link.address == "/inbox") {
            link.count = waiting.ok().and_then(Result::ok).flatten();
        }
        if self.may(Role::Analyst) && section != Section::Usage {
            frame.warnings = quotas.map(|quotas| quotas.warnings).unwrap_or_default();
        }
        frame
    }

    /// It asks no other service for anything.
    pub(super) fn plain_frame(&self, section: Section, title: impl Into<String>) -> Frame {
        let offered = NAVIGATION.iter().filter(|(.., role)| self.may(*role));
        Frame {
            links: offered.map(|(own, words, address, _)| Link::new(*words, *address, *own == section)).collect(),
            identity: Some(self.caller.identity.clone()),
            token: Some(self.token()),
            ..Frame::signed_out(title)
        }
    }
}

pub fn render(template: &impl Template) -> Page {
    Ok(Html(template.render()?).into_response())
}

/// For a page that may be showing a form again, with what was wrong.
pub fn render_form(template: &impl Template, was_refused: bool) -> Page {
    let status = if was_refused { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((status, render(template)?).into_response())
}
