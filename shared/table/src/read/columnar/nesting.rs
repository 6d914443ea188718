//! Measures how deep a file's schema is before the parser recurses into it, since no guard can catch a full stack.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::cursor::Cursor;
use super::damaged;
use crate::Result;
use crate::read::unusable;

/// A struct takes one level, and a list or a map takes two.
const MAX_LEVELS: usize = 64;
/// Of the Thrift values that describe one column.
const MAX_VALUE_DEPTH: u32 = 16;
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
        let kind = field(footer, &mut id)?;
        if id == SCHEMA_FIELD {
            break;
        }
        skip(footer, kind, 0)?;
    }
    let (mut awaited, mut deepest) = (Vec::<u64>::new(), 0);
    for _ in 0..list(footer)?.0 {
        while awaited.pop_if(|children| *children == 0).is_some() {}
        deepest = deepest.max(awaited.len());
        if let Some(siblings) = awaited.last_mut() {
            *siblings -= 1;
        }
        awaited.push(children(footer)?);
    }
    Some(deepest)
}

fn children(element: &mut Cursor) -> Option<u64> {
    let (mut id, mut children) = (0, 0);
    loop {
        match field(element, &mut id)? {
            STOP => return Some(children),
            _ if id == CHILDREN_FIELD => children = element.varint()? >> 1,
            kind => skip(element, kind, 0)?,
        }
    }
}

// The types of Thrift's compact protocol.
const STOP: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const SHORT: u8 = 4;
const LONG: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

/// The next field's type. `id` moves on to its number.
fn field(bytes: &mut Cursor, id: &mut u64) -> Option<u8> {
    let byte = bytes.byte()?;
    match (byte >> 4, byte & 0xf) {
        (_, STOP) => {}
        (0, _) => *id = bytes.varint()? >> 1,
        (step, _) => *id += u64::from(step),
    }
    Some(byte & 0xf)
}

/// Its length, and the type of its items.
fn list(bytes: &mut Cursor) -> Option<(u64, u8)> {
    let byte = bytes.byte()?;
    Some((if byte >> 4 == 0xf { bytes.varint()? } else { u64::from(byte >> 4) }, byte & 0xf))
}

fn skip(bytes: &mut Cursor, kind: u8, depth: u32) -> Option<()> {
    match kind {
        _ if depth > MAX_VALUE_DEPTH => None,
        TRUE | FALSE => Some(()),
        BYTE => bytes.byte().map(drop),
        SHORT..=LONG => bytes.varint().map(drop),
        DOUBLE => bytes.take(8).map(drop),
        BINARY => bytes.varint().and_then(|length| bytes.take(length)).map(drop),
        LIST | SET => {
            let (length, kind) = list(bytes)?;
            // Only as a field does a boolean take no byte of its own.
            let kind = if matches!(kind, TRUE | FALSE) { BYTE } else { kind };
            (0..length).try_for_each(|_| skip(bytes, kind, depth + 1))
        }
        STRUCT => loop {
            match field(bytes, &mut 0)? {
                STOP => return Some(()),
                kind => skip(bytes, kind, depth + 1)?,
            }
        },
        _ => None,
    }
}
