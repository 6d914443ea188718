//! Cleans a new file as a run's training rows were cleaned.

use assay_agent::{StageError, Workbench, blocking};
use assay_contracts::Digest;
use assay_contracts::cleaning::{Cleaned, Masking};
use assay_contracts::joining::Joining;
use assay_contracts::plan::Role;
use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::{Column, Frame, Tokens, counted, text_key};

use crate::changes::Rule;
use crate::recipe::{self, Fault, store};
use crate::repair::Repairs;
use crate::roles::is_input;
use crate::typed::Typed;
use crate::{NewFile, listed, masking, novelty, profiler};

#[derive(Clone, Debug)]
pub struct Replayed {
    /// Parquet, shaped like the held-back inputs, with a row for each data row of the file. A column that held whole
    /// numbers in training is a float if it has fractions now.
    pub inputs: Digest,
    /// The run's identifier column and its cells, if the file has it.
    pub identifier: Option<(String, Vec<String>)>,
    pub warnings: Vec<String>,
}

/// `needed` are the columns that the file must have. Other inputs that it lacks count as missing.
pub async fn replay(
    bench: &Workbench,
    files: &[NewFile],
    options: &ReadOptions,
    joining: Option<Joining>,
    cleaned: &Cleaned,
    needed: &[String],
) -> Result<Replayed, StageError> {
    let known = cleaned.recipe.formats.clone();
    let (profile, raw) = profiler::read_joined(bench, files, options, joining, known, needed).await?;
    let name = listed(files.iter().map(|file| file.name.clone()));
    let absent: Vec<_> = needed.iter().filter(|name| find(&profile, name).is_none()).collect();
    if !absent.is_empty() {
        return Err(StageError::BadInput(format!(
            "{} lacks {} that the model reads: {}. Give it the columns that the run's file had.",
            name,
            counted(absent.len() as u64, "column"),
            listed(absent.iter().map(|name| format!("\"{name}\""))),
        )));
    }
    let identifier = identifier(&profile, &raw, cleaned)?;
    let (run, names) = (cleaned.clone(), needed.to_vec());
    let recipe = &cleaned.recipe;
    let repairs = match &recipe.built_in {
        Some(learnt) => bench.artifacts.get_json(learnt).await?,
        None => Repairs::default(),
    };
    let (typed, mut warnings) = blocking(move || Ok(convert(&profile, &raw, &run, &repairs, &names)?)).await?;

    let table = store(bench, "typed new rows", typed.select(&recipe.columns)?, &[]).await?;
    let code = bench.artifacts.get_text(&recipe.code).await?;
    let ran = recipe::run(bench, &code, recipe.proposer, &table, Some(&recipe.state)).await?.map_err(Fault::fatal)?;
    let (masks, mut tokens) = match &recipe.masking {
        Some(Masking { columns, tokens }) => {
            (columns.clone(), Tokens::from_frame(&Frame::read(bench.artifacts.file(tokens).await?)?)?)
        }
        None => Default::default(),
    };
    let names = cleaned.columns.iter().filter(|column| is_input(column.role)).map(|column| &column.name);
    let mut inputs = masking::inputs(typed.frame, names, &masks, &mut tokens)?;
    for name in &recipe.columns {
        inputs = inputs.with(name, ran.table.column(name)?.clone())?;
    }
    warnings.extend(novelty::warnings(&recipe.seen, &inputs, needed)?);
    Ok(Replayed {
        inputs: store(bench, "cleaned new rows", inputs, &[&ran.output]).await?.digest,
        identifier,
        warnings,
    })
}

/// By its name, or failing that by the only name that differs just in case or spacing.
fn find<'a>(profile: &'a Profile, name: &str) -> Option<&'a ColumnProfile> {
    let mut alike = profile.columns.iter().filter(|column| text_key(&column.name) == text_key(name));
    profile
        .columns
        .iter()
        .find(|column| column.name == name)
        .or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

fn identifier(profile: &Profile, raw: &Frame, cleaned: &Cleaned) -> assay_table::Result<Option<(String, Vec<String>)>> {
    let found = cleaned.with_role(Role::Identifier).find_map(|column| Some((column, find(profile, &column.name)?)));
    let Some((column, found)) = found else { return Ok(None) };
    let cells = raw.texts(&found.name)?.into_iter().map(|cell| cell.unwrap_or_default().trim().to_owned());
    Ok(Some((column.name.clone(), cells.collect())))
}

/// Converts and applies the built-in repairs. The types are the run's.
/// So are the formats, wherever the new file does not show that its own are different.
fn convert(
    profile: &Profile,
    raw: &Frame,
    cleaned: &Cleaned,
    repairs: &Repairs,
    needed: &[String],
) -> assay_table::Result<(Typed, Vec<String>)> {
    let (mut typed, mut warnings) = (Typed::new(raw)?, profile.notes.clone());
    let mut evidence = repairs.evidence();
    evidence.extend(cleaned.recipe.masking.iter().flat_map(|masking| masking.columns.keys().map(String::as_str)));
    for column in cleaned.columns.iter().filter(|column| is_input(column.role) || evidence.contains(&*column.name)) {
        let name = &column.name;
        if let Some(found) = find(profile, name) {
            typed.convert(name, raw.column(&found.name)?, column.kind, &found.format)?;
        } else if is_input(column.role) {
            typed.convert(name, &Column::from(vec![None::<&str>; raw.len()]), column.kind, &Default::default())?;
        }
    }
    repairs.apply(&mut typed)?;
    for column in cleaned.columns.iter().filter(|column| needed.contains(&column.name)) {
        let name = &column.name;
        let Some(found) = find(profile, name) else { continue };
        let repaired = typed.log.count_where(name, |rule| !rule.is_reading());
        if repaired > 0 {
            warnings.push(format!("\"{name}\" had {} repaired as in training.", counted(repaired, "cell")));
        }
        if !column.kind.is_text() {
            warnings.extend(found.assumptions.iter().cloned());
        }
        let unreadable = typed.log.count(name, Rule::Unreadable);
        if unreadable > 0 {
            let cells = counted(unreadable, "cell");
            warnings.push(format!("\"{name}\" has {cells} of another type than in training, read as missing."));
        } else if found.missing == profile.rows && column.missing == 0 {
            warnings.push(format!("\"{name}\" has no values here, though it had no gaps in training."));
        }
    }
    Ok((typed, warnings))
}
