//! `profile`: how a file is read.

use std::path::Path;

use anyhow::Result;
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::{Import, counted, thousands};

use crate::failure::unusable;
use crate::input::Input;
use crate::settings::Settings;
use crate::terminal;

pub fn run(settings: &Settings, file: &Path, options: &ReadOptions) -> Result<()> {
    let input = Input::open(file)?;
    let import = Import { path: &input.file.path, name: &input.file.name, options, known: &Default::default() };
    let profile = import.describe().map_err(|error| match error {
        assay_table::Error::Unusable(why) => unusable(why),
        other => other.into(),
    })?;
    if settings.json {
        return terminal::print_json(&profile);
    }
    let row = |column: &ColumnProfile| {
        let values = match (&column.personal, &column.range) {
            (Some(personal), _) => personal.noun().to_owned(),
            (None, Some(range)) => format!("{} to {}", range.min, range.max),
            (None, None) => {
                column.levels.iter().take(4).map(|level| level.value.as_str()).collect::<Vec<_>>().join(", ")
            }
        };
        let values = console::truncate_str(&values, 60, "…").into_owned();
        [
            column.name.clone(),
            terminal::word(&column.kind),
            thousands(column.missing),
            thousands(column.distinct),
            values,
        ]
    };
    terminal::print(format_args!(
        "{}, {}\n",
        counted(profile.rows, "row"),
        counted(profile.columns.len() as u64, "column")
    ))?;
    terminal::print_table(["Column", "Type", "Missing", "Distinct", "Values"], profile.columns.iter().map(row))?;
    liberties(&profile).map(terminal::plain).try_for_each(terminal::print)
}

/// The lines that the reader skipped, and what it assumed.
pub(super) fn liberties(profile: &Profile) -> impl Iterator<Item = &String> {
    profile.notes.iter().chain(profile.columns.iter().flat_map(|column| &column.assumptions))
}
