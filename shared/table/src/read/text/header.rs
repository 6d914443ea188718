//! Headers over several rows: which rows belong to one, and the names that they make.

use std::collections::BTreeSet;

use super::sample::{Columns, Line, Shape};
use crate::typing::number::CURRENCIES;
use crate::typing::units::Unit;

/// A longer text below a name describes it, and is no part of it.
const MAX_PART_CHARS: usize = 40;
const MAX_UNIT_CHARS: usize = 4;

/// The labels that reach over the next column too, as a blank or a repeat there, where `lower` has something.
fn merged_labels(upper: &Line, lower: &Line) -> usize {
    let reaches = |&(at, label): &(usize, &str)| {
        let (next, below) = (upper.cell(at + 1), lower.cell(at + 1));
        (at == 0 || upper.cell(at - 1) != label)
            && (next.is_empty() || next == label)
            && !below.is_empty()
            && !lower.cell(at).is_empty()
            && below != lower.cell(at)
    };
    upper.entries().filter(reaches).count()
}

fn has_repeats(line: &Line) -> bool {
    line.entries().map(|(_, cell)| cell).collect::<BTreeSet<_>>().len() < line.filled
}

/// The first column has one name for both rows, as a cell merged downwards gives.
fn shares_corner(upper: &Line, lower: &Line) -> bool {
    !upper.cell(0).is_empty() && (lower.cell(0).is_empty() || lower.cell(0) == upper.cell(0))
}

/// Whether a thin line, directly above the names in `lower`, groups them and is no title.
pub(super) fn is_group_row(upper: &Line, lower: &Line) -> bool {
    if upper.next_number() != lower.number || upper.is_comment() || merged_labels(upper, lower) == 0 {
        return false;
    }
    let short = upper.entries().all(|(_, label)| label.chars().count() <= MAX_PART_CHARS && !label.ends_with(':'));
    if upper.is_lone() {
        let words = upper.entries().map(|(_, label)| label.split_whitespace().count()).max();
        return short && upper.cell(0).is_empty() && (has_repeats(lower) || words <= Some(2));
    }
    // Two cells at the left are a key and its value.
    short && (upper.extent() > 2 || shares_corner(upper, lower))
}

/// Whether `lower` goes on with the header that ends in `upper`, and is not the first of the rows `below`.
pub(super) fn continues(upper: &Line, lower: &Line, below: &[&Line]) -> bool {
    if below.is_empty() || upper.next_number() != lower.number || is_dashed(upper) {
        return false;
    }
    let (columns, rows) = (Columns::of(below), Columns::first_table(below));
    if is_dashed(lower) {
        // Where the rows use dashes as values, or for a whole row that is missing, it is one of them.
        let is_value = |(at, cell): (usize, &str)| is_dash(cell) && columns.typed(at).is_none();
        return !below.iter().any(|row| is_dashed(row)) && !rows.iter().any(|row| row.entries().any(is_value));
    }
    let recurs = |(at, cell): (usize, &str)| {
        columns.typed(at).is_none() && rows.iter().any(|row| row.cell(at) == cell && row.cells != lower.cells)
    };
    if lower.entries().take(lower.shapes().len()).any(recurs) {
        return false;
    }
    let merged = merged_labels(upper, lower);
    let corner = shares_corner(upper, lower) && rows.iter().all(|row| !row.cell(0).is_empty());
    if merged > 0 && (!upper.is_lone() || upper.cell(0).is_empty()) {
        let all_words = !lower.has_values() && columns.beside(lower).next().is_none();
        return columns.are_named_by(lower)
            || (corner && (has_repeats(lower) || lower.cell(0) == upper.cell(0)))
            || (all_words && merged > 1 && lower.filled >= upper.extent());
    }
    if lower.has_values() {
        return false;
    }
    // pandas gives the name of the row labels a line of its own.
    if lower.entries().all(|(at, _)| upper.cell(at).is_empty()) {
        return has_repeats(upper) && rows.iter().all(|row| row.filled > lower.filled);
    }
    // One word where numbers belong, even if repeated, is more likely a row that says "unknown".
    let misplaced = columns.beside(lower).filter(|(.., typed)| typed.pure).map(|(cell, ..)| cell);
    let misplaced: BTreeSet<&str> = misplaced.collect();
    let only_units = lower.entries().all(|(_, cell)| is_dash(cell) || Unit::known(cell).is_some());
    misplaced.iter().any(|cell| is_sign(cell))
        || (rows.len() >= 2 && only_units && misplaced.iter().any(|cell| !is_dash(cell)))
        || (rows.len() >= 2 && corner && misplaced.iter().any(|cell| is_unit(cell)))
        || (rows.len() >= 3 && misplaced.len() >= 2 && !misplaced.iter().any(|cell| is_censored(cell)))
}

/// Whether `first`, which was kept as the first row, could as well be units or dashes that end the header.
pub(super) fn may_continue(first: &Line, below: &[&Line]) -> bool {
    let (columns, rows) = (Columns::of(below), Columns::first_table(below));
    let is_stray_unit = |(at, cell): (usize, &str)| {
        columns.typed(at).is_some()
            && Shape::of(cell) == Shape::Words
            && (Unit::known(cell).is_some() || is_unit(cell) && !cell.starts_with(['<', '>', '≤', '≥', '~']))
            && rows.iter().all(|row| row.cell(at) != cell)
    };
    let has_no_value = columns.beside(first).all(|(_, shape, _)| !shape.is_value());
    is_dashed(first) || has_no_value && first.entries().any(is_stray_unit)
}

/// Dashes across the columns, too short to be a drawn line.
pub(super) fn is_dashed(line: &Line) -> bool {
    line.filled > 1 && line.entries().all(|(_, cell)| is_dash(cell))
}

fn is_dash(cell: &str) -> bool {
    !cell.is_empty() && cell.chars().all(|sign| "-–—−─_=".contains(sign))
}

fn is_sign(cell: &str) -> bool {
    let enclosed = (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
    enclosed || cell.starts_with(['%', '°']) || cell.chars().all(|sign| CURRENCIES.contains(sign))
}

/// A measurement such as `<0.5`, or a range.
fn is_censored(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_digit() || "<>≤≥~".contains(first))
}

fn is_unit(cell: &str) -> bool {
    is_sign(cell) || cell.chars().count() <= MAX_UNIT_CHARS || (cell.contains('/') && !cell.contains(' '))
}

/// Whether `lower` gives units or descriptions for names that are whole without it.
pub(super) fn only_describes(upper: &Line, lower: &Line) -> bool {
    let cells = || lower.entries().filter(|(at, cell)| upper.cell(*at) != *cell).map(|(_, cell)| cell);
    let units = cells().filter(|cell| is_unit(cell) && Shape::of(cell) != Shape::Year || Unit::known(cell).is_some());
    let units = units.count();
    !has_repeats(upper)
        && lower.entries().all(|(at, _)| !upper.cell(at).is_empty())
        && (units * 2 >= cells().count() || cells().any(|cell| cell.chars().count() > MAX_PART_CHARS))
}

/// Each column's labels from the top down, as one name. A label reaches right over blanks, within its own group.
pub(super) fn join(rows: &[&Line]) -> Vec<String> {
    if let [only] = rows {
        return only.cells.clone();
    }
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut reaching = vec![""; rows.len()];
    let name = |at: usize| {
        let (mut parts, mut new_group) = (Vec::new(), false);
        for (level, row) in rows.iter().enumerate() {
            let own = row.cell(at);
            let named_below = rows[level + 1..].iter().any(|row| !row.cell(at).is_empty());
            if !own.is_empty() || new_group || !named_below {
                new_group |= own != reaching[level];
                reaching[level] = own;
            }
            parts.extend(Some(reaching[level]).filter(|label| !label.is_empty()));
            // A label with nothing below it names its own column only.
            if !named_below {
                reaching[level] = "";
            }
        }
        parts.dedup();
        parts.join(" ")
    };
    (0..width).map(name).collect()
}
