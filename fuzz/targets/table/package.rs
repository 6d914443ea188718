//! Zips an input that lists an archive's members, since a mutated archive would fail its checksums and go no further.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Starts a member: its name follows, then a line end, then its content.
const MEMBER: u8 = b'\x0c';

/// None for any other input.
pub fn zipped(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for member in bytes.strip_prefix(&[MEMBER])?.split(|byte| *byte == MEMBER) {
        let mut parts = member.splitn(2, |byte| *byte == b'\n');
        archive.start_file(String::from_utf8_lossy(parts.next()?), stored).ok()?;
        archive.write_all(parts.next().unwrap_or_default()).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}
