//! Weights for a blend, by greedy selection on out-of-fold predictions.

use crate::scores::{Scores, Truth};

/// Weights are multiples of one part in this many at finest, which limits how closely they can fit the folds.
const STEPS: usize = 10;
/// A blend is slower and harder to explain, so it must cut the best loss by at least this share.
const WORTHWHILE: f64 = 0.001;

/// Positions in `members`, which is not empty, with weights that add up to one; heaviest first.
pub fn weights(members: &[&Scores], truth: &Truth) -> Vec<(usize, f64)> {
    let mut picks = Vec::new();
    let mut losses = Vec::new();
    let mut blend = members[0].clone();
    for step in 1..=STEPS {
        let share = 1.0 / step as f64;
        let tried = members.iter().map(|member| Scores::weighted(&[(1.0 - share, &blend), (share, member)]));
        let judged = tried.enumerate().map(|(member, scores)| (truth.loss(&scores), member, scores));
        let Some((loss, member, scores)) = judged.min_by(|left, right| left.0.total_cmp(&right.0)) else { break };
        picks.push(member);
        losses.push(loss);
        blend = scores;
    }
    let best = (0..losses.len()).min_by(|left, right| losses[*left].total_cmp(&losses[*right])).unwrap_or(0);
    picks.truncate(if losses[best] < losses[0] * (1.0 - WORTHWHILE) { best + 1 } else { 1 });
    let weight = |member| picks.iter().filter(|pick| **pick == member).count() as f64 / picks.len() as f64;
    let mut weights: Vec<_> = (0..members.len()).map(|member| (member, weight(member))).collect();
    weights.retain(|(_, weight)| *weight > 0.0);
    weights.sort_by(|left, right| right.1.total_cmp(&left.1));
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights_of(errors: &[f64]) -> Vec<(usize, f64)> {
        let members: Vec<_> = errors.iter().map(|error| Scores { width: 1, values: vec![*error] }).collect();
        weights(&members.iter().collect::<Vec<_>>(), &Truth::Numbers(vec![0.0]))
    }

    #[test]
    fn opposite_errors_are_blended_away() {
        assert_eq!(weights_of(&[-3.0, 50.0, 1.0]), [(2, 0.75), (0, 0.25)]);
    }

    #[test]
    fn a_member_that_only_does_worse_is_left_out() {
        assert_eq!(weights_of(&[3.0, 1.0]), [(1, 1.0)]);
    }
}
