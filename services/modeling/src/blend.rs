//! Weights for a blend, and its calibration, from out-of-fold predictions.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::scores::{LEAST_PROBABILITY, Scores, Truth};

/// Greedy selection is repeated on resampled rows and averaged, so that a few rows cannot decide the weights.
const BAGS: usize = 16;
const PICKS: usize = 8;
const MOST_BAG_ROWS: usize = 3000;
/// Each member is fitted twice more and predicts many times, so the lightest are not worth their place.
const MOST_MEMBERS: usize = 6;
const LIGHTEST: f64 = 0.05;
/// The prior standard deviation of the calibration's log power.
const POWER_DOUBT: f64 = 0.2;
const MOST_CALIBRATION_CELLS: usize = 100_000;

/// Positions in `members`, which is not empty, with weights that add up to one; heaviest first. `worth` is how much
/// each row counts, from zero to one.
pub fn weights(members: &[&Scores], truth: &Truth, worth: &[f64]) -> Vec<(usize, f64)> {
    // A blend's loss on a row depends only on its error there, or on its probability for the right class.
    let reduce = |member: &&Scores| -> Vec<f64> {
        match truth {
            Truth::Classes(labels) => member.rows().zip(labels).map(|(row, label)| row[*label]).collect(),
            Truth::Numbers(numbers) => member.values.iter().zip(numbers).map(|(value, is)| value - is).collect(),
        }
    };
    let row_loss: fn(f64) -> f64 = match truth {
        Truth::Classes(_) => |right| -right.max(LEAST_PROBABILITY).ln(),
        Truth::Numbers(_) => |error| error * error,
    };
    let members: Vec<Vec<f64>> = members.iter().map(reduce).collect();
    let mut weights: Vec<(usize, f64)> = (0..members.len()).map(|member| (member, 0.0)).collect();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..BAGS {
        let draws = 0..worth.len().min(MOST_BAG_ROWS);
        let rows: Vec<usize> = draws.map(|_| random.next_u64() as usize % worth.len()).collect();
        let take = |values: &[f64]| -> Vec<f64> { rows.iter().map(|row| values[*row]).collect() };
        let picks = pick(&Vec::from_iter(members.iter().map(|member| take(member))), &take(worth), row_loss);
        picks.iter().for_each(|member| weights[*member].1 += 1.0 / (BAGS * picks.len()) as f64);
    }
    weights.sort_by(|left, right| right.1.total_cmp(&left.1));
    let kept = weights.iter().take(MOST_MEMBERS).filter(|(_, weight)| *weight >= LIGHTEST).count();
    weights.truncate(kept.max(1));
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    weights.into_iter().map(|(member, weight)| (member, weight / total)).collect()
}

/// Adds the member that helps most, again and again, and returns the picks up to the best mean.
fn pick(members: &[Vec<f64>], worth: &[f64], row_loss: fn(f64) -> f64) -> Vec<usize> {
    let (mut picks, mut sums) = (Vec::new(), vec![0.0; worth.len()]);
    let (mut least, mut best) = (f64::INFINITY, 1);
    for count in 1..=PICKS {
        let loss = |member: &Vec<f64>| -> f64 {
            let mut total = 0.0;
            for row in 0..worth.len() {
                total += worth[row] * row_loss((sums[row] + member[row]) / count as f64);
            }
            total
        };
        let losses = members.iter().map(loss).enumerate();
        let Some((member, loss)) = losses.min_by(|left, right| left.1.total_cmp(&right.1)) else { break };
        sums.iter_mut().zip(&members[member]).for_each(|(sum, value)| *sum += value);
        picks.push(member);
        if loss < least {
            (least, best) = (loss, count);
        }
    }
    picks.truncate(best);
    picks
}

/// Temperature scaling around the class shares: a power below one draws probabilities towards them, and one above
/// pushes them away. `assaykit.training.Blend` applies the same rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calibration {
    power: f64,
    usual: Vec<f64>,
}

impl Calibration {
    /// The likeliest power, under a prior that keeps it near one when the rows are few. None for a number.
    pub fn fit(scores: &Scores, truth: &Truth, worth: &[f64]) -> Option<Self> {
        let Truth::Classes(_) = truth else { return None };
        let usual = truth.usual(scores.width);
        let rows = Vec::from_iter((0..scores.len()).step_by(scores.values.len().div_ceil(MOST_CALIBRATION_CELLS)));
        let (scores, truth) = (scores.take(&rows), truth.take(&rows));
        let at = |log: f64| Self { power: log.exp(), usual: usual.clone() };
        let cost = |log: f64| {
            let losses = truth.row_losses(at(log).apply(&scores).rows());
            let loss: f64 = losses.iter().zip(&rows).map(|(loss, row)| loss * worth[*row]).sum();
            loss + (log / POWER_DOUBT).powi(2) / 2.0
        };
        let (mut low, mut high) = (-2.0, 1.0);
        for _ in 0..10 {
            let middle = f64::midpoint(low, high);
            if cost(middle - 1e-4) < cost(middle + 1e-4) { high = middle } else { low = middle }
        }
        Some(at(f64::midpoint(low, high)))
    }

    pub fn apply(&self, scores: &Scores) -> Scores {
        let cells = scores.values.iter().zip(self.usual.iter().cycle());
        let values = cells.map(|(share, usual)| usual * (share / usual).powf(self.power)).collect();
        Scores { width: scores.width, values }.normalised()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member's error is the same on every row.
    fn weights_of(errors: &[f64]) -> Vec<(usize, f64)> {
        let members: Vec<_> = errors.iter().map(|error| Scores { width: 1, values: vec![*error; 4] }).collect();
        weights(&Vec::from_iter(&members), &Truth::Numbers(vec![0.0; 4]), &[1.0; 4])
    }

    #[test]
    fn opposite_errors_are_blended_away() {
        assert_eq!(weights_of(&[-3.0, 50.0, 1.0]), [(2, 0.75), (0, 0.25)]);
    }

    #[test]
    fn a_member_that_only_does_worse_is_left_out() {
        assert_eq!(weights_of(&[3.0, 1.0]), [(1, 1.0)]);
    }

    #[test]
    fn one_row_does_not_decide_the_weights() {
        let lucky = Scores { width: 1, values: [vec![1.1; 19], vec![0.0]].concat() };
        let steady = Scores { width: 1, values: [vec![1.0; 19], vec![9.0]].concat() };
        assert_eq!(weights(&[&lucky, &steady], &Truth::Numbers(vec![0.0; 20]), &[1.0; 20]).len(), 2);
    }

    #[test]
    fn overconfidence_is_corrected_as_far_as_the_rows_warrant() {
        // Said to be 95% sure, and right three times in four.
        let calibrated = |repeats: usize| {
            let values = [[0.95, 0.05].repeat(4), [0.05, 0.95].repeat(4)].concat().repeat(repeats);
            let (scores, truth) = (Scores { width: 2, values }, [0, 0, 0, 1, 1, 1, 1, 0].repeat(repeats));
            let calibration = Calibration::fit(&scores, &Truth::Classes(truth), &vec![1.0; 8 * repeats]);
            calibration.unwrap().apply(&scores).values[0]
        };
        assert!((calibrated(1000) - 0.75).abs() < 0.005);
        assert!((0.9..0.95).contains(&calibrated(1)));
    }
}
