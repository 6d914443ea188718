//! Facts from the modeling stage. Those that would flatter a model without skill are left out.

mod usage;

use std::cmp::Ordering;

use assay_contracts::appraisal::{Band, Curve, Estimate, Method};
use assay_contracts::modeling::{Direction, Evaluation, EvaluationDetail, Importance, Modeled};
use assay_contracts::stage::Stage;

use self::usage::add_estimate;
pub use self::usage::on_curve;
use super::{Entries, Evidence, Unit, Value, event};
use crate::story::Story;
use crate::{format, wording};

const ROWS_FOR_A_MISS: u64 = 10;
const NAMED_INPUTS: usize = 5;
/// An input with less of the importance than this is not worth naming.
const MIN_IMPORTANCE: f64 = 0.05;

pub(super) fn add(evidence: &mut Evidence, story: &Story, modeled: &Modeled) {
    let (plan, artifact) = (&story.sources.plan, &story.sources.outputs[&Stage::Model]);
    let (noun, target, evaluation) = (&plan.row_noun, plan.target_name(), &modeled.evaluation);
    let mut model = evidence.under("model", artifact, evaluation.rows);
    model.add("rows", Value::count(evaluation.rows), format!("held-back {noun} that the model was tested on"));
    model.add("inputs", Value::count(modeled.inputs.len() as u64), "columns that the model reads");
    match &evaluation.detail {
        EvaluationDetail::Binary { events, fifths, .. } => {
            let cases = cases(story);
            model.add("events", Value::count(*events), format!("{cases}, among the held-back {noun}"));
            let label = format!("{cases}, as a share of the held-back {noun}: what picking at random finds");
            model.add("baseline_rate", Value::fraction(*events, evaluation.rows), label);
            if evaluation.beats_baseline
                && let Some(top) = fifths.first()
            {
                add_top(&mut evidence.under("model.top", artifact, top.rows), top, *events, noun, &cases);
            }
        }
        EvaluationDetail::Multiclass { accuracy, accuracy_interval, baseline_accuracy, confusion, .. } => {
            let label = format!("held-back {noun} whose {target} the model named correctly");
            model.add("accuracy", Value::share(*accuracy), &label);
            model.add("accuracy_interval", Value::interval(Unit::Share, *accuracy_interval, format::share), &label);
            let label = format!("held-back {noun} named correctly by always guessing the commonest {target}");
            model.add("baseline_accuracy", Value::share(*baseline_accuracy), label);
            let classes = &story.sources.cleaned.classes;
            if let Some((actual, named, rows)) = worst_confusion(confusion)
                && let Some((actual, named)) = classes.get(actual).zip(classes.get(named))
            {
                let (actual, named) = (wording::label(target, actual), wording::label(target, named));
                let label = format!("held-back {noun} that were {actual} but were named {named}");
                model.add("confused.rows", Value::count(rows), label);
                model.add("confused.actual", Value::words(actual), "the class that is most often mistaken");
                model.add("confused.named", Value::words(named), "the class that it is mistaken for");
            }
        }
        EvaluationDetail::Regression {
            typical_miss,
            typical_miss_interval,
            baseline_miss,
            coverage,
            coverage_interval,
            spreads,
            ..
        } => {
            let label = format!("the model's average miss on {target}, for held-back {noun}");
            model.add("miss", Value::amount(*typical_miss), &label);
            model.add("miss_interval", Value::interval(Unit::Amount, *typical_miss_interval, format::amount), &label);
            let label = format!("the average miss when always guessing the average {target}");
            model.add("baseline_miss", Value::amount(*baseline_miss), label);
            let label = format!("held-back {noun} whose {target} fell inside the model's 90% range");
            let coverage = Estimate { value: *coverage, interval: *coverage_interval };
            add_estimate(&mut model, "coverage", coverage, Unit::Share, &label);
            if let [high, .., low] = spreads.as_slice()
                && evaluation.beats_baseline
                && low.rows >= ROWS_FOR_A_MISS
            {
                for (name, end, spread) in [("miss_when_low", "lowest", low), ("miss_when_high", "highest", high)] {
                    model.rows = spread.rows;
                    let label = format!("the average miss for the fifth of held-back {noun} with the {end} estimates");
                    model.add(name, Value::amount(spread.miss), label);
                }
            }
        }
    }
    if evaluation.beats_baseline {
        add_inputs(evidence, story, modeled);
        add_rivals(&mut evidence.under("model", artifact, evaluation.rows), evaluation, noun);
        add_errors(evidence, story, evaluation);
    }
}

fn cases(story: &Story) -> String {
    story.sources.positive().map_or("cases".to_owned(), |class| event(story, &class).cases)
}

fn add_rivals(entries: &mut Entries, evaluation: &Evaluation, noun: &str) {
    for rival in &evaluation.rivals {
        let (key, how) = match &rival.method {
            Method::Lookup { column, .. } | Method::Line { column, .. } => {
                entries.add(
                    "rule.column",
                    Value::words(wording::column(column)),
                    "what the best one-column rule reads",
                );
                ("rule", format!("going by {} alone", wording::column(column)))
            }
            Method::RecentLevel { by: None, .. } => ("recent", "repeating the recent level".to_owned()),
            Method::RecentLevel { by: Some(by), .. } => {
                ("recent", format!("repeating the recent level of each {}", wording::column(by)))
            }
        };
        let (score, what) = match evaluation.detail {
            EvaluationDetail::Binary { .. } => {
                (Value::share(rival.score), format!("the rate in the top fifth of held-back {noun}"))
            }
            EvaluationDetail::Multiclass { .. } => {
                (Value::share(rival.score), format!("held-back {noun} named correctly"))
            }
            EvaluationDetail::Regression { .. } => {
                (Value::amount(rival.score), format!("the average miss for held-back {noun}"))
            }
        };
        entries.add(&format!("{key}.score"), score, format!("{what}, when {how}"));
        let verdict = if rival.beaten { "clearly beat" } else { "did not clearly beat" };
        entries.add(&format!("{key}.how"), Value::words(how), format!("a simple method, which the model {verdict}"));
    }
}

fn add_errors(evidence: &mut Evidence, story: &Story, evaluation: &Evaluation) {
    let (noun, artifact) = (&story.sources.plan.row_noun, &story.sources.outputs[&Stage::Model]);
    if let Some(decision) = evaluation.decision() {
        usage::add_flags(&mut evidence.under("model.flag", artifact, evaluation.rows), decision, noun, &cases(story));
    }
    let unit = if story.sources.cleaned.classes.is_empty() { Unit::Amount } else { Unit::Share };
    for (slice, rank) in evaluation.weak_slices.iter().zip(1..) {
        usage::add_slice(
            &mut evidence.under(&format!("model.weak.{rank}"), artifact, evaluation.rows),
            slice,
            noun,
            unit,
        );
    }
    if let Some(within_one) = evaluation.within_one {
        let mut entries = evidence.under("model", artifact, evaluation.rows);
        let label = format!("held-back {noun} rated to within one point");
        add_estimate(&mut entries, "within_one", within_one.model, Unit::Share, &label);
        entries.add(
            "baseline_within_one",
            Value::share(within_one.baseline),
            format!("{label} by always giving the same rating"),
        );
    }
    if let Some(calibration) = &evaluation.calibration
        && let Some(band) = calibration.bands.get(calibration.poor_band.unwrap_or_default())
    {
        let mut entries = evidence.under("model.calibration", artifact, band.rows);
        let which = if calibration.poor_band.is_some() { "furthest off" } else { "highest" };
        let who = format!("the band of held-back {noun} whose predicted chances were {which}");
        entries.add("rows", Value::count(band.rows), &who);
        entries.add("predicted", Value::share(band.predicted), format!("the average predicted chance in {who}"));
        entries.add("actual", Value::share(band.actual), format!("how often it came true in {who}"));
    }
}

fn add_top(entries: &mut Entries, top: &Band, events: u64, noun: &str, cases: &str) {
    let who = format!("the fifth of held-back {noun} that the model ranked highest");
    let about = format!("{cases}, as a share of {who}");
    entries.add("part", Value::words("fifth"), "the part of the rows that the model ranked highest");
    entries.add("rows", Value::count(top.rows), &who);
    entries.add("rate", Value::share(top.actual), &about);
    entries.add("interval", Value::interval(Unit::Share, top.interval, format::share), &about);
    let hits = top.events.unwrap_or_default();
    entries.add("hits", Value::count(hits), format!("{cases}, among {who}"));
    entries.add("false_alarms", Value::count(top.rows.saturating_sub(hits)), format!("the rest of {who}"));
    entries.rows = events;
    entries.add("missed", Value::count(events.saturating_sub(hits)), format!("held-back {cases} outside {who}"));
    entries.add("share_of_cases", Value::fraction(hits, events), format!("share of held-back {cases} in {who}"));
}

/// The inputs worth naming, each with the N of its facts `input.N.*`.
fn named(modeled: &Modeled) -> impl Iterator<Item = (usize, &Importance)> {
    (1..).zip(modeled.importance.iter().filter(|input| input.share >= MIN_IMPORTANCE).take(NAMED_INPUTS))
}

/// Those that have a curve.
pub fn curves(modeled: &Modeled) -> impl Iterator<Item = (usize, &Importance, &Curve)> {
    named(modeled).filter_map(|(rank, input)| Some((rank, input, input.curve.as_ref()?)))
}

fn add_inputs(evidence: &mut Evidence, story: &Story, modeled: &Modeled) {
    let (artifact, rows) = (&story.sources.outputs[&Stage::Model], story.sources.cleaned.split.train_rows);
    for (rank, input) in named(modeled) {
        let mut entries = evidence.under(&format!("input.{rank}"), artifact, rows);
        let name = wording::column(&input.column);
        let trend = match input.direction {
            Some(Direction::Up) => Some(Ordering::Greater),
            Some(Direction::Down) => Some(Ordering::Less),
            Some(Direction::Mixed) | None => None,
        };
        let column = Value { trend, ..Value::words(&name) };
        entries.add("column", column, "an input of the model, in order of how much it relies on it");
        let label = format!("{name}: its share of the accuracy lost when each input in turn is shuffled");
        entries.add("share", Value::share(input.share), label);
        if let Some(curve) = &input.curve {
            usage::add_curve(&mut entries, &name, curve);
        }
    }
}

/// The commonest mistake: the actual class, the class named instead, and how often.
fn worst_confusion(confusion: &[Vec<u64>]) -> Option<(usize, usize, u64)> {
    let rows = confusion.iter().enumerate();
    let cells = rows.flat_map(|(actual, row)| row.iter().enumerate().map(move |(named, rows)| (actual, named, *rows)));
    cells.filter(|(actual, named, rows)| actual != named && *rows > 0).max_by_key(|(.., rows)| *rows)
}
