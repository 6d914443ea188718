//! Cleaning alone: the built-in repairs and the playbook, with no target and no split.

use std::path::{Path, PathBuf};

use assay_agent::{StageError, Workbench, blocking};
use assay_contracts::cleaning::{Doubt, Gaps, Repair};
use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Profile};
use assay_contracts::reading::ReadOptions;
use assay_contracts::record::Proposer;
use assay_table::{Frame, Import, check_columns, exact_repeats};

use crate::destination::Destination;
use crate::gates::{self, Accepted};
use crate::recipe::{self, Fault, store};
use crate::repair::{Repairs, Scope, Subject};
use crate::typed::Typed;
use crate::{NewFile, explained, gaps, memory, playbook, roles, spread};

#[derive(Clone, Debug, Default)]
pub struct CleanOptions {
    pub reading: ReadOptions,
    /// Columns whose values must not be repaired.
    pub keep: Vec<String>,
    /// Fill the gaps, by each column's stated strategy.
    pub impute: bool,
    /// Where to write the change log, as CSV or Parquet according to its name.
    pub log: Option<PathBuf>,
}

pub struct CleanedFile {
    pub profile: Profile,
    pub repairs: Vec<Repair>,
    pub doubts: Vec<Doubt>,
    /// Before any were imputed.
    pub gaps: Vec<Gaps>,
    /// Rows that are the same as an earlier one once cleaned, and the same but for their identifiers.
    pub duplicates: u64,
    pub duplicates_but_for_identifiers: u64,
    /// Columns with at most one value.
    pub constants: Vec<String>,
    pub identifiers: Vec<String>,
}

/// Writes every data row and column of `file`, in order, to `out`, as CSV or Parquet according to its name.
pub async fn clean_file(
    bench: &Workbench,
    file: &NewFile,
    options: &CleanOptions,
    out: &Path,
) -> Result<CleanedFile, StageError> {
    let out = Destination::new("--out", out, &[&file.path])?;
    let log = options.log.as_ref().map(|log| Destination::new("--log", log, &[&file.path, &out.path])).transpose()?;
    let (scratch, file, options) = (bench.artifacts.scratch()?, file.clone(), options.clone());
    let impute = options.impute;
    let (profile, keep, mut typed, doubts) = blocking(move || {
        let raw = scratch.path().join("raw.parquet");
        let import =
            Import { path: &file.path, name: &file.name, options: &options.reading, known: &Default::default() };
        let profile = import.write_raw(&raw).map_err(explained)?;
        check_columns(&options.reading, profile.columns.iter().map(|column| &column.name)).map_err(explained)?;
        let keep = roles::kept(&profile, &options.keep)?;
        memory::check(&profile, memory::COPIES_ALONE, |column| is_for_recipe(column, &keep))?;
        let mut typed = convert(&Frame::read(raw)?, &profile, &keep)?;
        let doubts = repair(&mut typed, &profile, &keep)?;
        Ok((profile, keep, typed, doubts))
    })
    .await?;

    let columns = names(&profile, |column| is_for_recipe(column, &keep));
    let table = store(bench, "typed rows", typed.select(&columns)?, &[]).await?;
    let (_, code) = playbook::recipe(&columns, &typed.kinds);
    let ran = recipe::run(bench, &code, Proposer::Playbook, &table, None).await?.map_err(Fault::fatal)?;

    blocking(move || {
        gates::bounded_loss(&table.frame, &ran.table, &typed.kinds, &Accepted::new(), 0)?
            .map_err(StageError::Rejected)?;
        typed.adopt(&ran.table)?;
        drop((table, ran));
        let (all, identifiers) = (names(&profile, |_| true), names(&profile, |column| column.has(Hint::Identifier)));
        let described = names(&profile, |column| !column.has(Hint::Identifier));
        let duplicates = exact_repeats(&typed.frame.select(&all)?)? as u64;
        let duplicates_but_for_identifiers =
            if identifiers.is_empty() { duplicates } else { copies(&typed.frame, &described)?.max(duplicates) };
        let constants = constants(&typed.frame, &all)?;
        let gaps = gaps::in_a_file(&mut typed, &profile.columns, &keep, impute)?;
        out.write(&typed.frame.select(&all)?)?;
        if let Some(log) = log {
            log.write(&typed.log.to_frame(&profile.columns)?)?;
        }
        let repairs = typed.log.repairs(&profile.columns, |_, _| true);
        Ok(CleanedFile {
            profile,
            repairs,
            doubts,
            gaps,
            duplicates,
            duplicates_but_for_identifiers,
            constants,
            identifiers,
        })
    })
    .await
}

fn names(profile: &Profile, test: impl Fn(&ColumnProfile) -> bool) -> Vec<String> {
    profile.columns.iter().filter(|column| test(column)).map(|column| column.name.clone()).collect()
}

/// An identifier is never a placeholder or a misspelling of another.
fn is_repairable(column: &ColumnProfile, keep: &[String]) -> bool {
    !column.has(Hint::Identifier) && !keep.contains(&column.name)
}

fn is_for_recipe(column: &ColumnProfile, keep: &[String]) -> bool {
    column.kind.is_text() && is_repairable(column, keep)
}

/// A kept column stays the file's own text.
fn convert(raw: &Frame, profile: &Profile, keep: &[String]) -> assay_table::Result<Typed> {
    let mut typed = Typed::new(raw)?;
    for ColumnProfile { name, kind, format, .. } in &profile.columns {
        if keep.contains(name) {
            typed.set(name, raw.column(name)?.clone(), ColumnType::Text)?;
        } else {
            typed.convert(name, raw.column(name)?, *kind, format)?;
        }
    }
    Ok(typed)
}

fn repair(typed: &mut Typed, profile: &Profile, keep: &[String]) -> assay_table::Result<Vec<Doubt>> {
    let subject =
        |column| Subject::new(column, if is_repairable(column, keep) { Scope::Everything } else { Scope::ReadOnly });
    let found = Repairs::fit(typed.clone(), &Vec::from_iter(profile.columns.iter().map(subject)))?.apply(typed)?;
    let is_amount =
        |column: &&ColumnProfile| is_repairable(column, keep) && column.personal.is_none() && !column.has(Hint::Entity);
    let amounts = profile.columns.iter().filter(is_amount).map(|column| &column.name);
    let outliers = spread::outliers(typed, &Vec::from_iter(amounts), &found.placeholders)?;
    Ok([found.placeholders, found.others, outliers].concat())
}

/// Rows that repeat an earlier one in these columns, unless so many would by chance.
fn copies(table: &Frame, names: &[String]) -> assay_table::Result<u64> {
    let repeats = exact_repeats(&table.select(names)?)? as f64;
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let by_chance = if repeats > 0.0 { assay_table::chance_repeats(table, &names)? } else { 0.0 };
    Ok(if repeats > 2.0 * (by_chance + by_chance.sqrt()) { repeats as u64 } else { 0 })
}

fn constants(table: &Frame, names: &[String]) -> assay_table::Result<Vec<String>> {
    let first_rows: Vec<usize> = (0..table.len().min(100)).collect();
    let is_constant = |column: &assay_table::Column| column.coded().map(|coded| coded.firsts.len() <= 1);
    let mut constants = Vec::new();
    for name in names {
        // The first rows rule out nearly every column.
        if is_constant(&table.column(name)?.take(&first_rows)?)? && is_constant(table.column(name)?)? {
            constants.push(name.clone());
        }
    }
    Ok(constants)
}
