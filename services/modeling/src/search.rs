//! The competition between candidates. It sees training rows only.

use assay_agent::{Accepted, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::fork::{CANDIDATE_STEP, Edit};
use assay_contracts::modeling::Candidate;
use assay_contracts::record::{Proposer, StepRecord};
use assay_contracts::stage::Stage;
use futures::future::try_join_all;

use crate::blend::{self, Calibration};
use crate::jobs::{Failure, Fitted, PREDICT_SOURCE, Script};
use crate::proposed::{Portfolio, Proposed, Standing};
use crate::scores::Scores;
use crate::study::{Study, too_large};

pub const BASELINE: &str = "Same prediction for every row";

const PROPOSED_BY_ROUND: [usize; 2] = [2, 1];

pub struct Search {
    entries: Vec<Entry>,
    /// None when the target's values are too large to score.
    baseline: Option<f64>,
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
    /// Calibrated, as the saved model's predictions are.
    pub out_of_fold: Scores,
    pub calibration: Option<Calibration>,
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
    /// For the weighted sum of the members' predictions.
    pub fn calibrate(&self, scores: Scores) -> Scores {
        self.calibration.as_ref().map(|calibration| calibration.apply(&scores)).unwrap_or(scores)
    }

    pub fn author(&self) -> Proposer {
        self.members.iter().map(|member| member.script.author).max().unwrap_or(Proposer::Playbook)
    }
}

impl Search {
    pub async fn run(study: &Study<'_>) -> Result<Self, StageError> {
        let edits = study.attempt.spec.edits_of(Stage::Model);
        let is_kept = |(name, _): &(&str, String)| !edits.iter().any(|edit| edit.step == name.to_lowercase());
        let built_in = study.size.candidates().into_iter().filter(is_kept).map(|(name, source)| async move {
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
        let baseline = Some(study.folds.truth.loss(&study.folds.baseline)).filter(|loss| loss.is_finite());
        let mut search = Self { entries: try_join_all(built_in).await?, baseline, blend: None };
        if study.attempt.spec.model.is_some() || !edits.is_empty() {
            search.add_proposed(study, &edits).await?;
        }
        Ok(search)
    }

    /// A person's candidates, then a model's, in rounds: each sees how all before it scored.
    async fn add_proposed(&mut self, study: &Study<'_>, edits: &[&Edit]) -> Result<(), StageError> {
        let (attempt, mut standing) = (study.attempt, Standing::new(study).await?);
        for edit in edits {
            let craft = Proposed { standing: &standing, step: edit.step.clone() };
            let name = self
                .free_name(format!("Edited {}", edit.step.trim_end_matches(|letter: char| !letter.is_alphabetic())));
            self.entries.push(Entry::accepted(study, name, attempt.propose_by_person(&craft, &edit.code).await?));
        }
        let mut number = 0;
        for (round, most) in (1..).zip(PROPOSED_BY_ROUND) {
            standing.update(self.candidates().into_iter().map(|found| (found.name, found.score)).collect(), most);
            let Some(designs) = attempt.propose_by_model(&Portfolio { standing: &standing, round, most }).await? else {
                break;
            };
            let designed = designs.product.len();
            let crafts = designs.product.into_iter().map(|design| {
                number += 1;
                (Proposed { standing: &standing, step: format!("{CANDIDATE_STEP} {number}") }, design)
            });
            let crafts = Vec::from_iter(crafts.filter(|(craft, _)| !edits.iter().any(|edit| edit.step == craft.step)));
            let done =
                try_join_all(crafts.iter().map(|(craft, design)| attempt.carry_out(craft, design.clone()))).await?;
            if done.iter().all(Option::is_none) && done.len() == designed {
                break;
            }
            for accepted in done.into_iter().flatten() {
                let name = self.free_name(accepted.proposal.design.name.clone());
                self.entries.push(Entry::accepted(study, name, accepted));
            }
        }
        Ok(())
    }

    fn free_name(&self, mut name: String) -> String {
        while self.entries.iter().any(|entry| entry.name == name) {
            name += " again";
        }
        name
    }

    pub async fn choose(&mut self, study: &Study<'_>) -> Result<Choice, StageError> {
        let passed = self.entries.iter().enumerate();
        let passed: Vec<_> = passed.filter_map(|(at, entry)| Some((at, &entry.result.as_ref().ok()?.1))).collect();
        if passed.is_empty() {
            return Err(self.all_failed(study));
        }
        let scores: Vec<Scores> = passed.iter().map(|(_, fitted)| fitted.scores.clone()).collect();
        let (truth, worth) = (study.folds.truth.clone(), study.folds.worth.clone());
        let (weights, calibration, out_of_fold) = blocking(move || {
            let weights = blend::weights(&Vec::from_iter(&scores), &truth, &worth);
            let blend = Scores::weighted(&Vec::from_iter(weights.iter().map(|(at, weight)| (*weight, &scores[*at]))));
            let calibration = Calibration::fit(&blend, &truth, &worth);
            let out_of_fold = calibration.as_ref().map(|calibration| calibration.apply(&blend)).unwrap_or(blend);
            Ok((weights, calibration, out_of_fold))
        })
        .await?;
        let member = |(at, weight): &(usize, f64)| {
            let (entry, fitted) = passed[*at];
            let script = self.entries[entry].script.clone();
            Member { entry, weight: *weight, script, last_fold_model: fitted.model.clone() }
        };
        let members: Vec<Member> = weights.iter().map(member).collect();
        let names: Vec<&str> = members.iter().map(|member| self.entries[member.entry].name.as_str()).collect();
        let choice = Choice { name: name_of(&names), members, out_of_fold, calibration };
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
        let by_model = || choice.members.iter().position(|member| !member.script.author.is_built_in());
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
        let baseline = self.baseline.map(|loss| Candidate {
            name: BASELINE.to_owned(),
            proposer: Proposer::Playbook,
            code: Digest::of(PREDICT_SOURCE),
            score: Some(loss),
            failure: None,
        });
        baseline.into_iter().chain(candidates).chain(self.blend.clone()).collect()
    }

    /// Every failure is listed with the candidates. A caveat is for those that may have changed the result.
    pub fn caveats(&self) -> impl Iterator<Item = Caveat> {
        let is_widespread = 3 * self.failures().count() >= self.entries.len();
        let grave = self.failures().filter(move |(_, failure)| is_widespread || failure.depends_on_machine());
        grave.map(|(name, failure)| {
            let consequence = if failure.depends_on_machine() {
                "A larger or quieter machine may choose another model."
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

    fn all_failed(&self, study: &Study<'_>) -> StageError {
        let reasons: Vec<_> = self.failures().map(|(name, failure)| format!("{name}: {}", failure.summary())).collect();
        let mut text = format!("every candidate model failed ({})", reasons.join("; "));
        if let (None, StageError::Rejected(cause)) = (self.baseline, too_large(&study.problem)) {
            text += &format!(": {cause}");
        }
        StageError::Rejected(text)
    }
}

impl Entry {
    fn accepted(study: &Study<'_>, name: String, Accepted { proposal, product }: Accepted<Proposed>) -> Self {
        let script = Script { source: proposal.code.unwrap_or_default(), author: proposal.proposer };
        Self::new(study, name, script, Ok(product))
    }

    fn new(study: &Study<'_>, name: String, script: Script, result: Result<Fitted, Failure>) -> Self {
        let result = result.and_then(|fitted| match study.folds.truth.loss(&fitted.scores) {
            loss if loss.is_finite() => Ok((loss, fitted)),
            _ => Err(Failure::Invalid("the predictions are too large to score".to_owned())),
        });
        Self { name, script, result }
    }
}

fn name_of(members: &[&str]) -> String {
    let lowered: Vec<String> = members.iter().map(|name| name.to_lowercase().replace("gauss", "Gauss")).collect();
    match lowered.as_slice() {
        [first, second, rest @ ..] if rest.len() > 1 => format!("Blend of {first}, {second} and {} more", rest.len()),
        [rest @ .., last] if !rest.is_empty() => format!("Blend of {} and {last}", rest.join(", ")),
        _ => members.concat(),
    }
}

#[cfg(test)]
mod tests {
    use assay_agent::JobError;
    use assay_contracts::job::JobFailure;

    use super::*;

    /// Six candidates, of which the first few fail.
    fn search(failures: &[JobFailure]) -> Search {
        let entry = |at: usize| Entry {
            name: format!("Model {at}"),
            script: Script { source: String::new(), author: Proposer::Playbook },
            result: match failures.get(at) {
                Some(&failure) => {
                    Err(Failure::Job(JobError { code: Digest::of(""), failure, log_tail: String::new() }))
                }
                None => Ok((1.0, Fitted { model: Digest::of(""), scores: Scores { width: 1, values: vec![0.0] } })),
            },
        };
        Search { entries: (0..6).map(entry).collect(), baseline: Some(2.0), blend: None }
    }

    #[test]
    fn a_harmless_failure_is_listed_and_a_grave_one_is_a_caveat() {
        let harmless = search(&[JobFailure::Exception]);
        assert_eq!(harmless.caveats().count(), 0);
        assert_eq!(harmless.candidates().iter().filter(|candidate| candidate.failure.is_some()).count(), 1);
        assert_eq!(search(&[JobFailure::Exception; 2]).caveats().count(), 2);
        for failure in [JobFailure::Memory, JobFailure::WallTime] {
            assert!(search(&[failure]).caveats().next().unwrap().text.contains("may choose another model"));
        }
    }

    #[test]
    fn a_blend_is_named_by_its_heaviest_members() {
        assert_eq!(name_of(&["Extra trees"]), "Extra trees");
        assert_eq!(name_of(&["Gaussian process", "B", "C"]), "Blend of Gaussian process, b and c");
        assert_eq!(name_of(&["A", "B", "C", "D"]), "Blend of a, b and 2 more");
    }
}
