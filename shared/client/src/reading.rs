//! What a run has produced so far, read through any client.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::control::RunView;
use assay_contracts::oversight::Retraction;
use assay_contracts::plan::{Plan, Question};
use assay_contracts::report::{Draft, Publication};
use assay_contracts::result::{Analysis, RESULT_FILE, RunResult};
use assay_contracts::spec::{RunOptions, RunSpec};
use assay_contracts::stage::{Failure, Outcome, StageOutput};
use serde::de::DeserializeOwned;

use crate::{Client, Refusal};

pub struct Deliverables {
    pub result: RunResult,
    /// The signed files if the run is published, else the draft's. Only a published result is among them.
    pub files: BTreeMap<String, Digest>,
    /// Whoever serves the files must say this too.
    pub retraction: Option<Retraction>,
}

impl dyn Client + '_ {
    pub async fn document<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        serde_json::from_slice(&self.artifact(digest).await?)
            .with_context(|| format!("cannot read artifact {}", digest.short()))
    }

    pub async fn output<T: StageOutput>(&self, run: &RunView) -> Result<Option<T>> {
        match run.outputs.get(&T::STAGE) {
            Some(digest) => Ok(Some(self.document(digest).await?)),
            None => Ok(None),
        }
    }

    /// The request of the run that this one supersedes.
    pub async fn parent_of(&self, spec: &RunSpec) -> Result<Option<RunSpec>> {
        match &spec.supersedes {
            Some(parent) => Ok(Some(self.document(&self.run(&parent.run).await?.spec).await?)),
            None => Ok(None),
        }
    }

    /// `options`, with the remembered corrections that the run's plan offers.
    pub async fn take_offers(&self, run: &RunView, options: RunOptions) -> Result<RunOptions> {
        match self.output::<Plan>(run).await?.filter(|plan| !plan.offers.is_empty()) {
            Some(plan) => Ok(plan.with_offers_taken(options)),
            None => Err(Refusal::Invalid(format!("run {} was offered no remembered correction", run.id)).into()),
        }
    }

    /// What the run's last attempt asked.
    pub async fn question(&self, run: &RunView) -> Result<Option<Question>> {
        match run.history.last().map(|attempt| &attempt.outcome) {
            Some(Outcome::Asked { question }) if run.stage.is_none() => Ok(Some(self.document(question).await?)),
            _ => Ok(None),
        }
    }

    pub async fn explain(&self, failure: &Failure) -> Result<String> {
        Ok(match &failure.detail {
            Some(detail) => String::from_utf8_lossy(&self.artifact(detail).await?).into_owned(),
            None => failure.code.to_string(),
        })
    }

    /// Why the run failed.
    pub async fn error(&self, run: &RunView) -> Result<Option<String>> {
        match &run.failure {
            Some(failure) => Ok(Some(self.explain(failure).await?)),
            None => Ok(None),
        }
    }

    pub async fn deliverables(&self, run: &RunView) -> Result<Deliverables> {
        if let Some(Publication { files, .. }) = self.output(run).await? {
            let result = self.document(files.get(RESULT_FILE).context("the publication has no result")?).await?;
            return Ok(Deliverables { result, files, retraction: run.retraction.clone() });
        }
        let (analysis, files) = match self.output::<Draft>(run).await? {
            Some(draft) => (draft.analysis, draft.pages.into_iter().chain(draft.attachments).collect()),
            None => {
                let columns = self.output::<Cleaned>(run).await?.map(|cleaned| cleaned.columns).unwrap_or_default();
                (Analysis { plan: self.output(run).await?, columns, ..Analysis::default() }, BTreeMap::new())
            }
        };
        let mut result = RunResult::new(run.id.clone(), run.status, analysis, &run.history);
        result.question = self.question(run).await?;
        result.error = self.error(run).await?;
        Ok(Deliverables { result, files, retraction: None })
    }
}
