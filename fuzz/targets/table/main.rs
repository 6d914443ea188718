//! A user's file through sniffing, reading, typing and profiling.
//!
//! libFuzzer's panic hook aborts, but the reader puts its own before it, which is silent while a workbook or a Parquet
//! file is being parsed. So a panic there is a refusal, as it is for a user, and any other panic is a crash.

#![no_main]

mod allocator;
mod package;
mod seeds;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use assay_contracts::profile::Profile;
use assay_contracts::reading::ReadOptions;
use assay_table::{Error, Frame, Import, convert, tables_in};
use libfuzzer_sys::fuzz_target;

/// Storing the table costs several times what reading it does, so only one length of input in this many is stored.
const STORED_EVERY: usize = 4;

fuzz_target!(
    init: {
        // On one thread, an input covers the same code each time.
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
        if let Some(corpus) = std::env::var_os("FUZZ_CORPUS") {
            seeds::write(Path::new(&corpus));
        }
    },
    |bytes: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        let (file, raw) = (folder.path().join("file"), folder.path().join("raw"));
        std::fs::write(&file, package::zipped(bytes).as_deref().unwrap_or(bytes)).unwrap();
        read(&file, (bytes.len() % STORED_EVERY == 0).then_some(&raw));
    }
);

fn read(path: &Path, raw: Option<&Path>) {
    let last_table = unless_refused(tables_in(path, "file")).and_then(|mut tables| tables.pop());
    let options = ReadOptions { sheet: last_table.filter(|_| raw.is_some()), ..ReadOptions::default() };
    let import = Import { path, name: "file", options: &options, known: &BTreeMap::new() };
    let Some(profile) = unless_refused(raw.map_or_else(|| import.describe(), |raw| import.write_raw(raw))) else {
        return;
    };
    assert_consistent(&profile);
    if let Some(raw) = raw {
        assert_describes(&profile, &Frame::read(raw).unwrap());
    }
}

/// Any other error would tell the user that the fault is Assay's.
fn unless_refused<T>(outcome: Result<T, Error>) -> Option<T> {
    match outcome {
        Ok(value) => Some(value),
        Err(Error::Unusable(_)) => None,
        Err(other) => panic!("not refused in words: {other:?}"),
    }
}

fn assert_consistent(profile: &Profile) {
    assert!(profile.rows > 0 && !profile.columns.is_empty(), "an empty table was accepted");
    let mut names = BTreeSet::new();
    for column in &profile.columns {
        assert!(!column.name.is_empty() && names.insert(&column.name), "a name is blank or repeated: {column:?}");
        assert!(column.unreadable <= column.missing && column.missing <= profile.rows, "too many gaps: {column:?}");
        let levelled: u64 = column.levels.iter().map(|level| level.rows).sum();
        assert!(levelled <= profile.rows - column.missing, "levels outnumber the values: {column:?}");
        let mean = column.range.as_ref().and_then(|range| range.mean);
        assert!(mean.is_none_or(f64::is_finite), "JSON cannot hold the mean: {column:?}");
    }
}

fn assert_describes(profile: &Profile, raw: &Frame) {
    assert_eq!(raw.len() as u64, profile.rows, "the stored table has other rows");
    for column in &profile.columns {
        let typed = convert(raw.column(&column.name).unwrap(), column.kind, &column.format).unwrap().column;
        assert_eq!(typed.missing() as u64, column.missing, "typing leaves other gaps: {column:?}");
        typed.texts().unwrap();
    }
}
