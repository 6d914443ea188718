//! The Python package that jobs import, embedded in the binary.

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use assay_contracts::Digest;
use include_dir::{Dir, DirEntry, include_dir};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

static PACKAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assaykit");

/// The hash-pinned libraries that the package needs, in pip's format.
pub const REQUIREMENTS: &str = include_str!("../requirements.txt");

/// The package's source files, by their path inside `assaykit/`, in a fixed order.
pub fn files() -> Vec<(&'static Path, &'static [u8])> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = PACKAGE.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) if file.path().extension().is_some_and(|ending| ending == "py") => {
                found.push((file.path(), file.contents()));
            }
            DirEntry::File(_) => {}
        }
    }
    found.sort();
    found
}

/// Changes whenever the package or its requirements do.
pub fn version() -> &'static Digest {
    static VERSION: LazyLock<Digest> = LazyLock::new(|| {
        let sources = files().into_iter().flat_map(|(path, content)| [path.as_os_str().as_encoded_bytes(), content]);
        Digest::of_parts(sources.chain([REQUIREMENTS.as_bytes()]))
    });
    &VERSION
}

/// The package and its requirements as a zip archive that Python can import from.
pub fn archive() -> &'static [u8] {
    static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| zipped().expect("writing to memory cannot fail"));
    &ARCHIVE
}

/// Undated and uncompressed, so that every machine makes the same bytes.
fn zipped() -> ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::default());
    let sources = files().into_iter().map(|(path, content)| (format!("assaykit/{}", path.display()), content));
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in sources.chain([("requirements.txt".to_owned(), REQUIREMENTS.as_bytes())]) {
        writer.start_file(name, options)?;
        writer.write_all(content)?;
    }
    Ok(writer.finish()?.into_inner())
}
