//! `profile`, `clean` and `predict`: commands on a file, outside any run.

use std::path::Path;

use anyhow::Result;
use assay_contracts::TenantId;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::modeling::Modeled;
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::stage::Stage;
use assay_table::{counted, spreadsheet_safe, thousands};
use serde_json::json;

use super::check_readable;
use crate::backends::Backends;
use crate::failure::{from_stage, unusable};
use crate::run_folder::RunFolder;
use crate::session;
use crate::settings::Settings;
use crate::terminal;

pub fn profile(settings: &Settings, file: &Path) -> Result<()> {
    check_readable(file)?;
    let profile = assay_table::profile_file(file).map_err(|error| match error {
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
fn liberties(profile: &Profile) -> impl Iterator<Item = &String> {
    profile.notes.iter().chain(profile.columns.iter().flat_map(|column| &column.assumptions))
}

pub async fn clean(settings: &Settings, file: &Path, out: &Path) -> Result<()> {
    check_readable(file)?;
    let (profile, repairs) = session::with_sandbox(settings, Stage::Clean, async |bench| {
        assay_cleaning::clean_file(&bench, file, out).await.map_err(from_stage)
    })
    .await?;
    liberties(&profile).for_each(terminal::warning);
    if settings.json {
        return terminal::print_json(&json!({"out": out.display().to_string(), "repairs": repairs}));
    }
    if !repairs.is_empty() {
        terminal::print_table(
            ["Column", "Cells", "Repair"],
            repairs.into_iter().map(|repair| [repair.column, thousands(repair.cells), repair.rule]),
        )?;
    }
    terminal::print(terminal::plain(format_args!("Wrote {}", out.display())))
}

pub async fn predict(settings: &Settings, dir: &Path, file: &Path) -> Result<()> {
    let folder = RunFolder::open(dir)?;
    check_readable(file)?;
    let no_model =
        || unusable(format!("the run in {} has no model, so there is nothing to predict with", dir.display()));
    // A saved model is code. It counts as this user's own only if their home holds the documents that name it.
    let backends = Backends::new(settings)?;
    let own_artifacts = backends.store().await?.tenant(&TenantId::local());
    let mut is_own = true;
    for stage in [Stage::Clean, Stage::Model] {
        is_own &= own_artifacts.contains(folder.manifest.outputs.get(&stage).ok_or_else(no_model)?).await?;
    }

    let (replayed, mut predictions, numeric_columns) = session::with_sandbox(settings, Stage::Model, async |bench| {
        let cleaned: Cleaned = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        let modeled: Modeled = folder.output(&bench.artifacts).await?.ok_or_else(no_model)?;
        for needed in [&cleaned.recipe.code, &cleaned.recipe.state, &modeled.saved_model] {
            folder.import(needed, &bench.artifacts).await?;
        }
        let bench = if is_own { bench } else { bench.distrustful() };
        let replayed = assay_cleaning::replay(&bench, file, &cleaned, &modeled.inputs).await.map_err(from_stage)?;
        let predictions =
            assay_modeling::predict(&bench, &cleaned, &modeled, &replayed.inputs).await.map_err(from_stage)?;
        // All but a predicted class, which is text even when it is spelled as a number.
        let numeric_columns = predictions.header.len() - usize::from(!cleaned.classes.is_empty());
        Ok((replayed, predictions, numeric_columns))
    })
    .await?;

    replayed.warnings.iter().for_each(terminal::warning);
    if let Some((name, values)) = replayed.identifier {
        predictions.header.insert(0, name);
        predictions.rows.iter_mut().zip(values).for_each(|(row, value)| row.insert(0, value));
    }
    if settings.json {
        let cell = |(position, text): (usize, &String)| match text.parse::<f64>() {
            Ok(number) if position >= predictions.header.len() - numeric_columns => json!(number),
            _ => json!(text),
        };
        let rows: Vec<Vec<_>> = predictions.rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect();
        return terminal::print_json(&json!({"columns": predictions.header, "rows": rows}));
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    for row in [&predictions.header].into_iter().chain(&predictions.rows) {
        table.write_record(row.iter().map(|cell| spreadsheet_safe(cell).into_owned()))?;
    }
    terminal::print(String::from_utf8(table.into_inner()?)?.trim_end_matches('\n'))
}
