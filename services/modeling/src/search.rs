//! The competition between candidates. It sees training rows only.

use assay_agent::{StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::modeling::Candidate;
use assay_contracts::record::{Proposer, StepRecord};
use futures::future::{try_join, try_join_all};

use crate::blend;
use crate::jobs::{Failure, Fitted, PREDICT_SOURCE, Script};
use crate::proposed::Proposed;
use crate::scores::Scores;
use crate::study::Study;

pub struct Search {
    entries: Vec<Entry>,
    blend: Option<Candidate>,
}

struct Entry {
    name: String,
    script: Script,
    /// The cross-validated loss, with the out-of-fold predictions and the last fold's model.
    result: Result<(f64, Fitted), Failure>,
}

/// The winner: one candidate, or a blend.
pub struct Choice {
    pub name: String,
    pub members: Vec<Member>,
    pub out_of_fold: Scores,
}

pub struct Member {
    entry: usize,
    pub weight: f64,
    pub script: Script,
    pub last_fold_model: Digest,
}

/// A winner's failure after cross-validation, and the position of the member at fault if that is known.
pub struct Setback {
    pub member: Option<usize>,
    pub failure: Failure,
}

impl Choice {
    pub fn author(&self) -> Proposer {
        let by_model = self.members.iter().any(|member| member.script.author == Proposer::Model);
        if by_model { Proposer::Model } else { Proposer::Playbook }
    }
}

impl Search {
    pub async fn run(study: &Study<'_>) -> Result<Self, StageError> {
        let built_in = study.size.candidates().map(|(name, source)| async move {
            let script = Script { source, author: Proposer::Playbook };
            let result = study.cross_validate(&script).await?;
            let entry = Entry::new(study, name.to_owned(), script, result);
            study.attempt.record_step(StepRecord {
                name: name.to_lowercase(),
                proposer: Proposer::Playbook,
                code: Some(Digest::of(&entry.script.source)),
                rejection: entry.result.as_ref().err().map(Failure::summary),
            });
            Ok::<_, StageError>(entry)
        });
        let craft = Proposed::new(study).await?;
        let (mut entries, proposed) = try_join(try_join_all(built_in), study.attempt.propose_by_model(&craft)).await?;
        if let Some(accepted) = proposed {
            let script = Script { source: accepted.proposal.code.unwrap_or_default(), author: Proposer::Model };
            entries.push(Entry::new(study, accepted.proposal.design.name, script, Ok(accepted.product)));
        }
        Ok(Self { entries, blend: None })
    }

    pub async fn choose(&mut self, study: &Study<'_>) -> Result<Choice, StageError> {
        let passed = self.entries.iter().enumerate();
        let passed: Vec<_> = passed.filter_map(|(at, entry)| Some((at, &entry.result.as_ref().ok()?.1))).collect();
        if passed.is_empty() {
            return Err(self.all_failed());
        }
        let scores: Vec<Scores> = passed.iter().map(|(_, fitted)| fitted.scores.clone()).collect();
        let truth = study.folds.truth.clone();
        let weights = blocking(move || Ok(blend::weights(&Vec::from_iter(&scores), &truth))).await?;
        let parts: Vec<_> = weights.iter().map(|(at, weight)| (*weight, &passed[*at].1.scores)).collect();
        let member = |(at, weight): &(usize, f64)| {
            let (entry, fitted) = passed[*at];
            let script = self.entries[entry].script.clone();
            Member { entry, weight: *weight, script, last_fold_model: fitted.model.clone() }
        };
        let members: Vec<Member> = weights.iter().map(member).collect();
        let names: Vec<&str> = members.iter().map(|member| self.entries[member.entry].name.as_str()).collect();
        let choice = Choice { name: name_of(&names), members, out_of_fold: Scores::weighted(&parts) };
        self.blend = (choice.members.len() > 1).then(|| Candidate {
            name: choice.name.clone(),
            proposer: choice.author(),
            code: Digest::of(PREDICT_SOURCE),
            score: Some(study.folds.truth.loss(&choice.out_of_fold)),
            failure: None,
        });
        Ok(choice)
    }

    /// When the member at fault is not known, model-written code goes first, and then the lightest member.
    pub fn drop_member(&mut self, choice: &Choice, Setback { member, failure }: Setback) {
        let by_model = || choice.members.iter().position(|member| member.script.author == Proposer::Model);
        let member = member.or_else(by_model).unwrap_or(choice.members.len() - 1);
        self.entries[choice.members[member].entry].result = Err(failure);
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidates = self.entries.iter().map(|entry| Candidate {
            name: entry.name.clone(),
            proposer: entry.script.author,
            code: Digest::of(&entry.script.source),
            score: entry.result.as_ref().ok().map(|(loss, _)| *loss),
            failure: entry.result.as_ref().err().map(Failure::summary),
        });
        candidates.chain(self.blend.clone()).collect()
    }

    pub fn caveats(&self) -> impl Iterator<Item = Caveat> {
        self.failures().map(|(name, failure)| {
            let consequence = if failure.is_overrun() {
                "A faster or quieter machine may choose another model."
            } else {
                "The model was chosen among the others."
            };
            let text = format!("The candidate \"{name}\" was dropped: {}. {consequence}", failure.summary());
            Caveat::general(CaveatKind::Incomplete, text)
        })
    }

    fn failures(&self) -> impl Iterator<Item = (&String, &Failure)> {
        self.entries.iter().filter_map(|entry| Some((&entry.name, entry.result.as_ref().err()?)))
    }

    fn all_failed(&self) -> StageError {
        let reasons: Vec<_> = self.failures().map(|(name, failure)| format!("{name}: {}", failure.summary())).collect();
        StageError::Rejected(format!("every candidate model failed ({})", reasons.join("; ")))
    }
}

impl Entry {
    fn new(study: &Study<'_>, name: String, script: Script, result: Result<Fitted, Failure>) -> Self {
        let result = result.and_then(|fitted| match study.folds.truth.loss(&fitted.scores) {
            loss if loss.is_finite() => Ok((loss, fitted)),
            _ => Err(Failure::Invalid("the predictions are too large to score".to_owned())),
        });
        Self { name, script, result }
    }
}

fn name_of(members: &[&str]) -> String {
    match members {
        [rest @ .., last] if !rest.is_empty() => {
            format!("Blend of {} and {}", rest.join(", ").to_lowercase(), last.to_lowercase())
        }
        _ => members.concat(),
    }
}
