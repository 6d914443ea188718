//! The parts of the report that differ for a forecast, a segmentation and a breakdown.

mod breakdown;
mod forecast;
mod segments;
mod unfinished;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::caveat::Caveat;
use assay_contracts::plan::Task;
use assay_contracts::result::Analysis;

use crate::document::{Figure, Part, Section, Text};
use crate::evidence::Evidence;
use crate::narrative::Narrative;
use crate::sections::Report;
use crate::sources::Sources;

/// How one task's results are told. A stage that it needs may have failed, and the report must then say so.
pub trait Telling: Send + Sync {
    /// Its facts go under `answer.*`, which any sentence of the first screen may cite.
    fn add_evidence(&self, evidence: &mut Evidence);

    /// The playbook's first screen. It has no `findings`: those are in `sections`.
    fn narrative(&self, evidence: &Evidence) -> Narrative;

    /// Whether prose may say that something is predicted well.
    fn has_skill(&self) -> bool;

    /// Whether the headline must be a denial.
    fn found_nothing(&self) -> bool;

    /// The verdict in words, and what it rests on.
    fn performance(&self, evidence: &Evidence) -> Result<Text>;

    /// The first is on the first screen. Each is `Subject::Own` of its position.
    fn figures(&self, evidence: &Evidence) -> Result<Vec<Figure>>;

    /// In place of the findings and the model.
    fn sections(&self, report: &Report) -> Result<Vec<Section>>;

    /// Which rows were used for what.
    fn use_of_rows(&self, evidence: &Evidence) -> Result<Text>;

    /// For the analyst, after the plan.
    fn method(&self) -> Vec<Part>;

    /// The model card's own sections; none if nothing was built that could be used again.
    fn model_card(&self, _report: &Report) -> Result<Vec<Section>> {
        Ok(Vec::new())
    }

    fn caveats(&self) -> Vec<Caveat>;

    /// Sets the findings, the model and the forecast of `result.json`.
    fn complete(&self, report: &Report, analysis: &mut Analysis) -> Result<()>;

    /// Files for the run folder, by name.
    fn attachments(&self) -> Vec<(&'static str, Digest)>;
}

/// None for the tasks that predict a class or a number.
pub fn telling(sources: &Sources) -> Option<Box<dyn Telling + '_>> {
    match sources.plan.task {
        Task::Binary | Task::Multiclass | Task::Regression => None,
        Task::Forecast => forecast::telling(sources),
        Task::Segmentation => segments::telling(sources),
        Task::Explain => breakdown::telling(sources),
    }
}
