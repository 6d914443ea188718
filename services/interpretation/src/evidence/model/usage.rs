//! Facts for whoever will use a model that has skill: its flags, its weak spots, and which way its inputs point.

use assay_contracts::appraisal::{Curve, Decision, Estimate, Point, WeakSlice};
use assay_contracts::plan::Policy;

use crate::evidence::{Entries, Unit, Value};
use crate::{format, levels};

pub fn add_estimate(entries: &mut Entries, name: &str, estimate: Estimate, unit: Unit, label: &str) {
    let show = if unit == Unit::Share { format::share } else { format::amount };
    entries.add(name, Value::number(unit, estimate.value, show(estimate.value)), label);
    entries.add(&format!("{name}_interval"), Value::interval(unit, estimate.interval, show), label);
}

pub fn add_flags(entries: &mut Entries, decision: &Decision, noun: &str, cases: &str) {
    let (flagged, all) = (decision.hits + decision.false_alarms, entries.rows);
    let label = "the predicted chance from which a row is flagged, chosen without the held-back rows";
    entries.add("threshold", Value::share(decision.threshold), label);
    entries.add("rows", Value::count(flagged), format!("held-back {noun} that were flagged"));
    entries.add("hits", Value::count(decision.hits), format!("held-back {cases} that were flagged"));
    entries.add(
        "false_alarms",
        Value::count(decision.false_alarms),
        format!("other held-back {noun} that were flagged"),
    );
    entries.add("missed", Value::count(decision.misses), format!("held-back {cases} that were not flagged"));
    match decision.policy {
        Some(Policy::Capacity { rows }) => {
            entries.add("capacity", Value::count(rows), format!("{noun} that you can act on"))
        }
        Some(Policy::Share { share }) => {
            entries.add("capacity", Value::share(share), format!("{noun} that you can act on"))
        }
        Some(Policy::Costs { miss, false_alarm }) => {
            entries.add("miss_cost", Value::amount(miss), "the cost that you gave for a miss");
            entries.add("alarm_cost", Value::amount(false_alarm), "the cost that you gave for a false alarm");
        }
        None => {}
    }
    if let Some(precision) = decision.precision {
        entries.rows = flagged;
        add_estimate(
            entries,
            "precision",
            precision,
            Unit::Share,
            &format!("{cases}, as a share of the flagged {noun}"),
        );
    }
    if let Some(recall) = decision.recall {
        entries.rows = decision.hits + decision.misses;
        add_estimate(entries, "recall", recall, Unit::Share, &format!("share of held-back {cases} that were flagged"));
    }
    if let Some(cost) = decision.cost {
        entries.rows = all;
        let label = |when: &str| format!("the cost of mistakes on the held-back {noun} when acting on {when}");
        add_estimate(entries, "cost", cost.model, Unit::Amount, &label("the flags"));
        entries.add("cost_of_none", Value::amount(cost.acting_on_none), label("none"));
        entries.add("cost_of_all", Value::amount(cost.acting_on_all), label("all"));
        add_estimate(
            entries,
            "saving",
            cost.saving,
            Unit::Amount,
            "what the flags saved against the cheaper of none and all",
        );
    }
}

pub fn add_slice(entries: &mut Entries, slice: &WeakSlice, noun: &str, unit: Unit) {
    let (all, who) = (entries.rows, format!("{noun} {}", levels::trait_of(&slice.column, &slice.level)));
    let (what, elsewhere) = match unit {
        Unit::Share => ("share of wrong calls", Value::share(slice.error_elsewhere)),
        _ => ("average miss", Value::amount(slice.error_elsewhere)),
    };
    entries.rows = slice.rows;
    entries.add("who", Value::words(&who), "rows on which the model errs more");
    entries.add("rows", Value::count(slice.rows), format!("held-back {who}"));
    add_estimate(entries, "error", slice.error, unit, &format!("the {what} for held-back {who}"));
    entries.rows = all.saturating_sub(slice.rows);
    entries.add("elsewhere", elsewhere, format!("the {what} for the held-back {noun} other than {who}"));
}

fn extremes(curve: &Curve) -> Option<[&Point; 2]> {
    let by_value = |left: &&Point, right: &&Point| left.value.total_cmp(&right.value);
    Some([curve.points.iter().min_by(by_value)?, curve.points.iter().max_by(by_value)?])
}

/// A prediction on the curve, with enough digits to tell the curve's extremes apart.
pub fn on_curve(curve: &Curve, value: f64) -> Value {
    let gap = extremes(curve).map_or(0.0, |[least, most]| most.value - least.value);
    match curve.class {
        Some(_) => Value::number(Unit::Share, value, format::share_apart(value, gap)),
        None => Value::number(Unit::Amount, value, format::amount_apart(value, gap)),
    }
}

pub fn add_curve(entries: &mut Entries, name: &str, curve: &Curve) {
    for (end, point) in ["least", "most"].into_iter().zip(extremes(curve).into_iter().flatten()) {
        let (place, value) = (levels::place(&point.level), levels::label(&point.level));
        entries.add(&format!("{end}.at"), Value::words(place), format!("where along {name} the prediction is {end}"));
        let label = format!("the average prediction for training rows when {name} is set to {value}");
        entries.add(&format!("{end}.value"), on_curve(curve, point.value), label);
    }
    if let Some(step) = curve.step {
        entries.add("step.size", Value::amount(step.size), format!("a round step in {name}"));
        let way = if step.change < 0.0 { "falls" } else { "rises" };
        entries.add(
            "step.change",
            Value::amount(step.change.abs()),
            format!("how far the estimate {way} for that step in {name}"),
        );
    }
}
