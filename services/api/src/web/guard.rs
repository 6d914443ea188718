//! What every page gets: the check on where a form came from, the browser's policy, and its errors as pages.

use std::sync::Arc;

use askama::Template;
use assay_contracts::api::Problem;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Frame, Page, Section, Visitor, cookies, render, sign_in, words};
use crate::App;
use crate::problem::{ApiError, Kind, MEDIA_TYPE};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const LONGEST_PROBLEM: usize = 1 << 20;

#[derive(Template)]
#[template(path = "web/error.html")]
struct ErrorPage {
    frame: Frame,
    cause: String,
    advice: &'static str,
    /// The page itself, if asking for it again could help.
    again: Option<String>,
}

impl ApiError {
    /// What to say above a form that its sender can mend. Any other error stays one.
    pub fn mendable(self) -> Page<String> {
        match self.kind {
            Kind::Invalid | Kind::Conflict | Kind::OverQuota | Kind::TooLarge => Ok(words::sentence(&self.detail)),
            _ => Err(self),
        }
    }
}

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (headers, is_reading) = (request.headers().clone(), matches!(*request.method(), Method::GET | Method::HEAD));
    let address = request.uri().path_and_query().filter(|_| is_reading).map(ToString::to_string);
    let response = if is_reading || is_from_here(&headers) {
        next.run(request).await
    } else {
        Kind::Forbidden.because("this form was sent from another site, so nothing was changed").into_response()
    };
    finish(&app, &headers, address, response).await
}

pub async fn not_found(app: &Arc<App>, headers: &HeaderMap) -> Response {
    finish(app, headers, None, Kind::NotFound.because("there is no page at this address").into_response()).await
}

/// A request that says nothing of its origin is no browser's, and so carries nobody else's cookie.
fn is_from_here(headers: &HeaderMap) -> bool {
    match (cookies::text(headers, "sec-fetch-site"), cookies::text(headers, "origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").is_some_and(|(_, host)| Some(host) == cookies::text(headers, "host"))
        }
        (None, None) => true,
    }
}

async fn finish(app: &Arc<App>, headers: &HeaderMap, address: Option<String>, mut response: Response) -> Response {
    if response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == MEDIA_TYPE) {
        response = explain(app, headers, address, response).await.into_response();
    }
    let headers = response.headers_mut();
    // A report or a download brings its own.
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    response
}

async fn explain(app: &Arc<App>, headers: &HeaderMap, address: Option<String>, problem: Response) -> Page {
    let status = problem.status();
    if status == StatusCode::UNAUTHORIZED {
        return Ok(sign_in::first(address.as_deref()));
    }
    let problem: Problem = serde_json::from_slice(&axum::body::to_bytes(problem.into_body(), LONGEST_PROBLEM).await?)?;
    let (title, advice) = match status.as_u16() {
        403 => ("That is not allowed", ""),
        404 | 405 => {
            ("There is nothing here", "Check the address. It may also have been deleted, or be another team's.")
        }
        409 => ("That cannot be done now", "Someone else may have acted first. Go back and reload the page."),
        410 => ("This was deleted", "It cannot be brought back."),
        429 => ("Too many requests", "Wait a moment, then try again."),
        500.. => (
            "Assay cannot do that just now",
            "Nothing is lost. Try again, and tell whoever runs the server if it lasts.",
        ),
        _ => ("That could not be used", "Go back, correct it and send it again."),
    };
    let frame = match Visitor::of(app, headers).await {
        Ok(visitor) => visitor.plain_frame(Section::Other, title),
        Err(_) => Frame::signed_out(title),
    };
    let again = address.filter(|_| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS);
    let page = ErrorPage { frame, cause: words::sentence(&problem.detail), advice, again };
    Ok((status, render(&page)?).into_response())
}
