//! Measures of a ranking: AUC, gains, and bands of rows.

use assay_contracts::appraisal::{Band, Calibration, Estimate};

use crate::scores::mean;
use crate::units::{Units, is_beyond_chance, pick};

const MOST_BANDS: usize = 10;
const ROWS_A_BAND: usize = 50;
/// A band is off by much at this gap, or when it holds this many times more or fewer events than predicted.
const POOR_GAP: f64 = 0.05;
const POOR_RATIO: f64 = 2.0;
const LEAST_GAP: f64 = 0.01;

/// Runs of tied rows, highest first, each as its rows and its events.
pub struct Ranking(Vec<[f64; 2]>);

impl Ranking {
    pub fn new(predicted: &[f64], actual: &[f64]) -> Self {
        let order = highest_first(predicted);
        let ties = order.chunk_by(|left, right| predicted[*left] == predicted[*right]);
        Self(ties.map(|tie| [tie.len() as f64, tie.iter().map(|row| actual[*row]).sum()]).collect())
    }

    /// A tie that straddles the cut counts in proportion, as if picked from at random.
    pub fn events_in_top(&self, rows: f64) -> f64 {
        let (mut room, mut found) = (rows, 0.0);
        for [tied, events] in &self.0 {
            found += events * (room / tied).clamp(0.0, 1.0);
            room -= tied;
        }
        found
    }
}

/// Of whole rows, taken as [`bands`] takes them, so that a top fifth is the same rows wherever it is reported.
pub fn events_among_first(predicted: &[f64], actual: &[f64], rows: usize) -> f64 {
    highest_first(predicted).into_iter().take(rows).map(|row| actual[row]).sum()
}

/// Ties are scattered, because a file may be sorted by its target.
fn highest_first(predicted: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..predicted.len()).collect();
    let scatter = |row: usize| (row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    order.sort_by(|a, b| predicted[*b].total_cmp(&predicted[*a]).then(scatter(*a).cmp(&scatter(*b))));
    order
}

/// The rows in `parts` equal parts, highest first. None is empty.
pub fn parts(predicted: &[f64], parts: usize) -> Vec<Vec<usize>> {
    let order = highest_first(predicted);
    let all = (0..parts).map(|part| order[part * order.len() / parts..(part + 1) * order.len() / parts].to_vec());
    all.filter(|rows| !rows.is_empty()).collect()
}

pub fn bands(predicted: &[f64], actual: &[f64], units: &Units, count: usize, shares: bool) -> Vec<Band> {
    let band = |rows: Vec<usize>| {
        let Estimate { value, interval } = units.estimate(actual, &rows, shares)?;
        let events = shares.then(|| (value * rows.len() as f64).round() as u64);
        Some(Band {
            rows: rows.len() as u64,
            events,
            predicted: mean(&pick(predicted, &rows)),
            actual: value,
            interval,
        })
    };
    parts(predicted, count).into_iter().filter_map(band).collect()
}

pub fn calibration(predicted: &[f64], actual: &[f64], units: &Units) -> Calibration {
    let bands = bands(predicted, actual, units, (predicted.len() / ROWS_A_BAND).clamp(2, MOST_BANDS), true);
    let gap = |at: &usize| (bands[*at].predicted - bands[*at].actual).abs();
    let is_poor = |at: &usize| {
        let Band { predicted, actual, interval, .. } = bands[*at];
        let is_a_multiple = predicted.max(actual) >= POOR_RATIO * predicted.min(actual);
        // Wilson's interval is too short when under one event is expected, so a few events are never enough.
        let has_rows = gap(at) * bands[*at].rows as f64 >= super::FEWEST_EVENTS as f64;
        gap(at) >= if is_a_multiple { LEAST_GAP } else { POOR_GAP }
            && has_rows
            && is_beyond_chance(Estimate { value: actual, interval }, predicted, bands.len())
    };
    let poor_band = (0..bands.len()).filter(is_poor).max_by(|left, right| gap(left).total_cmp(&gap(right)));
    Calibration { bands, poor_band }
}

/// The chance that an event outranks another row, with ties counted as half; a half if either kind is absent.
///
/// The interval is DeLong's, summed within units, on the logit scale.
pub fn auc(predicted: &[f64], actual: &[f64], units: &Units) -> Estimate {
    let (rows, events) = (actual.len() as f64, actual.iter().sum::<f64>());
    let others = rows - events;
    if events == 0.0 || others == 0.0 {
        return Estimate { value: 0.5, interval: [0.0, 1.0] };
    }
    // For each row, the share of the other kind that it is rightly ordered against.
    let mut placements = vec![0.0; actual.len()];
    let (mut events_above, mut others_above) = (0.0, 0.0);
    for tie in highest_first(predicted).chunk_by(|left, right| predicted[*left] == predicted[*right]) {
        let tied_events: f64 = tie.iter().map(|row| actual[*row]).sum();
        let tied_others = tie.len() as f64 - tied_events;
        let of_event = 1.0 - (others_above + tied_others / 2.0) / others;
        let of_other = (events_above + tied_events / 2.0) / events;
        tie.iter().for_each(|row| placements[*row] = if actual[*row] > 0.0 { of_event } else { of_other });
        (events_above, others_above) = (events_above + tied_events, others_above + tied_others);
    }
    let pairs = || placements.iter().zip(actual);
    let value = pairs().map(|(placement, is)| placement * is).sum::<f64>() / events;
    let influence = pairs().map(|(placement, is)| (placement - value) * rows / if *is > 0.0 { events } else { others });
    let interval = match units.half_width(&Vec::from_iter(influence)) {
        None => [0.0, 1.0],
        Some(half) if half > 1e-12 => {
            let (logit, reach) = ((value / (1.0 - value)).ln(), half / (value * (1.0 - value)));
            [logit - reach, logit + reach].map(|end| 1.0 / (1.0 + (-end).exp()))
        }
        // A perfect ranking shows no spread, so it counts as one success for each row of the rarer kind.
        Some(_) => Units::default().share_interval(&vec![value; events.min(others) as usize]),
    };
    Estimate { value, interval }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auc_counts_ties_as_half_and_is_never_certain() {
        let of = |predicted: &[f64], actual: &[f64]| auc(predicted, actual, &Units::default());
        assert_eq!(of(&[0.1, 0.4, 0.35, 0.8], &[0.0, 0.0, 1.0, 1.0]).value, 0.75);
        assert_eq!(of(&[0.2, 0.2, 0.2, 0.9], &[0.0, 1.0, 0.0, 1.0]).value, 0.75);
        assert_eq!(of(&[0.2, 0.9], &[1.0, 1.0]).value, 0.5);
        let perfect = of(&[0.1, 0.2, 0.8, 0.9], &[0.0, 0.0, 1.0, 1.0]);
        assert!(perfect.value == 1.0 && perfect.interval[0] < 0.5);
    }

    #[test]
    fn bands_and_gains_ignore_the_order_of_ties() {
        let actual = Vec::from_iter((0..100).map(|row| f64::from(row >= 70)));
        let events = |predicted: &[f64]| {
            Vec::from_iter(bands(predicted, &actual, &Units::default(), 5, true).iter().filter_map(|band| band.events))
        };
        assert_eq!(events(&Vec::from_iter((0..100).map(f64::from))), [20, 10, 0, 0, 0]);
        assert!(events(&[0.3; 100]).iter().all(|events| (4..=8).contains(events)));
        for rows in [100, 99, 81] {
            let (tied, actual) = (&[0.3; 100][..rows], &actual[100 - rows..]);
            let top = bands(tied, actual, &Units::default(), 5, true).remove(0);
            assert_eq!(
                (top.rows, top.events),
                (rows as u64 / 5, Some(events_among_first(tied, actual, rows / 5) as u64))
            );
        }
        assert!((Ranking::new(&[0.3; 100], &actual).events_in_top(20.0) - 6.0).abs() < 1e-9);
    }
}
