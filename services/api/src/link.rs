//! The page behind a one-time link. Mail scanners and chat previews fetch every link, so a GET only shows; a POST decides.

use std::sync::Arc;

use askama::Template;
use assay_client::NatsClient;
use assay_contracts::budget::Limit;
use assay_contracts::oversight::{ApprovalRequest, Pause, Pending};
use assay_contracts::request::Action;
use assay_contracts::{Digest, TenantId};
use axum::extract::rejection::{FormRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Form, Router};
use serde::Deserialize;

use crate::App;
use crate::auth::Caller;
use crate::problem::{ApiError, Kind, Reply};
use crate::routes::{approvals, decisions, files};

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

/// A token looks like a digest.
type Address = Result<Path<(TenantId, Digest)>, PathRejection>;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/decide/{tenant}/{token}", get(show).post(spend))
        .route("/decide/{tenant}/{token}/draft", get(draft))
        .layer(axum::middleware::map_response(keep_private))
}

async fn keep_private(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.insert("x-robots-tag", HeaderValue::from_static("noindex"));
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    response
}

#[derive(Template, Default)]
#[template(path = "link.html")]
struct Page {
    title: String,
    /// What happened, or went wrong.
    message: Option<String>,
    form: Option<Asking>,
}

struct Asking {
    request: ApprovalRequest,
    person: String,
    path: String,
    /// The question's options that this person may choose.
    options: Vec<String>,
    is_report: bool,
}

#[derive(Deserialize)]
struct Choice {
    decision: Verb,
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Approve,
    Reject,
    Answer,
}

/// A live link, with its person's role as it is now.
struct Link {
    caller: Caller,
    request: Pending,
    hash: Digest,
    path: String,
}

impl Link {
    async fn follow(app: &Arc<App>, address: Address) -> Reply<Self> {
        let cut_short = |_| Kind::NotFound.because("this is not a whole link; copy all of it from the message");
        let Path((tenant, token)) = address.map_err(cut_short)?;
        let hash = Digest::of(token.as_str());
        let nats = NatsClient::new(app.api.bus.clone(), app.api.store.tenant(&tenant));
        let (person, request) = nats.follow_link(hash.clone()).await?;
        let caller = Caller::for_user(app, &tenant, &person, None).await;
        let caller = caller.map_err(|error| match error.kind {
            Kind::Unauthenticated => Kind::Forbidden.because("the user that this link was sent to is disabled"),
            _ => error,
        })?;
        Ok(Self { caller, request, hash, path: format!("/decide/{tenant}/{token}") })
    }

    async fn page(&self) -> Reply<Page> {
        let request = approvals::request(&self.caller, &self.request.run).await?;
        let request = request.filter(|request| request.pending.subject == self.request.subject);
        let request = request.ok_or_else(|| Kind::Conflict.because("the run is not waiting for this just now"))?;
        let mut options = request.question.clone().map(|question| question.options).unwrap_or_default();
        if request.pending.pause == Some(Pause::Overspend) && request.cannot_approve.is_some() {
            options.retain(|option| Limit::parse(option).is_none());
        }
        let title = match request.pending.pause {
            None => "Answer a question".to_owned(),
            Some(Pause::Overspend) => "Decide on a budget".to_owned(),
            Some(pause) => format!("Review the {pause}"),
        };
        let (person, is_report) = (self.caller.identity.name.clone(), request.pending.pause == Some(Pause::Report));
        Ok(Page {
            title,
            message: None,
            form: Some(Asking { request, person, path: self.path.clone(), options, is_report }),
        })
    }
}

async fn show(State(app): State<Arc<App>>, address: Address) -> Response {
    match async { Link::follow(&app, address).await?.page().await }.await {
        Ok(page) => render(StatusCode::OK, &page),
        Err(error) => refuse(&error, None),
    }
}

async fn draft(State(app): State<Arc<App>>, address: Address) -> Response {
    let served = async {
        let Link { caller, request, .. } = Link::follow(&app, address).await?;
        let run = caller.client().run(&request.run).await?;
        if run.waiting_on != Some(request.subject) {
            return Err(Kind::Conflict.because("the run is not waiting for this just now"));
        }
        files::named(&caller, &caller.client().deliverables(&run).await?, "report.html").await
    };
    served.await.unwrap_or_else(|error| refuse(&error, None))
}

async fn spend(State(app): State<Arc<App>>, address: Address, form: Result<Form<Choice>, FormRejection>) -> Response {
    let link = match Link::follow(&app, address).await {
        Ok(link) => link,
        Err(error) => return refuse(&error, None),
    };
    let Pending { run, subject, pause, .. } = &link.request;
    let decided = async {
        let Form(Choice { decision, text }) = form.map_err(|_| Kind::Malformed.because("choose what to decide"))?;
        let (action, said) = match decision {
            Verb::Approve if *pause == Some(Pause::Report) => {
                (Action::Approve, "You signed the report, and it is being published")
            }
            Verb::Approve => (Action::Approve, "You approved, and the run goes on"),
            Verb::Answer => (Action::Answer { choice: text }, "You answered, and the run goes on"),
            Verb::Reject => {
                let reason = Some(text).filter(|reason| !reason.trim().is_empty());
                (Action::Reject { reason }, "You rejected it, and the run ends unpublished")
            }
        };
        decisions::decide_by_link(&link.caller, run, subject.clone(), action, false, Some(link.hash.clone())).await?;
        Reply::Ok(said)
    };
    match decided.await {
        Ok(said) => {
            let message = Some(format!("Your decision on run {run} is recorded. This link no longer works."));
            render(StatusCode::OK, &Page { title: said.to_owned(), message, form: None })
        }
        // A refused decision spends nothing, so the form is shown again.
        Err(error) => refuse(&error, link.page().await.ok()),
    }
}

fn refuse(error: &ApiError, page: Option<Page>) -> Response {
    let (first, rest) = error.detail.split_at(error.detail.chars().next().map_or(0, char::len_utf8));
    let advice = if page.is_none() { " Sign in to see what waits for you." } else { "" };
    let message = Some(format!("{}{rest}.{advice}", first.to_uppercase()));
    let page = page.unwrap_or_else(|| Page { title: "This link cannot be used".to_owned(), ..Page::default() });
    let status = StatusCode::from_u16(error.kind.describe().status).unwrap_or(StatusCode::BAD_REQUEST);
    render(status, &Page { message, ..page })
}

fn render(status: StatusCode, page: &Page) -> Response {
    match page.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(error) => ApiError::from(error).into_response(),
    }
}
