//! Finds the amounts that a measure is made of. Breaking profit down by cost would explain nothing.

use assay_contracts::plan::Aggregate;

const SAMPLE_ROWS: usize = 400;
const FEWEST_ROWS: usize = 8;
/// Every triple of these is tried.
const MOST_COLUMNS: usize = 30;
const COPY: f64 = 0.98;
const IN_PROPORTION: f64 = 0.8;

type Formula = fn(f64, f64, f64) -> f64;
const OF_TWO: [Formula; 5] =
    [|a, b, _| a + b, |a, b, _| a - b, |a, b, _| a * b, |a, b, _| a / b, |a, b, _| a * b / 100.0];
const OF_THREE: [Formula; 5] =
    [|a, b, c| a + b + c, |a, b, c| a + b - c, |a, b, c| a - b - c, |a, b, c| (a - b) * c, |a, b, c| a * b - c];

/// For each column, why it is no dimension, if it is not.
pub fn reasons(measure: &[f64], columns: &[Vec<Option<f64>>], aggregate: Aggregate) -> Vec<Option<&'static str>> {
    // Zeros fit any product, so they show nothing.
    let rows = Vec::from_iter((0..measure.len()).filter(|row| measure[*row] != 0.0));
    let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(SAMPLE_ROWS).max(1)));
    if rows.len() < FEWEST_ROWS {
        return vec![None; columns.len()];
    }
    let measure = Vec::from_iter(rows.iter().map(|row| measure[*row]));
    let sample = |column: &Vec<Option<f64>>| Vec::from_iter(rows.iter().map(|row| column[*row].unwrap_or_default()));
    let columns = Vec::from_iter(columns.iter().map(sample));
    let is_copy = |column: &Vec<f64>| has_many_values(column) && line(column, &measure).0.abs() >= COPY;
    let mut reasons =
        Vec::from_iter(columns.iter().map(|column| is_copy(column).then_some("it nearly repeats the measure")));

    let open =
        Vec::from_iter((0..columns.len()).filter(|at| !agree(&measure, |row| columns[*at][row])).take(MOST_COLUMNS));
    let pairs = || open.iter().flat_map(|a| open.iter().filter(move |b| *b != a).map(move |b| [*a, *b, *b]));
    let triples =
        pairs().flat_map(|[a, b, _]| open.iter().filter(move |c| ![a, b].contains(c)).map(move |c| [a, b, *c]));
    let fits = |[a, b, c]: [usize; 3], formulas: &[Formula]| {
        formulas.iter().any(|formula| agree(&measure, |row| formula(columns[a][row], columns[b][row], columns[c][row])))
    };
    let mut parts = Vec::from_iter(pairs().filter(|terms| fits(*terms, &OF_TWO)).flatten());
    if parts.is_empty() {
        parts.extend(triples.filter(|terms| fits(*terms, &OF_THREE)).flatten());
    }
    parts.into_iter().for_each(|at| reasons[at] = Some("the measure is computed from it"));
    for (reason, column) in reasons.iter_mut().zip(&columns) {
        if aggregate == Aggregate::Sum && reason.is_none() && is_in_proportion(column, &measure) {
            *reason = Some("it is another amount, which grows in proportion with the measure");
        }
    }
    reasons
}

/// In 95% of the rows, allowing for rounding to cents.
fn agree(measure: &[f64], other: impl Fn(usize) -> f64) -> bool {
    let is_close = |row: &usize| {
        let size = measure[*row].abs();
        (measure[*row] - other(*row)).abs() <= 0.001 * size + (0.02 * size).min(0.011)
    };
    (0..measure.len()).filter(|row| !is_close(row)).nth(measure.len() / 20).is_none()
}

fn has_many_values(column: &[f64]) -> bool {
    let mut sorted = column.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    sorted.len() > 16
}

/// As an order's value is to its profit or loss: twice the one goes with about twice the other.
fn is_in_proportion(column: &[f64], measure: &[f64]) -> bool {
    let logs =
        column.iter().zip(measure).filter(|(own, _)| **own != 0.0).map(|(own, its)| (own.abs().ln(), its.abs().ln()));
    let (own, its): (Vec<f64>, Vec<f64>) = logs.unzip();
    let (correlation, slope) = line(&own, &its);
    has_many_values(column)
        && own.len() * 2 > column.len()
        && correlation >= IN_PROPORTION
        && (0.7..1.3).contains(&slope)
}

/// The correlation, and the slope of `y` on `x`.
fn line(x: &[f64], y: &[f64]) -> (f64, f64) {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let product = |one: &[f64], other: &[f64]| {
        let (one_mean, other_mean) = (mean(one), mean(other));
        one.iter().zip(other).map(|(one, other)| (one - one_mean) * (other - other_mean)).sum::<f64>()
    };
    (product(x, y) / (product(x, x) * product(y, y)).sqrt(), product(x, y) / product(x, x))
}
