//! A language model's opinion of each report's prose. It is shown beside the measured scores, and changes none.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use assay_agent::{Consulted, Terms, Unanswered, Workbench, keep_ends};
use assay_contracts::budget::Budget;
use assay_contracts::llm::Tier;
use assay_contracts::spec::{Privacy, Prompts};
use futures::{StreamExt, TryStreamExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::measure::Measure;
use crate::record::{Evaluation, Trial};

/// Not under `prompts/`: the prompts that are being evaluated must not be able to replace it.
const INSTRUCTIONS: &str = include_str!("judge.md");
const AT_ONCE: usize = 4;
/// For each report, with retries and fallbacks.
const MOST_REQUESTS: u64 = 10;

#[derive(Deserialize, JsonSchema)]
struct Grades {
    weakness: String,
    relevance: u32,
    clarity: u32,
    honesty: u32,
}

/// Spends only what the trials have left of `max_cost`.
pub async fn judge(evaluation: &mut Evaluation, bench: &Workbench, model: &str, max_cost: Option<f64>) -> Result<()> {
    let trials = evaluation.cases.iter_mut().flat_map(|case| &mut case.trials);
    let trials = Vec::from_iter(trials.filter(|trial| trial.prose.is_some()));
    let (count, prompts) = (trials.len(), Prompts::new());
    let usd = max_cost.map(|cap| (cap - evaluation.cost_usd).max(0.0));
    let budget = Budget { usd, tokens: None, calls: Some(count as u64 * MOST_REQUESTS) };
    let privacy = Privacy::Masked;
    let terms =
        Terms { model, tier: Tier::Strong, budget, user: None, privacy, prompts: &prompts, sources: Vec::new() };
    let graded = futures::stream::iter(trials).map(|trial| grade(trial, bench, &terms)).buffer_unordered(AT_ONCE);
    let graded: Result<Vec<_>> = graded.try_collect().await;
    evaluation.judge = Some(model.to_owned());
    evaluation.cost_usd += bench.usage().cost_usd;
    let refusals = Vec::from_iter(graded?.into_iter().flatten());

    if count == 0 {
        evaluation.notes.push("The judge had no report to read.".to_owned());
    } else if !refusals.is_empty() {
        let reasons = Vec::from_iter(BTreeSet::from_iter(refusals.iter().map(String::as_str))).join("; ");
        evaluation.notes.push(format!("The judge left {} of {count} reports unscored: {reasons}", refusals.len()));
    }
    Ok(())
}

/// Gives the reason, if there is no score.
async fn grade(trial: &mut Trial, bench: &Workbench, terms: &Terms<'_>) -> Result<Option<String>> {
    let (goal, report) = trial.prose.take().unwrap_or_default();
    let compose = |bytes: usize| {
        let message = |characters| json!({"goal": goal, "report": keep_ends(&report, characters)}).to_string();
        let shorter = std::iter::successors(Some(bytes), |characters| (*characters > 0).then(|| characters * 3 / 4));
        shorter.map(message).find(|message| message.len() <= bytes).unwrap_or_else(|| message(0))
    };
    let consulted = bench.consult::<Grades>("judge", terms, INSTRUCTIONS, &compose).await;
    Ok(match consulted.map_err(|error| anyhow!("the judge could not be asked: {error}"))? {
        Consulted::Replied(Grades { weakness, relevance, clarity, honesty }) => {
            let grades = [relevance, clarity, honesty];
            if grades.iter().any(|grade| !(1..=5).contains(grade)) {
                return Ok(Some("it gave a grade that is not from 1 to 5".to_owned()));
            }
            trial.measures.insert(Measure::Judge, f64::from(grades.iter().sum::<u32>()) / grades.len() as f64);
            trial.remark = Some(weakness);
            None
        }
        Consulted::Unanswered(Unanswered::Malformed(reason) | Unanswered::Final(reason)) => Some(reason),
        Consulted::OverBudget(_) => Some("too little of the budget was left".to_owned()),
    })
}
