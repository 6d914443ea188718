//! A target that is a short scale of whole numbers, where a near miss is better than a far one.

use std::collections::BTreeMap;

use assay_contracts::appraisal::WithinOne;

use super::{HeldBack, Predicted, Training};
use crate::scores::{Truth, likeliest, mean};

/// On a shorter scale, the middle is within one point of everything.
const POINTS: std::ops::RangeInclusive<i64> = 4..=11;
/// In standard errors.
const CLEARLY: f64 = 2.0;

pub(super) fn within_one(training: &Training, held_back: &HeldBack) -> Option<WithinOne> {
    let classes: Vec<f64> = training.problem.classes.iter().map(|class| class.parse().ok()).collect::<Option<_>>()?;
    let known = pairs(&training.out_of_fold, &classes)?;
    let counts = tally(known.iter().map(|[_, actual]| *actual));
    let (lowest, highest) = (*counts.first_key_value()?.0, *counts.last_key_value()?.0);
    if !POINTS.contains(&(highest - lowest + 1)) || !classes.is_empty() && !mistakes_are_near(&known) {
        return None;
    }
    let near = |guess: i64| counts.range(guess - 1..=guess + 1).map(|(_, rows)| rows).sum::<usize>();
    let safest = (lowest..=highest).max_by_key(|guess| near(*guess))?;
    let tested = pairs(&held_back.rows, &classes)?;
    let hits = |guess: &dyn Fn(i64) -> i64| {
        Vec::from_iter(tested.iter().map(|[predicted, actual]| f64::from(guess(*predicted).abs_diff(*actual) <= 1)))
    };
    let own = hits(&|predicted| predicted.clamp(lowest, highest));
    let model = held_back.units.estimate(&own, &Vec::from_iter(0..own.len()), true)?;
    Some(WithinOne { model, baseline: mean(&hits(&|_| safest)) })
}

/// Each row's predicted and actual rating. None unless every actual one is a small whole number.
fn pairs(rows: &Predicted, classes: &[f64]) -> Option<Vec<[i64; 2]>> {
    let pairs: Vec<[f64; 2]> = match &rows.truth {
        Truth::Classes(labels) => {
            rows.scores.rows().zip(labels).map(|(row, is)| [classes[likeliest(row)], classes[*is]]).collect()
        }
        Truth::Numbers(actual) => rows.scores.values.iter().zip(actual).map(|(is, was)| [*is, *was]).collect(),
    };
    let is_whole = pairs.iter().all(|[_, actual]| actual.fract() == 0.0 && actual.abs() <= 100.0);
    is_whole.then(|| pairs.into_iter().map(|pair| pair.map(|rating| rating.round() as i64)).collect())
}

fn tally(ratings: impl Iterator<Item = i64>) -> BTreeMap<i64, usize> {
    let mut counts = BTreeMap::new();
    ratings.for_each(|rating| *counts.entry(rating).or_default() += 1);
    counts
}

/// Numbered classes may be mere codes. In a real order, mistakes fall next door more often than chance would have it.
fn mistakes_are_near(pairs: &[[i64; 2]]) -> bool {
    let counts = tally(pairs.iter().map(|[_, actual]| *actual));
    let rows = |rating: i64| counts.get(&rating).copied().unwrap_or_default() as f64;
    let (mut excess, mut variance) = (0.0, 0.0);
    for [predicted, actual] in pairs.iter().filter(|[predicted, actual]| predicted != actual) {
        let chance = (rows(predicted - 1) + rows(predicted + 1)) / (pairs.len() as f64 - rows(*predicted));
        excess += f64::from(predicted.abs_diff(*actual) == 1) - chance;
        variance += chance * (1.0 - chance);
    }
    excess > CLEARLY * f64::sqrt(variance)
}
