//! Everything that a report is made from, read once.

use std::collections::BTreeMap;

use assay_agent::{Attempt, StageError};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::Exploration;
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::inquiry::Figure;
use assay_contracts::joining::Profiled;
use assay_contracts::modeling::{Modeled, NO_MODEL, Problem};
use assay_contracts::outputs::{Built, Examined, Explored};
use assay_contracts::plan::{Answer, Plan};
use assay_contracts::profile::Profile;
use assay_contracts::record::{AttemptRecord, StepRecord};
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::{AttemptSummary, FailureCode, Outcome, Stage};

pub struct Sources {
    pub spec: RunSpec,
    pub profile: Profile,
    pub plan: Plan,
    pub cleaned: Cleaned,
    /// None if the stage failed.
    pub explored: Option<Explored>,
    pub built: Option<Built>,
    /// The same, for the tasks that predict a class or a number.
    pub exploration: Option<Exploration>,
    pub modeled: Option<Modeled>,
    /// The modeling stage's own account of its failure, when that is safe to print.
    pub why_no_model: Option<String>,
    /// The digests of the documents above.
    pub outputs: BTreeMap<Stage, Digest>,
    pub feedback: Vec<Feedback>,
    pub answers: Vec<Answer>,
    pub history: Vec<AttemptSummary>,
    /// The steps of every attempt in `history`.
    pub steps: Vec<(Stage, StepRecord)>,
    pub figures: Vec<Figure>,
    /// The source of those figures.
    pub figure_code: BTreeMap<Digest, String>,
}

async fn why_no_model(attempt: &Attempt) -> Result<Option<String>, StageError> {
    let last = attempt.task.history.iter().rfind(|done| done.stage == Stage::Model);
    let Some(Outcome::Failed { failure }) = last.map(|done| &done.outcome) else { return Ok(None) };
    let Some(detail) = &failure.detail else { return Ok(None) };
    Ok(attempt.artifacts.get_text(detail).await?.strip_prefix(NO_MODEL).map(str::to_owned))
}

impl Sources {
    pub async fn load(attempt: &Attempt) -> Result<Self, StageError> {
        let (examined, built): (Option<Examined>, Option<Built>) =
            (attempt.optional_input().await?, attempt.optional_input().await?);
        let (explored, figures) = examined.map_or((None, Vec::new()), |found| (Some(found.explored), found.figures));
        let exploration = explored.clone().and_then(Explored::drivers);
        let mut figure_code = BTreeMap::new();
        for figure in &figures {
            figure_code.insert(figure.code.clone(), attempt.artifacts.get_text(&figure.code).await?);
        }
        let mut steps = Vec::new();
        for done in &attempt.task.history {
            if let Some(record) = &done.record {
                let record: AttemptRecord = attempt.artifacts.get_json(record).await?;
                steps.extend(record.steps.into_iter().map(|step| (done.stage, step)));
            }
        }
        let plan = attempt.input().await?;
        Ok(Self {
            spec: attempt.spec.clone(),
            profile: attempt.input::<Profiled>().await?.into_table(&plan).1,
            plan,
            cleaned: attempt.input().await?,
            exploration,
            modeled: built.clone().and_then(Built::predictor),
            why_no_model: why_no_model(attempt).await?,
            explored,
            built,
            outputs: attempt.task.inputs.clone(),
            feedback: attempt.feedback().await?,
            answers: attempt.answers().await?,
            history: attempt.task.history.clone(),
            steps,
            figures,
            figure_code,
        })
    }

    /// The class that counts as the event, when there are two.
    pub fn positive(&self) -> Option<String> {
        Problem::new(&self.plan, &self.cleaned, self.spec.options.seed).positive
    }

    pub fn scored(&self) -> Option<&Digest> {
        self.modeled.as_ref()?.scored.as_ref()
    }

    /// What approvers asked to have changed, oldest first.
    pub fn approver_notes(&self) -> impl Iterator<Item = &str> {
        let notes = self.feedback.iter().filter(|feedback| feedback.kind == FeedbackKind::ChangesRequested);
        notes.map(|feedback| feedback.evidence.as_str())
    }

    pub fn last_failure(&self, stage: Stage) -> Option<FailureCode> {
        self.history.iter().rev().filter(|done| done.stage == stage).find_map(|done| match &done.outcome {
            Outcome::Failed { failure } => Some(failure.code),
            _ => None,
        })
    }
}
