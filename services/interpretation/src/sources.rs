//! Everything that a report is made from, read once.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::{Attempt, StageError};
use assay_contracts::Digest;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::Exploration;
use assay_contracts::feedback::Feedback;
use assay_contracts::inquiry::{Derived, Figure};
use assay_contracts::joining::Profiled;
use assay_contracts::modeling::{Modeled, NO_MODEL, Problem};
use assay_contracts::outputs::{Built, Examined, Explored};
use assay_contracts::plan::{Answer, Plan};
use assay_contracts::profile::Profile;
use assay_contracts::record::{AttemptRecord, Proposer, StepRecord};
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
    /// Those that passed, in the attempts that made `outputs`.
    pub kept_steps: Vec<(Stage, StepRecord)>,
    pub figures: Vec<Figure>,
    /// The Python that the report quotes: the playbook's, and a model's for its figures and derived columns.
    pub code: BTreeMap<Digest, String>,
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
        let (mut steps, mut kept_steps) = (Vec::new(), Vec::new());
        for done in &attempt.task.history {
            let Some(record) = &done.record else { continue };
            let record: AttemptRecord = attempt.artifacts.get_json(record).await?;
            let own = record.steps.into_iter().map(|step| (done.stage, step));
            if matches!(done.outcome, Outcome::Passed { .. }) {
                kept_steps.retain(|(stage, _)| *stage != done.stage);
                kept_steps.extend(own.clone().filter(|(_, step)| step.rejection.is_none()));
            }
            steps.extend(own);
        }
        let built_in = kept_steps.iter().filter(|(_, step)| step.proposer == Proposer::Playbook);
        let mut quoted = BTreeSet::from_iter(built_in.filter_map(|(_, step)| step.code.as_ref()));
        quoted.extend(figures.iter().map(|figure| &figure.code));
        quoted.extend(exploration.iter().flat_map(|found| &found.derived).map(|column| &column.code));
        let mut code = BTreeMap::new();
        for digest in quoted {
            code.insert(digest.clone(), attempt.artifacts.get_text(digest).await?);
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
            kept_steps,
            figures,
            code,
        })
    }

    /// The columns that a language model's code made for its hypotheses.
    pub fn derived(&self) -> &[Derived] {
        self.exploration.as_ref().map_or(&[], |exploration| &exploration.derived)
    }

    /// Of every column, derived ones included.
    pub fn names(&self) -> Vec<&str> {
        let own = self.cleaned.columns.iter().map(|column| column.name.as_str());
        own.chain(self.derived().iter().map(|column| column.name.as_str())).collect()
    }

    /// The table's own columns behind some names: a derived one stands for those that it was made from.
    pub fn source_columns(&self, names: &[String]) -> Vec<String> {
        let mut columns = Vec::new();
        for name in names {
            let derived = self.derived().iter().find(|column| column.name == *name);
            for own in derived.map_or(std::slice::from_ref(name), |column| &column.sources) {
                if !columns.contains(own) {
                    columns.push(own.clone());
                }
            }
        }
        columns
    }

    /// The class that counts as the event, when there are two.
    pub fn positive(&self) -> Option<String> {
        Problem::new(&self.plan, &self.cleaned, self.spec.options.seed).positive
    }

    pub fn scored(&self) -> Option<&Digest> {
        self.modeled.as_ref()?.scored.as_ref()
    }

    /// What approvers asked the writer to change, oldest first.
    pub fn approver_notes(&self) -> impl Iterator<Item = &str> {
        let notes = self.feedback.iter().filter(|feedback| feedback.destination() == Stage::Interpret);
        notes.map(|feedback| feedback.evidence.as_str())
    }

    pub fn last_failure(&self, stage: Stage) -> Option<FailureCode> {
        self.history.iter().rev().filter(|done| done.stage == stage).find_map(|done| match &done.outcome {
            Outcome::Failed { failure } => Some(failure.code),
            _ => None,
        })
    }
}
