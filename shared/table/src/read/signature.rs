//! Recognises the formats that are not read, so that each gets a useful refusal.

use std::sync::LazyLock;

use regex::Regex;

use super::unusable;
use crate::Result;

const EXPORT: &str = "Export the table as CSV or Parquet.";
const UNPACK: &str = "Unpack it, and name the CSV or Parquet file inside.";

const MAGIC: [(&[u8], &str, &str); 9] = [
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", EXPORT),
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"\x1f\x8b", "a gzip archive", UNPACK),
    (b"BZh91AY", "a bzip2 archive", UNPACK),
    (b"\xfd7zXZ", "an xz archive", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"SQLite format 3\0", "a SQLite database", EXPORT),
];

pub(super) fn refuse_other_formats(head: &[u8]) -> Result<()> {
    let holds = |part: &[u8]| head.windows(part.len()).any(|window| window == part);
    if head.starts_with(b"PK\x03\x04") && (holds(b"xl/") || holds(b"opendocument.spreadsheet")) {
        return refuse("a spreadsheet workbook", "Export the sheet as CSV.");
    }
    match MAGIC.iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some((_, what, remedy)) => refuse(what, remedy),
        None => Ok(()),
    }
}

/// `text` is the start of the file, decoded.
pub(super) fn refuse_other_text(text: &str) -> Result<()> {
    static JSON: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*(\{\s*["}]|\[\s*[\[{"\]])"#));
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*<(?i-u:\?xml|!doctype|html|table)"));
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=25)).count();
    if controls * 50 > text.len() {
        Err(unusable(format!("holds binary data, not a table. {EXPORT}")))
    } else if JSON.is_match(text) {
        refuse("JSON", EXPORT)
    } else if MARKUP.is_match(text) {
        refuse("HTML or XML", EXPORT)
    } else {
        Ok(())
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn refuse(what: &str, remedy: &str) -> Result<()> {
    Err(unusable(format!("is {what}, which Assay does not read. {remedy}")))
}
