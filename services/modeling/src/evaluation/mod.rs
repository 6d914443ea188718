//! Scores the chosen model on the held-back rows. Nothing else in this stage reads their labels.
//!
//! Whatever involves a choice (a rule, a threshold, a slice) is chosen from [`Training`], which has no held-back row.

mod decision;
mod detail;
mod drift;
mod order;
mod ratings;
mod rivals;
mod slices;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use assay_agent::{StageError, blocking};
use assay_contracts::appraisal::Rival;
use assay_contracts::exploration::Interval;
use assay_contracts::modeling::{Evaluation, Input, Margin, Problem};
use assay_contracts::plan::Policy;
use assay_table::Frame;

use crate::scores::{Scores, Truth, likeliest, mean};
use crate::study::Study;
use crate::units::Units;
use crate::{jobs, levels};

/// With fewer rows outside the commonest class, a model can win merely by doubting that there are any.
const FEWEST_EVENTS: usize = 5;

struct Training {
    problem: Problem,
    nameable: Vec<Input>,
    policy: Option<Policy>,
    rows_in_file: u64,
    /// The baseline's prediction for every row.
    usual: Vec<f64>,
    margins: Vec<Margin>,
    all: Labelled,
    /// The rows of cross-validation, and for each fold the positions of those known and those asked.
    search: Labelled,
    folds: Vec<[Vec<usize>; 2]>,
    out_of_fold: Predicted,
}

struct Labelled {
    table: Frame,
    truth: Truth,
}

/// Rows with the predictions of a model that did not learn from them.
struct Predicted {
    table: Frame,
    truth: Truth,
    scores: Scores,
}

struct HeldBack {
    rows: Predicted,
    units: Units,
}

pub async fn evaluate(
    study: &Study<'_>,
    out_of_fold: &Scores,
    scores: &Scores,
    margins: &[Margin],
) -> Result<Evaluation, StageError> {
    let training = Training::new(study, out_of_fold, margins)?;
    let labels = jobs::read_table(study.attempt, &study.cleaned.tables.holdout_labels).await?;
    if labels.row_ids()? != study.held_back.ids {
        return Err(anyhow::anyhow!("the held-back labels and inputs are not for the same rows").into());
    }
    let table = jobs::read_table(study.attempt, &study.held_back.file).await?;
    let rows = Predicted { table, truth: Truth::read(&labels, &study.problem)?, scores: scores.clone() };
    let held_back = HeldBack { rows, units: jobs::held_back_units(study).await? };
    let evaluation = blocking(move || Ok(held_back.evaluate(&training)?)).await?;
    // JSON has no infinity, so a figure that overflowed does not survive the round trip.
    serde_json::from_value::<Evaluation>(serde_json::to_value(&evaluation)?)
        .map_err(|_| crate::study::too_large(&study.problem))
}

impl Training {
    fn new(study: &Study<'_>, out_of_fold: &Scores, margins: &[Margin]) -> Result<Self> {
        let labelled =
            |table: &Frame| Truth::read(table, &study.problem).map(|truth| Labelled { table: table.clone(), truth });
        let positions: BTreeMap<i64, usize> = study.search.row_ids()?.into_iter().zip(0..).collect();
        let asked: Option<Vec<usize>> = study.folds.ids.iter().map(|id| positions.get(id).copied()).collect();
        let table = study.search.take(&asked.context("a row of a fold is not among the searched rows")?)?;
        Ok(Self {
            problem: study.problem.clone(),
            nameable: levels::nameable(study),
            policy: study.plan.policy,
            rows_in_file: study.cleaned.rows_in,
            usual: study.usual.clone(),
            margins: margins.to_vec(),
            all: labelled(&study.train)?,
            search: labelled(&study.search)?,
            folds: study.folds.each.iter().map(|fold| [fold.known.clone(), fold.asked.clone()]).collect(),
            out_of_fold: Predicted { table, truth: study.folds.truth.clone(), scores: out_of_fold.clone() },
        })
    }
}

/// The positive class, and the probability of it from which a row is flagged.
#[derive(Clone, Copy)]
struct Flagging {
    positive: usize,
    threshold: f64,
}

impl Predicted {
    fn has_classes(&self) -> bool {
        matches!(self.truth, Truth::Classes(_))
    }

    /// Each row's error as a reader counts it: one for a wrong flag or class, or the size of the miss.
    fn errors(&self, flagging: Option<Flagging>) -> Vec<f64> {
        errors(&self.scores, &self.truth, flagging)
    }
}

fn errors(scores: &Scores, truth: &Truth, flagging: Option<Flagging>) -> Vec<f64> {
    let is_wrong = |row: &[f64], label: usize| match flagging {
        Some(Flagging { positive, threshold }) => (row[positive] >= threshold) != (label == positive),
        None => likeliest(row) != label,
    };
    match truth {
        Truth::Classes(labels) => scores.rows().zip(labels).map(|(row, is)| f64::from(is_wrong(row, *is))).collect(),
        Truth::Numbers(actual) => scores.values.iter().zip(actual).map(|(is, was)| (is - was).abs()).collect(),
    }
}

/// One for each row of this class, else zero; for a numeric target, its values.
fn outcomes(truth: &Truth, class: usize) -> Vec<f64> {
    match truth {
        Truth::Classes(labels) => labels.iter().map(|label| f64::from(*label == class)).collect(),
        Truth::Numbers(numbers) => numbers.clone(),
    }
}

impl HeldBack {
    fn evaluate(&self, training: &Training) -> Result<Evaluation> {
        let Predicted { table, truth, scores } = &self.rows;
        let positive = training.problem.positive_index();
        let flagging =
            positive.map(|positive| Flagging { positive, threshold: decision::threshold(training, positive) });
        let errors = self.rows.errors(flagging);
        let losses = truth.row_losses(scores.rows());
        let plain_losses = truth.row_losses(std::iter::repeat(training.usual.as_slice()));
        let gain = self.gain(&losses, &plain_losses);

        let (rule, recent) = (rivals::best_rule(training, table)?, rivals::recent_level(training, table)?);
        let detail = self.detail(training, flagging, rule.as_ref().map(|rule| &rule.scores));
        let rival = |rivals::Simple { method, scores }| {
            let rival_losses = truth.row_losses(Scores::rows(&scores));
            let gain = self.gain(&losses, &rival_losses);
            let score = self.plain_score(&scores, positive);
            let holdout = truth.summarise(&rival_losses);
            // The reader is shown average misses, and one wild row can widen the interval of their squares without end.
            let beaten = match truth {
                Truth::Numbers(_) => self.misses_by_less(&errors, &scores) && truth.summarise(&losses) <= holdout,
                Truth::Classes(_) => gain[0] > 0.0,
            };
            Rival { method, holdout, gain, beaten, score }
        };
        Ok(Evaluation {
            rows: losses.len() as u64,
            holdout: truth.summarise(&losses),
            holdout_interval: self.units.mean_interval(&losses).map(|end| truth.summarise(&[end.max(0.0)])),
            baseline: truth.summarise(&plain_losses),
            gain,
            beats_baseline: gain[0] > 0.0,
            rivals: rule.into_iter().chain(recent).map(rival).collect(),
            calibration: self.calibration(positive),
            within_one: ratings::within_one(training, self),
            weak_slices: slices::confirm(slices::suspects(training, flagging)?, self, &errors)?,
            drift: drift::measure(training, self, &errors)?,
            detail,
        })
    }

    /// The paired interval of a rival's loss less the model's.
    fn gain(&self, losses: &[f64], rival_losses: &[f64]) -> Interval {
        let (own, rival) = (self.rows.truth.summarise(losses), self.rows.truth.summarise(rival_losses));
        // A difference of roots is the difference of the squares over the sum of the roots.
        let scale = if self.rows.has_classes() { 1.0 } else { (own + rival).max(f64::MIN_POSITIVE) };
        let gains: Vec<f64> = rival_losses.iter().zip(losses).map(|(rival, own)| (rival - own) / scale).collect();
        let half = self.units.half_width(&gains).unwrap_or(own.max(rival));
        let [low, high] = [rival - own - half, rival - own + half];
        if self.has_too_few_events() { [low.min(0.0), high.max(0.0)] } else { [low, high] }
    }

    /// The paired interval of the rival's absolute errors less the model's lies above zero.
    fn misses_by_less(&self, own: &[f64], rival: &Scores) -> bool {
        let gains =
            Vec::from_iter(errors(rival, &self.rows.truth, None).iter().zip(own).map(|(rival, own)| rival - own));
        self.units.half_width(&gains).is_some_and(|half| mean(&gains) > half)
    }

    fn has_too_few_events(&self) -> bool {
        let Truth::Classes(labels) = &self.rows.truth else { return false };
        let commonest = likeliest(&self.rows.truth.usual(self.rows.scores.width));
        labels.iter().filter(|label| **label != commonest).count() < FEWEST_EVENTS
    }

    /// See [`Rival::score`].
    fn plain_score(&self, scores: &Scores, positive: Option<usize>) -> f64 {
        let truth = &self.rows.truth;
        match positive {
            Some(positive) => {
                let top = (scores.len() / 5).max(1) as f64;
                order::Ranking::new(&scores.column(positive), &outcomes(truth, positive)).events_in_top(top) / top
            }
            None if self.rows.has_classes() => 1.0 - mean(&errors(scores, truth, None)),
            None => mean(&errors(scores, truth, None)),
        }
    }
}
