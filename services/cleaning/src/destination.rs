//! A file that cleaning alone writes.

use std::path::{Path, PathBuf};

use assay_agent::StageError;
use assay_table::Frame;

pub(crate) struct Destination {
    pub path: PathBuf,
    is_csv: bool,
}

impl Destination {
    /// `taken` are the files that it must not replace.
    pub fn new(flag: &str, path: &Path, taken: &[&Path]) -> Result<Self, StageError> {
        let refuse = |fault| Err(StageError::BadInput(format!("{flag} {} {fault}", path.display())));
        let Some(place) = resolved(path).filter(|place| !place.is_dir()) else {
            return refuse("is not a file in a folder that exists. Check the path.");
        };
        if taken.iter().any(|other| resolved(other).as_ref() == Some(&place)) {
            return refuse("is the input itself, or another output. Choose another name, so that nothing is lost.");
        }
        match path.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "csv" || ending == "parquet" => {
                Ok(Self { path: path.to_owned(), is_csv: ending == "csv" })
            }
            _ => refuse("does not say which format to write. End its name with .csv or .parquet."),
        }
    }

    pub fn write(&self, table: &Frame) -> Result<(), StageError> {
        let mut bytes = Vec::new();
        if self.is_csv {
            table.write_csv(&mut bytes)?;
        } else {
            bytes = table.to_parquet()?;
        }
        Ok(assay_artifacts::write_atomically(&self.path, &bytes[..])?)
    }
}

/// Without links, even if the file does not exist yet. None if its folder does not.
fn resolved(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let in_folder = || Some(folder.canonicalize().ok().filter(|folder| folder.is_dir())?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_needs_a_format_and_a_place_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("in.csv");
        std::fs::write(&file, "a\n1\n").unwrap();
        let verdict = |name: &str| Some(Destination::new("--out", &folder.path().join(name), &[&file]).ok()?.is_csv);
        assert_eq!([verdict("out.CSV"), verdict("out.parquet")], [Some(true), Some(false)]);
        assert_eq!(["in.csv", "out.xlsx", "absent/out.csv", "."].map(verdict), [None; 4]);
    }
}
