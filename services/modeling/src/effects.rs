//! Which way the leading inputs point: partial dependence on rows of the last training fold, from one job.

use anyhow::Result;
use assay_contracts::appraisal::{Curve, Level, Point, Step};
use assay_contracts::modeling::{Direction, Importance, Input, Problem};
use assay_contracts::profile::ColumnType;
use assay_table::Frame;

use crate::importance::{self, Variant};
use crate::jobs::{Saved, Tried};
use crate::levels;
use crate::scores::mean;
use crate::study::Study;

const MOST_CURVES: usize = 4;
const LEAST_IMPORTANCE: f64 = 0.05;
/// A curve stops at every twentieth of the rows. The extremes are left out, since few rows vouch for the model there.
const PARTS: usize = 20;
/// With no more values than this, such as the hours of a day, it stops at each.
const MOST_VALUES: usize = 24;
const MOST_CATEGORIES: usize = 10;
const FEWEST_ROWS_A_VALUE: usize = 5;
const FEWEST_ROWS: usize = 40;
const MOST_ROWS: usize = 400;
/// A curve is a line if it strays from one by no more than this share of its rise.
const STRAIGHT: f64 = 0.15;

/// A value to try, and a row that has it.
struct Stop {
    level: Level,
    position: Option<f64>,
    row: usize,
}

pub async fn add_curves(study: &Study<'_>, model: &Saved, mut ranked: Vec<Importance>) -> Tried<Vec<Importance>> {
    let nameable = levels::nameable(study);
    let mut chosen = Vec::new();
    for (at, leader) in ranked.iter().enumerate().filter(|(_, leader)| leader.share >= LEAST_IMPORTANCE) {
        let Some(input) = nameable.iter().find(|input| input.name == leader.column) else { continue };
        let is_clock = input.kind == ColumnType::Datetime && study.problem.time.as_ref() == Some(&input.name);
        let stops = if is_clock { latest_hours(&study.search, input)? } else { stops(&study.search, input)? };
        if stops.len() > 1 && chosen.len() < MOST_CURVES {
            chosen.push((at, input, stops));
        }
    }
    let count: usize = chosen.iter().map(|(.., stops)| stops.len()).sum();
    let Some(length) = (importance::affordable_rows(study) / 3).checked_div(count) else { return Ok(Ok(ranked)) };
    let length = length.clamp(FEWEST_ROWS, MOST_ROWS).min(study.last_fold().asked.len());
    let mut wanted = Vec::new();
    for (_, input, stops) in &chosen {
        wanted.extend(
            stops.iter().map(|stop| Variant { columns: vec![input.name.clone()], donors: vec![stop.row; length] }),
        );
    }
    let rows = importance::draw(study, length, 0);
    let parts = match importance::predict(study, model, &rows, wanted).await? {
        Ok(parts) => parts,
        Err(failure) => return Ok(Err(failure)),
    };
    let mut averages = parts.iter().map(|part| Vec::from_iter((0..part.width).map(|class| mean(&part.column(class)))));
    for (at, input, stops) in chosen {
        let averages = Vec::from_iter(averages.by_ref().take(stops.len()));
        let curve = curve(stops, &averages, input.kind, &study.problem);
        // The words and the drawing must agree. With more than two classes there is no one score to go up or down.
        if study.problem.classes.len() <= 2 && curve.points[0].position.is_some() {
            ranked[at].direction = direction(&curve.points);
        }
        ranked[at].curve = Some(curve);
    }
    Ok(Ok(ranked))
}

/// From the largest rise and the largest fall, so that many small wiggles do not add up to a turn.
fn direction(points: &[Point]) -> Option<Direction> {
    let moves =
        || (0..points.len()).flat_map(|from| points[from..].iter().map(move |to| to.value - points[from].value));
    importance::direction([f64::max, f64::min].into_iter().map(|pick| (1.0, moves().fold(0.0, pick))))
}

/// Moments spread over months would fall on any hour, or all on one, and so hide the course of a day.
fn latest_hours(table: &Frame, input: &Input) -> Result<Vec<Stop>> {
    let column = table.column(&input.name)?;
    let (moments, mut cells) = (column.texts()?, levels::in_order(column, input.kind).unwrap_or_default());
    cells.dedup_by_key(|(_, row)| moments[*row].as_deref().and_then(|moment| moment.split(':').next()));
    let stop =
        |(position, row)| Ok(Stop { level: levels::between(column, [row, row])?, position: Some(position), row });
    cells.split_off(cells.len().saturating_sub(MOST_VALUES)).into_iter().map(stop).collect()
}

fn stops(table: &Frame, input: &Input) -> Result<Vec<Stop>> {
    let column = table.column(&input.name)?;
    let Some(cells) = levels::in_order(column, input.kind) else {
        let labels = levels::commonest(column, FEWEST_ROWS_A_VALUE)?.into_iter().take(MOST_CATEGORIES);
        let stop =
            |(label, row): (String, usize)| Stop { level: levels::category(&label, input.kind), position: None, row };
        return Ok(labels.map(stop).collect());
    };
    let spread = |cells: &[(f64, usize)]| {
        let mut picked = Vec::from_iter((1..PARTS).filter_map(|at| cells.get(cells.len() * at / PARTS).copied()));
        picked.dedup_by_key(|(position, _)| *position);
        picked
    };
    let values = Vec::from_iter(cells.chunk_by(|left, right| left.0 == right.0));
    let vouched = Vec::from_iter(values.iter().filter(|rows| rows.len() >= FEWEST_ROWS_A_VALUE).map(|rows| rows[0]));
    let mut picked = spread(&cells);
    if values.len() <= MOST_VALUES && vouched.len() >= picked.len().max(2) {
        picked = vouched;
    // One value fills most of the column, so the others are given their turn.
    } else if let [(common, row)] | [(common, row), _] = picked[..] {
        picked = spread(&Vec::from_iter(cells.iter().copied().filter(|(position, _)| *position != common)));
        picked.insert(picked.partition_point(|(position, _)| *position < common), (common, row));
    }
    let stop =
        |(position, row)| Ok(Stop { level: levels::between(column, [row, row])?, position: Some(position), row });
    picked.into_iter().map(stop).collect()
}

/// `averages` has each class's average chance, or the average estimate, at each stop.
fn curve(stops: Vec<Stop>, averages: &[Vec<f64>], kind: ColumnType, problem: &Problem) -> Curve {
    let movement = |class: usize| {
        let values = || averages.iter().map(|row| row[class]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let moves_most = (0..averages[0].len()).max_by(|left, right| movement(*left).total_cmp(&movement(*right)));
    let shown = problem.positive_index().or(moves_most).unwrap_or_default();
    let point =
        |(stop, row): (Stop, &Vec<f64>)| Point { level: stop.level, position: stop.position, value: row[shown] };
    let mut points = Vec::from_iter(stops.into_iter().zip(averages).map(point));
    if points[0].position.is_none() {
        points.sort_by(|left, right| left.value.total_cmp(&right.value));
    }
    let step = if kind.is_number() && problem.classes.is_empty() { step(&points, kind) } else { None };
    Curve { class: problem.classes.get(shown).cloned(), points, step }
}

fn step(points: &[Point], kind: ColumnType) -> Option<Step> {
    let [first, _, .., last] = points else { return None };
    let (start, rise) = (first.position?, last.value - first.value);
    let run = last.position? - start;
    let stray =
        |point: &Point| (point.value - first.value - rise * (point.position.unwrap_or(start) - start) / run).abs();
    let size = 10_f64.powf((run / 2.0).log10().floor());
    let size = if kind == ColumnType::Integer { size.max(1.0) } else { size };
    let is_straight = points.iter().all(|point| stray(point) < STRAIGHT * rise.abs());
    is_straight.then_some(Step { size, change: rise / run * size })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step_of(shape: fn(f64) -> f64) -> Option<Step> {
        let point = |at: f64| Point { level: Level::Other, position: Some(at), value: shape(at) };
        step(&[25.0, 50.0, 75.0, 125.0].map(point), ColumnType::Float)
    }

    #[test]
    fn only_a_straight_curve_has_an_effect_for_each_step() {
        assert_eq!(step_of(|area| 300.0 + 12.0 * area), Some(Step { size: 10.0, change: 120.0 }));
        assert_eq!(step_of(|area| area.min(50.0)), None);
        assert_eq!(step_of(|_| 1.0), None);
    }

    #[test]
    fn every_hour_is_a_stop_and_a_narrow_peak_is_a_turn() {
        let table = Frame::new().with("x", Vec::from_iter((0..240_i64).map(|row| row % 24))).unwrap();
        assert_eq!(stops(&table, &Input { name: "x".into(), kind: ColumnType::Integer }).unwrap().len(), 24);
        let along = |shape: fn(f64) -> f64| {
            let point = |at: i32| Point { level: Level::Other, position: Some(at.into()), value: shape(at.into()) };
            direction(&Vec::from_iter((0..24).map(point)))
        };
        assert_eq!(along(|hour| hour + if hour == 8.0 { 20.0 } else { 0.0 }), Some(Direction::Mixed));
        assert_eq!(along(|hour| hour + 2.0 * (hour % 2.0)), Some(Direction::Up));
    }

    #[test]
    fn a_column_that_is_mostly_zero_still_gets_a_curve() {
        let table = Frame::new().with("x", Vec::from_iter((0..100_i64).map(|row| (row - 97).max(0)))).unwrap();
        let stops = stops(&table, &Input { name: "x".into(), kind: ColumnType::Integer }).unwrap();
        assert_eq!(Vec::from_iter(stops.iter().filter_map(|stop| stop.position)), [0.0, 1.0, 2.0]);
    }
}
