//! Column types and the profile, through the public API.

mod amounts;
mod basics;
mod dates;
mod meaning;
mod overrides;

use std::collections::BTreeMap;

use assay_contracts::profile::{ColumnProfile, ColumnType, Format, Hint, Profile};
use assay_contracts::reading::ReadOptions;
use assay_table::{Error, Frame, Import, convert};

fn import_with(
    bytes: impl AsRef<[u8]>,
    options: &ReadOptions,
    known: &BTreeMap<String, Format>,
) -> Result<(Profile, Frame), Error> {
    let folder = tempfile::tempdir()?;
    let (file, raw) = (folder.path().join("in"), folder.path().join("raw"));
    std::fs::write(&file, bytes)?;
    let import = Import { path: &file, name: "in.csv", options, known };
    let profile = import.write_raw(&raw)?;
    assert_eq!(profile, import.describe()?);
    Ok((profile, Frame::read(raw)?))
}

fn import(bytes: impl AsRef<[u8]>) -> Result<(Profile, Frame), Error> {
    import_with(bytes, &ReadOptions::default(), &BTreeMap::new())
}

/// Each column's cells as typed, with `-` for a missing one.
fn typed(profile: &Profile, raw: &Frame) -> Vec<Vec<String>> {
    let cells = |column: &ColumnProfile| {
        let converted = convert(raw.column(&column.name).unwrap(), column.kind, &column.format).unwrap();
        assert_eq!((converted.column.missing() as u64, converted.kind), (column.missing, column.kind));
        converted.column.texts().unwrap().into_iter().map(|cell| cell.unwrap_or("-".into())).collect()
    };
    profile.columns.iter().map(cells).collect()
}

/// The layout is fixed, so that only the cells are in question.
fn layout() -> ReadOptions {
    let (skip_lines, header_lines, footer_lines) = (Some(0), Some(1), Some(0));
    ReadOptions { delimiter: Some("\t".into()), skip_lines, header_lines, footer_lines, ..ReadOptions::default() }
}

fn column_with(
    name: &str,
    cells: &[impl AsRef<str>],
    options: &ReadOptions,
    known: Option<Format>,
) -> (ColumnProfile, Vec<String>) {
    let rows: String = cells.iter().map(|cell| format!("1\t{}\n", cell.as_ref())).collect();
    let known = known.map(|format| (name.to_owned(), format)).into_iter().collect();
    let (mut profile, raw) = import_with(format!("n\t{name}\n{rows}"), options, &known).unwrap();
    let values = typed(&profile, &raw).remove(1);
    (profile.columns.remove(1), values)
}

fn one_column(name: &str, cells: &[impl AsRef<str>]) -> (ColumnProfile, Vec<String>) {
    column_with(name, cells, &layout(), None)
}

/// Cells and values are separated by `|`. `said` is part of an assumption, or empty if there must be none.
#[track_caller]
fn check(name: &str, cells: &str, kind: ColumnType, values: &str, said: &str) {
    let (column, found) = one_column(name, &cells.split('|').collect::<Vec<_>>());
    assert_eq!((column.kind, found.join("|").as_str()), (kind, values), "{cells}");
    let all = column.assumptions.join(" ");
    assert!(all.contains(said) && all.is_empty() == said.is_empty(), "{cells}: {all}");
    assert!(column.assumptions.iter().all(|sentence| sentence.contains(" --")), "{all}");
}

fn cells(rows: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    (0..rows).map(cell).collect()
}
