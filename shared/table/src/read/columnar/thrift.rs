//! As much of Thrift's compact protocol as it takes to find a few numbers in Parquet's footer and page headers.

use super::cursor::Cursor;

const MAX_DEPTH: u32 = 16;

// The types.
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

/// Passes over a struct, and gives its whole numbers in the fields `wanted`. One that is absent is zero.
pub(super) fn numbers<const N: usize>(bytes: &mut Cursor, wanted: [u64; N]) -> Option<[u64; N]> {
    let (mut id, mut numbers) = (0, [0; N]);
    loop {
        let kind = field(bytes, &mut id)?;
        match wanted.iter().position(|own| *own == id) {
            _ if kind == STOP => return Some(numbers),
            Some(at) => numbers[at] = bytes.varint()? >> 1,
            None => skip(bytes, kind, 0)?,
        }
    }
}

/// The next field's type. `id` moves on to its number.
pub(super) fn field(bytes: &mut Cursor, id: &mut u64) -> Option<u8> {
    let byte = bytes.byte()?;
    match (byte >> 4, byte & 0xf) {
        (_, STOP) => {}
        (0, _) => *id = bytes.varint()? >> 1,
        (step, _) => *id += u64::from(step),
    }
    Some(byte & 0xf)
}

/// Its length, and the type of its items.
pub(super) fn list(bytes: &mut Cursor) -> Option<(u64, u8)> {
    let byte = bytes.byte()?;
    Some((if byte >> 4 == 0xf { bytes.varint()? } else { u64::from(byte >> 4) }, byte & 0xf))
}

pub(super) fn skip(bytes: &mut Cursor, kind: u8, depth: u32) -> Option<()> {
    match kind {
        _ if depth > MAX_DEPTH => None,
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
