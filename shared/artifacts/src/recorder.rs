//! Writes artifacts and remembers what each was made from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use assay_contracts::Digest;
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use serde::Serialize;

use crate::{Artifacts, Result};

/// Labels are fixed words, never text from the data: they are stored outside the artifacts.
#[derive(Debug)]
pub struct Recorder {
    artifacts: Artifacts,
    entries: Mutex<BTreeMap<Digest, LineageEntry>>,
}

impl Recorder {
    pub fn new(artifacts: Artifacts) -> Self {
        Self { artifacts, entries: Mutex::default() }
    }

    pub async fn bytes(
        &self,
        kind: ArtifactKind,
        label: &str,
        bytes: impl Into<Vec<u8>>,
        parents: &[&Digest],
    ) -> Result<Digest> {
        Ok(self.note(self.artifacts.put(bytes).await?, kind, label, parents))
    }

    pub async fn json(&self, label: &str, document: &impl Serialize, parents: &[&Digest]) -> Result<Digest> {
        Ok(self.note(self.artifacts.put_json(document).await?, ArtifactKind::Document, label, parents))
    }

    pub async fn file(&self, kind: ArtifactKind, label: &str, path: &Path, parents: &[&Digest]) -> Result<Digest> {
        Ok(self.note(self.artifacts.put_file(path).await?, kind, label, parents))
    }

    /// Records an artifact that another service stored.
    pub fn note(&self, digest: Digest, kind: ArtifactKind, label: &str, parents: &[&Digest]) -> Digest {
        let mut entries = self.entries.lock().expect("no holder panics");
        let fresh = || LineageEntry { digest: digest.clone(), kind, label: label.to_owned(), parents: Vec::new() };
        let entry = entries.entry(digest.clone()).or_insert_with(fresh);
        // Equal bytes can come from two steps; the record must not depend on which finished first.
        if (label, kind) < (entry.label.as_str(), entry.kind) {
            (entry.label, entry.kind) = (label.to_owned(), kind);
        }
        entry.parents.extend(parents.iter().copied().filter(|parent| **parent != digest).cloned());
        entry.parents.sort();
        entry.parents.dedup();
        digest
    }

    pub fn knows(&self, digest: &Digest) -> bool {
        self.entries.lock().expect("no holder panics").contains_key(digest)
    }

    /// In the order of their digests.
    pub fn entries(&self) -> Vec<LineageEntry> {
        self.entries.lock().expect("no holder panics").values().cloned().collect()
    }
}
