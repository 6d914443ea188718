//! A language model's figures that have a value for each of several groups.

use assay_contracts::inquiry::{FigureKind, FigureValue};

use super::MAX_BARS;
use super::spec::{self, Bar, FEWEST_POINTS};
use crate::document::{Figure, Heading, Row, Table};
use crate::evidence::{Origin, figure_label, figure_value};
use crate::format::{capitalised, counted};
use crate::sources::Sources;

pub fn group_name(value: &FigureValue) -> &str {
    value.group.as_deref().unwrap_or("all")
}

/// Ranges and dates have an order of their own, which the code gave.
fn is_ordered(values: &[FigureValue]) -> bool {
    values
        .iter()
        .all(|value| group_name(value).trim_start_matches(['-', '−']).starts_with(|c: char| c.is_ascii_digit()))
}

/// "2024-03" or "2024-03-31", in rising order.
fn is_in_time(values: &[FigureValue]) -> bool {
    let is_date = |name: &str| {
        matches!(
            name.as_bytes(),
            [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _] | [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _]
        )
    };
    values.iter().map(group_name).all(is_date) && values.iter().map(group_name).is_sorted()
}

pub fn groups(sources: &Sources, at: usize) -> Option<Figure> {
    let figure = Some(&sources.figures[at]).filter(|figure| figure.values.len() > 1)?;
    let mut values = Vec::from_iter(&figure.values);
    if !is_ordered(&figure.values) {
        // Among losses alone, the largest leads.
        let sign = if values.iter().all(|one| one.value < 0.0) { -1.0 } else { 1.0 };
        values.sort_by(|left, right| (sign * right.value).total_cmp(&(sign * left.value)));
    }
    let show = |value: f64| figure_value(figure.kind, value).text;
    let bars = Vec::from_iter(values.iter().map(|value| Bar {
        label: group_name(value).to_owned(),
        value: value.value,
        shown: show(value.value),
        detail: value.rows.map(|rows| counted(rows, "row", "rows")).unwrap_or_default(),
        rows: value.rows,
        ..Bar::default()
    }));
    let measure = match figure.kind {
        FigureKind::Count => "Count",
        FigureKind::Share => "Share",
        FigureKind::Amount => "Amount",
    };
    let rows = values.iter().map(|value| {
        let row = Row::named(group_name(value)).number(value.value, show);
        match value.rows {
            Some(rows) => row.rows(rows),
            None => row.cell(""),
        }
    });
    let table = Table::new([Heading::text("Group"), Heading::number(measure), Heading::number("Rows")], rows);
    let (spec, key) = match bars.len() {
        FEWEST_POINTS.. if is_in_time(&figure.values) => (spec::timeline(&bars, None), ""),
        0..=MAX_BARS => (spec::bars(&bars, None), ""),
        _ => (spec::bars(&bars[..MAX_BARS], None), "The table has the other groups."),
    };
    Some(Figure::new(Origin::Figure(at), capitalised(&figure_label(sources, at)), key, table.without_blanks(), spec))
}
