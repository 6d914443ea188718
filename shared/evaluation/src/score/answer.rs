//! A question's outcome. Columns may have any names and order, and there may be more of them than were expected.

use assay_contracts::answer::{TurnAnswer, TurnStatus, cell_text};
use assay_contracts::wording::counted;
use serde_json::{Value, json};

use super::Sheet;
use crate::case::Expect;
use crate::record::Aspect;

/// For a number with a fraction. A whole one must be exact.
const TOLERANCE: f64 = 0.001;
const ROUNDING: f64 = 1e-9;

pub(super) fn mark(sheet: &mut Sheet, answer: &TurnAnswer) {
    let (expect, is_answered) = (sheet.expect, answer.status == TurnStatus::Answered);
    let fault = match &expect.answer {
        Some(wanted) if is_answered => difference(expect, wanted, &answer.table.rows),
        Some(_) => Some(format!("it gave no answer: {}", answer.text)),
        None if expect.cannot_answer => is_answered.then(|| "it answered what the data cannot tell".to_owned()),
        None => return,
    };
    sheet.check(Aspect::Answer, fault);
}

fn difference(expect: &Expect, wanted: &[Vec<Value>], rows: &[Vec<Value>]) -> Option<String> {
    if wanted.len() != rows.len() {
        return Some(format!("the answer has {}, not {}", counted(rows.len() as u64, "row"), wanted.len()));
    }
    let holds = |wanted: &Vec<Value>, row: &Vec<Value>| {
        first_unpaired(wanted, row, &|wanted, cell| is_same(wanted, cell, expect.tolerance)).is_none()
    };
    if let Some(at) = first_unpaired(wanted, rows, &holds) {
        return Some(format!("no row of the answer holds {}", json!(wanted[at])));
    }
    let is_in_order = wanted.iter().zip(rows).all(|(wanted, row)| holds(wanted, row));
    (expect.ordered && !is_in_order).then(|| "the answer's rows are in another order".to_owned())
}

fn is_same(wanted: &Value, cell: &Value, tolerance: Option<f64>) -> bool {
    let text = cell_text(cell);
    let Some(number) = wanted.as_f64() else {
        return cell_text(wanted).trim().to_lowercase() == text.trim().to_lowercase();
    };
    let share = tolerance.unwrap_or(if wanted.is_f64() { TOLERANCE } else { 0.0 });
    text.trim().parse::<f64>().is_ok_and(|given| (given - number).abs() <= share * number.abs() + ROUNDING)
}

/// Pairs each wanted item with a given one of its own, moving earlier pairs where that makes room.
fn first_unpaired<T>(wanted: &[T], given: &[T], fits: &dyn Fn(&T, &T) -> bool) -> Option<usize> {
    fn place(
        item: usize,
        fits: &dyn Fn(usize, usize) -> bool,
        owners: &mut [Option<usize>],
        seen: &mut [bool],
    ) -> bool {
        for at in 0..owners.len() {
            if !seen[at] && fits(item, at) {
                seen[at] = true;
                if owners[at].is_none_or(|owner| place(owner, fits, owners, seen)) {
                    owners[at] = Some(item);
                    return true;
                }
            }
        }
        false
    }
    let (mut owners, fits) = (vec![None; given.len()], |item: usize, at: usize| fits(&wanted[item], &given[at]));
    (0..wanted.len()).find(|item| !place(*item, &fits, &mut owners, &mut vec![false; given.len()]))
}
