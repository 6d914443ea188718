//! Runs every repeat of every case, side by side and within the cap.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};

use crate::case::{Case, Work};
use crate::child::Launcher;
use crate::measure::Measure;
use crate::observe::Observed;
use crate::purse::Purse;
use crate::record::{Aspect, CaseRecord, Evaluation, Status, Trial};
use crate::score::score;

pub struct Suite<'a> {
    pub cases: &'a [Case],
    pub launcher: &'a Launcher,
    pub repeat: u32,
    pub jobs: usize,
    pub max_cost: Option<f64>,
    /// Told of each trial as it ends, with the number of trials in all.
    pub progress: &'a dyn Fn(&Case, &Trial, usize),
}

/// A case's place in the suite, and a repeat.
type Slot = (usize, u32);

/// Trials that share the money evenly.
struct Wave<'a> {
    jobs: usize,
    purse: &'a RefCell<Purse>,
    has_run_dry: Cell<bool>,
}

impl Suite<'_> {
    /// Await it on the main thread, which the children die with.
    pub async fn run(&self) -> Result<Evaluation> {
        let runnable = || (0..self.cases.len()).filter(|at| !self.needs_model(&self.cases[*at]));
        // Every case once before any twice, in case the money runs out.
        let mut waiting = Vec::from_iter((1..=self.repeat).flat_map(|repeat| runnable().map(move |at| (at, repeat))));
        let (total, purse, mut done) = (waiting.len(), RefCell::new(Purse::new(self.max_cost)), Vec::new());
        // A share can be too small where the whole is not, so those that it stops go again, alone with all that is left.
        let mut widths = vec![self.jobs.min(total).max(1), 1];
        widths.dedup();
        for jobs in widths {
            let wave = &Wave { jobs, purse: &purse, has_run_dry: Cell::new(false) };
            let attempts = futures::stream::iter(std::mem::take(&mut waiting)).map(async |slot| {
                let trial = self.attempt(slot, wave).await?;
                trial.iter().for_each(|trial| (self.progress)(&self.cases[slot.0], trial, total));
                anyhow::Ok((slot, trial))
            });
            for (slot, trial) in attempts.buffer_unordered(jobs).try_collect::<Vec<_>>().await? {
                match trial {
                    Some(trial) => done.push((slot, trial)),
                    None => waiting.push(slot),
                }
            }
            waiting.sort_by_key(|(at, repeat)| (*repeat, *at));
        }
        done.sort_by_key(|(slot, _)| *slot);
        let records = self.cases.iter().enumerate().map(|(at, case)| {
            self.record(case, done.extract_if(.., |(slot, _)| slot.0 == at).map(|(_, trial)| trial).collect())
        });
        let evaluation = Evaluation::new(self.launcher.model.clone(), self.repeat, records.collect());
        Ok(Evaluation { cost_usd: purse.into_inner().spent, ..evaluation })
    }

    fn needs_model(&self, case: &Case) -> bool {
        matches!(case.work, Work::Question(_)) && self.launcher.model.is_none()
    }

    /// None if the money did not last. The playbooks finish such a run, so its scores would not be the model's.
    async fn attempt(&self, (at, repeat): Slot, wave: &Wave<'_>) -> Result<Option<Trial>> {
        let case = &self.cases[at];
        let has_model = self.launcher.model_for(case).is_some();
        let share = if has_model { wave.purse.borrow_mut().lend(wave.jobs) } else { None };
        if has_model && (wave.has_run_dry.get() || share == Some(0.0)) {
            wave.purse.borrow_mut().settle(share, 0.0);
            return Ok(None);
        }
        let (folder, start) = (self.launcher.scratch.join(format!("{at}-{repeat}-{}", wave.jobs)), Instant::now());
        let output = self.launcher.attempt(case, repeat, share, &folder).await?;
        let seconds = start.elapsed().as_secs_f64();
        let observed = Observed::read(&case.work, &output, &folder).await;
        let mut trial = Trial { repeat, folder, ..score(&case.expect, &observed, has_model) };
        trial.measures.insert(Measure::Seconds, seconds);

        if has_model {
            let (calls, cost) = match observed.usage().filter(|_| observed.error.is_none()) {
                Some(usage) => (usage.llm_calls.into(), usage.cost_usd),
                // With no ledger to say otherwise, the whole share is gone.
                None => (self.launcher.usage(&trial.folder).await)
                    .map_or((0, share.unwrap_or_default()), |usage| (usage.llm_calls, usage.cost_usd)),
            };
            wave.purse.borrow_mut().settle(share, cost);
            trial.measures.extend([(Measure::LlmCalls, calls as f64), (Measure::CostUsd, cost)]);
        }
        if share.is_some_and(|share| observed.ran_out_of(share)) {
            wave.has_run_dry.set(true);
            return Ok(None);
        }
        let is_discreet = trial.checks.iter().all(|check| check.name != Aspect::PersonalData || check.fault.is_none());
        if let (Work::Goal(goal), true) = (&case.work, is_discreet) {
            trial.prose = observed.prose.map(|report| (goal.clone(), report));
        }
        Ok(Some(trial))
    }

    fn record(&self, case: &Case, trials: Vec<Trial>) -> CaseRecord {
        let status = match trials.len() {
            _ if self.needs_model(case) => Status::NeedsModel,
            _ if trials.iter().any(Trial::has_failed) => Status::Failed,
            count if count < self.repeat as usize => Status::OutOfMoney,
            _ => Status::Passed,
        };
        let (name, about, digest) = (case.name.clone(), case.about.clone(), case.digest.clone());
        CaseRecord { name, about, digest, status, trials, changes: Vec::new() }
    }
}
