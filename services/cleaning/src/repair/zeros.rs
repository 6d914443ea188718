//! Zeros that may stand for "not measured". Zero is so often a real amount that shape alone seldom settles it.

use assay_table::{Coded, Result};

use super::Subject;
use crate::spread::Spread;
use crate::typed::Typed;

/// Fewer different values are counts or codes.
const CONTINUOUS: usize = 20;
const FEWEST_ZEROS: usize = 3;
/// The least value must lie this many of the lowest values' steps above zero.
const STEPS_CLEAR: f64 = 4.0;
/// The median's distance from zero, in robust standard deviations: to be suspect, and to be certain unaided.
const DETACHED: f64 = 3.5;
const REMOTE: f64 = 10.0;
/// Commoner zeros are never blanked.
const RARE: f64 = 0.1;
/// A column with no more values than this can say "none".
const MOST_LEVELS: usize = 30;
const NEARLY_ALL: f64 = 0.9;
/// Bounds the pairs of columns that are compared.
const MOST_COLUMNS: usize = 200;

/// A column of positive amounts, with a spike at zero that stands clear of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    share: f64,
    distance: f64,
}

impl Shape {
    pub fn of(spread: &Spread) -> Option<Self> {
        let [(0.0, zeros), amounts @ ..] = &spread.counts[..] else { return None };
        if amounts.len() < CONTINUOUS || *zeros < FEWEST_ZEROS {
            return None;
        }
        let mut steps: Vec<f64> = amounts[..CONTINUOUS].windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        steps.sort_by(f64::total_cmp);
        let [low, median, high] = spread.without(&[0.0]).quantiles([0.1, 0.5, 0.9]);
        // Between those quantiles a normal distribution spans 2.56 standard deviations.
        let shape = Self { share: *zeros as f64 / spread.rows() as f64, distance: 2.56 * median / (high - low) };
        (amounts[0].0 >= STEPS_CLEAR * steps[steps.len() / 2] && high > low).then_some(shape)
    }
}

struct Spike<'a> {
    name: &'a str,
    shape: Shape,
    rows: Vec<usize>,
}

impl Spike<'_> {
    /// The share of this column's zeros that are zeros of `other` too.
    fn within(&self, other: &Self) -> f64 {
        self.rows.iter().filter(|row| other.rows.binary_search(row).is_ok()).count() as f64 / self.rows.len() as f64
    }
}

/// The columns whose zeros are suspect, and whether that is certain.
pub(super) fn judge(training: &Typed, subjects: &[Subject], shapes: &[(String, Shape)]) -> Result<Vec<(String, bool)>> {
    if shapes.iter().all(|(_, shape)| shape.distance < DETACHED) {
        return Ok(Vec::new());
    }
    let mut spikes = Vec::new();
    for (name, shape) in shapes.iter().take(MOST_COLUMNS) {
        let cells = training.frame.numbers(name)?.into_iter().enumerate();
        let rows = cells.filter(|(_, value)| *value == Some(0.0)).map(|(row, _)| row).collect();
        spikes.push(Spike { name, shape: *shape, rows });
    }
    for subject in subjects.iter().take(MOST_COLUMNS) {
        let levels = levels(training.frame.column(&subject.name)?.coded()?);
        spikes.retain(|spike| spike.name == subject.name || !explains(&levels, &spike.rows));
    }
    let detached: Vec<&Spike> =
        spikes.iter().filter(|spike| spike.shape.distance >= DETACHED && spike.shape.share < 0.5).collect();
    let verdict = |spike: &Spike| {
        let others = || detached.iter().filter(|other| other.name != spike.name);
        if detached.iter().any(|own| own.name == spike.name) {
            // Zeros in the very same rows may be one real "none", such as no hours and no pay. Zeros that fall apart
            // in several measurements show a habit of the file.
            let is_same = |other: &&&Spike| spike.within(other).min(other.within(spike)) >= NEARLY_ALL;
            let habit = others().filter(|other| other.shape.share <= RARE && !is_same(other)).count();
            Some(spike.shape.share <= RARE && (habit >= 2 || spike.shape.distance >= REMOTE))
        } else {
            let by_chance = |other: &Spike| spike.shape.share.powf(NEARLY_ALL * other.rows.len() as f64);
            others().any(|other| other.within(spike) >= NEARLY_ALL && by_chance(other) < 1e-4).then_some(false)
        }
    };
    Ok(spikes.iter().filter_map(|spike| Some((spike.name.to_owned(), verdict(spike)?))).collect())
}

/// Each row's level, with gaps as the last. A column of many values tells only whether it has one.
fn levels(Coded { codes, firsts }: Coded) -> Vec<usize> {
    let level = |code: u32| if firsts.len() <= MOST_LEVELS { code as usize } else { 0 };
    codes.into_iter().map(|code| if code == Coded::GAP { MOST_LEVELS } else { level(code) }).collect()
}

/// Whether the zeros are the rows of some levels, as a garage's area is zero where its type is "none".
fn explains(levels: &[usize], zeros: &[usize]) -> bool {
    let (mut all, mut zero) = ([0.0; MOST_LEVELS + 1], [0.0; MOST_LEVELS + 1]);
    levels.iter().for_each(|level| all[*level] += 1.0);
    zeros.iter().for_each(|row| zero[levels[*row]] += 1.0);
    let explained = zero.iter().zip(all).filter(|(zero, all)| **zero >= NEARLY_ALL * all).map(|(zero, _)| zero);
    explained.sum::<f64>() >= NEARLY_ALL * zeros.len() as f64
}
