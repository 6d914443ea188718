//! Where the model errs most: suspected from out-of-fold errors, and reported only if the held-back rows agree.

use anyhow::Result;
use assay_contracts::appraisal::WeakSlice;

use super::{Flagging, HeldBack, Training};
use crate::levels::{Grain, Levels};
use crate::scores::mean;

const GRAIN: Grain = Grain { ranges: 5, categories: 12, fewest_rows: 30 };
const MOST_SLICES: usize = 3;
const FEWEST_HELD_BACK: usize = 15;
/// A slice's error must be this many times the rest's.
pub const MUCH_WORSE: f64 = 1.25;
/// In standard errors, out of fold.
const LEAST_EXCESS: f64 = 3.0;
/// A slice with this share of its rows in a worse one says nothing new.
const SAME_ROWS: f64 = 0.6;
const LARGEST_SHARE: f64 = 0.6;

pub struct Suspect {
    levels: Levels,
    code: usize,
}

/// The worst level of each column, worst first.
pub(super) fn suspects(training: &Training, flagging: Option<Flagging>) -> Result<Vec<Suspect>> {
    let (table, errors) = (&training.out_of_fold.table, training.out_of_fold.errors(flagging));
    let (rows, overall) = (errors.len() as f64, mean(&errors));
    let variance = errors.iter().map(|error| (error - overall).powi(2)).sum::<f64>() / rows;
    let mut found = Vec::new();
    for input in &training.nameable {
        let levels = Levels::learn(table, input, GRAIN)?;
        let mut tallies = vec![(0.0, 0.0); levels.names.len()];
        for (code, error) in levels.codes(table)?.into_iter().zip(&errors) {
            tallies[code] = (tallies[code].0 + 1.0, tallies[code].1 + error);
        }
        let excess = |(code, (size, total)): (usize, (f64, f64))| {
            let (inside, outside) = (total / size, (overall * rows - total) / (rows - size));
            let excess = (inside - outside) / (variance * (1.0 / size + 1.0 / (rows - size))).sqrt();
            let is_sized = (GRAIN.fewest_rows as f64..=LARGEST_SHARE * rows).contains(&size);
            (is_sized && inside >= MUCH_WORSE * outside && excess >= LEAST_EXCESS).then_some((excess, code))
        };
        let worst = tallies.into_iter().enumerate().filter_map(excess).max_by(|left, right| left.0.total_cmp(&right.0));
        found.extend(worst.map(|(excess, code)| (excess, Suspect { levels, code })));
    }
    found.sort_by(|left, right| right.0.total_cmp(&left.0));

    let (mut kept, mut covered) = (Vec::new(), vec![false; errors.len()]);
    for (_, suspect) in found {
        let codes = suspect.levels.codes(table)?;
        let members = Vec::from_iter((0..codes.len()).filter(|row| codes[*row] == suspect.code));
        if (members.iter().filter(|row| covered[**row]).count() as f64) < SAME_ROWS * members.len() as f64 {
            members.into_iter().for_each(|row| covered[row] = true);
            kept.push(suspect);
        }
        if kept.len() == MOST_SLICES {
            break;
        }
    }
    Ok(kept)
}

pub(super) fn confirm(suspects: Vec<Suspect>, held_back: &HeldBack, errors: &[f64]) -> Result<Vec<WeakSlice>> {
    let mut slices = Vec::new();
    for Suspect { levels, code } in suspects {
        let inside = Vec::from_iter(levels.codes(&held_back.rows.table)?.into_iter().map(|other| other == code));
        let rows = Vec::from_iter((0..inside.len()).filter(|row| inside[*row]));
        if rows.len() >= FEWEST_HELD_BACK
            && let Some(gap) = held_back.units.contrast(errors, &inside).filter(|gap| gap.interval[0] > 0.0)
            && let Some(error) = held_back.units.estimate(errors, &rows, held_back.rows.has_classes())
        {
            let (level, error_elsewhere) = (levels.names[code].clone(), (error.value - gap.value).max(0.0));
            slices.push(WeakSlice { column: levels.column, level, rows: rows.len() as u64, error, error_elsewhere });
        }
    }
    Ok(slices)
}
