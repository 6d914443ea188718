//! The probability from which a row is flagged, and what acting on the flags would have done.

use assay_contracts::appraisal::{Cost, Decision, Estimate};
use assay_contracts::plan::Policy;

use super::{Training, outcomes};
use crate::scores::mean;
use crate::units::{Units, is_beyond_chance};

/// The shares of the rows whose cost is compared with that of the break-even probability.
const CUTS: usize = 20;

/// From out-of-fold predictions alone.
pub(super) fn threshold(training: &Training, positive: usize) -> f64 {
    let rows = &training.out_of_fold;
    let (predicted, actual) = (rows.scores.column(positive), outcomes(&rows.truth, positive));
    let mut falling = predicted.clone();
    falling.sort_by(|left, right| right.total_cmp(left));
    match training.policy {
        None => flagging(&falling, mean(&actual)),
        Some(Policy::Share { share }) => flagging(&falling, share),
        Some(Policy::Capacity { rows }) => flagging(&falling, rows as f64 / training.rows_in_file as f64),
        Some(Policy::Costs { miss, false_alarm }) => {
            // With true probabilities nothing beats the break-even one, so another must be clearly cheaper.
            let even = if miss + false_alarm > 0.0 { false_alarm / (miss + false_alarm) } else { 0.5 };
            let at = |threshold: f64| costs(&predicted, &actual, threshold, [miss, false_alarm]);
            let cuts = (1..CUTS).map(|cut| flagging(&falling, cut as f64 / CUTS as f64));
            let cheapest = cuts.map(|cut| (cut, mean(&at(cut)))).min_by(|left, right| left.1.total_cmp(&right.1));
            let other = cheapest.map_or(even, |(cut, _)| cut);
            let saving = total(&less(&at(even), &at(other)), &Units::default());
            if saving.value > 0.0 && is_beyond_chance(saving, 0.0, CUTS) { other } else { even }
        }
    }
}

/// The threshold that flags this share of the rows, or fewer if a tie straddles it; but always the top ones.
fn flagging(falling: &[f64], share: f64) -> f64 {
    let wanted = ((share * falling.len() as f64).round() as usize).max(1);
    let Some(first_out) = falling.get(wanted) else { return 0.0 };
    match falling[..wanted].iter().rfind(|value| *value > first_out) {
        Some(last_in) => (last_in + first_out) / 2.0,
        None => (first_out + falling.iter().find(|value| *value < first_out).unwrap_or(&0.0)) / 2.0,
    }
}

fn costs(predicted: &[f64], actual: &[f64], threshold: f64, [miss, false_alarm]: [f64; 2]) -> Vec<f64> {
    let cost = |(chance, is): (&f64, &f64)| if *chance >= threshold { (1.0 - is) * false_alarm } else { is * miss };
    predicted.iter().zip(actual).map(cost).collect()
}

fn less(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

fn total(values: &[f64], units: &Units) -> Estimate {
    Estimate { value: values.iter().sum(), interval: units.mean_interval(values).map(|end| end * values.len() as f64) }
}

pub(super) fn test(
    policy: Option<Policy>,
    threshold: f64,
    predicted: &[f64],
    actual: &[f64],
    units: &Units,
) -> Decision {
    let flags = Vec::from_iter(predicted.iter().map(|chance| f64::from(*chance >= threshold)));
    let marked = |values: &[f64]| Vec::from_iter((0..values.len()).filter(|row| values[*row] > 0.0));
    let (flagged, events) = (marked(&flags), marked(actual));
    let hits = flagged.iter().filter(|row| actual[**row] > 0.0).count();
    let cost = match policy {
        Some(Policy::Costs { miss, false_alarm }) => {
            let [own, none, all] =
                [threshold, f64::INFINITY, 0.0].map(|at| costs(predicted, actual, at, [miss, false_alarm]));
            let [acting_on_none, acting_on_all] = [&none, &all].map(|costs| costs.iter().sum::<f64>());
            let saving = total(&less(if acting_on_none <= acting_on_all { &none } else { &all }, &own), units);
            let Estimate { value, interval } = total(&own, units);
            let model = Estimate { value, interval: interval.map(|end| end.max(0.0)) };
            Some(Cost { model, acting_on_none, acting_on_all, saving })
        }
        _ => None,
    };
    Decision {
        policy,
        threshold,
        hits: hits as u64,
        false_alarms: (flagged.len() - hits) as u64,
        misses: (events.len() - hits) as u64,
        precision: units.estimate(actual, &flagged, true),
        recall: units.estimate(&flags, &events, true),
        cost,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_is_flagged_whole_or_not_at_all() {
        let falling = [1.0, 0.5, 0.5, 0.25];
        assert_eq!([0.0, 0.5, 0.75, 2.0].map(|share| flagging(&falling, share)), [0.75, 0.75, 0.375, 0.0]);
        assert_eq!(flagging(&falling[1..], 0.1), 0.375);
    }

    #[test]
    fn counts_and_costs_are_all_at_one_threshold() {
        let policy = Some(Policy::Costs { miss: 10.0, false_alarm: 1.0 });
        let found = test(policy, 0.5, &[0.9, 0.6, 0.5, 0.2, 0.1], &[1.0, 0.0, 0.0, 1.0, 0.0], &Units::default());
        assert_eq!((found.hits, found.false_alarms, found.misses), (1, 2, 1));
        assert_eq!((found.precision.unwrap().value, found.recall.unwrap().value), (1.0 / 3.0, 0.5));
        let cost = found.cost.unwrap();
        assert_eq!(
            [cost.model.value, cost.acting_on_none, cost.acting_on_all, cost.saving.value],
            [12.0, 20.0, 3.0, -9.0]
        );
    }
}
