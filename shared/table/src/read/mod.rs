//! Streams a user's file as rows of text, whatever its format.

mod batch;
mod choice;
mod columnar;
mod derived;
mod guard;
mod json;
mod members;
mod names;
mod packed;
mod scratch;
mod signature;
mod spelling;
mod spool;
mod text;
mod workbook;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use assay_contracts::reading::{Dialect, ReadOptions};

pub(crate) use batch::Batch;
pub(crate) use names::Naming;

use self::derived::Derived;
use self::packed::Allowance;
use self::signature::Kind;
use crate::{Error, Result};

/// Of a file, and of what it unpacks to.
pub const MAX_FILE_BYTES: u64 = 50_000_000_000;
pub(crate) const MAX_COLUMNS: usize = 10_000;
/// A batch ends at about this many cells, so that memory does not grow with the file.
const BATCH_CELLS: usize = 1 << 17;
/// Or at about this much text.
const BATCH_BYTES: usize = 1 << 23;
const HEAD_BYTES: u64 = 1 << 16;

/// What a file with types of its own says that a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    /// They are spelled with a decimal point and no grouping.
    Numbers,
}

/// A file format. Everything after reading sees only this.
pub(crate) trait Source: Sync {
    fn dialect(&self) -> Dialect;

    /// The column names as the file has them; empty when it has none.
    fn header(&self) -> &[String];

    fn declared(&self, _column: usize) -> Option<Declared> {
        None
    }

    /// Passes every data row to `visit`, in batches, and returns a note for each liberty taken. It can be repeated.
    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>>;
}

/// The format is told from the content, never from the name. An `Unusable` error completes "FILE ...".
pub(crate) fn open(path: &Path, options: &ReadOptions) -> Result<Box<dyn Source>> {
    open_within(path, options, allowance(path))
}

fn open_within(path: &Path, options: &ReadOptions, allowance: Allowance) -> Result<Box<dyn Source>> {
    Ok(match kind_of(path)? {
        Kind::Gzip => packed::open_gzip(path, options, allowance)?,
        Kind::Zip => packed::open_zip(path, options, allowance)?,
        Kind::Workbook(format) => Box::new(workbook::open(path, format, options, allowance)?),
        Kind::Json => Box::new(json::Json::open(path, options)?),
        Kind::Parquet => Box::new(columnar::Parquet::open(path, options)?),
        Kind::Text if options.sheet.is_none() => Box::new(text::Delimited::open(path, options)?),
        Kind::Text => {
            let mut source = Derived::new(Box::new(text::Delimited::open(path, options)?), None, |_| {});
            source.notes.push("--sheet had no effect, because the file holds one table.".to_owned());
            Box::new(source)
        }
    })
}

/// The names of a file's tables, as `ReadOptions::sheet` takes them, the likeliest first. Empty if it holds just one.
pub fn tables_in(path: &Path, name: &str) -> Result<Vec<String>> {
    tables_within(path, allowance(path)).map_err(|error| about(name, error))
}

fn tables_within(path: &Path, allowance: Allowance) -> Result<Vec<String>> {
    let tables = match kind_of(path)? {
        Kind::Gzip => packed::gzip_tables(path, allowance)?,
        Kind::Zip => packed::zip_tables(path, allowance)?,
        Kind::Workbook(format) => workbook::tables(path, format, allowance)?,
        Kind::Json => json::tables(path)?,
        Kind::Parquet | Kind::Text => Vec::new(),
    };
    Ok(if tables.len() > 1 { tables } else { Vec::new() })
}

fn kind_of(path: &Path) -> Result<Kind> {
    match signature::of_head(&head_of(path)?)? {
        Kind::Zip => packed::zip_kind(path),
        other => Ok(other),
    }
}

fn allowance(path: &Path) -> Allowance {
    // `head_of` explains a file that is not there.
    Allowance::new(std::fs::metadata(path).map_or(0, |metadata| metadata.len()))
}

/// Puts the file's name before a complaint about it.
pub(crate) fn about(name: &str, error: Error) -> Error {
    match error {
        Error::Unusable(predicate) => Error::Unusable(format!("{name} {predicate}")),
        other => other,
    }
}

fn head_of(path: &Path) -> Result<Vec<u8>> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => unusable("does not exist. Check the path."),
        io::ErrorKind::PermissionDenied => unusable("cannot be opened: permission is denied. Check who may read it."),
        _ => Error::Io(error),
    };
    let metadata = std::fs::metadata(path).map_err(explain)?;
    if metadata.is_dir() {
        return Err(unusable("is a folder. Name a file inside it."));
    }
    if !metadata.is_file() {
        return Err(unusable("is not a regular file. Save the data to a file, and name that."));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut head = Vec::new();
    File::open(path).map_err(explain)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

pub(crate) fn unusable(text: impl Into<String>) -> Error {
    Error::Unusable(text.into())
}

pub(crate) fn too_wide() -> Error {
    unusable(format!("has more than {} columns. Keep only those that matter.", crate::thousands(MAX_COLUMNS as u64)))
}

fn too_large() -> Error {
    let most = MAX_FILE_BYTES / 1_000_000_000;
    unusable(format!("holds more than {most} GB of data. Keep only the rows and columns that matter."))
}
