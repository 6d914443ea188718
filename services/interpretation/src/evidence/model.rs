//! Facts from the modeling stage. Those that would flatter a model without skill are left out.

use std::cmp::Ordering;

use assay_contracts::modeling::{Band, Direction, EvaluationDetail, Modeled};
use assay_contracts::stage::Stage;

use super::{Entries, Evidence, Unit, Value, event};
use crate::story::Story;
use crate::{format, wording};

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
            let cases = story.sources.positive().map_or("cases".to_owned(), |class| event(story, &class).cases);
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
                let (actual, named) = (wording::quoted(actual), wording::quoted(named));
                let label = format!("held-back {noun} that were {actual} but were named {named}");
                model.add("confused.rows", Value::count(rows), label);
                model.add("confused.actual", Value::words(actual), "the class that is most often mistaken");
                model.add("confused.named", Value::words(named), "the class that it is mistaken for");
            }
        }
        EvaluationDetail::Regression {
            typical_miss, typical_miss_interval, baseline_miss, coverage, points, ..
        } => {
            let label = format!("the model's average miss on {target}, for held-back {noun}");
            model.add("miss", Value::amount(*typical_miss), &label);
            model.add("miss_interval", Value::interval(Unit::Amount, *typical_miss_interval, format::amount), &label);
            let label = format!("the average miss when always guessing the average {target}");
            model.add("baseline_miss", Value::amount(*baseline_miss), label);
            let label = format!("held-back {noun} whose {target} fell inside the model's 90% range");
            model.add("coverage", Value::share(*coverage), label);
            if evaluation.beats_baseline
                && let Some(misses) = Misses::of(points)
            {
                model.rows = misses.rows;
                let label =
                    |end| format!("the average miss for the fifth of the plotted {noun} with the {end} estimates");
                model.add("miss_when_low", Value::amount(misses.when_low), label("lowest"));
                model.add("miss_when_high", Value::amount(misses.when_high), label("highest"));
            }
        }
    }
    if evaluation.beats_baseline {
        add_inputs(&mut evidence.under("input", artifact, story.sources.cleaned.split.train_rows), modeled);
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

fn add_inputs(entries: &mut Entries, modeled: &Modeled) {
    let named = modeled.importance.iter().filter(|input| input.share >= MIN_IMPORTANCE).take(NAMED_INPUTS);
    for (input, rank) in named.zip(1..) {
        let name = wording::column(&input.column);
        let trend = match input.direction {
            Some(Direction::Up) => Some(Ordering::Greater),
            Some(Direction::Down) => Some(Ordering::Less),
            Some(Direction::Mixed) | None => None,
        };
        let column = Value { trend, ..Value::words(&name) };
        entries.add(&format!("{rank}.column"), column, "an input of the model, in order of how much it relies on it");
        let label = format!("{name}: its share of the accuracy lost when each input in turn is shuffled");
        entries.add(&format!("{rank}.share"), Value::share(input.share), label);
    }
}

/// The commonest mistake: the actual class, the class named instead, and how often.
fn worst_confusion(confusion: &[Vec<u64>]) -> Option<(usize, usize, u64)> {
    let rows = confusion.iter().enumerate();
    let cells = rows.flat_map(|(actual, row)| row.iter().enumerate().map(move |(named, rows)| (actual, named, *rows)));
    cells.filter(|(actual, named, rows)| actual != named && *rows > 0).max_by_key(|(.., rows)| *rows)
}

/// The average miss at each end of the estimates.
struct Misses {
    when_low: f64,
    when_high: f64,
    /// At each end.
    rows: u64,
}

impl Misses {
    fn of(points: &[[f64; 2]]) -> Option<Self> {
        const MIN_ROWS: usize = 10;
        let mut points = points.to_vec();
        points.sort_by(|left, right| left[0].total_cmp(&right[0]));
        let rows = points.len() / 5;
        let miss = |points: &[[f64; 2]]| {
            points.iter().map(|[guess, actual]| (guess - actual).abs()).sum::<f64>() / rows as f64
        };
        (rows >= MIN_ROWS).then(|| Self {
            when_low: miss(&points[..rows]),
            when_high: miss(&points[points.len() - rows..]),
            rows: rows as u64,
        })
    }
}
