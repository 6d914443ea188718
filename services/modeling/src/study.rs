//! The tables that modeling works on.

use std::collections::BTreeSet;

use anyhow::Context;
use assay_agent::{Attempt, StageError, blocking};
use assay_contracts::Digest;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::cleaning::{Cleaned, FOLD};
use assay_contracts::job::JobLimits;
use assay_contracts::modeling::Problem;
use assay_contracts::outputs::Examined;
use assay_contracts::plan::{Plan, SplitKind};
use assay_contracts::profile::ROW_ID;
use assay_contracts::wording::thousands;
use assay_table::Frame;
use futures::future::try_join_all;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::jobs::{Rows, read_table, write_table};
use crate::learners::Shape;
use crate::playbook::Size;
use crate::scores::{Scores, Truth};

/// A job's time limit, in budgets. It is there for a job that has gone wrong, not to size the search.
const BACKSTOP: u32 = 10;
const SHORTEST_BACKSTOP_SECONDS: u32 = 120;

pub struct Study<'a> {
    pub attempt: &'a Attempt,
    pub plan: Plan,
    pub cleaned: Cleaned,
    pub problem: Problem,
    pub size: Size,
    /// All the training rows.
    pub train: Frame,
    /// The training rows that cross-validation uses; `folds` points into them.
    pub search: Frame,
    pub folds: Folds,
    /// For each fold, the rows to learn from and the rows to predict.
    pub fold_tables: Vec<(Digest, Rows)>,
    /// What the winner learns from for its test, and then for use.
    pub train_file: Digest,
    pub labelled_file: Digest,
    pub held_back: Rows,
    /// The baseline's prediction.
    pub usual: Vec<f64>,
    pub caveats: Vec<Caveat>,
}

/// The rows that get an out-of-fold prediction, fold after fold.
pub struct Folds {
    /// Never empty.
    pub each: Vec<Fold>,
    pub ids: Vec<i64>,
    pub truth: Truth,
    /// How much each row counts in the choice: its model's rows over the most that any fold's had. The early folds of a
    /// time split say little about a model of all the rows.
    pub worth: Vec<f64>,
    /// The usual outcome of the rows that each fold learns from.
    pub baseline: Scores,
}

/// Positions of rows.
#[derive(Debug, PartialEq)]
pub struct Fold {
    pub known: Vec<usize>,
    pub asked: Vec<usize>,
}

impl<'a> Study<'a> {
    pub async fn prepare(attempt: &'a Attempt) -> Result<Self, StageError> {
        let (plan, cleaned): (Plan, Cleaned) = (attempt.input().await?, attempt.input().await?);
        let exploration = attempt.optional_input::<Examined>().await?.and_then(|examined| examined.explored.drivers());
        let (options, tables) = (&attempt.spec.options, &cleaned.tables);
        let left_out = exploration.as_ref().map(|found| found.left_out.as_slice()).unwrap_or_default();
        let problem = Problem::new(&plan, &cleaned, options.seed).without(left_out);
        if problem.inputs.is_empty() {
            let text = "no column is left to predict from; --include keeps one that was left out";
            return Err(StageError::Rejected(text.to_owned()));
        }
        // A column that was left out is in no table that a candidate's code can open.
        let columns = |extra: &[&str]| -> Vec<String> {
            let fixed = [ROW_ID].iter().chain(extra).map(|name| (*name).to_owned());
            fixed.chain(problem.input_names()).chain(problem.group.clone()).collect()
        };
        let with_target = columns(&[FOLD, &problem.target]);
        let train = read_table(attempt, &tables.train).await?.select(&with_target)?;
        let size = Size::new(options.time_budget_seconds, train.len(), &Shape::of(&train, &problem)?);

        let search = sample(&train, size.search_rows, options.seed).await?;
        let final_rows = sample(&train, size.final_rows, options.seed).await?;
        let train_file = write_table(attempt, "rows to train on", &final_rows, &tables.train).await?;
        let labelled = read_table(attempt, &tables.labelled).await?.select(&with_target)?;
        let final_rows = sample(&labelled, size.final_rows, options.seed).await?;
        let labelled_file = write_table(attempt, "rows to refit on", &final_rows, &tables.labelled).await?;
        let held_back = read_table(attempt, &tables.holdout_inputs).await?.select(&columns(&[]))?;
        let held_back = Rows::store(attempt, &held_back, &tables.holdout_inputs).await?;

        let folds = Folds::new(&search, &problem)?;
        if folds.each.is_empty() || held_back.ids.is_empty() {
            return Err(StageError::Rejected("there are too few rows to train a model and test it".to_owned()));
        }
        let usual = Truth::read(&train, &problem)?.usual(problem.classes.len());
        let mut caveats = Vec::from_iter(about_sampling(
            search.len(),
            train.len(),
            [size.final_rows, size.slow_final_rows],
            labelled.len(),
        ));
        if exploration.is_none() {
            let text = "The inputs were not screened for leaks, so the model may do far worse in use than here.";
            caveats.push(Caveat::general(CaveatKind::Leakage, text));
        }
        let mut study = Self {
            attempt,
            plan,
            cleaned,
            problem,
            size,
            train,
            search,
            folds,
            fold_tables: Vec::new(),
            train_file,
            labelled_file,
            held_back,
            usual,
            caveats,
        };
        study.fold_tables = try_join_all(study.folds.each.iter().map(|fold| study.store_fold(fold))).await?;
        Ok(study)
    }

    async fn store_fold(&self, fold: &Fold) -> Result<(Digest, Rows), StageError> {
        let known = self.search.take(&fold.known)?;
        let known = write_table(self.attempt, "rows outside a fold", &known, &self.cleaned.tables.train).await?;
        Ok((known, self.ask(&self.search, &fold.asked).await?))
    }

    pub fn limits(&self) -> JobLimits {
        let budget = self.attempt.spec.options.time_budget_seconds;
        let seconds = budget.saturating_mul(BACKSTOP).max(SHORTEST_BACKSTOP_SECONDS);
        JobLimits { wall_seconds: seconds, cpu_seconds: seconds, ..JobLimits::default() }
    }

    /// The row id and the inputs: no label.
    pub fn inputs_of(&self, table: &Frame) -> Result<Frame, StageError> {
        Ok(table.select(&[vec![ROW_ID.to_owned()], self.problem.input_names()].concat())?)
    }

    /// Stores these training rows, without their labels, for a job to predict.
    pub async fn ask(&self, table: &Frame, rows: &[usize]) -> Result<Rows, StageError> {
        Rows::store(self.attempt, &self.inputs_of(table)?.take(rows)?, &self.cleaned.tables.train).await
    }

    pub fn last_fold(&self) -> &Fold {
        &self.folds.each[self.folds.each.len() - 1]
    }
}

impl Folds {
    fn new(table: &Frame, problem: &Problem) -> anyhow::Result<Self> {
        let numbers = table.numbers(FOLD)?.into_iter().map(|fold| fold.map(|fold| fold as i64));
        let numbers: Vec<i64> = numbers.collect::<Option<_>>().context("a training row has no fold")?;
        let each = split(&numbers, problem.split == SplitKind::Time);
        let asked: Vec<usize> = each.iter().flat_map(|fold| fold.asked.clone()).collect();
        let ids = table.row_ids()?;
        let ids = asked.iter().map(|row| ids[*row]).collect();
        let (truth, classes) = (Truth::read(table, problem)?, problem.classes.len());
        let most = each.iter().map(|fold| fold.known.len()).max().unwrap_or(1) as f64;
        let worth = each.iter().flat_map(|fold| vec![fold.known.len() as f64 / most; fold.asked.len()]).collect();
        let usual = each.iter().flat_map(|fold| truth.take(&fold.known).usual(classes).repeat(fold.asked.len()));
        let baseline = Scores { width: classes.max(1), values: usual.collect() };
        Ok(Self { each, ids, truth: truth.take(&asked), worth, baseline })
    }
}

/// With `forward`, a fold is predicted only from those before it, so the first is not predicted.
fn split(numbers: &[i64], forward: bool) -> Vec<Fold> {
    let rows = |wanted: &dyn Fn(i64) -> bool| (0..numbers.len()).filter(|row| wanted(numbers[*row])).collect();
    let folds = BTreeSet::from_iter(numbers).into_iter().map(|fold| Fold {
        known: rows(&|other| if forward { other < *fold } else { other != *fold }),
        asked: rows(&|other| other == *fold),
    });
    folds.filter(|fold| !fold.known.is_empty()).collect()
}

/// `rows` positions below `length` in an order that depends only on the seed.
pub fn shuffled(length: usize, rows: usize, seed: u64) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..length).collect();
    positions.partial_shuffle(&mut ChaCha8Rng::seed_from_u64(seed), rows).0.to_vec()
}

async fn sample(table: &Frame, rows: usize, seed: u32) -> Result<Frame, StageError> {
    let table = table.clone();
    if table.len() <= rows {
        return Ok(table);
    }
    blocking(move || {
        let mut chosen = shuffled(table.len(), rows, seed.into());
        chosen.sort_unstable();
        Ok(table.take(&chosen)?)
    })
    .await
}

fn about_sampling(searched: usize, training: usize, [boosted, others]: [usize; 2], labelled: usize) -> Option<Caveat> {
    let of =
        |part: usize, whole: usize| format!("a random {} of the {}", thousands(part as u64), thousands(whole as u64));
    let mut text = format!("Models were compared on {} training rows", of(searched, training));
    if others < labelled {
        text += &format!(", and the final one learnt from {} labelled rows", of(others, labelled));
        if boosted > others {
            text += &format!(" (its boosted trees, if it has any, from {})", thousands(boosted.min(labelled) as u64));
        }
    }
    text += ". A larger --time-budget uses more, and may predict better.";
    (searched < training).then(|| Caveat::general(CaveatKind::Sampling, text))
}

pub fn too_large(problem: &Problem) -> StageError {
    StageError::Rejected(format!("{} has values too large to model; rescale it, or remove those rows", problem.target))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_folds_learn_only_from_the_past() {
        let forward = [Fold { known: vec![1], asked: vec![0, 3] }, Fold { known: vec![0, 1, 3], asked: vec![2] }];
        assert_eq!(split(&[1, 0, 2, 1], true), forward);
        assert_eq!(split(&[1, 0, 2, 1], false)[0], Fold { known: vec![0, 2, 3], asked: vec![1] });
        assert_eq!(split(&[0, 0], false), []);
    }

    #[test]
    fn sampling_is_disclosed() {
        assert_eq!(about_sampling(800, 800, [9000, 9000], 1000), None);
        let text = about_sampling(3000, 80_000, [30_000, 9000], 100_000).unwrap().text;
        assert!(text.contains("3,000 of the 80,000") && text.contains("9,000 of the 100,000"), "{text}");
        assert!(text.contains("from 30,000"), "{text}");
    }
}
