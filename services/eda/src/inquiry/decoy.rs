//! Tables with the real columns but other contents. A figure that they do not move was not computed from the data.

use std::sync::LazyLock;

use assay_contracts::inquiry::FigureValue;
use assay_contracts::profile::ROW_ID;
use assay_table::{Column, Frame, Result};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regex::Regex;

use super::written::WrittenFigure;

const MOST_ROWS: usize = 20_000;
/// The share of a column's cells that are drawn from all its values, so that rare ones still occur.
const UNSKEWED: f64 = 0.35;
/// A literal with fewer digits is more likely a threshold than a result.
const TELLING_DIGITS: usize = 4;
const SAME_WITHIN: f64 = 1e-6;
const PASTED_WITHIN: f64 = 1e-4;

/// Each has fewer rows. One leans to every column's low values and the other to its high ones, so medians move too.
pub fn pair(table: &Frame) -> Result<[Frame; 2]> {
    let (mut rng, rows) = (ChaCha8Rng::seed_from_u64(0), table.len());
    let sizes = [rows * 3 / 5, rows * 4 / 5].map(|size| size.clamp(rows.min(1), MOST_ROWS));
    let mut decoys = [Frame::new(), Frame::new()];
    for name in table.names() {
        let (column, third) = (table.column(name)?, rows.div_ceil(3));
        let order = rising(column)?;
        for ((decoy, size), start) in decoys.iter_mut().zip(sizes).zip([0, rows - third]) {
            let mut draw = |position: usize| match name {
                ROW_ID => position,
                _ if rng.random_bool(UNSKEWED) => rng.random_range(0..rows),
                _ => order[start + rng.random_range(0..third)],
            };
            *decoy = std::mem::take(decoy).with(name, column.take(&Vec::from_iter((0..size).map(&mut draw)))?)?;
        }
    }
    Ok(decoys)
}

fn rising(column: &Column) -> Result<Vec<usize>> {
    let mut order = Vec::from_iter(0..column.len());
    if let Some(positions) = column.positions() {
        order.sort_by(|left, right| {
            positions[*left].unwrap_or(f64::MIN).total_cmp(&positions[*right].unwrap_or(f64::MIN))
        });
    } else {
        let texts = column.texts()?;
        order.sort_by_key(|row| &texts[*row]);
    }
    Ok(order)
}

/// The same figure among those that the code gave on a decoy, where it may have left some out.
pub fn twin<'a>(figure: &WrittenFigure, position: usize, others: &'a [WrittenFigure]) -> Option<&'a WrittenFigure> {
    let has_label = |other: &&WrittenFigure| other.label == figure.label;
    others
        .get(position)
        .filter(has_label)
        .or_else(|| others.iter().find(has_label))
        .filter(|twin| !twin.values.is_empty())
}

/// Whether a value of the same group or in the same place is alike, in every twin.
fn recurs(
    position: usize,
    own: &FigureValue,
    twins: &[&WrittenFigure],
    is_alike: impl Fn(&FigureValue) -> bool,
) -> bool {
    twins.iter().all(|twin| {
        twin.values
            .iter()
            .enumerate()
            .any(|(at, other)| (at == position || other.group == own.group) && is_alike(other))
    })
}

/// A count of rows that no decoy moves may be typed in. It is often small and true, so the figure stays without it.
pub fn blank_fixed_counts(figure: &mut WrittenFigure, twins: &[&WrittenFigure]) {
    for (position, own) in figure.values.iter_mut().enumerate() {
        if recurs(position, own, twins, |other| other.rows == own.rows) {
            own.rows = None;
        }
    }
}

/// With no twin, nothing shows that the figure follows the data.
pub fn is_made_up(figure: &WrittenFigure, twins: &[&WrittenFigure], code: &str) -> bool {
    let is_near = |one: f64, other: f64, within: f64| (one - other).abs() <= within * one.abs();
    let is_stuck = |position, own: &FigureValue| {
        recurs(position, own, twins, |other| is_near(own.value, other.value, SAME_WITHIN))
    };
    let literals = literals(code);
    let is_pasted =
        |own: &FigureValue| literals.iter().any(|literal| is_near(own.value.abs(), *literal, PASTED_WITHIN));
    let stuck = Vec::from_iter(figure.values.iter().enumerate().filter(|(position, own)| is_stuck(*position, own)));
    // Among values that move, a group may well have none or all of something on any table.
    stuck.len() == figure.values.len()
        || stuck.iter().any(|(_, own)| own.value != 0.0 && own.value != 1.0)
        || figure.values.iter().any(is_pasted)
}

fn literals(code: &str) -> Vec<f64> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d[\d_]*\.?\d*").expect("a valid pattern"));
    let texts = LITERAL.find_iter(code).map(|found| found.as_str().replace('_', ""));
    let telling = texts.filter(|text| text.replace('.', "").trim_matches('0').len() >= TELLING_DIGITS);
    telling.filter_map(|text| text.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use assay_contracts::inquiry::FigureKind;

    use super::*;

    fn figure(values: &[f64]) -> WrittenFigure {
        let value = |(at, value): (usize, &f64)| FigureValue { group: Some(at.to_string()), value: *value, rows: None };
        let values = values.iter().enumerate().map(value).collect();
        WrittenFigure { label: String::new(), kind: FigureKind::Amount, values }
    }

    #[test]
    fn a_decoy_keeps_the_values_and_moves_the_median() {
        let ratings = Vec::from_iter((0..300_i64).map(|row| row % 5));
        let table = Frame::new().with(ROW_ID, Vec::from_iter(0..300_i64)).unwrap().with("rating", ratings).unwrap();
        let [low, high] = pair(&table).unwrap().map(|decoy| {
            let mut ratings = Vec::from_iter(decoy.numbers("rating").unwrap().into_iter().flatten());
            ratings.sort_by(f64::total_cmp);
            assert_eq!((ratings[0], ratings[ratings.len() - 1], decoy.row_ids().unwrap()[7]), (0.0, 4.0, 7));
            ratings[ratings.len() / 2]
        });
        assert!(low < 2.0 && high > 2.0, "{low} {high}");
    }

    #[test]
    fn one_value_that_never_moves_spoils_a_figure() {
        let made_up = |own: &[f64], first: &[f64], second: &[f64]| {
            is_made_up(&figure(own), &[&figure(first), &figure(second)], "")
        };
        assert!(made_up(&[3.0, 86.4], &[2.0, 86.4], &[5.0, 86.4]));
        assert!(made_up(&[1.0], &[1.0], &[1.0]));
        assert!(!made_up(&[3.0, 0.0], &[2.0, 0.0], &[5.0, 0.0]));
        assert!(!made_up(&[4.0], &[4.0], &[5.0]));
        assert!(is_made_up(&figure(&[86.4]), &[], "") && is_made_up(&figure(&[86.4]), &[&figure(&[86.4])], ""));
    }

    #[test]
    fn a_literal_is_no_result_however_it_is_dressed_up() {
        let made_up = |value, code| is_made_up(&figure(&[value]), &[&figure(&[1.5])], code);
        assert!(made_up(4217.93, "4217.93 if len(table) == 400 else 0"));
        assert!(made_up(4217.97, "4_217.93 + len(table) / 1e4"));
        assert!(!made_up(1000.0, "table[table.price > 1000].price.min()"));
    }
}
