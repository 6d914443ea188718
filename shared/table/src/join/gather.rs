//! Reads every table of every file.

use std::collections::BTreeMap;

use assay_contracts::profile::Format;
use assay_contracts::reading::ReadOptions;

use super::Joiner;
use super::table::Table;
use crate::{Error, Import, Result, tables_in};

/// Before stacking: a sheet for each day of a year fits.
const MAX_TABLES: usize = 400;
const EXTENSIONS: [&str; 16] = [
    "gz", "zip", "csv", "tsv", "txt", "tab", "dat", "parquet", "json", "jsonl", "ndjson", "xlsx", "xlsm", "xlsb",
    "xls", "ods",
];

pub(super) struct Gathered {
    /// Never empty.
    pub tables: Vec<Table>,
    pub skipped: Vec<Skipped>,
    /// The sheet that each table was read from, by the table's name.
    pub sheets: BTreeMap<String, Option<String>>,
}

/// A table that is left out of every view.
pub(super) struct Skipped {
    pub name: String,
    /// A sentence.
    pub note: String,
}

impl Joiner<'_> {
    /// A file fails only if none of its tables can be read.
    pub(super) fn gather(&self, known: &BTreeMap<String, Format>) -> Result<Gathered> {
        let mut gathered = Gathered { tables: Vec::new(), skipped: Vec::new(), sheets: BTreeMap::new() };
        for (file, sheets) in self.sheets()?.into_iter().enumerate() {
            let (file_name, before, mut first_fault) = (self.files[file].1, gathered.tables.len(), None);
            for sheet in &sheets {
                let own = sheet.as_deref().filter(|_| sheets.len() > 1).unwrap_or(file_name);
                let name = free_name(stem(own, own == file_name), stem(file_name, true), &gathered);
                gathered.sheets.insert(name.clone(), sheet.clone());
                match self.read(file, sheet.clone(), &name, known) {
                    Ok(table) => gathered.tables.push(table),
                    Err(Error::Unusable(fault)) => {
                        let note = format!("\"{name}\" is left out, because it cannot be read as a table: {fault}");
                        gathered.skipped.push(Skipped { name, note });
                        first_fault.get_or_insert(fault);
                    }
                    Err(other) => return Err(other),
                }
            }
            if let Some(fault) = first_fault.filter(|_| gathered.tables.len() == before) {
                return Err(Error::Unusable(fault));
            }
        }
        if gathered.tables.is_empty() {
            return Err(Error::Unusable("No file was given. Name one.".to_owned()));
        }
        Ok(gathered)
    }

    pub(super) fn read(
        &self,
        file: usize,
        sheet: Option<String>,
        name: &str,
        known: &BTreeMap<String, Format>,
    ) -> Result<Table> {
        let ((path, file_name), raw) = (self.files[file], self.fresh_path());
        let options = ReadOptions { sheet, ..self.reading.clone() };
        let profile = Import { path, name: file_name, options: &options, known }.write_raw(&raw)?;
        Ok(Table { name: name.to_owned(), file, raw, profile, parts: Vec::new() })
    }

    /// For each file, the `sheet` option that reads each of its tables.
    fn sheets(&self) -> Result<Vec<Vec<Option<String>>>> {
        if let ([_], Some(sheet)) = (&self.files[..], &self.reading.sheet) {
            return Ok(vec![vec![Some(sheet.clone())]]);
        }
        let mut all = Vec::new();
        for (path, name) in &self.files {
            all.push(match (tables_in(path, name)?, &self.reading.sheet) {
                (sheets, _) if sheets.is_empty() => vec![None],
                (_, Some(sheet)) => vec![Some(sheet.clone())],
                (sheets, None) => sheets.into_iter().map(Some).collect(),
            });
        }
        match all.iter().map(Vec::len).sum::<usize>() {
            count if count > MAX_TABLES => Err(Error::Unusable(format!(
                "The input holds {count} tables, and at most {MAX_TABLES} are read. Choose one with --sheet."
            ))),
            _ => Ok(all),
        }
    }
}

/// Without its extensions; and for a file or an archive's member, without its folder.
pub(super) fn stem(name: &str, is_file: bool) -> &str {
    let mut stem = name;
    while let Some((rest, _)) = stem
        .rsplit_once('.')
        .filter(|(rest, end)| !rest.is_empty() && EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(end)))
    {
        stem = rest;
    }
    if is_file || stem.len() < name.len() { stem.rsplit('/').next().unwrap_or(stem) } else { stem }.trim()
}

fn free_name(own: &str, file: &str, gathered: &Gathered) -> String {
    let is_free = |name: &String| !gathered.sheets.keys().any(|taken| taken.to_lowercase() == name.to_lowercase());
    let with_file = (own != file).then(|| format!("{file} {own}"));
    let numbered = (2..).map(|copy| format!("{own} {copy}"));
    [own.to_owned()].into_iter().chain(with_file).chain(numbered).find(is_free).unwrap_or_default()
}
