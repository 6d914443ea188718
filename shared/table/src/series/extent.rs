//! Which periods the series spans, and what a period without rows means.

use std::ops::Range;

use super::Row;
use super::clock::{gaps, quantile};
use super::grid::Grid;

/// Rows beyond a gap this many times longer than the rest of the history are taken for wrong dates.
const STRAY_GAP: f64 = 2.0;
/// At most one row in this many can be a stray.
const STRAY_SHARE: usize = 20;

pub fn distinct_times(rows: &[Row]) -> Vec<f64> {
    let mut times: Vec<f64> = rows.iter().map(|row| row.time).collect();
    times.dedup();
    times
}

/// The positions of the rows that are not dated far from all the others. `rows` are in order of time.
pub fn without_strays(rows: &[Row]) -> Range<usize> {
    let few = (rows.len() / STRAY_SHARE).max(usize::from(rows.len() >= 10));
    let (low, high) = (few, rows.len() - 1 - few);
    let span = rows[high].time - rows[low].time;
    let is_far = |at: &usize| span > 0.0 && rows[at + 1].time - rows[*at].time > STRAY_GAP * span;
    (0..low).rfind(is_far).map_or(0, |at| at + 1)..(high..rows.len() - 1).find(is_far).map_or(rows.len(), |at| at + 1)
}

/// Whether rows record events, so that no row means that nothing happened. Otherwise they are readings on a schedule.
pub fn are_events(rows: &[Row], grid: &Grid) -> bool {
    let mut keys: Vec<(usize, f64)> = rows.iter().map(|row| (row.series, row.time)).collect();
    keys.sort_by_key(|(series, _)| *series);
    let counts: Vec<usize> = keys.chunk_by(|left, right| left == right).map(<[_]>::len).collect();
    let usual = quantile(counts.iter().map(|count| *count as f64), 0.5) as usize;
    if counts.iter().filter(|count| **count == usual).count() * 5 < counts.len() * 4 {
        return true;
    }
    keys.dedup();
    let mut open = grid.clone();
    open.skip_closed(&distinct_times(rows));
    let pairs = || keys.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[0].1, pair[1].1));
    let is_finer = pairs().filter(|(from, to)| grid.slot(*from) == grid.slot(*to)).count() * 5 > keys.len();
    let steps: Vec<f64> =
        pairs().map(|(from, to)| if is_finer { to - from } else { (open.slot(to) - open.slot(from)) as f64 }).collect();
    let step = quantile(steps.iter().copied(), 0.25);
    let on_schedule = steps.iter().filter(|other| (*other - step).abs() <= 0.11 * step).count();
    // A file that writes its zeros down does not mean zero by silence.
    let lists_zeros = !is_finer && rows.iter().any(|row| row.value == 0.0);
    on_schedule * 10 < steps.len() * 7 && !lists_zeros
}

/// Whether the rows cover only part of the first period, and of the last: they start later or stop earlier in it than
/// they do in other periods.
pub fn partial_ends(times: &[f64], grid: &Grid) -> [bool; 2] {
    let periods: Vec<&[f64]> = times.chunk_by(|left, right| grid.slot(*left) == grid.slot(*right)).collect();
    let Some(length) = grid.length().filter(|_| periods.len() > 2 && times.len() * 2 > periods.len() * 3) else {
        return [false; 2];
    };
    let late: Vec<f64> = periods.iter().map(|times| times[0] - grid.start(grid.slot(times[0]))).collect();
    let early = |times: &&[f64]| (grid.start(grid.slot(times[0]) + 1) - times[times.len() - 1]).min(length);
    let early: Vec<f64> = periods.iter().map(early).collect();
    let step = quantile(gaps(times), 0.5);
    let stands_out = |own: f64, others: &[f64]| {
        let usual = quantile(others.iter().copied(), 0.9);
        own > usual + (0.5 * usual).max(0.02 * length).min(0.1 * length).max(0.5 * step)
    };
    let last = periods.len() - 1;
    [stands_out(late[0], &late[1..]), stands_out(early[last], &early[..last])]
}
