//! `clean`: cleaning alone, outside any run.

use anyhow::Result;
use assay_cleaning::{CleanOptions, CleanedFile};
use assay_contracts::stage::Stage;
use assay_table::{counted, thousands};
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
    let cleaned = session::with_sandbox(settings, Stage::Clean, async |bench| {
        assay_cleaning::clean_file(&bench, &input.file, &options, &out).await.map_err(from_stage)
    })
    .await?;
    liberties(&cleaned.profile).for_each(terminal::warning);
    if settings.json {
        return terminal::print_json(&json!({
            "out": out.display().to_string(),
            "log": options.log.map(|log| log.display().to_string()),
            "rows": cleaned.profile.rows,
            "repairs": cleaned.repairs,
            "doubts": cleaned.doubts,
            "gaps": cleaned.gaps,
            "imputed": impute,
            "duplicates": cleaned.duplicates,
            "duplicates_but_for_identifiers": cleaned.duplicates_but_for_identifiers,
            "constants": cleaned.constants,
            "identifiers": cleaned.identifiers,
        }));
    }
    print_findings(cleaned, impute)?;
    let mut written = [&out].into_iter().chain(&options.log);
    written.try_for_each(|file| terminal::print(terminal::plain(format_args!("Wrote {}", file.display()))))
}

fn print_findings(cleaned: CleanedFile, is_imputed: bool) -> Result<()> {
    let repairs = cleaned
        .repairs
        .into_iter()
        .map(|repair| [repair.column, thousands(repair.cells), repair.rule, repair.prevented_by.unwrap_or_default()]);
    section(["Repaired", "Cells", "Rule", "Override"], repairs)?;
    let doubts = cleaned.doubts.into_iter().map(|doubt| [doubt.column, thousands(doubt.cells), doubt.reason]);
    section(["Left alone", "Cells", "Doubt"], doubts)?;
    let gaps = cleaned.gaps.into_iter().map(|gaps| [gaps.column, thousands(gaps.cells), gaps.strategy.words().into()]);
    section(
        ["Missing", "Cells", if is_imputed { "Strategy (applied)" } else { "Strategy (--impute applies it)" }],
        gaps,
    )?;

    let mut lines = Vec::new();
    if cleaned.duplicates > 0 {
        lines.push(format!("Exact duplicates, kept: {}", counted(cleaned.duplicates, "row")));
    }
    if cleaned.duplicates_but_for_identifiers > cleaned.duplicates {
        let rows = counted(cleaned.duplicates_but_for_identifiers, "row");
        lines.push(format!("Duplicates but for their identifiers, kept: {rows}"));
    }
    for (title, names) in [("Constant columns", cleaned.constants), ("Identifiers", cleaned.identifiers)] {
        lines.extend((!names.is_empty()).then(|| format!("{title}, kept: {}", names.join(", "))));
    }
    lines.into_iter().try_for_each(|line| terminal::print(terminal::plain(line)))
}

fn section<const N: usize>(header: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> Result<()> {
    if rows.len() > 0 {
        terminal::print_table(header, rows)?;
        terminal::print("")?;
    }
    Ok(())
}
