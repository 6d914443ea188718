//! The folder's documents, read from the checked copy.

use anyhow::Result;
use assay_artifacts::{Artifacts, Error};
use assay_contracts::Digest;
use assay_contracts::folder::Manifest;
use assay_contracts::journal::Journal;
use assay_contracts::stage::{AttemptSummary, Outcome};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::folder::LARGEST_DOCUMENT;
use crate::{Difference, Verification, differences};

const MOST_ATTEMPTS: usize = 500;

pub struct Record<'a> {
    pub manifest: &'a Manifest,
    pub artifacts: &'a Artifacts,
    /// Those that left a journal, oldest first.
    pub attempts: Vec<Recorded<'a>>,
    /// A fork inherits part of another run: attempts that ran under that run's request, its answers and its split.
    pub is_fork: bool,
}

pub struct Recorded<'a> {
    /// In the manifest's history.
    pub position: usize,
    pub summary: &'a AttemptSummary,
    pub digest: &'a Digest,
    pub journal: Journal,
}

pub fn name_of(attempt: &AttemptSummary) -> String {
    format!("the {} stage, attempt {}", attempt.stage, attempt.attempt)
}

impl<'a> Record<'a> {
    pub async fn load(manifest: &'a Manifest, artifacts: &'a Artifacts, found: &mut Verification) -> Result<Self> {
        let mut record = Self { manifest, artifacts, attempts: Vec::new(), is_fork: false };
        let spec: Option<Value> = record.read("the run's request", &manifest.spec, found).await?;
        record.is_fork = spec.is_some_and(|spec| !spec["supersedes"].is_null());
        if manifest.history.len() > MOST_ATTEMPTS {
            found.differs("the run's attempts", manifest.history.len(), format!("more than {MOST_ATTEMPTS}"));
            return Ok(record);
        }
        for (position, summary) in manifest.history.iter().enumerate() {
            let place = format!("the journal of {}", name_of(summary));
            match (&summary.journal, &summary.outcome) {
                (Some(digest), _) => {
                    let journal = record.read(&place, digest, found).await?;
                    record.attempts.extend(journal.map(|journal| Recorded { position, summary, digest, journal }));
                }
                (None, Outcome::Failed { failure }) if failure.code.is_retryable() && failure.detail.is_none() => {}
                (None, _) => found.differs(place, "a journal", "none"),
            }
        }
        Ok(record)
    }

    /// None, and a difference, if the artifact is not such a document.
    pub async fn read<T: DeserializeOwned>(
        &self,
        place: &str,
        digest: &Digest,
        found: &mut Verification,
    ) -> Result<Option<T>> {
        let read = document(self.artifacts, digest).await?;
        Ok(read.map_err(|why| found.differs(place, format!("the document {}", digest.short()), why)).ok())
    }
}

/// The inner error says why the artifact cannot be read.
pub async fn bytes(artifacts: &Artifacts, digest: &Digest) -> Result<Result<Vec<u8>, String>> {
    Ok(match artifacts.file(digest).await {
        Ok(file) if file.metadata()?.len() > LARGEST_DOCUMENT => Err("one that is too large".to_owned()),
        Ok(file) => Ok(tokio::fs::read(&file).await?),
        Err(Error::Missing(_)) => Err("no such artifact".to_owned()),
        Err(error) => return Err(error.into()),
    })
}

pub async fn document<T: DeserializeOwned>(artifacts: &Artifacts, digest: &Digest) -> Result<Result<T, String>> {
    let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(|error| format!("something else: {error}"));
    Ok(bytes(artifacts, digest).await?.and_then(parse))
}

/// Where two artifacts differ: by value if they are JSON, by line if text, and else by digest. Never empty.
pub async fn explain(artifacts: &Artifacts, place: &str, recorded: &Digest, found: &Digest) -> Result<Vec<Difference>> {
    let text = |read: Result<Vec<u8>, String>| String::from_utf8(read.ok()?).ok();
    let (Some(was), Some(now)) = (text(bytes(artifacts, recorded).await?), text(bytes(artifacts, found).await?)) else {
        return Ok(vec![Difference::new(place, format!("digest {}", recorded.short()), found.short())]);
    };
    let values = serde_json::from_str::<Value>(&was).ok().zip(serde_json::from_str::<Value>(&now).ok());
    let by_value = values.map(|(was, now)| differences(place, &was, &now, 0.0)).filter(|all| !all.is_empty());
    Ok(by_value.unwrap_or_else(|| vec![Difference::in_text(place, &was, &now)]))
}
