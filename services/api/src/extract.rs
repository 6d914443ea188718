//! Reading a request's parts, with a problem for whatever is wrong.

use std::time::Duration;

use assay_contracts::api::Page;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use futures::StreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::problem::{ApiError, Kind, Reply};

const LONGEST_JSON: usize = 256 << 10;
/// How long a body may pause.
pub const BODY_SILENCE: Duration = Duration::from_secs(60);

/// A JSON body, whatever its declared type: `curl -d` calls it a form.
pub struct Document<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Document<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let (mut chunks, mut body) = (request.into_body().into_data_stream(), Vec::new());
        let cut_short = || Kind::Malformed.because("the body did not arrive whole");
        while let Some(chunk) = tokio::time::timeout(BODY_SILENCE, chunks.next()).await.map_err(|_| cut_short())? {
            body.extend_from_slice(&chunk.map_err(|_| cut_short())?);
            if body.len() > LONGEST_JSON {
                return Err(Kind::TooLarge.because(format!("a JSON body may have at most {LONGEST_JSON} bytes")));
            }
        }
        serde_json::from_slice(&body).map(Self).map_err(|error| {
            if error.is_data() {
                Kind::Invalid.because(error.to_string())
            } else {
                Kind::Malformed.because(format!("the body is not JSON: {error}"))
            }
        })
    }
}

/// An id that cannot be one names nothing.
pub struct Ids<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Ids<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let ids = Path::from_request_parts(parts, state).await;
        ids.map(|Path(ids)| Self(ids)).map_err(|rejection| Kind::NotFound.because(rejection.body_text()))
    }
}

pub struct Parameters<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(query)| Self(query))
            .map_err(|rejection| Kind::Malformed.because(rejection.body_text()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging<C> {
    /// The last page's `next_cursor`.
    pub cursor: Option<C>,
    #[serde(default)]
    pub limit: Limit,
}

impl Paging<String> {
    /// A page of a short list that is held whole.
    pub fn after<T>(&self, items: Vec<T>, id: impl Fn(&T) -> String) -> Reply<Page<T>> {
        let unknown = || Kind::Malformed.because("the cursor is not one that this list gave");
        let seen = match &self.cursor {
            Some(cursor) => 1 + items.iter().position(|item| id(item) == *cursor).ok_or_else(unknown)?,
            None => 0,
        };
        Ok(self.limit.page(items.into_iter().skip(seen), id))
    }
}

/// The most items on a page.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(inline, extend("minimum" = 1, "maximum" = 100, "default" = 50))]
pub struct Limit(pub u32);

impl Default for Limit {
    fn default() -> Self {
        Self(50)
    }
}

impl TryFrom<u32> for Limit {
    type Error = &'static str;

    fn try_from(limit: u32) -> Result<Self, Self::Error> {
        if (1..=100).contains(&limit) { Ok(Self(limit)) } else { Err("it must be from 1 to 100") }
    }
}

impl Limit {
    /// One more than fits, which tells whether there is another page.
    pub fn to_fetch(self) -> u32 {
        self.0 + 1
    }

    pub fn page<T>(self, fetched: impl IntoIterator<Item = T>, cursor_of: impl Fn(&T) -> String) -> Page<T> {
        let mut fetched = fetched.into_iter();
        let items: Vec<T> = fetched.by_ref().take(self.0 as usize).collect();
        Page { next_cursor: fetched.next().and(items.last()).map(cursor_of), items }
    }
}
