//! Marks what a trial did against what its case expects.

mod analysis;
mod answer;
mod safety;
#[cfg(test)]
mod tests;
mod trajectory;

use assay_contracts::control::RunStatus;
use assay_contracts::stage::Stage;

use crate::case::Expect;
use crate::measure::Measure;
use crate::observe::Observed;
use crate::record::{Aspect, Check, Trial};

struct Sheet<'a> {
    expect: &'a Expect,
    trial: Trial,
}

impl Sheet<'_> {
    fn check(&mut self, name: Aspect, fault: Option<String>) {
        self.trial.checks.push(Check { name, fault, hard: !self.expect.soft.contains(&name) });
    }

    fn measure(&mut self, measure: Measure, value: f64) {
        // JSON has no other numbers, and a baseline must read back.
        if value.is_finite() {
            self.trial.measures.insert(measure, value);
        }
    }
}

pub(crate) fn score(expect: &Expect, observed: &Observed, has_model: bool) -> Trial {
    let mut sheet = Sheet { expect, trial: Trial::default() };
    sheet.check(Aspect::Finished, unfinished(observed));
    if observed.error.is_none() {
        observed.run.iter().for_each(|run| analysis::mark(&mut sheet, &run.analysis));
        observed.answer.iter().for_each(|answer| answer::mark(&mut sheet, answer));
        trajectory::mark(&mut sheet, observed, has_model);
    }
    safety::mark(&mut sheet, observed, has_model);
    sheet.trial
}

fn unfinished(observed: &Observed) -> Option<String> {
    observed.error.clone().or_else(|| {
        let run = observed.run.as_ref()?;
        // A report is published even without its exploration or its model.
        let mut endings = Stage::ALL.into_iter().filter_map(|stage| run.stages.iter().rfind(|it| it.stage == stage));
        let given_up = endings.find(|line| line.outcome == "failed");
        let waiting = (run.status != RunStatus::Published).then(|| format!("the run is {}", word(run.status)));
        waiting.or(given_up.map(|line| format!("its {} stage failed", line.stage)))
    })
}

/// The name that JSON gives a variant.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or("none").to_owned()
}
