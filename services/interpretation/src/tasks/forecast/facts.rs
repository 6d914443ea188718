//! The facts that a forecast's prose may cite.

use assay_contracts::exploration::{FindingStatus, Interval};
use assay_contracts::forecasting::{Estimate, Forecast, Moment, Pattern, Shape, Trial};
use assay_contracts::plan::Aggregate;
use assay_contracts::stage::Stage;
use assay_contracts::wording::counted;

use super::Told;
use crate::evidence::{Entries, Evidence, Unit, Value};
use crate::format::{amount, amount_apart, span};
use crate::wording::quoted;

/// A change or a peak smaller than this share is not worth a mention.
const NEGLIGIBLE: f64 = 0.005;

/// The value and its range, with digits enough to tell them apart.
pub fn shown(estimate: &Estimate) -> (String, String) {
    let show = |value| amount_apart(value, estimate.range[1] - estimate.range[0]);
    (show(estimate.value), span(&show(estimate.range[0]), &show(estimate.range[1])))
}

pub fn stretch(from: &str, to: &str) -> String {
    if from == to { from.to_owned() } else { format!("{from} to {to}") }
}

/// The relative change, where that means something.
pub fn change(before: Option<f64>, after: f64) -> Option<f64> {
    before.filter(|before| *before > 0.0 && after >= 0.0).map(|before| after / before - 1.0)
}

pub fn baseline(forecast: &Forecast) -> String {
    match (forecast.past.unit.as_str(), forecast.baseline_lag) {
        (_, 1) => "repeating the last value".to_owned(),
        ("month", 12) | ("quarter", 4) | ("week", 52) => "repeating the year before".to_owned(),
        ("day" | "business day" | "open day", _) | ("hour", 168) => "repeating the week before".to_owned(),
        ("hour", 24) => "repeating the day before".to_owned(),
        (unit, lag) => format!("repeating the {} before", counted(lag, unit)),
    }
}

fn length(periods: u64, unit: &str) -> Value {
    Value::number(Unit::Count, periods as f64, counted(periods, unit))
}

fn add_estimate(entries: &mut Entries, name: &str, estimate: &Estimate, about: &str) {
    let (value, range) = shown(estimate);
    entries.add(name, Value::number(Unit::Amount, estimate.value, value), format!("forecast {about}"));
    let range =
        Value { numbers: estimate.range.into(), ..Value::number(Unit::Amount, 0.0, format!("90% range {range}")) };
    entries.add(&format!("{name}.range"), range, format!("range of the forecast {about}"));
}

impl Told<'_> {
    pub(super) fn add_facts(&self, evidence: &mut Evidence) {
        let Some(past) = self.past() else { return };
        let stage = if self.forecast.is_some() { Stage::Model } else { Stage::Explore };
        let mut entries = evidence.under("answer", &self.sources.outputs[&stage], past.rows);
        entries.add("unit", Value::words(&past.unit), "one period of the series, as a noun");
        entries.add("past.length", length(past.periods, &past.unit), "length of the series");
        entries.add("past.rows", Value::count(past.rows), "rows that the series was made from");
        entries.add("past.first", Value::words(&past.first.label), "the first period");
        if let Some(forecast) = self.forecast {
            add_forecast(&mut entries, forecast);
            add_comparison(&mut entries, forecast);
            forecast.trial.iter().for_each(|trial| add_trial(&mut entries, trial, &past.unit));
        }
        for (prefix, pattern) in self.patterns() {
            add_pattern(&mut evidence.under(&prefix, &self.sources.outputs[&Stage::Explore], past.rows), pattern);
        }
    }
}

fn add_forecast(entries: &mut Entries, forecast: &Forecast) {
    let (ahead, total) = (&forecast.ahead, &forecast.total);
    let is_sum = forecast.past.aggregate != Aggregate::Mean;
    entries.add("length", length(ahead.len() as u64, &forecast.past.unit), "how far the forecast looks");
    let dates = stretch(&ahead[0].label, &ahead[ahead.len() - 1].label);
    entries.add("dates", Value::words(&dates), "the periods that are forecast");
    entries.add("baseline", Value::words(baseline(forecast)), "the simple rule that the forecast was tested against");
    entries.add("file", Value::words("forecast.csv"), "the file that holds every period's forecast");
    add_estimate(
        entries,
        "overall",
        &total.overall,
        &format!("{} for {dates}", if is_sum { "total" } else { "average" }),
    );
    entries.add("overall.top", Value::amount(total.overall.range[1]), "upper end of the overall range");

    let by_value = |left: &(&Moment, &Estimate), right: &(&Moment, &Estimate)| left.1.value.total_cmp(&right.1.value);
    let points = || ahead.iter().zip(&total.points);
    if let (Some(peak), Some(low)) = (points().max_by(by_value), points().min_by(by_value))
        && peak.1.value - low.1.value > NEGLIGIBLE * peak.1.value.abs()
    {
        for (name, (moment, estimate)) in [("peak", peak), ("low", low)] {
            entries.add(&format!("{name}.when"), Value::words(&moment.label), format!("the period of the {name}"));
            add_estimate(entries, name, estimate, &format!("{name}, for {}", moment.label));
        }
        let top = peak.1.range[1];
        let text = amount_apart(top, top - peak.1.range[0]);
        entries.add("peak.top", Value::number(Unit::Amount, top, text), "upper end of the peak's range");
    }
    // A day on which the business is closed would check nothing.
    let first = total.points.iter().position(|point| point.range[0] < point.range[1]).unwrap_or_default();
    entries.add("first.when", Value::words(&ahead[first].label), "the first period that can check the forecast");
    add_estimate(entries, "first", &total.points[first], &format!("for {}", ahead[first].label));

    let size = |at: &usize| forecast.parts[*at].outlook.overall.value;
    let largest = (0..forecast.parts.len()).max_by(|left, right| size(left).total_cmp(&size(right)));
    if let Some(part) = largest.map(|at| &forecast.parts[at]) {
        entries.add("part.name", Value::words(quoted(&part.name)), "the series with the largest forecast");
        add_estimate(entries, "part", &part.outlook.overall, &format!("for {}", quoted(&part.name)));
    }
}

fn add_comparison(entries: &mut Entries, forecast: &Forecast) {
    let (Some([from, to]), Some(before)) = (&forecast.comparable, forecast.total.before) else { return };
    let (dates, Estimate { value, range }) = (stretch(&from.label, &to.label), forecast.total.overall);
    let is_latest = forecast.past.recent.last().is_some_and(|last| last.moment == *to);
    let name = match (forecast.past.unit.as_str(), forecast.baseline_lag, forecast.ahead.len()) {
        (_, _, 2..) if is_latest => format!("the last {}", counted(forecast.ahead.len() as u64, &forecast.past.unit)),
        ("month", 12, 2..12) | ("quarter", 4, 2..4) | ("week", 52, 2..52) => "a year earlier".to_owned(),
        _ => dates.clone(),
    };
    entries.add("before.name", Value::words(name), "the comparable past periods, in short");
    entries.add("before.dates", Value::words(&dates), "the comparable past periods");
    let text = amount_apart(before, range[1] - range[0]);
    entries.add("before", Value::number(Unit::Amount, before, text), format!("actual figure for {dates}"));
    if let Some(change) = change(Some(before), value).filter(|change| change.abs() >= NEGLIGIBLE) {
        let (name, way) = if change > 0.0 { ("rise", "above") } else { ("fall", "below") };
        let size = Value { trend: Some(change.total_cmp(&0.0)), ..Value::share(change.abs()) };
        entries.add(name, size, format!("how far the forecast lies {way} {dates}"));
    }
}

fn add_trial(entries: &mut Entries, trial: &Trial, unit: &str) {
    let (last, (covered, checked)) = (&trial.held_back, trial.coverage());
    entries.add("test.length", length(last.periods, unit), "held back for the last test");
    entries.add("test.miss", Value::amount(last.miss), format!("average miss in a held-back {unit}"));
    entries.add("test.baseline_miss", Value::amount(last.baseline_miss), "the simple rule's average miss there");
    if last.size > 0.0 {
        entries.add("test.share", Value::share(last.miss / last.size), "the average miss, over the average value");
    }
    let wins = trial.windows().filter(|window| window.rmse < window.baseline_rmse).count();
    entries.add("tests", length(trial.windows().count() as u64, "test"), "forecasts made from past dates");
    entries.add("tests.won", Value::count(wins as u64), "tests with a smaller squared error than the simple rule's");
    entries.add("tests.covered", Value::count(covered), "tested values that fell inside their 90% range");
    entries.add("tests.checked", Value::count(checked), "values that the tests forecast");
}

fn add_pattern(entries: &mut Entries, pattern: &Pattern) {
    let status = if pattern.status == FindingStatus::Confirmed { "confirmed" } else { "descriptive, not confirmed" };
    let about = match &pattern.shape {
        Shape::Trend { per } => {
            entries.add("per", Value::words(per), "the time that the trend is measured over");
            format!("average {} each {per}", if pattern.effect < 0.0 { "fall" } else { "rise" })
        }
        Shape::Season { cycle, levels, highest, lowest } => {
            entries.add("cycle", Value::words(cycle), "the cycle");
            entries.add("peak", Value::words(&levels[*highest].label), "the cycle's highest part");
            entries.add("low", Value::words(&levels[*lowest].label), "the cycle's lowest part");
            format!("gap between {} and {}", levels[*highest].label, levels[*lowest].label)
        }
        Shape::Break { label, .. } => {
            entries.add("when", Value::words(label), "when the level shifted");
            format!("step {} at {label}", if pattern.effect < 0.0 { "down" } else { "up" })
        }
    };
    let [low, high] = pattern.interval;
    let ends: Interval = if pattern.effect < 0.0 { [-high, -low] } else { [low, high] };
    entries.add("size", Value::amount(pattern.effect.abs()), format!("{about} ({status})"));
    entries.add("interval", Value::interval(Unit::Amount, ends, amount), format!("interval of the {about}"));
}
