//! Holds each page to the limit on unpacking, since the parser fills as much memory as a page's header asks for.

use std::fs::File;
use std::os::unix::fs::FileExt;

use parquet::file::metadata::ParquetMetaData;

use super::cursor::Cursor;
use super::thrift;
use crate::Result;
use crate::read::packed::Allowance;

const UNPACKED_FIELD: u64 = 2;
const PACKED_FIELD: u64 = 3;
/// Tried in turn. A header is short, unless its statistics quote long texts.
const HEADER_BYTES: [u64; 3] = [1 << 8, 1 << 14, 1 << 24];

pub(super) fn check(file: &File, metadata: &ParquetMetaData) -> Result<()> {
    let file_bytes = file.metadata()?.len();
    for chunk in metadata.row_groups().iter().flat_map(|group| group.columns()) {
        let (mut at, length) = chunk.byte_range();
        let end = at.saturating_add(length).min(file_bytes);
        // The parser explains a header that is damaged.
        while at < end
            && let Some((header, [unpacked, packed])) = header(file, at, end)?
        {
            Allowance::new(file_bytes).check(packed, unpacked)?;
            at = (at + header).saturating_add(packed);
        }
    }
    Ok(())
}

/// Its own length, and the two sizes of its page.
fn header(file: &File, start: u64, end: u64) -> Result<Option<(u64, [u64; 2])>> {
    for most in HEADER_BYTES {
        let mut bytes = vec![0; most.min(end - start) as usize];
        file.read_exact_at(&mut bytes, start)?;
        let mut rest = Cursor(&bytes);
        if let Some(sizes) = thrift::numbers(&mut rest, [UNPACKED_FIELD, PACKED_FIELD]) {
            return Ok(Some(((bytes.len() - rest.0.len()) as u64, sizes)));
        }
    }
    Ok(None)
}
