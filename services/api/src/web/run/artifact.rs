//! One artifact of a run: its content, what it was made from, and what was made from it.

use askama::Template;
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::{Digest, RunId};
use axum::http::header;
use axum::response::IntoResponse;
use tokio::io::AsyncReadExt;

use super::{Heading, Opened};
use crate::problem::Kind;
use crate::routes::files;
use crate::web::{Frame, Ids, Page, Visitor, names, render, words};

const MOST_BYTES_SHOWN: u64 = 64 << 10;

#[derive(Template)]
#[template(path = "web/run/artifact.html")]
struct ArtifactPage {
    frame: Frame,
    run: Heading,
    own: Reference,
    digest: Digest,
    content: Text,
    parents: Vec<Reference>,
    children: Vec<Reference>,
}

/// A link to an artifact's page.
pub struct Reference {
    pub address: String,
    pub name: String,
    pub kind: &'static str,
    pub short: String,
}

/// The start of an artifact.
pub struct Text {
    /// Empty if it is not text.
    pub text: String,
    pub is_whole: bool,
    pub size: String,
    pub download: String,
}

impl Reference {
    pub fn new(run: &RunId, digest: &Digest, name: &str, kind: &'static str) -> Self {
        let (address, short) = (format!("/runs/{run}/artifacts/{digest}"), digest.as_str()[..8].to_owned());
        Self { address, name: name.to_owned(), kind, short }
    }

    fn of(run: &RunId, entry: &LineageEntry) -> Self {
        let name = match (entry.kind, entry.label.as_str()) {
            (ArtifactKind::Document, "run spec") => "goal and options",
            (ArtifactKind::Document, "clean") => "cleaning record",
            (ArtifactKind::Document, "explore") => "findings",
            (ArtifactKind::Document, "model") => "model's results",
            (ArtifactKind::Document, "interpret") => "draft report",
            (ArtifactKind::Document, "publish") => "published report",
            (_, label) => label,
        };
        let is_a_file = name.contains('.') && !name.contains(' ');
        let name = if is_a_file { name.to_owned() } else { words::capital(name) };
        Self::new(run, &entry.digest, &name, names::artifact_kind(entry.kind))
    }
}

/// Sorted by kind and name.
pub fn references<'a>(run: &RunId, entries: impl IntoIterator<Item = &'a LineageEntry>) -> Vec<Reference> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| (entry.kind, &entry.label));
    entries.into_iter().map(|entry| Reference::of(run, entry)).collect()
}

impl Text {
    pub async fn of(run: &Opened, digest: &Digest) -> Page<Self> {
        let local = run.visitor.caller.artifacts.file(digest).await?;
        let (file, mut start) = (tokio::fs::File::open(&local).await?, Vec::new());
        let size = file.metadata().await?.len();
        file.take(MOST_BYTES_SHOWN).read_to_end(&mut start).await?;
        let text = if start.contains(&0) { String::new() } else { String::from_utf8_lossy(&start).into_owned() };
        Ok(Self {
            is_whole: size <= MOST_BYTES_SHOWN && text.is_empty() == (size == 0),
            text: indented(text),
            size: words::bytes(size),
            download: format!("/runs/{}/artifacts/{digest}/download", run.view.id),
        })
    }
}

/// JSON that is all on one line is spread over many. Any other text stays as it is.
pub fn indented(text: String) -> String {
    match serde_json::from_str::<serde_json::Value>(&text) {
        Ok(value) if !text.trim().contains('\n') => format!("{value:#}"),
        _ => text,
    }
}

fn find<'a>(lineage: &'a [LineageEntry], digest: &Digest) -> Page<&'a LineageEntry> {
    lineage
        .iter()
        .find(|entry| entry.digest == *digest)
        .ok_or_else(|| Kind::NotFound.because("the run has no such artifact"))
}

pub async fn show(visitor: Visitor, Ids((id, digest)): Ids<(RunId, Digest)>) -> Page {
    let opened = Opened::load(visitor, &id).await?;
    let lineage = opened.visitor.caller.client().lineage(&id).await?;
    let entry = find(&lineage, &digest)?;
    let own = Reference::of(&id, entry);
    let (frame, run) = opened.top("Lineage", &own.name).await?;
    render(&ArtifactPage {
        frame,
        run,
        own,
        content: Text::of(&opened, &digest).await?,
        parents: references(&id, lineage.iter().filter(|other| entry.parents.contains(&other.digest))),
        children: references(&id, lineage.iter().filter(|other| other.parents.contains(&digest))),
        digest,
    })
}

pub async fn download(visitor: Visitor, Ids((id, digest)): Ids<(RunId, Digest)>) -> Page {
    let lineage = visitor.caller.client().lineage(&id).await?;
    let LineageEntry { kind, label, .. } = find(&lineage, &digest)?;
    let name = label.rsplit(": ").next().unwrap_or(label);
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "-");
    let ending = match kind {
        _ if name.contains('.') => "",
        ArtifactKind::Table => ".parquet",
        ArtifactKind::Code => ".py",
        ArtifactKind::Document | ArtifactKind::Prompt => ".json",
        ArtifactKind::Log | ArtifactKind::Reply => ".txt",
        ArtifactKind::Dataset | ArtifactKind::Output | ArtifactKind::Report => "",
    };
    let saved_as = [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}{ending}\""))];
    Ok((saved_as, files::artifact(visitor.caller, Ids(digest)).await?).into_response())
}
