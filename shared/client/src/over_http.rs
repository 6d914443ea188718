//! The client interface over a server's HTTP API. Every request is safe to repeat, so each outlasts a restart.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use assay_artifacts::write_checked;
use assay_contracts::api::{
    AnswerRequest, ApproveRequest, ChangesRequest, CreateRun, Dataset, Identity, Page, Problem, RejectRequest,
};
use assay_contracts::approval::AuditEntry;
use assay_contracts::control::RunView;
use assay_contracts::lineage::LineageEntry;
use assay_contracts::notice::Notice;
use assay_contracts::request::{Action, NewRun, Response};
use assay_contracts::{Digest, MessageId, RunId};
use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::io::AsyncBufReadExt;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use crate::{Client, Refusal};

const PATIENCE: Duration = Duration::from_secs(90);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const FULL_PAGE: &str = "100";

pub struct HttpClient {
    http: reqwest::Client,
    /// With no slash at its end.
    base: String,
    /// How long a request is tried again.
    patience: Duration,
}

impl HttpClient {
    /// Fails at once if the server cannot be reached or the key is refused.
    pub async fn connect(server: &str, key: &str) -> Result<(Self, Identity)> {
        let url = Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url
            .ok_or_else(|| Refusal::Invalid(format!("{server:?} is not a server's address; write http://HOST:PORT")))?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", key.trim()))
            .map_err(|_| Refusal::Invalid("the API key holds a control character".to_owned()))?;
        bearer.set_sensitive(true);
        let http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .tcp_keepalive(Duration::from_secs(15))
            .build()?;
        let client = Self { http, base: url.as_str().trim_end_matches('/').to_owned(), patience: Duration::ZERO };
        let identity = client.json(|| client.get("me")).await?;
        Ok((Self { patience: PATIENCE, ..client }, identity))
    }

    pub(crate) fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}/v1/{path}", self.base))
    }

    pub(crate) fn post(&self, path: &str) -> RequestBuilder {
        self.http.post(format!("{}/v1/{path}", self.base))
    }

    /// Sends the request and reads its reply, again if either breaks off or the server asks for a pause.
    async fn exchange<T, F: Future<Output = Result<T>>>(
        &self,
        request: impl Fn() -> Result<RequestBuilder>,
        read: impl Fn(reqwest::Response) -> F,
    ) -> Result<T> {
        let (mut failing_since, mut patience) = (None, self.patience);
        loop {
            let (error, pause) = match request()?.send().await {
                Ok(response) if response.status().is_success() => match read(response).await {
                    Err(error) if broke_off(&error) => (error, RETRY_PAUSE),
                    outcome => return outcome,
                },
                Ok(response) => {
                    let (status, asked) = (response.status(), retry_after(response.headers()));
                    let error = self.refusal(response).await;
                    if !matches!(status.as_u16(), 429 | 502..=504) {
                        return Err(error);
                    }
                    // A rate limit is no sign of a wrong address, so it is always waited out.
                    if status == StatusCode::TOO_MANY_REQUESTS {
                        patience = PATIENCE;
                    }
                    (error, asked.unwrap_or(RETRY_PAUSE))
                }
                Err(error) => (
                    anyhow!("cannot reach the server at {}: {}", self.base, anyhow::Error::from(error).root_cause()),
                    RETRY_PAUSE,
                ),
            };
            if failing_since.get_or_insert_with(Instant::now).elapsed() + pause > patience {
                return Err(error);
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn refusal(&self, response: reqwest::Response) -> anyhow::Error {
        let status = response.status();
        let Ok(Problem { detail, kind, .. }) = response.json().await else {
            return anyhow!("{} answered {status}; is it an Assay server?", self.base);
        };
        match status.as_u16() {
            403 if kind.ends_with("#over-quota") => Refusal::OverQuota(detail).into(),
            403 => Refusal::Forbidden(detail).into(),
            410 => Refusal::Gone(detail).into(),
            429 => Refusal::Busy(detail).into(),
            404 => Refusal::NotFound(detail).into(),
            409 => Refusal::Conflict(detail).into(),
            400 | 401 | 413 | 422 => Refusal::Invalid(detail).into(),
            _ => anyhow!(detail),
        }
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, request: impl Fn() -> RequestBuilder) -> Result<T> {
        let body =
            self.exchange(|| Ok(request().timeout(PATIENCE)), async |response| Ok(response.bytes().await?)).await?;
        serde_json::from_slice(&body)
            .with_context(|| format!("cannot read the reply of {}; is it an Assay server?", self.base))
    }
}

/// For the routes that only a server has. A path starts after `/v1/`.
impl HttpClient {
    pub async fn read<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.json(|| self.get(path).query(query)).await
    }

    /// For a path that holds a person's text.
    pub async fn fetch<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        let url = self.url(path)?;
        self.json(|| self.http.get(url.clone())).await
    }

    /// The items that `words` find, or all.
    pub async fn search<T: DeserializeOwned + Send>(&self, path: &str, words: Option<&str>) -> Result<Vec<T>> {
        let (mut all, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let query = [("limit", Some(FULL_PAGE)), ("cursor", cursor.as_deref()), ("words", words)];
            let page: Page<T> = self.json(|| self.get(path).query(&query)).await?;
            all.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(all);
            }
        }
    }

    pub async fn list<T: DeserializeOwned + Send>(&self, path: &str) -> Result<Vec<T>> {
        self.search(path, None).await
    }

    /// Waits for as long as the server works on it.
    pub async fn write<T: DeserializeOwned>(&self, method: Method, path: &[&str], body: &impl Serialize) -> Result<T> {
        let url = self.url(path)?;
        let request = || Ok(self.http.request(method.clone(), url.clone()).json(body));
        self.exchange(request, async |response| Ok(response.json().await?)).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        self.delete_where(path, &()).await
    }

    pub async fn delete_where<T: DeserializeOwned>(&self, path: &[&str], query: &impl Serialize) -> Result<T> {
        let url = self.url(path)?;
        self.json(|| self.http.delete(url.clone()).query(query)).await
    }

    fn url(&self, path: &[&str]) -> Result<Url> {
        let mut url = Url::parse(&format!("{}/v1", self.base))?;
        url.path_segments_mut().map_err(|()| anyhow!("the server's address has no path"))?.extend(path);
        Ok(url)
    }
}

fn broke_off(error: &anyhow::Error) -> bool {
    let wraps_one = |error: &io::Error| error.get_ref().is_some_and(|inner| inner.is::<reqwest::Error>());
    error.is::<reqwest::Error>() || error.downcast_ref().is_some_and(wraps_one)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Some(Duration::from_secs(headers.get(RETRY_AFTER)?.to_str().ok()?.parse::<u32>().ok()?.into()))
}

fn reader(response: reqwest::Response) -> impl tokio::io::AsyncBufRead + Unpin + Send {
    StreamReader::new(Box::pin(response.bytes_stream().map_err(io::Error::other)))
}

#[async_trait]
impl Client for HttpClient {
    async fn upload(&self, file: &Path, name: &str) -> Result<Digest> {
        let is_begun = AtomicBool::new(false);
        let request = || {
            ensure!(
                file.is_file() || !is_begun.swap(true, Relaxed),
                "the upload failed, and a pipe cannot be read again"
            );
            let source = std::fs::File::open(file)?;
            let (about, request) = (source.metadata()?, self.post("datasets").query(&[("name", name)]));
            // With its length, a file that is too large is refused before it is sent.
            let request = if about.is_file() { request.header(CONTENT_LENGTH, about.len()) } else { request };
            Ok(request.body(reqwest::Body::wrap_stream(ReaderStream::with_capacity(
                tokio::fs::File::from_std(source),
                1 << 17,
            ))))
        };
        Ok(self.exchange(request, async |response| Ok(response.json::<Dataset>().await?)).await?.id)
    }

    async fn start(&self, NewRun { spec, reuse, stop_after }: &NewRun) -> Result<RunView> {
        let (spec, key) = (spec.clone(), MessageId::random());
        let body = CreateRun {
            dataset: spec.dataset,
            related: spec.related.into_iter().map(|file| file.dataset).collect(),
            goal: spec.goal,
            options: spec.options,
            model: spec.model,
            reuse: *reuse,
            stop_after: *stop_after,
            supersedes: spec.supersedes.map(|ancestor| ancestor.run),
            edits: spec.edits,
        };
        self.json(|| self.post("runs").header("Idempotency-Key", key.as_str()).json(&body)).await
    }

    async fn run(&self, run: &RunId) -> Result<RunView> {
        self.json(|| self.get(&format!("runs/{run}"))).await
    }

    async fn runs(&self, prefix: Option<&str>, limit: u32) -> Result<Vec<RunView>> {
        Ok(self
            .json::<Page<RunView>>(|| self.get("runs").query(&[("limit", limit)]).query(&[("prefix", prefix)]))
            .await?
            .items)
    }

    async fn cancel(&self, run: &RunId) -> Result<RunView> {
        self.json(|| self.post(&format!("runs/{run}/cancel"))).await
    }

    /// The server decides under the key's name, whatever the response's `by`.
    async fn respond(&self, run: &RunId, response: &Response) -> Result<()> {
        let Response { subject, action, automatic, by: _ } = response.clone();
        let (route, body) = match action {
            Action::Answer { choice } => ("answer", json!(AnswerRequest { subject, choice, automatic })),
            Action::Approve => ("approve", json!(ApproveRequest { subject, automatic })),
            Action::Reject { reason } => ("reject", json!(RejectRequest { subject, reason })),
            Action::RequestChanges { note, stage } => {
                ("request-changes", json!(ChangesRequest { subject, note, stage }))
            }
        };
        self.json::<RunView>(|| self.post(&format!("runs/{run}/{route}")).json(&body)).await.map(drop)
    }

    async fn audit(&self, run: &RunId) -> Result<Vec<AuditEntry>> {
        self.list(&format!("runs/{run}/audit")).await
    }

    async fn lineage(&self, run: &RunId) -> Result<Vec<LineageEntry>> {
        self.list(&format!("runs/{run}/lineage")).await
    }

    /// The stream ends if the connection does.
    async fn notices(&self, run: &RunId) -> Result<BoxStream<'static, Notice>> {
        let response =
            self.exchange(|| Ok(self.get(&format!("runs/{run}/events"))), async |response| Ok(response)).await?;
        let notices = futures::stream::unfold(reader(response).lines(), async |mut lines| {
            loop {
                if let Some(data) = lines.next_line().await.ok()??.strip_prefix("data:") {
                    // Whatever is not live news is a transition.
                    return Some((serde_json::from_str(data).unwrap_or(Notice::Changed), lines));
                }
            }
        });
        Ok(notices.fuse().boxed())
    }

    async fn artifact(&self, digest: &Digest) -> Result<Vec<u8>> {
        let request = || Ok(self.get(&format!("artifacts/{digest}")));
        let bytes = self.exchange(request, async |response| Ok(response.bytes().await?)).await?;
        ensure!(Digest::of(&bytes) == *digest, assay_artifacts::Error::Corrupt(digest.clone()));
        Ok(bytes.into())
    }

    async fn save_artifact(&self, digest: &Digest, path: &Path) -> Result<()> {
        let save = |response| {
            let (source, digest, path) = (SyncIoBridge::new(reader(response)), digest.clone(), path.to_owned());
            async move { Ok(tokio::task::spawn_blocking(move || write_checked(&path, source, &digest)).await??) }
        };
        self.exchange(|| Ok(self.get(&format!("artifacts/{digest}"))), save).await
    }
}
