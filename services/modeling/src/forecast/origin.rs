//! Every method's forecast from one date. Each date has its own job, which is given nothing later.

use std::collections::{BTreeMap, BTreeSet};

use assay_agent::{Attempt, Job, JobError, StageError};
use assay_contracts::Digest;
use assay_contracts::plan::Aggregate;
use assay_contracts::record::{Proposer, StepRecord};
use assay_table::series::{Series, has_stopped};
use serde::Deserialize;
use serde_json::json;

use super::schedule::repeat_last;

const JOB: &str = include_str!("../../jobs/forecast.py");
const OUTPUT: &str = "forecasts.json";
/// No method reads further back.
pub const MOST_HISTORY: usize = 2200;
pub const COMBINATION: &str = "Combination";
pub const BASELINE: &str = "Repeating the past";

#[derive(Clone, Default, Deserialize)]
pub struct Line {
    /// By method.
    pub forecasts: BTreeMap<String, Vec<f64>>,
    pub failed: BTreeSet<String>,
    /// The standard error of each step, and of their sum, if the fitted model were true.
    pub spread: Vec<f64>,
    pub sum_spread: f64,
}

pub struct Origin {
    /// The position of the first period that is forecast.
    pub at: usize,
    /// The total, then each part.
    pub lines: Vec<Line>,
}

/// The values of the total, then of each part.
pub fn lines(series: &Series) -> Vec<&[Option<f64>]> {
    [&series.total].into_iter().chain(series.parts.iter().map(|part| &part.values)).map(Vec::as_slice).collect()
}

pub struct Forecaster<'a> {
    pub attempt: &'a Attempt,
    pub series: &'a Series,
    pub table: &'a Digest,
    pub lag: usize,
}

impl Forecaster<'_> {
    /// If the job dies, it is run once more with the lightest method alone.
    pub async fn forecast(&self, step: &str, at: usize, steps: usize) -> Result<Result<Origin, JobError>, StageError> {
        match self.run(step, at, steps, false).await? {
            Ok(origin) => Ok(Ok(origin)),
            Err(_) => self.run(step, at, steps, true).await,
        }
    }

    async fn run(
        &self,
        step: &str,
        at: usize,
        steps: usize,
        light: bool,
    ) -> Result<Result<Origin, JobError>, StageError> {
        let (attempt, series, from) = (self.attempt, self.series, at.saturating_sub(MOST_HISTORY));
        let histories: Vec<_> = lines(series).into_iter().map(|values| &values[from..at]).collect();
        let hours = series.hours(at + steps).map(|mut hours| hours.split_off(from));
        let request =
            json!({"series": histories, "steps": steps, "seasons": series.seasons(), "hours": hours, "light": light});
        let request = attempt.recorder.json("history before an origin", &request, &[self.table]).await?;
        let job = Job::new(JOB, Proposer::Playbook).input("history.json", &request).output(OUTPUT);
        let ran = attempt.run_job(step, job).await?;
        let (code, rejection) = match &ran {
            Ok(outputs) => (outputs.code.clone(), None),
            Err(error) => (error.code.clone(), Some(error.failure.to_string())),
        };
        let name = step.to_owned();
        attempt.record_step(StepRecord { name, proposer: Proposer::Playbook, code: Some(code), rejection });
        let mut origin = match ran {
            Ok(outputs) => Origin { at, lines: attempt.artifacts.get_json(&outputs[OUTPUT]).await? },
            Err(error) => return Ok(Err(error)),
        };
        for (line, history) in origin.lines.iter_mut().zip(&histories) {
            line.forecasts.insert(BASELINE.to_owned(), repeat_last(history, self.lag, steps));
        }
        origin.reconcile(&histories, series.aggregate);
        Ok(Ok(origin))
    }
}

impl Origin {
    /// Keeps the methods that forecast every series, and makes a total the sum of its parts.
    pub fn reconcile(&mut self, histories: &[&[Option<f64>]], aggregate: Aggregate) {
        let mut shared: BTreeSet<String> = self.lines[0].forecasts.keys().cloned().collect();
        shared.retain(|name| self.lines.iter().all(|line| line.forecasts.contains_key(name)));
        self.lines.iter_mut().for_each(|line| line.forecasts.retain(|name, _| shared.contains(name)));
        let (total, parts) = self.lines.split_at_mut(1);
        if aggregate == Aggregate::Mean || parts.is_empty() {
            return;
        }
        for (part, _) in parts.iter_mut().zip(&histories[1..]).filter(|(_, history)| has_stopped(history)) {
            part.forecasts.values_mut().chain([&mut part.spread]).for_each(|values| values.fill(0.0));
            part.sum_spread = 0.0;
        }
        for (name, values) in &mut total[0].forecasts {
            for (step, value) in values.iter_mut().enumerate() {
                *value = parts.iter().map(|part| part.forecasts[name][step]).sum();
            }
        }
    }

    pub fn has(&self, method: &str) -> bool {
        self.lines[0].forecasts.contains_key(method)
    }

    /// By this method, or by the combination, which every origin has.
    pub fn forecast(&self, line: usize, method: &str) -> &[f64] {
        let forecasts = &self.lines[line].forecasts;
        forecasts.get(method).unwrap_or_else(|| &forecasts[COMBINATION])
    }

    /// The step and the error, for each period that has a value in `known`.
    pub fn errors(&self, line: usize, method: &str, known: &[Option<f64>]) -> Vec<(usize, f64)> {
        let pairs = known.iter().skip(self.at).zip(self.forecast(line, method)).enumerate();
        pairs.filter_map(|(step, (actual, forecast))| Some((step, (*actual)? - forecast))).collect()
    }
}

#[cfg(test)]
impl Origin {
    /// One series, with a spread of one, and a flat forecast from each method.
    pub fn flat(at: usize, steps: usize, levels: &[(&str, f64)]) -> Self {
        let forecasts = levels.iter().map(|(name, level)| ((*name).to_owned(), vec![*level; steps])).collect();
        let sum_spread = (steps as f64).sqrt();
        Self { at, lines: vec![Line { forecasts, spread: vec![1.0; steps], sum_spread, ..Line::default() }] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_is_the_sum_of_the_parts_that_have_not_stopped() {
        let line = |levels: &[(&str, f64)]| Origin::flat(6, 2, levels).lines.remove(0);
        let lines = vec![
            line(&[(COMBINATION, 99.0), ("Other", 1.0)]),
            line(&[(COMBINATION, 3.0), ("Other", 1.0)]),
            line(&[(COMBINATION, 4.0)]),
            line(&[(COMBINATION, 5.0), ("Other", 1.0)]),
        ];
        let (going, stopped) = ([Some(1.0); 6], [1.0, 1.0, 0.0, 0.0, 0.0, 0.0].map(Some));
        let mut origin = Origin { at: 6, lines };
        origin.reconcile(&[&going, &going, &going, &stopped], Aggregate::Sum);
        assert_eq!(origin.forecast(0, COMBINATION), [7.0, 7.0]);
        assert!(!origin.has("Other"));
    }
}
