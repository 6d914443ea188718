//! Generated files, through the whole of joining.

mod finding;
mod replaying;
mod summarising;

use std::path::PathBuf;

use assay_contracts::joining::{JoinOptions, Joining};
use assay_contracts::profile::ColumnProfile;
use assay_contracts::reading::ReadOptions;
use tempfile::TempDir;

use super::{Joined, Joiner};
use crate::{Frame, Result};

fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}\n", (0..rows).map(row).collect::<Vec<_>>().join("\n"))
}

/// Ninety, three for each of thirty customers.
fn orders() -> (&'static str, String) {
    ("orders.csv", csv("order_id,customer_id,amount", 90, |n| format!("A{n},{},{}.5", n % 30 + 1, n % 7)))
}

fn customers() -> (&'static str, String) {
    ("customers.csv", csv("id,tier,email", 30, |n| format!("{},{},p{n}@post.example", n + 1, ["gold", "tin"][n % 2])))
}

struct Files {
    folder: TempDir,
    files: Vec<(PathBuf, &'static str)>,
    reading: ReadOptions,
}

impl Files {
    fn new<const N: usize>(contents: [(&'static str, String); N]) -> Self {
        let folder = TempDir::new().unwrap();
        let files = contents.map(|(name, content)| {
            std::fs::write(folder.path().join(name), content).unwrap();
            (folder.path().join(name), name)
        });
        Self { folder, files: files.into(), reading: ReadOptions::default() }
    }

    fn joiner(&self) -> Joiner<'_> {
        Joiner::new(self.files.iter().map(|(path, name)| (path.as_path(), *name)), &self.reading, self.folder.path())
    }

    /// The view of the first file's rows.
    fn with_flags(&self, on: &[&str]) -> Result<Outcome> {
        let options =
            JoinOptions { rows_of: Some(self.files[0].1.into()), on: on.iter().map(|&on| on.into()).collect() };
        let (view, _) = self.joiner().views(&options, None)?;
        Ok(Outcome { frame: Frame::read(&view.raw)?, view })
    }
}

fn joined<const N: usize>(contents: [(&'static str, String); N]) -> Outcome {
    Files::new(contents).with_flags(&[]).unwrap()
}

#[derive(Debug)]
struct Outcome {
    view: Joined,
    frame: Frame,
}

impl Outcome {
    fn joining(&self) -> &Joining {
        self.view.joining.as_ref().unwrap()
    }

    fn names(&self) -> Vec<&str> {
        self.view.profile.columns.iter().map(|column| column.name.as_str()).collect()
    }

    fn column(&self, name: &str) -> &ColumnProfile {
        self.view.profile.columns.iter().find(|column| column.name == name).unwrap()
    }

    fn cells(&self, name: &str) -> Vec<String> {
        let cells = self.frame.texts(name).unwrap_or_else(|_| panic!("no {name} among {:?}", self.names()));
        cells.into_iter().map(Option::unwrap_or_default).collect()
    }

    fn warns(&self, words: &str) -> bool {
        self.view.caveats.iter().any(|caveat| caveat.text.contains(words))
    }
}
