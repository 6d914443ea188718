//! Cleaning alone: the playbook, with no target and no split.

use std::path::Path;

use assay_agent::{StageError, Workbench, blocking};
use assay_contracts::cleaning::Repair;
use assay_contracts::profile::{Hint, Profile};
use assay_contracts::reading::ReadOptions;
use assay_contracts::record::Proposer;

use crate::gates::{self, Accepted};
use crate::recipe::{self, Fault, store};
use crate::typed::Typed;
use crate::{NewFile, playbook, profiler};

#[derive(Clone, Debug, Default)]
pub struct CleanOptions {
    pub reading: ReadOptions,
    /// Columns whose values must not be repaired.
    pub keep: Vec<String>,
    /// Fill the gaps, by each column's stated strategy.
    pub impute: bool,
    /// Where to write the change log, as CSV or Parquet according to its name.
    pub log: Option<std::path::PathBuf>,
}

pub struct CleanedFile {
    pub profile: Profile,
    pub repairs: Vec<Repair>,
}

/// Writes every data row and column of `file`, in order, to `out`, as CSV or Parquet according to its name.
pub async fn clean_file(
    bench: &Workbench,
    file: &NewFile,
    options: &CleanOptions,
    out: &Path,
) -> Result<CleanedFile, StageError> {
    let as_csv =
        is_csv(&file.path, out).map_err(|fault| StageError::BadInput(format!("--out {} {fault}", out.display())))?;
    let (profile, raw) =
        profiler::read_file(bench, &file.path, &file.name, &options.reading, Default::default()).await?;
    let (profile, mut typed) = blocking(move || {
        let mut typed = Typed::new(&raw)?;
        for column in &profile.columns {
            typed.convert(&column.name, raw.column(&column.name)?, column.kind, &column.format)?;
        }
        Ok((profile, typed))
    })
    .await?;

    // An identifier is never a placeholder or a misspelling of another.
    let repairable = profile.columns.iter().filter(|column| !column.has(Hint::Identifier));
    let columns: Vec<String> = repairable.map(|column| column.name.clone()).collect();
    let table = store(bench, "typed rows", typed.select(&columns)?, &[]).await?;
    let (_, code) = playbook::recipe(&columns, &typed.kinds);
    let ran = recipe::run(bench, &code, Proposer::Playbook, &table, None).await?.map_err(Fault::fatal)?;

    let out = out.to_owned();
    blocking(move || {
        gates::bounded_loss(&table.frame, &ran.table, &typed.kinds, &Accepted::new(), 0)?
            .map_err(StageError::Rejected)?;
        typed.adopt(&ran.table)?;
        let cleaned = typed.frame.select(&profile.columns.iter().map(|column| &column.name).collect::<Vec<_>>())?;
        let mut bytes = Vec::new();
        if as_csv {
            cleaned.write_csv(&mut bytes)?;
        } else {
            bytes = cleaned.to_parquet()?;
        }
        assay_artifacts::write_atomically(&out, &bytes[..])?;
        let repairs = typed.log.repairs(&profile.columns);
        Ok(CleanedFile { profile, repairs })
    })
    .await
}

/// The error completes "--out PATH ...".
fn is_csv(file: &Path, out: &Path) -> Result<bool, &'static str> {
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if out.is_dir() || !folder.is_dir() {
        return Err("is not a file in a folder that exists. Check the path.");
    }
    if out.canonicalize().is_ok_and(|out| file.canonicalize().is_ok_and(|file| file == out)) {
        return Err("is the input itself. Choose another name, so that the original is kept.");
    }
    match out.extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "csv" => Ok(true),
        Some(ending) if ending == "parquet" => Ok(false),
        _ => Err("does not say which format to write. End its name with .csv or .parquet."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_needs_a_format_and_a_place_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("in.csv");
        std::fs::write(&file, "a\n1\n").unwrap();
        let verdict = |name: &str| is_csv(&file, &folder.path().join(name));
        assert_eq!([verdict("out.CSV"), verdict("out.parquet")], [Ok(true), Ok(false)]);
        assert!(["in.csv", "out.xlsx", "absent/out.csv", "."].map(verdict).iter().all(Result::is_err));
    }
}
