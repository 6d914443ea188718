//! Delimited text in every dialect and layout, through the public API.

mod dialects;
mod layouts;
mod properties;

use assay_contracts::profile::Profile;
use assay_contracts::reading::ReadOptions;
use assay_table::{Error, Frame, Import};
use encoding_rs::Encoding;

fn import(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Profile, Frame), Error> {
    let folder = tempfile::tempdir()?;
    let (file, raw) = (folder.path().join("in"), folder.path().join("raw"));
    std::fs::write(&file, bytes)?;
    let profile = Import { path: &file, name: "in.csv", options, known: &Default::default() }.write_raw(&raw)?;
    Ok((profile, Frame::read(raw)?))
}

/// A file's cells as they were cut, before any typing.
struct Table {
    names: Vec<String>,
    rows: Vec<Vec<String>>,
    notes: String,
    profile: Profile,
}

impl Table {
    /// `a|b / 1|2`: the names, then each row.
    fn sketch(&self) -> String {
        [&self.names].into_iter().chain(&self.rows).map(|cells| cells.join("|")).collect::<Vec<_>>().join(" / ")
    }
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Table {
    let (profile, raw) = import(bytes, options).unwrap();
    let names: Vec<String> = profile.columns.iter().map(|column| column.name.clone()).collect();
    let columns: Vec<_> = names.iter().map(|name| raw.texts(name).unwrap()).collect();
    let row = |at: usize| columns.iter().map(|cells| cells[at].clone().unwrap_or_default()).collect();
    Table { names, rows: (0..profile.rows as usize).map(row).collect(), notes: profile.notes.join(" "), profile }
}

fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default())
}

/// Each case is a file, its sketch, and a part of its notes.
fn check(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, sketch, note)| {
        let table = read(text);
        let right = table.sketch() == *sketch && table.notes.contains(note);
        (!right).then(|| format!("{text:?} gave {:?}: {}", table.sketch(), table.notes))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn refusal(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    match import(bytes, options) {
        Err(Error::Unusable(text)) => text,
        other => panic!("{:?}", other.map(|(profile, _)| profile.rows)),
    }
}

fn encode(text: &str, encoding: &str, mark: bool) -> Vec<u8> {
    let encoding = encoding.to_lowercase();
    let text = if mark && encoding.starts_with("utf") { format!("\u{feff}{text}") } else { text.to_owned() };
    match encoding.as_str() {
        "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "utf-32le" => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        "utf-32be" => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        label => Encoding::for_label(label.as_bytes()).unwrap().encode(&text).0.into_owned(),
    }
}
