//! The candidate that a language model writes.

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict, blocking, check_free_text};
use assay_table::summarise;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::jobs::{Failure, Fitted, Saved, Script, Tried};
use crate::search::BASELINE;
use crate::study::Study;

pub const PROMPTS: [&str; 2] = [include_str!("../prompts/design.md"), include_str!("../prompts/code.md")];

const LONGEST_NAME: usize = 40;
const LONGEST_APPROACH: usize = 2000;
const UNSTABLE: &str = "a row's prediction changes when the model is saved and loaded, or with the other rows asked";

pub struct Proposed<'a> {
    study: &'a Study<'a>,
    /// Of the training rows. Null when there is no model to read them.
    summaries: Value,
}

impl<'a> Proposed<'a> {
    pub async fn new(study: &'a Study<'a>) -> Result<Self, StageError> {
        let mut summaries = Value::Null;
        if study.attempt.spec.model.is_some() {
            let (rows, cleaned, problem) = (study.train.clone(), study.cleaned.clone(), study.problem.clone());
            summaries = blocking(move || Ok(summarise(&rows, &problem.describable(&cleaned))?)).await?;
        }
        Ok(Self { study, summaries })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// What the report calls the candidate.
    pub name: String,
    /// The features, the learner and its settings, in a few sentences.
    approach: String,
}

impl Craft for Proposed<'_> {
    type Design = Design;
    type Product = Fitted;

    fn step(&self) -> String {
        "proposed candidate".to_owned()
    }

    fn brief(&self) -> Brief {
        let Study { attempt, problem, search, folds, size, .. } = self.study;
        let seconds = (attempt.spec.options.time_budget_seconds as usize / folds.each.len()).max(1);
        let context = json!({
            "goal": attempt.spec.goal,
            "training_rows": search.len(),
            "seconds_for_one_fit": seconds,
            "built_in_candidates": Vec::from_iter(size.candidates().into_iter().map(|(name, _)| name)),
            "problem": problem,
            "columns": self.summaries,
        });
        Brief { design_instructions: PROMPTS[0], code_instructions: Some(PROMPTS[1]), context, ..Brief::default() }
    }

    fn playbook(&self) -> (Design, Option<String>) {
        let approach = "LightGBM on the inputs as they are, with the number of rounds chosen on inner folds.";
        let design = Design { name: "Gradient boosting".to_owned(), approach: approach.to_owned() };
        (design, Some(self.study.size.boosted_trees()))
    }

    fn review(&self, design: &Design) -> Result<(), String> {
        let built_in = self.study.size.candidates().into_iter().map(|(name, _)| name);
        design.check(&Vec::from_iter(built_in.chain([BASELINE])))
    }

    async fn execute(&self, proposal: &Proposal<Design>) -> Result<Verdict<Fitted>, StageError> {
        let script = Script { source: proposal.code.clone().unwrap_or_default(), author: proposal.proposer };
        Ok(match self.cross_validate(&script).await? {
            Ok(fitted) => Verdict::Pass(fitted),
            Err(failure) if failure.is_overrun() => Verdict::Redesign(failure.detail()),
            Err(failure) => Verdict::Regenerate(failure.detail()),
        })
    }
}

impl Proposed<'_> {
    /// The last fold goes first, so that code which cannot work costs one job.
    async fn cross_validate(&self, script: &Script) -> Tried<Fitted> {
        let study = self.study;
        let last = match study.fit_last_fold(script).await? {
            Ok(fitted) => fitted,
            Err(failure) => return Ok(Err(failure)),
        };
        let saved = Saved::join(study.attempt, &[(1.0, &last.model)], script.author).await?;
        // Fewer rows, backwards: a neighbouring row can hold this row's outcome, as a lag does.
        let asked = &study.last_fold().asked;
        let some: Vec<usize> = (0..asked.len()).rev().step_by(2).collect();
        let rows = study.ask(&study.search, &Vec::from_iter(some.iter().map(|at| asked[*at]))).await?;
        match study.predict(&saved, &rows).await? {
            Ok(reloaded) if reloaded.agrees_with(&last.scores.take(&some)) => {}
            Ok(_) => return Ok(Err(Failure::Invalid(UNSTABLE.to_owned()))),
            Err(failure) => return Ok(Err(failure)),
        }
        Ok(study.fit_earlier_folds(script).await?.map(|earlier| last.after(earlier)))
    }
}

impl Design {
    fn check(&self, taken: &[&str]) -> Result<(), String> {
        let (name, lowercase) = (&self.name, self.name.trim().to_lowercase());
        if lowercase.is_empty() || name.chars().count() > LONGEST_NAME {
            return Err(format!("the name is one line of at most {LONGEST_NAME} characters"));
        }
        check_free_text(name, &[]).map_err(|reason| format!("the name: {reason}"))?;
        if lowercase.starts_with("blend of") || taken.iter().any(|other| other.to_lowercase() == lowercase) {
            return Err("a built-in candidate or their blend has that name; design a different one".to_owned());
        }
        if self.approach.chars().count() > LONGEST_APPROACH {
            return Err(format!("the approach is longer than {LONGEST_APPROACH} characters"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_short_new_and_free_of_numbers() {
        let check = |name: &str| Design { name: name.to_owned(), approach: String::new() }.check(&["Extra trees"]);
        assert_eq!(check("Forest with ratios"), Ok(()));
        for name in [
            "99% accurate forest",
            "Tenfold better",
            "Verified forest",
            " extra Trees",
            "Blend of all",
            " ",
            "a\nb",
            &"long".repeat(11),
        ] {
            assert!(check(name).is_err(), "{name}");
        }
    }
}
