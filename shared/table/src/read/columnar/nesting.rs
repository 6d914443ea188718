//! Measures how deep a file's schema is before the parser recurses into it, since no guard can catch a full stack.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::cursor::Cursor;
use super::{damaged, thrift};
use crate::Result;
use crate::read::unusable;

/// A struct takes one level, and a list or a map takes two.
const MAX_LEVELS: usize = 64;
const SCHEMA_FIELD: u64 = 2;
const CHILDREN_FIELD: u64 = 5;

pub(super) fn check(file: &File) -> Result<()> {
    // The parser explains a footer that is absent or encrypted.
    let Some(footer) = footer(file)? else { return Ok(()) };
    match levels(&mut Cursor(&footer)) {
        Some(..=MAX_LEVELS) => Ok(()),
        Some(_) => Err(unusable(format!("has columns nested more than {MAX_LEVELS} levels deep. Flatten them."))),
        None => Err(damaged("its list of columns is damaged")),
    }
}

fn footer(file: &File) -> Result<Option<Vec<u8>>> {
    let Some(end) = file.metadata()?.len().checked_sub(8) else { return Ok(None) };
    let mut tail = [0; 8];
    file.read_exact_at(&mut tail, end)?;
    let length = u32::from_le_bytes([tail[0], tail[1], tail[2], tail[3]]);
    let Some(start) = end.checked_sub(length.into()).filter(|_| tail.ends_with(b"PAR1")) else { return Ok(None) };
    let mut footer = vec![0; length as usize];
    file.read_exact_at(&mut footer, start)?;
    Ok(Some(footer))
}

/// The schema is a flat list in which each group says how many children follow it.
fn levels(footer: &mut Cursor) -> Option<usize> {
    let mut id = 0;
    loop {
        let kind = thrift::field(footer, &mut id)?;
        if id == SCHEMA_FIELD {
            break;
        }
        thrift::skip(footer, kind, 0)?;
    }
    let (mut awaited, mut deepest) = (Vec::<u64>::new(), 0);
    for _ in 0..thrift::list(footer)?.0 {
        while awaited.pop_if(|children| *children == 0).is_some() {}
        deepest = deepest.max(awaited.len());
        if let Some(siblings) = awaited.last_mut() {
            *siblings -= 1;
        }
        awaited.push(thrift::numbers(footer, [CHILDREN_FIELD])?[0]);
    }
    Some(deepest)
}
