//! Signing in, with a key or a one-time link, and out.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::visitor::Anonymous;
use super::{Asked, Frame, Holder, Ids, Page, Posted, Sessions, Visitor, cookies, render, render_form, words};
use crate::auth::Caller;
use crate::problem::Kind;
use crate::{App, Keys};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/sign-in", get(ask_for_key).post(with_key))
        .route("/sign-in/{secret}", get(offer_link).post(with_link))
        .route("/sign-out", post(sign_out))
}

#[derive(Template)]
#[template(path = "web/sign_in.html")]
struct SignInPage {
    frame: Frame,
    next: String,
    /// Whose link was opened.
    invited: Option<Holder>,
    fault: Option<&'static str>,
}

impl SignInPage {
    fn new(next: &str, fault: Option<&'static str>) -> Self {
        Self { frame: Frame::signed_out("Sign in"), next: on_this_site(next).to_owned(), invited: None, fault }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Credentials {
    key: String,
    next: String,
}

/// Sends someone to sign in, and then on to `address`.
pub fn first(address: Option<&str>) -> Response {
    let next = address.filter(|address| *address != "/");
    Redirect::to(&words::address("/sign-in", &[("next", next.unwrap_or_default())])).into_response()
}

/// A browser takes `//host` and `/\host` for another site.
fn on_this_site(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

async fn ask_for_key(Asked(asked): Asked<Credentials>) -> Page {
    render(&SignInPage::new(&asked.next, None))
}

async fn with_key(State(app): State<Arc<App>>, headers: HeaderMap, Anonymous(sent): Anonymous<Credentials>) -> Page {
    match Keys(&app.api.database).identify(sent.key.trim()).await? {
        Some(identity) => admit(&app, &headers, identity.into(), &sent.next).await,
        None => {
            let fault = "That key is unknown or no longer works. Paste the whole of it, or ask an admin for a link.";
            render_form(&SignInPage::new(&sent.next, Some(fault)), true)
        }
    }
}

/// Mail scanners and link previews fetch links, so a fetch spends nothing.
async fn offer_link(State(app): State<Arc<App>>, headers: HeaderMap, Ids(secret): Ids<String>) -> Page {
    match Sessions(&app.api.database).invited(&secret).await? {
        Some(holder) => render(&SignInPage { invited: Some(holder), ..SignInPage::new("/", None) }),
        None if Visitor::of(&app, &headers).await.is_ok() => Ok(Redirect::to("/").into_response()),
        None => dead_link(),
    }
}

async fn with_link(State(app): State<Arc<App>>, headers: HeaderMap, Ids(secret): Ids<String>) -> Page {
    let Some(holder) = Sessions(&app.api.database).spend(&secret).await? else { return dead_link() };
    match Caller::for_user(&app, &holder.tenant, &holder.user, holder.key.as_deref()).await {
        Err(refusal) if refusal.kind == Kind::Unauthenticated => dead_link(),
        _ => admit(&app, &headers, holder, "/").await,
    }
}

fn dead_link() -> Page {
    let fault = "This link has been used, or has expired. Sign in with your key, or ask an admin for a new link.";
    Ok((StatusCode::GONE, render(&SignInPage::new("/", Some(fault)))?).into_response())
}

async fn admit(app: &App, headers: &HeaderMap, holder: Holder, next: &str) -> Page {
    let sessions = Sessions(&app.api.database);
    if let Some(earlier) = cookies::secret(headers) {
        sessions.close(&earlier).await?;
    }
    let secret = sessions.open(holder).await?;
    Ok((cookies::set(headers, Some(secret)), Redirect::to(on_this_site(next))).into_response())
}

async fn sign_out(headers: HeaderMap, Posted(visitor, _): Posted<IgnoredAny>) -> Page {
    Sessions(visitor.caller.database()).close(&visitor.secret).await?;
    Ok((cookies::set(&headers, None), Redirect::to("/sign-in")).into_response())
}

#[cfg(test)]
mod tests {
    #[test]
    fn signing_in_leads_only_to_this_site() {
        assert_eq!(super::on_this_site("/runs/abc?step=2"), "/runs/abc?step=2");
        for next in ["", "runs", "//example.com", "/\\example.com", "/\t/example.com", "https://example.com"] {
            assert_eq!(super::on_this_site(next), "/", "{next}");
        }
    }
}
