//! Decides, from the whole file, whether a word such as `NA` or `None` in a column of text is a gap or a category.

use std::collections::BTreeSet;

use super::column::Draft;
use super::sample::Sample;
use crate::typing::markers::{is_answer, is_text_marker};

/// Usual markers that people also write for "has none".
const MAY_BE_VALUES: [&str; 3] = ["NA", "N/A", "n/a"];
/// Fewer rows than this can coincide by chance.
const TELLING_ROWS: usize = 5;
/// Rows that disagree may be one in this many of the rarer side.
const ROWS_PER_EXCEPTION: usize = 20;

/// How the columns that cannot hold words write their gaps.
#[derive(Default)]
struct Spelling {
    markers: BTreeSet<String>,
    blanks: bool,
}

/// `is_settled` tells the columns whose markers were decided on another file.
pub(super) fn judge(columns: &mut [Draft], sample: &Sample, rows: u64, is_settled: impl Fn(&Draft) -> bool) {
    let mut file = Spelling::default();
    for column in columns.iter().filter(|column| !column.decision.kind.is_text()) {
        file.markers.extend(column.tally.evidence.markers.keys().cloned());
        file.blanks |= column.tally.evidence.filled < rows;
    }
    let mut open = Vec::new();
    for (at, column) in columns.iter().enumerate() {
        let format = &column.decision.format;
        if column.decision.kind.is_text() && !format.numeric_codes && !is_settled(column) {
            let markers = column.tally.evidence.markers.keys();
            let undecided = markers.filter(|text| !format.missing.contains(text) && !format.not_missing.contains(text));
            open.extend(undecided.map(|text| (at, text.clone(), zero_beside(column, text, columns, sample))));
        }
    }
    let shown_to_mean_none: Vec<String> =
        open.iter().filter(|(_, _, zero)| zero.is_some()).map(|(_, marker, _)| marker.clone()).collect();
    for (at, marker, zero) in open {
        let column = &mut columns[at];
        let name = column.name.clone();
        if MAY_BE_VALUES.contains(&marker.as_str()) && column.personal.is_none() {
            let elsewhere = shown_to_mean_none.iter().filter(|other| **other == marker).count();
            let by_zero = zero.map(|other| format!("it stands where \"{other}\" is zero, so it means \"has none\""));
            if let Some(why) = by_zero.or_else(|| why_a_value(column, &marker, &file, elsewhere, rows)) {
                column.decision.assumptions.push(format!(
                    "In \"{name}\", \"{marker}\" was kept as a value, because {why} (override: --missing \"{name}={marker}\")."
                ));
                column.decision.format.not_missing.push(marker);
            }
        } else if !is_text_marker(&marker) && zero.is_none() && is_a_gap(column, &marker, &file, rows) {
            column.decision.assumptions.push(format!(
                "In \"{name}\", \"{marker}\" was read as missing, because that is how the file marks gaps among its \
                 numbers or dates (override: --not-missing \"{name}={marker}\")."
            ));
            column.decision.format.missing.push(marker);
        }
    }
}

/// A column of numbers that is zero in just the rows where this one has the marker.
fn zero_beside(column: &Draft, marker: &str, columns: &[Draft], sample: &Sample) -> Option<String> {
    let code = Sample::code(marker);
    let marked: Vec<bool> = sample.column(column.position)?.iter().map(|cell| *cell == code).collect();
    let count = marked.iter().filter(|marked| **marked).count();
    let rarer = Some(count.min(marked.len() - count)).filter(|rarer| *rarer >= TELLING_ROWS)?;
    let coincides = |cells: &[Option<f64>]| {
        let mut exceptions = cells.iter().zip(&marked).filter(|(cell, marked)| (**cell == Some(0.0)) != **marked);
        exceptions.nth(rarer / ROWS_PER_EXCEPTION).is_none()
    };
    let mut numbers = columns.iter().filter(|other| other.decision.kind.is_number());
    numbers.find(|other| sample.column(other.position).is_some_and(coincides)).map(|other| other.name.clone())
}

/// `elsewhere` counts the columns in which the marker was shown to mean "has none".
fn why_a_value(column: &Draft, marker: &str, file: &Spelling, elsewhere: usize, rows: u64) -> Option<String> {
    let evidence = &column.tally.evidence;
    let (count, kinds) = (evidence.markers[marker], column.tally.spellings.as_ref().map_or(usize::MAX, Vec::len));
    let is_unusual = !file.markers.contains(marker) && (file.blanks || !file.markers.is_empty());
    // A few stray markers, or one beside two values, are gaps that someone typed.
    let is_a_kind = (4..=20).contains(&kinds) && count >= TELLING_ROWS as u64 && count * 10 >= rows;
    let why = if marker == "NA" && evidence.are_capital_codes() {
        "the other values are short codes too"
    } else if elsewhere >= 2 && count * 2 > rows && evidence.values > 0 {
        "it fills most rows, and means \"has none\" in other columns"
    } else if marker == "NA" && is_unusual && is_a_kind {
        "the file writes its gaps differently"
    } else {
        return None;
    };
    Some(why.to_owned())
}

/// `unknown` and `none` are answers wherever they stand, but `None` is also what Python writes for a gap.
fn is_a_gap(column: &Draft, marker: &str, file: &Spelling, rows: u64) -> bool {
    let has_other_gaps = column.tally.evidence.filled < rows;
    let is_a_sign = marker == "-" && column.tally.spellings.iter().flatten().any(|(text, _)| &**text == "+");
    file.markers.contains(marker) && !is_a_sign && (!is_answer(marker) || (marker == "None" && !has_other_gaps))
}
