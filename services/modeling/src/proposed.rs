//! The candidates that a language model, or a person, writes.

use assay_agent::{Brief, Craft, Proposal, StageError, Verdict, blocking, check_free_text};
use assay_contracts::outputs::Examined;
use assay_contracts::spec::Privacy;
use assay_table::summarise;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::jobs::{Failure, Fitted, Saved, Script, Tried};
use crate::study::Study;

pub const PROMPTS: [&str; 4] = [PORTFOLIO_PROMPT, CANDIDATE_PROMPT, CODE_PROMPT, RISKS];
const PORTFOLIO_PROMPT: &str = include_str!("../prompts/portfolio.md");
const CANDIDATE_PROMPT: &str = include_str!("../prompts/candidate.md");
const CODE_PROMPT: &str = include_str!("../prompts/code.md");
const RISKS: &str = include_str!("../prompts/risks.md");

const LONGEST_NAME: usize = 40;
const LONGEST_APPROACH: usize = 2000;
const UNSTABLE: &str = "a row's prediction changes when the model is saved and loaded, or with the other rows asked";
const CONSTANT: &str = "every row gets the same prediction, so nothing was learnt from the inputs";

/// What a model is told in one round: only of the training rows, and of scores from their folds.
pub struct Standing<'a> {
    study: &'a Study<'a>,
    context: Value,
    columns: Vec<Value>,
    /// Of the candidates so far.
    names: Vec<String>,
}

impl<'a> Standing<'a> {
    pub async fn new(study: &'a Study<'a>) -> Result<Self, StageError> {
        let Study { attempt, problem, search, folds, .. } = study;
        let (rows, described) = (study.train.clone(), problem.described());
        let shows_text = attempt.spec.options.privacy == Privacy::Full;
        let columns = blocking(move || Ok(summarise(&rows, &described, shows_text)?)).await?;
        // These were chosen on the training rows. How they fared on the held-back ones must not be told.
        let exploration = attempt.optional_input::<Examined>().await?.and_then(|examined| examined.explored.drivers());
        // Code names them as it runs, so a name could hold a value.
        let derived = exploration.into_iter().filter(|_| attempt.shows_values()).flat_map(|found| found.derived);
        let context = json!({
            "goal": attempt.spec.goal,
            "training_rows": search.len(),
            "seconds_for_one_fit": (attempt.spec.options.time_budget_seconds as usize / folds.each.len()).max(1),
            "problem": problem.told(attempt.shows_values()),
            "derived_in_exploration": Vec::from_iter(derived.map(|made| json!({"name": made.name, "from": made.sources}))),
        });
        Ok(Self { study, context, columns, names: Vec::new() })
    }

    /// Each candidate with its loss, if it has one.
    pub fn update(&mut self, scores: Vec<(String, Option<f64>)>, most_candidates: usize) {
        let rounded = |loss: f64| format!("{loss:.3e}").parse().unwrap_or(loss);
        self.context["scores"] = scores.iter().map(|(name, loss)| json!([name, loss.map(rounded)])).collect();
        self.context["most_candidates"] = json!(most_candidates);
        self.names = scores.into_iter().map(|(name, _)| name).collect();
    }

    fn brief(&self, design_instructions: &'static str, code_instructions: Option<&'static str>) -> Brief {
        let (context, columns, probed) = (self.context.clone(), self.columns.clone(), self.study.train_file.clone());
        Brief { design_instructions, code_instructions, context, columns, probed: Some(probed) }
    }
}

/// The designs of one round.
pub struct Portfolio<'a> {
    pub standing: &'a Standing<'a>,
    pub round: usize,
    pub most: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Designs {
    pub candidates: Vec<Design>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// What the report calls it.
    pub name: String,
    /// The features, the method and its settings, in a few sentences.
    approach: String,
}

impl Craft for Portfolio<'_> {
    type Design = Designs;
    type Product = Vec<Design>;

    fn step(&self) -> String {
        format!("portfolio {}", self.round)
    }

    fn brief(&self) -> Brief {
        self.standing.brief(PORTFOLIO_PROMPT, None)
    }

    fn playbook(&self) -> (Designs, Option<String>) {
        (Designs { candidates: Vec::from_iter((self.round == 1).then(Design::example)) }, None)
    }

    fn review(&self, Designs { candidates }: &Designs) -> Result<(), String> {
        if candidates.len() > self.most {
            return Err(format!("this round takes at most {} candidates", self.most));
        }
        let mut taken = Vec::from_iter(self.standing.names.iter().map(String::as_str));
        candidates.iter().try_for_each(|design| design.check(&taken).map(|()| taken.push(&design.name)))
    }

    async fn execute(&self, proposal: &Proposal<Designs>) -> Result<Verdict<Vec<Design>>, StageError> {
        Ok(Verdict::Pass(proposal.design.candidates.clone()))
    }
}

pub struct Proposed<'a> {
    pub standing: &'a Standing<'a>,
    pub step: String,
}

impl Craft for Proposed<'_> {
    type Design = Design;
    type Product = Fitted;

    fn step(&self) -> String {
        self.step.clone()
    }

    fn brief(&self) -> Brief {
        self.standing.brief(CANDIDATE_PROMPT, Some(CODE_PROMPT))
    }

    fn playbook(&self) -> (Design, Option<String>) {
        (Design::example(), Some(self.standing.study.size.boosted_trees()))
    }

    fn review(&self, design: &Design) -> Result<(), String> {
        design.check(&Vec::from_iter(self.standing.names.iter().map(String::as_str)))
    }

    /// Code that never touches the outcome, but to hand it to a learner, can do little that the folds would not show.
    fn risks(&self, proposal: &Proposal<Design>) -> Option<&'static str> {
        let code = proposal.code.as_deref()?;
        (code.matches("outcome").count() > code.matches(", data.outcome)").count()).then_some(RISKS)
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
        let study = self.standing.study;
        let last = match study.fit_last_fold(script).await? {
            Ok(fitted) => fitted,
            Err(failure) => return Ok(Err(failure)),
        };
        let first = last.scores.rows().next();
        if last.scores.rows().nth(1).is_some() && last.scores.rows().all(|row| Some(row) == first) {
            return Ok(Err(Failure::Invalid(CONSTANT.to_owned())));
        }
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
    pub fn new(name: &str, approach: &str) -> Self {
        Self { name: name.to_owned(), approach: approach.to_owned() }
    }

    fn example() -> Self {
        Self::new("Gradient boosting", "LightGBM on the inputs as they are, with its rounds chosen on inner folds.")
    }

    pub fn check(&self, taken: &[&str]) -> Result<(), String> {
        let (name, lowercase) = (&self.name, self.name.trim().to_lowercase());
        if lowercase.is_empty() || name.chars().count() > LONGEST_NAME {
            return Err(format!("the name is one line of at most {LONGEST_NAME} characters"));
        }
        check_free_text(name, &[]).map_err(|reason| format!("the name: {reason}"))?;
        if lowercase.starts_with("blend of") || taken.iter().any(|other| other.to_lowercase() == lowercase) {
            return Err("another candidate, or their blend, has that name".to_owned());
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
