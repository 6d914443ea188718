//! `profile`: how a file is read.

use std::path::Path;

use anyhow::Result;
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::reading::{Dialect, ReadOptions};
use assay_table::{Import, check_columns, counted, thousands};
use serde::Serialize;

use crate::failure::unusable;
use crate::input::Input;
use crate::settings::Settings;
use crate::terminal;

pub fn run(settings: &Settings, file: &Path, options: &ReadOptions) -> Result<()> {
    let input = Input::open(file)?;
    let import = Import { path: &input.file.path, name: &input.file.name, options, known: &Default::default() };
    let checked = import.describe().and_then(|profile| {
        check_columns(options, profile.columns.iter().map(|column| &column.name))?;
        Ok(profile)
    });
    let profile = checked.map_err(|error| match error {
        assay_table::Error::Unusable(why) => unusable(why),
        other => other.into(),
    })?;
    if settings.json {
        return terminal::print_json(&profile);
    }
    let (rows, columns) = (counted(profile.rows, "row"), counted(profile.columns.len() as u64, "column"));
    terminal::print(terminal::plain(format_args!("{rows}, {columns}\nRead as {}\n", dialect(&profile.dialect))))?;
    let header = ["Column", "Type", "Missing", "Distinct", "Values", "Notes"];
    terminal::print_table(header, profile.columns.iter().map(row))?;
    let sentences: String = liberties(&profile).map(|sentence| format!("\n- {sentence}")).collect();
    if sentences.is_empty() { Ok(()) } else { terminal::print(terminal::plain(sentences)) }
}

fn spoken(variant: &impl Serialize) -> String {
    terminal::word(variant).replace('_', " ")
}

fn dialect(dialect: &Dialect) -> String {
    let mut parts = vec![spoken(&dialect.format)];
    parts.extend(dialect.packing.map(|packing| format!("in {}", spoken(&packing))));
    parts.extend(dialect.sheet.as_ref().map(|sheet| format!("sheet {sheet:?}")));
    if !dialect.delimiter.is_empty() {
        parts.extend([dialect.encoding.clone(), format!("delimiter {:?}", dialect.delimiter)]);
        parts.push(dialect.quote.as_ref().map_or("no quotes".to_owned(), |quote| format!("quote {quote}")));
        parts.extend(dialect.escape.map(|escape| format!("escape {}", spoken(&escape))));
    }
    let lines = [(dialect.skip_lines, "skipped line"), (dialect.header_lines, "header line")];
    parts.extend(lines.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(u64::from(*count), noun)));
    if !dialect.other_sheets.is_empty() {
        parts.push(format!("not reading {:?}", dialect.other_sheets));
    }
    parts.join(", ")
}

fn row(column: &ColumnProfile) -> [String; 6] {
    let values = match (&column.personal, &column.range) {
        (Some(personal), _) => personal.noun().to_owned(),
        (None, Some(range)) => format!("{} to {}", range.min, range.max),
        (None, None) => column.levels.iter().take(4).map(|level| level.value.as_str()).collect::<Vec<_>>().join(", "),
    };
    let (format, kind) = (&column.format, column.kind);
    let readings = [
        (kind.is_number() && format.decimal_comma, "decimal comma"),
        (kind.is_date() && format.day_first && !format.year_first, "day before month"),
        (kind.is_date() && format.year_first, "year first"),
    ];
    let mut notes: Vec<String> = column.unit.iter().map(|unit| format!("in {unit}")).collect();
    notes.extend(readings.iter().filter(|(holds, _)| *holds).map(|(_, reading)| (*reading).to_owned()));
    notes.extend((column.unreadable > 0).then(|| format!("{} unreadable", thousands(column.unreadable))));
    notes.extend(column.hints.iter().map(spoken));
    let values = console::truncate_str(&values, 48, "…").into_owned();
    [
        column.name.clone(),
        spoken(&kind),
        thousands(column.missing),
        thousands(column.distinct),
        values,
        notes.join(", "),
    ]
}

/// The lines that the reader skipped, and what it assumed.
pub(super) fn liberties(profile: &Profile) -> impl Iterator<Item = &String> {
    profile.notes.iter().chain(profile.columns.iter().flat_map(|column| &column.assumptions))
}
