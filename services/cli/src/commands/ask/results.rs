//! A turn's whole result: printed, saved, or given to a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use assay_artifacts::write_atomically;
use assay_client::{Client, analysable};
use assay_contracts::answer::{Turn, cell_text};
use assay_contracts::conversation::{ID_PREFIX, result_name};
use assay_contracts::wording::counted;
use assay_table::spreadsheet_safe;

use crate::failure::unusable;
use crate::input::Input;
use crate::session::{self, Needs, Session};
use crate::settings::Settings;
use crate::terminal;

pub async fn whole(client: &dyn Client, mut turn: Turn) -> Result<Turn> {
    turn.answer.table.rows = client.all_rows(&turn.answer.table).await?;
    Ok(turn)
}

fn has_ending(file: &Path, ending: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

pub fn check_destination(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match has_ending(file, "csv") || has_ending(file, "parquet") {
        true if folder.is_dir() => Ok(()),
        true => Err(unusable(format!("cannot write {}: there is no such folder", file.display()))),
        false => Err(unusable("name a file that ends in .csv or .parquet")),
    }
}

pub async fn save(client: &dyn Client, turn: &Turn, file: &Path) -> Result<()> {
    let table = &turn.answer.table;
    let written = match &table.parquet {
        Some(parquet) if has_ending(file, "parquet") => client.save_artifact(parquet, file).await,
        _ => {
            let mut writer = csv::Writer::from_writer(Vec::new());
            let rows = client.all_rows(table).await?.into_iter().map(|row| row.iter().map(cell_text).collect());
            for row in [table.columns.clone()].into_iter().chain(rows) {
                writer.write_record(row.iter().map(|cell| spreadsheet_safe(cell).into_owned()))?;
            }
            Ok(write_atomically(file, writer.into_inner()?.as_slice())?)
        }
    };
    written.with_context(|| format!("cannot write {}", file.display()))?;
    terminal::note(format_args!("Wrote {} to {}.", counted(table.row_count, "row"), file.display()));
    Ok(())
}

/// The files of a run. `CONVERSATION/result_N`, where there is no such file, is that turn's result.
pub async fn as_inputs(settings: &Settings, paths: &[PathBuf]) -> Result<Vec<Input>> {
    assay_client::checks::files(paths.len())?;
    let mut inputs = Vec::new();
    for path in paths {
        let text = path.to_string_lossy();
        let Some((id, name)) =
            text.split_once('/').filter(|(id, _)| id.starts_with(ID_PREFIX) && !Path::new(id).exists())
        else {
            inputs.push(Input::open(path)?);
            continue;
        };
        let fetch = async |session: &Session<'_>| {
            let client = session.client();
            let turns = client.turns(&super::find(client, id).await?.id).await?;
            let turn = turns.into_iter().find(|turn| result_name(turn.id) == name);
            let turn = turn
                .ok_or_else(|| unusable(format!("{id} has no {name}; `assay conversations {id}` shows its results")))?;
            turn.answer.caveats.iter().for_each(terminal::warning);
            client.artifact(analysable(&turn)?).await
        };
        let parquet = session::with(settings, Needs::Asking { python: false }, fetch).await?;
        inputs.push(Input::copied(parquet.as_slice(), format!("{name}.parquet"))?);
    }
    Ok(inputs)
}
