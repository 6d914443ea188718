//! The parts of a run that a comparison reads, from a client or from a run folder.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::llm::Prompt;
use assay_contracts::record::AttemptRecord;
use assay_contracts::result::RunResult;
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use assay_contracts::{Digest, RunId};
use serde::de::DeserializeOwned;

use crate::Client;

pub struct Snapshot {
    pub spec: RunSpec,
    pub result: RunResult,
    pub cleaned: Option<Cleaned>,
    /// The code that made the result, by step.
    pub code: BTreeMap<String, String>,
    /// By step.
    pub exchanges: BTreeMap<String, Exchanges>,
}

/// The digests of what one step told a language model, and of what it replied.
#[derive(Default)]
pub struct Exchanges {
    pub instructions: BTreeSet<Digest>,
    pub messages: BTreeSet<Digest>,
    pub replies: BTreeSet<Digest>,
}

impl Snapshot {
    pub async fn of_run(client: &dyn Client, run: &RunId) -> Result<Self> {
        let run = client.run(run).await?;
        let (result, lineage) = (client.deliverables(&run).await?.result, client.lineage(&run.id).await?);
        let fetch = |digest: &Digest| {
            let digest = digest.clone();
            async move { client.artifact(&digest).await }
        };
        Self::read(&run.spec, &run.outputs, &run.history, result, &lineage, fetch).await
    }

    pub async fn read<F: Future<Output = Result<Vec<u8>>>>(
        spec: &Digest,
        outputs: &BTreeMap<Stage, Digest>,
        history: &[AttemptSummary],
        result: RunResult,
        lineage: &[LineageEntry],
        fetch: impl Fn(&Digest) -> F,
    ) -> Result<Self> {
        let cleaned = match outputs.get(&Stage::Clean) {
            Some(cleaned) => Some(parse(cleaned, &fetch(cleaned).await?)?),
            None => None,
        };
        let spec = parse(spec, &fetch(spec).await?)?;
        let mut snapshot = Self { spec, result, cleaned, code: BTreeMap::new(), exchanges: BTreeMap::new() };
        for LineageEntry { digest, kind, label, .. } in lineage {
            // A call's label is its step, then its part and round.
            let step = || label.split(':').next().unwrap_or_default().to_owned();
            match kind {
                ArtifactKind::Prompt => {
                    let prompt: Prompt = parse(digest, &fetch(digest).await?)?;
                    let exchanges = snapshot.exchanges.entry(step()).or_default();
                    exchanges.instructions.insert(Digest::of(prompt.system));
                    exchanges.messages.insert(Digest::of(prompt.user));
                }
                ArtifactKind::Reply => {
                    snapshot.exchanges.entry(step()).or_default().replies.insert(digest.clone());
                }
                _ => {}
            }
        }
        let stands = |done: &&AttemptSummary| matches!(&done.outcome, Outcome::Passed { output } if outputs.get(&done.stage) == Some(output));
        for record in history.iter().filter(stands).filter_map(|done| done.record.as_ref()) {
            let record: AttemptRecord = parse(record, &fetch(record).await?)?;
            for step in record.steps.into_iter().filter(|step| step.rejection.is_none()) {
                let Some(code) = step.code else { continue };
                snapshot.code.insert(step.name, String::from_utf8_lossy(&fetch(&code).await?).into_owned());
            }
        }
        Ok(snapshot)
    }
}

fn parse<T: DeserializeOwned>(digest: &Digest, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).with_context(|| format!("cannot read artifact {}", digest.short()))
}
