//! One attempt of one stage: its inputs, and the record of what it did.

use std::ops::Deref;
use std::sync::{Mutex, OnceLock};

use anyhow::anyhow;
use assay_contracts::Digest;
use assay_contracts::feedback::Feedback;
use assay_contracts::library::ToolsFound;
use assay_contracts::llm::{Price, Tier};
use assay_contracts::memory::Recalled;
use assay_contracts::notice::Notice;
use assay_contracts::plan::Answer;
use assay_contracts::record::{AttemptRecord, StepRecord};
use assay_contracts::spec::{Privacy, RunSpec};
use assay_contracts::stage::{StageOutput, StageTask};
use assay_contracts::{RunId, TenantId};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::{StageError, Workbench};

pub struct Attempt {
    pub spec: RunSpec,
    pub task: StageTask,
    bench: Workbench,
    steps: Mutex<Vec<StepRecord>>,
    price: OnceLock<Price>,
    pub(crate) remembered: OnceCell<Vec<Recalled>>,
    pub(crate) tools: OnceCell<ToolsFound>,
}

impl Deref for Attempt {
    type Target = Workbench;

    fn deref(&self) -> &Workbench {
        &self.bench
    }
}

impl Attempt {
    pub(crate) fn new(mut bench: Workbench, spec: RunSpec, task: StageTask) -> Self {
        bench.discreet = spec.options.privacy == Privacy::Schema;
        let (steps, price, remembered, tools) = Default::default();
        Self { spec, task, bench, steps, price, remembered, tools }
    }

    /// Whether a prompt may hold values from the data, and not only names, types and counts.
    pub fn shows_values(&self) -> bool {
        !self.discreet
    }

    /// Of the model that designs and writes, once it has been asked something.
    pub fn price(&self) -> Option<Price> {
        self.price.get().copied()
    }

    pub(crate) fn note_price(&self, tier: Tier, price: Option<Price>) {
        if let (Tier::Strong, Some(price)) = (tier, price) {
            self.price.get_or_init(|| price);
        }
    }

    pub fn tenant(&self) -> &TenantId {
        &self.context.tenant
    }

    /// Keep it out of artifacts, which must be the same for the same input.
    pub fn run_id(&self) -> &RunId {
        &self.context.run
    }

    /// The output of an earlier stage that this one cannot do without.
    pub async fn input<T: StageOutput>(&self) -> Result<T, StageError> {
        Ok(self.optional_input().await?.ok_or_else(|| anyhow!("the {} stage left no output", T::STAGE))?)
    }

    /// None when that stage failed and the run went on without it; the task's history says why.
    pub async fn optional_input<T: StageOutput>(&self) -> Result<Option<T>, StageError> {
        Ok(self.documents(self.task.inputs.get(&T::STAGE)).await?.pop())
    }

    /// This stage's last output, when feedback sent the run back here.
    pub async fn previous<T: StageOutput>(&self) -> Result<Option<T>, StageError> {
        Ok(self.documents(&self.task.previous).await?.pop())
    }

    /// All the run's feedback, whichever stage it was for, oldest first.
    pub async fn feedback(&self) -> Result<Vec<Feedback>, StageError> {
        self.documents(&self.task.feedback).await
    }

    pub async fn answers(&self) -> Result<Vec<Answer>, StageError> {
        self.documents(&self.task.answers).await
    }

    async fn documents<T: DeserializeOwned>(
        &self,
        digests: impl IntoIterator<Item = &Digest>,
    ) -> Result<Vec<T>, StageError> {
        let mut documents = Vec::new();
        for digest in Vec::from_iter(digests) {
            documents.push(self.artifacts.get_json(digest).await?);
        }
        Ok(documents)
    }

    /// A few words for whoever is watching. The last ones stay on screen as the stage's summary.
    pub async fn progress(&self, text: impl Into<String>) {
        let notice = Notice::Progress { stage: self.task.stage, text: text.into() };
        self.notify(&notice).await;
    }

    /// Adds a step that did not go through a [`crate::Craft`].
    pub fn record_step(&self, step: StepRecord) {
        self.steps.lock().expect("no holder panics").push(step);
    }

    /// The steps so far, by name, so that the record does not depend on which of two finished first.
    pub fn record(&self) -> AttemptRecord {
        let mut steps = self.steps.lock().expect("no holder panics").clone();
        // A model's rounds follow each other, but the playbook's steps of one name may run side by side.
        steps.sort_by_cached_key(|StepRecord { name, proposer, code, rejection }| {
            (name.clone(), proposer.is_built_in().then(|| (rejection.is_none(), rejection.clone(), code.clone())))
        });
        AttemptRecord { steps }
    }
}
