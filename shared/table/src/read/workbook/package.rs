//! Checks the zip archive around a workbook before a parser, which would stop short of the checksums, is let in.

use std::path::Path;

use memchr::memmem;

use super::{damaged, too_big};
use crate::Result;
use crate::read::packed::{self, Allowance};

/// Of a part that is held in memory.
const MAX_STRINGS_BYTES: u64 = 1_000_000_000;
const MAX_STYLES_BYTES: u64 = 100_000_000;
/// The parser holds all that lies between two tags.
const MAX_RUN_BYTES: usize = 1 << 24;

/// What some sheet may hold. Each costs another pass over a sheet's XML, which most workbooks can do without.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub merges: bool,
    pub formulas: bool,
}

pub(super) fn inspect(path: &Path, allowance: Allowance) -> Result<Features> {
    let (mut archive, mut features, mut total) = (packed::archive(path)?, Features::default(), 0u64);
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(damaged)?;
        let (name, size) = (member.name().map_err(damaged)?.to_lowercase(), member.size());
        drop(member);
        if ![".xml", ".bin", ".rels"].iter().any(|ending| name.ends_with(ending)) || name.contains("pivotcache") {
            continue;
        }
        for (part, what, most) in [("sharedstrings", "text", MAX_STRINGS_BYTES), ("styles", "styles", MAX_STYLES_BYTES)]
        {
            if name.contains(part) && size > most {
                return Err(too_big(format!("more than {} MB of {what}", crate::thousands(most / 1_000_000))));
            }
        }
        total = total.saturating_add(size);
        allowance.check(u64::MAX, total)?;
        let (mut window, mut run) = (Vec::new(), 0);
        packed::read_member(&mut archive, index, allowance, |chunk| {
            run = memchr::memrchr(b'<', chunk).map_or(run + chunk.len(), |at| chunk.len() - at);
            if run > MAX_RUN_BYTES && !name.ends_with(".bin") {
                return Err(too_big(format!("a cell of more than {} MB", MAX_RUN_BYTES >> 20)));
            }
            if name.contains("sheet") {
                // The end of the last chunk stays, for a tag that lies across two.
                window.drain(..window.len().saturating_sub(16));
                window.extend_from_slice(chunk);
                let holds = |tag: &str| memmem::find(&window, tag.as_bytes()).is_some();
                features.merges = features.merges || holds("mergeCell");
                features.formulas = features.formulas || holds("</f>") || holds(":f>");
            }
            Ok(())
        })?;
    }
    Ok(features)
}

pub(super) fn has_one_sheet(path: &Path) -> Result<bool> {
    let archive = packed::archive(path)?;
    let sheets = archive.file_names().flatten().filter(|name| name.contains("worksheets/") && name.ends_with(".xml"));
    Ok(sheets.count() == 1)
}
