//! How the held-back rows differ from the training rows, and whether the error grows with time.

use anyhow::Result;
use assay_contracts::appraisal::{Drift, Estimate, Level, PeriodError, Shift};
use assay_contracts::plan::SplitKind;
use assay_table::Column;

use super::slices::MUCH_WORSE;
use super::{HeldBack, Training, outcomes};
use crate::levels::{self, Grain, Levels};
use crate::scores::mean;
use crate::units::is_beyond_chance;

const GRAIN: Grain = Grain { ranges: 5, categories: 8, fewest_rows: 10 };
/// The share of rows that would have to change level for the two sides to match.
const INPUT_SHIFT: f64 = 0.2;
/// In the target's standard deviations; or for a class, as a ratio of its shares.
const TARGET_SHIFT: f64 = 0.25;
const CLASS_RATIO: f64 = 1.5;
const MOST_PERIODS: usize = 5;
const ROWS_A_PERIOD: usize = 20;

/// The rows by time, then by their place in the table. Those with no time come first.
pub fn time_order(column: &Column) -> Result<Vec<usize>> {
    let mut rows = Vec::from_iter(0..column.len());
    if let Some(positions) = column.positions() {
        let at = |row: &usize| positions[*row].unwrap_or(f64::MIN);
        rows.sort_by(|left, right| at(left).total_cmp(&at(right)));
    } else {
        let labels = column.texts()?;
        rows.sort_by_key(|row| &labels[*row]);
    }
    Ok(rows)
}

pub(super) fn measure(training: &Training, held_back: &HeldBack, errors: &[f64]) -> Result<Drift> {
    let problem = &training.problem;
    let mut drift =
        Drift { inputs: inputs(training, held_back)?, target: target(training, held_back), ..Drift::default() };
    let clock = training.nameable.iter().find(|input| problem.time.as_ref() == Some(&input.name));
    let periods = (errors.len() / ROWS_A_PERIOD).min(MOST_PERIODS);
    let Some(clock) = clock.filter(|_| problem.split == SplitKind::Time && periods > 1) else { return Ok(drift) };

    let column = held_back.rows.table.column(&clock.name)?;
    let order = time_order(column)?.split_off(column.missing());
    for rows in order.chunks(order.len().div_ceil(periods).max(1)) {
        let period = levels::between(column, [rows[0], rows[rows.len() - 1]])?;
        let error = held_back.units.estimate(errors, rows, held_back.rows.has_classes());
        drift.periods.extend(error.map(|error| PeriodError { period, rows: rows.len() as u64, error }));
    }
    let mut is_late = vec![false; errors.len()];
    order[order.len() / 2..].iter().for_each(|row| is_late[*row] = true);
    let late = mean(&crate::units::pick(errors, &order[order.len() / 2..]));
    let rise = held_back.units.contrast(errors, &is_late);
    drift.worsens = rise.is_some_and(|rise| rise.interval[0] > 0.0 && late >= MUCH_WORSE * (late - rise.value));
    Ok(drift)
}

impl HeldBack {
    /// Whether the mean of `values` differs beyond chance from `before`, which is itself the mean of `known` rows.
    fn differs(&self, values: &[f64], before: f64, known: usize, looks: usize, shares: bool) -> bool {
        let widening = (1.0 + values.len() as f64 / known as f64).sqrt();
        self.units.estimate(values, &Vec::from_iter(0..values.len()), shares).is_some_and(
            |Estimate { value, interval }| {
                let interval = interval.map(|end| value + widening * (end - value));
                is_beyond_chance(Estimate { value, interval }, before, looks)
            },
        )
    }
}

fn inputs(training: &Training, held_back: &HeldBack) -> Result<Vec<Shift>> {
    let (problem, table) = (&training.problem, &training.search.table);
    let mut shifts = Vec::new();
    for input in &training.nameable {
        // Later rows have later dates: that is the split, not drift.
        if problem.split == SplitKind::Time && (input.kind.is_date() || problem.time.as_ref() == Some(&input.name)) {
            continue;
        }
        let levels = Levels::learn(table, input, GRAIN)?;
        let codes = levels.codes(&held_back.rows.table)?;
        let [before, after] = [&levels.codes(table)?, &codes].map(|codes| {
            let mut counts = vec![0_usize; levels.names.len()];
            codes.iter().for_each(|code| counts[*code] += 1);
            Vec::from_iter(counts.into_iter().map(|count| count as f64 / codes.len() as f64))
        });
        let gap = |code: &usize| (after[*code] - before[*code]).abs();
        let distance = (0..after.len()).map(|code| gap(&code)).sum::<f64>() / 2.0;
        let most = (0..after.len()).max_by(|left, right| gap(left).total_cmp(&gap(right))).unwrap_or_default();
        let is_at_level = || Vec::from_iter(codes.iter().map(|code| f64::from(*code == most)));
        let looks = training.nameable.len() * GRAIN.ranges;
        if distance >= INPUT_SHIFT && held_back.differs(&is_at_level(), before[most], table.len(), looks, true) {
            let level = Some(levels.names[most].clone());
            shifts.push((
                distance,
                Shift { column: levels.column, level, training: before[most], held_back: after[most] },
            ));
        }
    }
    shifts.sort_by(|left, right| right.0.total_cmp(&left.0));
    Ok(shifts.into_iter().map(|(_, shift)| shift).collect())
}

fn target(training: &Training, held_back: &HeldBack) -> Option<Shift> {
    let (problem, shares) = (&training.problem, held_back.rows.has_classes());
    let classes = problem.positive_index().map_or(0..training.usual.len(), |positive| positive..positive + 1);
    let looks = classes.len();
    let shifts = classes.filter_map(|class| {
        let (known, later) = (outcomes(&training.all.truth, class), outcomes(&held_back.rows.truth, class));
        let (before, after) = (mean(&known), mean(&later));
        let deviation = mean(&Vec::from_iter(known.iter().map(|value| (value - before).powi(2)))).sqrt();
        let gap = (after - before).abs();
        let is_a_multiple = shares && before.max(after) >= CLASS_RATIO * before.min(after);
        let has_rows = !shares || gap * later.len() as f64 >= super::FEWEST_EVENTS as f64;
        let level = problem.classes.get(class).map(|label| Level::Category { label: label.clone() });
        let is_material = has_rows && (is_a_multiple || gap >= TARGET_SHIFT * deviation);
        (is_material && held_back.differs(&later, before, known.len(), looks, shares))
            .then(|| (gap, Shift { column: problem.target.clone(), level, training: before, held_back: after }))
    });
    shifts.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, shift)| shift)
}
