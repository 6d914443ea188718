//! An attempt's record and journal, sorted into its steps.

use assay_contracts::journal::{JobCall, Journal, ModelCall};
use assay_contracts::lineage::LineageEntry;
use assay_contracts::record::{AttemptRecord, Proposer, StepRecord};
use assay_contracts::stage::AttemptSummary;

use super::Opened;
use crate::web::Page;
use crate::web::words::{Markup, badge};

#[derive(Default)]
pub struct Work {
    pub steps: Vec<Step>,
    /// What the attempt made.
    pub artifacts: Vec<LineageEntry>,
}

#[derive(Default)]
pub struct Step {
    pub name: String,
    /// In the order in which they were made. Empty for work that is a gate's own.
    pub proposals: Vec<StepRecord>,
    pub calls: Vec<ModelCall>,
    pub jobs: Vec<JobCall>,
}

/// A call is named by its step, then after a colon by its part and round.
fn stem(call: &str) -> &str {
    call.split(':').next().unwrap_or(call)
}

impl Work {
    pub async fn of(run: &Opened, attempt: &AttemptSummary) -> Page<Self> {
        let mut work = Self::default();
        if let Some(record) = &attempt.record {
            for proposal in run.document::<AttemptRecord>(record).await?.steps {
                work.step(&proposal.name).proposals.push(proposal);
            }
        }
        if let Some(journal) = &attempt.journal {
            let Journal { jobs, model_calls, lineage, .. } = run.document(journal).await?;
            work.take_in(model_calls, jobs);
            work.artifacts = lineage;
        }
        Ok(work)
    }

    fn take_in(&mut self, mut calls: Vec<ModelCall>, jobs: Vec<JobCall>) {
        // The journal is sorted by name, and a round's design came before its code and that before its review.
        let round = |call: &ModelCall| call.step.rsplit(' ').next().and_then(|number| number.parse::<u32>().ok());
        calls.sort_by_key(|call| (round(call), !call.step.contains(": design")));
        for call in calls {
            self.step(stem(&call.step)).calls.push(call);
        }
        for job in jobs {
            let runs_its_code =
                |step: &&Step| step.proposals.iter().any(|one| one.code.as_ref() == Some(&job.request.code));
            let named = self.steps.iter().find(|step| step.name == stem(&job.step));
            let owner = named.or_else(|| self.steps.iter().find(runs_its_code)).map(|step| step.name.clone());
            self.step(owner.as_deref().unwrap_or(stem(&job.step))).jobs.push(job);
        }
    }

    fn step(&mut self, name: &str) -> &mut Step {
        let position = self.steps.iter().position(|step| step.name == name).unwrap_or_else(|| {
            self.steps.push(Step { name: name.to_owned(), ..Step::default() });
            self.steps.len() - 1
        });
        &mut self.steps[position]
    }
}

impl Step {
    /// The proposal that passed, else the last.
    pub fn standing(&self) -> Option<&StepRecord> {
        self.proposals.iter().max_by_key(|proposal| proposal.rejection.is_none())
    }

    pub fn proposer(&self) -> Proposer {
        let otherwise = if self.calls.is_empty() { Proposer::Playbook } else { Proposer::Model };
        self.standing().map_or(otherwise, |proposal| proposal.proposer)
    }

    pub fn verdict(&self) -> Markup {
        match self.standing() {
            Some(proposal) if proposal.rejection.is_some() => badge("Turned down", "waiting"),
            Some(_) if self.proposals.iter().any(|proposal| proposal.rejection.is_some()) => {
                badge("Passed on a retry", "good")
            }
            Some(_) => badge("Passed", "good"),
            None if self.jobs.iter().any(|job| job.result.failure.is_some()) => badge("Failed", "bad"),
            None => badge("Done", ""),
        }
    }
}
