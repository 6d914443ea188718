//! Errors as RFC 9457 problems.

use std::time::Duration;

use assay_client::Refusal;
use assay_contracts::api::Problem;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::reference;

pub const MEDIA_TYPE: &str = "application/problem+json";

pub type Reply<T> = Result<T, ApiError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Malformed,
    Unauthenticated,
    Forbidden,
    OverQuota,
    NotFound,
    MethodNotAllowed,
    Conflict,
    Gone,
    TooLarge,
    Invalid,
    KeyReused,
    RateLimited,
    Unavailable,
}

pub struct Description {
    pub status: u16,
    pub name: &'static str,
    pub title: &'static str,
}

impl Kind {
    pub const ALL: [Self; 13] = [
        Self::Malformed,
        Self::Unauthenticated,
        Self::Forbidden,
        Self::OverQuota,
        Self::NotFound,
        Self::MethodNotAllowed,
        Self::Conflict,
        Self::Gone,
        Self::TooLarge,
        Self::Invalid,
        Self::KeyReused,
        Self::RateLimited,
        Self::Unavailable,
    ];

    pub fn describe(self) -> Description {
        let (status, name, title) = match self {
            Self::Malformed => (400, "malformed", "The request cannot be read"),
            Self::Unauthenticated => (401, "unauthenticated", "The API key is missing, unknown or revoked"),
            Self::Forbidden => (403, "forbidden", "Your role does not allow this"),
            Self::OverQuota => (403, "over-quota", "A quota of the tenant is used up"),
            Self::NotFound => (404, "not-found", "There is no such thing in your tenant"),
            Self::MethodNotAllowed => (405, "method-not-allowed", "The route does not take this method"),
            Self::Conflict => (409, "conflict", "It is not in a state that allows this"),
            Self::Gone => (410, "gone", "It has been erased"),
            Self::TooLarge => (413, "too-large", "The body is past the size limit"),
            Self::Invalid => (422, "invalid", "A value cannot be used"),
            Self::KeyReused => (422, "idempotency-key-reused", "The Idempotency-Key was used for another request"),
            Self::RateLimited => (429, "rate-limited", "Too many requests; wait for Retry-After seconds"),
            Self::Unavailable => (503, "unavailable", "A service is down; the request is safe to send again"),
        };
        Description { status, name, title }
    }

    pub fn because(self, detail: impl Into<String>) -> ApiError {
        ApiError { kind: self, detail: detail.into(), retry_after: None, cause: None }
    }
}

#[derive(Debug)]
pub struct ApiError {
    pub kind: Kind,
    pub detail: String,
    retry_after: Option<Duration>,
    /// Never sent to a client.
    cause: Option<anyhow::Error>,
}

impl ApiError {
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// For a command that called a route's function itself.
    pub fn into_error(self) -> anyhow::Error {
        self.cause.unwrap_or_else(|| Refusal::Invalid(self.detail).into())
    }
}

/// A refusal is the client's to read. Anything else is for the log, because it may name hosts and paths.
impl<E: Into<anyhow::Error>> From<E> for ApiError {
    fn from(error: E) -> Self {
        let error = error.into();
        let problem = match error.downcast_ref() {
            Some(Refusal::Invalid(why)) => Kind::Invalid.because(why),
            Some(Refusal::NotFound(why)) => Kind::NotFound.because(why),
            Some(Refusal::Conflict(why)) => Kind::Conflict.because(why),
            Some(Refusal::Forbidden(why)) => Kind::Forbidden.because(why),
            Some(Refusal::OverQuota(why)) => Kind::OverQuota.because(why),
            Some(Refusal::Busy(why)) => Kind::RateLimited.because(why).retry_after(Duration::from_secs(5)),
            Some(Refusal::Gone(why)) => Kind::Gone.because(why),
            None => {
                tracing::error!("a request failed: {error:#}");
                let cause = if assay_bus::is_disk_full(&error) {
                    "the server's disk is full"
                } else {
                    "the server could not finish the request"
                };
                Kind::Unavailable.because(format!("{cause}; its log has more")).retry_after(Duration::from_secs(2))
            }
        };
        Self { cause: Some(error), ..problem }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Description { status, name, title } = self.kind.describe();
        let problem = Problem {
            kind: format!("{}#{name}", reference::PATH),
            title: title.to_owned(),
            status,
            detail: self.detail,
        };
        let status = StatusCode::from_u16(status).expect("a valid status");
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], serde_json::json!(problem).to_string()).into_response();
        if let Some(wait) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil().max(1.0) as u64).into());
        }
        if self.kind == Kind::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
