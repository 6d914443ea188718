//! `clean`: cleaning alone, outside any run.

use anyhow::Result;
use assay_cleaning::{CleanOptions, CleanedFile};
use assay_contracts::stage::Stage;
use assay_table::thousands;
use serde_json::json;

use super::profile::liberties;
use crate::args::CleanArgs;
use crate::failure::from_stage;
use crate::input::Input;
use crate::settings::Settings;
use crate::{session, terminal};

pub async fn run(settings: &Settings, args: CleanArgs) -> Result<()> {
    let CleanArgs { file, out, impute, log, keep, reading } = args;
    let (input, options) = (Input::open(&file)?, CleanOptions { reading: reading.options(), keep, impute, log });
    let CleanedFile { profile, repairs } = session::with_sandbox(settings, Stage::Clean, async |bench| {
        assay_cleaning::clean_file(&bench, &input.file, &options, &out).await.map_err(from_stage)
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
