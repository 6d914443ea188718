//! The caveats that follow from a model's held-back measures.

use assay_contracts::appraisal::{Method, Rival, Shift};
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::modeling::{Evaluation, EvaluationDetail, Modeled};

use crate::format::{amount_apart, count, list_some, share, share_apart};
use crate::{levels, wording};

/// 90% ranges get a caveat when they hold less than the first share, or less than the second beyond chance.
const POOR_COVERAGE: [f64; 2] = [0.8, 0.86];
const PROMISED_COVERAGE: f64 = 0.9;
/// A shift in an input with less of the importance than this changes little.
const LEAST_IMPORTANCE: f64 = 0.05;

/// A model with no skill is not to be used at all, so only what may explain that is added.
pub fn gather(modeled: &Modeled, noun: &str) -> Vec<Caveat> {
    let evaluation = &modeled.evaluation;
    let mut caveats = Vec::from_iter(evaluation.drift.target.as_ref().map(|shift| about_target(shift, noun)));
    if evaluation.beats_baseline {
        let others = [
            evaluation.unbeaten().map(about_rival),
            about_ageing(evaluation),
            about_inputs(modeled, noun),
            about_calibration(evaluation, noun),
            about_coverage(evaluation),
        ];
        caveats.extend(others.into_iter().flatten());
    }
    caveats
}

fn about_rival(rival: &Rival) -> Caveat {
    let what = match &rival.method {
        Method::RecentLevel { .. } => "repeating the recent level".to_owned(),
        Method::Lookup { column, .. } | Method::Line { column, .. } => {
            format!("a rule that reads only {}", wording::column(column))
        }
    };
    let how = if rival.gain[1] < 0.0 { "did clearly worse than" } else { "did not clearly beat" };
    let text = format!("On the held-back rows the model {how} {what}. That is simpler to run and to explain.");
    Caveat::new(CaveatKind::SimpleRule, rival.method.column(), text)
}

fn moved(shift: &Shift, noun: &str) -> String {
    let (ends, gap) = ([shift.training, shift.held_back], (shift.training - shift.held_back).abs());
    let (what, [before, after]) = match &shift.level {
        Some(level) => {
            (format!("share {}", levels::trait_of(&shift.column, level)), ends.map(|end| share_apart(end, gap)))
        }
        None => (format!("average {}", wording::column(&shift.column)), ends.map(|end| amount_apart(end, gap))),
    };
    format!("The {what} was {before} among the {noun} that the model learnt from, but {after} among those held back.")
}

fn about_target(shift: &Shift, noun: &str) -> Caveat {
    let text = format!("{} If it moves again, the predictions may run too high or too low.", moved(shift, noun));
    Caveat::new(CaveatKind::Drift, [&shift.column], text)
}

fn about_inputs(modeled: &Modeled, noun: &str) -> Option<Caveat> {
    let counts = |shift: &&Shift| {
        modeled.importance.iter().any(|input| input.column == shift.column && input.share >= LEAST_IMPORTANCE)
    };
    let shifts = Vec::from_iter(modeled.evaluation.drift.inputs.iter().filter(counts));
    let mut text = moved(shifts.first()?, noun);
    if shifts.len() > 1 {
        text += &format!(" There was also a shift in {}.", list_some(shifts[1..].iter().map(|shift| &shift.column), 3));
    }
    text += " The test includes this change, but not the next one.";
    Some(Caveat::new(CaveatKind::Drift, shifts.iter().map(|shift| &shift.column), text))
}

fn about_ageing(evaluation: &Evaluation) -> Option<Caveat> {
    let text = "The model's errors were clearly larger in the later half of the held-back period than in the earlier. \
        Expect it to age, and run the analysis again on fresh data.";
    evaluation.drift.worsens.then(|| Caveat::general(CaveatKind::Drift, text))
}

fn about_calibration(evaluation: &Evaluation, noun: &str) -> Option<Caveat> {
    let calibration = evaluation.calibration.as_ref()?;
    let band = calibration.bands.get(calibration.poor_band?)?;
    let text = format!(
        "For {} held-back {noun} the model gave a chance of about {}, but it came true for {}. Use its scores to rank, \
        not as probabilities.",
        count(band.rows),
        share(band.predicted),
        share(band.actual)
    );
    Some(Caveat::general(CaveatKind::Calibration, text))
}

fn about_coverage(evaluation: &Evaluation) -> Option<Caveat> {
    let EvaluationDetail::Regression { coverage, coverage_interval, .. } = evaluation.detail else { return None };
    let text = format!(
        "The 90% prediction intervals held only {} of the {} held-back values. Expect larger misses than they say.",
        count((coverage * evaluation.rows as f64).round() as u64),
        count(evaluation.rows)
    );
    let is_poor = coverage < POOR_COVERAGE[usize::from(coverage_interval[1] < PROMISED_COVERAGE)];
    is_poor.then(|| Caveat::general(CaveatKind::Calibration, text))
}
