//! Shared by the tests.

use assay_contracts::profile::Profile;
use assay_table::{Frame, Import};

use crate::typed::Typed;

/// A CSV file's text, profiled and converted.
pub(crate) fn typed_csv(text: &str) -> (Typed, Profile) {
    let folder = tempfile::tempdir().unwrap();
    let (file, raw) = (folder.path().join("in.csv"), folder.path().join("raw"));
    std::fs::write(&file, text).unwrap();
    let import = Import { path: &file, name: "in.csv", options: &Default::default(), known: &Default::default() };
    let profile = import.write_raw(&raw).unwrap();
    let raw = Frame::read(raw).unwrap();
    let mut typed = Typed::new(&raw).unwrap();
    for column in &profile.columns {
        typed.convert(&column.name, raw.column(&column.name).unwrap(), column.kind, &column.format).unwrap();
    }
    (typed, profile)
}
