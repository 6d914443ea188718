//! The playbook's sentences about a forecast. Each is a template.

use assay_contracts::exploration::FindingStatus;
use assay_contracts::forecasting::{Forecast, Pattern, Shape};
use assay_contracts::plan::Aggregate;

use super::Told;
use crate::evidence::Evidence;
use crate::narrative::Narrative;

/// With fewer held-back periods than this, their test has little power.
const FEW_PERIODS: u64 = 20;

impl Told<'_> {
    pub(super) fn first_screen(&self, evidence: &Evidence) -> Narrative {
        let Some(forecast) = self.forecast else {
            return Narrative {
                headline: "No forecast of {data.target} could be made".to_owned(),
                summary: "The forecasting stage did not finish. What was learnt before that is below.".to_owned(),
                next_steps: vec!["Mend the fault that is named on this page, and run the analysis again.".to_owned()],
                findings: Vec::new(),
            };
        };
        Narrative {
            headline: headline(forecast, evidence),
            summary: summary(forecast, evidence),
            next_steps: self.next_steps(evidence),
            findings: Vec::new(),
        }
    }

    fn next_steps(&self, evidence: &Evidence) -> Vec<String> {
        let plan = if evidence.has("answer.peak") {
            "Plan for a peak of {answer.peak}, or up to {answer.peak.top} if falling short is costly."
        } else {
            "Plan for {answer.overall}, or up to {answer.overall.top} if falling short is costly."
        };
        let adjust = match self.trial() {
            None => "Add earlier history if there is any, so that the forecast can be tested.",
            Some(trial) if trial.beats_baseline || trial.gains_throughout() => {
                "Take the figure for each {answer.unit} from {answer.file}, and adjust it for known events."
            }
            Some(_) => "Cross-check the figures in {answer.file} by {answer.baseline}, until there is more history.",
        };
        let watch = "Check {answer.first.when} against its forecast of {answer.first} ({answer.first.range}), and \
            forecast again if it falls outside.";
        [plan, watch, adjust].map(str::to_owned).into()
    }

    /// The verdict, and a template for what it rests on.
    pub(super) fn verdict(&self) -> (&'static str, String) {
        let Some(trial) = self.trial() else {
            return match self.forecast {
                Some(_) => ("Untested.", "With {answer.past.length} of history, nothing could be held back.".into()),
                None => ("A partial answer.", "No forecast was made, so nothing was tested.".into()),
            };
        };
        let verdict = match (trial.beats_baseline, trial.gains_throughout()) {
            (true, _) => "Better than a simple rule.",
            (_, true) => "Better than a simple rule over all tests, though the last alone does not show it.",
            _ if !trial.backtests.is_empty() && trial.windows().all(|window| window.rmse < window.baseline_rmse) => {
                "Ahead of a simple rule in every test, but not by enough to rule out luck."
            }
            _ => "Not clearly better than a simple rule.",
        };
        let share = if trial.held_back.size > 0.0 { " ({answer.test.share})" } else { "" };
        let record = match trial.backtests.len() {
            0 if trial.held_back.periods < FEW_PERIODS => "A single short test is weak evidence. Its",
            0 => "Its",
            _ => "Repeated from earlier dates, it came closer in {answer.tests.won} of {answer.tests}, and its",
        };
        let grounds = format!(
            "Tested on the last {{answer.test.length}}, it missed by {{answer.test.miss}} on average{share}, against \
            {{answer.test.baseline_miss}} by {{answer.baseline}}. {record} 90% ranges held {{answer.tests.covered}} of \
            {{answer.tests.checked}} values."
        );
        (verdict, grounds)
    }
}

fn headline(forecast: &Forecast, evidence: &Evidence) -> String {
    let level = match (forecast.ahead.len(), forecast.past.aggregate) {
        (1, _) => "be about {answer.overall} for {answer.dates}",
        (_, Aggregate::Sum | Aggregate::Count) => "total about {answer.overall} over the next {answer.length}",
        (_, Aggregate::Mean) => "average about {answer.overall} over the next {answer.length}",
    };
    let change = if evidence.has("answer.rise") {
        ", up {answer.rise} on {answer.before.name}"
    } else if evidence.has("answer.fall") {
        ", down {answer.fall} on {answer.before.name}"
    } else {
        ""
    };
    format!("Expect {{data.target}} to {level}{change}")
}

fn summary(forecast: &Forecast, evidence: &Evidence) -> String {
    let mut text = "The forecast for {answer.dates} is {answer.overall} ({answer.overall.range})".to_owned();
    let [low, high] = forecast.total.overall.range;
    text += match forecast.total.before.filter(|_| evidence.has("answer.before")) {
        Some(before) if low < before && before < high => {
            ", against {answer.before} for {answer.before.dates}, which lies inside that range: the direction is not certain."
        }
        Some(_) => ", against {answer.before} for {answer.before.dates}.",
        None => ".",
    };
    if evidence.has("answer.peak") {
        text += " It peaks at {answer.peak} ({answer.peak.when}), and is lowest at {answer.low} ({answer.low.when}).";
    }
    text
}

/// A pattern's claim and its text.
pub fn pattern(prefix: &str, pattern: &Pattern) -> (String, String) {
    let (rises, is_confirmed) = (pattern.effect >= 0.0, pattern.status == FindingStatus::Confirmed);
    let (claim, text) = match pattern.shape {
        Shape::Trend { .. } => (
            match (is_confirmed, rises) {
                (true, true) => "The trend in {data.target} is upward",
                (true, false) => "The trend in {data.target} is downward",
                (false, _) => "No steady trend in {data.target} is confirmed",
            },
            format!(
                "Since {{answer.past.first}}, a typical {{answer.unit}}'s figure has {} by about {{@.size}} each \
                {{@.per}} ({{@.interval}}).",
                if rises { "risen" } else { "fallen" }
            ),
        ),
        Shape::Season { .. } => (
            "Each {@.cycle}, {@.peak} is the high point and {@.low} the low",
            "Apart from the trend, {@.peak} runs {@.size} above {@.low} on average ({@.interval}).".to_owned(),
        ),
        Shape::Break { .. } => (
            if rises { "The level stepped up around {@.when}" } else { "The level stepped down around {@.when}" },
            "A typical {answer.unit}'s figure moved by about {@.size} ({@.interval}), far more than at any other time."
                .to_owned(),
        ),
    };
    (claim.replace('@', prefix), text.replace('@', prefix))
}
