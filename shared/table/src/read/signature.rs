//! Tells a file's format from its content. A format that is not read gets a useful refusal.

use std::sync::LazyLock;

use assay_contracts::reading::FileFormat;
use regex::Regex;

use super::{json, unusable};
use crate::{Error, Result};

const EXPORT: &str = "Export the table as CSV, Parquet or an Excel workbook.";
const UNPACK: &str = "Unpack it and name the table inside, or pack that with gzip or zip.";

/// Where each mark is, the mark, the format and the remedy.
const REFUSED: [(usize, &[u8], &str, &str); 19] = [
    (4, b"1AY&SY", "a bzip2 archive", UNPACK),
    (0, b"\xfd7zXZ", "an xz archive", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard archive", UNPACK),
    (0, b"\x04\x22\x4d\x18", "an LZ4 archive", UNPACK),
    (0, b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"%PDF-", "a PDF document", EXPORT),
    (0, b"SQLite format 3\0", "a SQLite database", EXPORT),
    (4, b"Standard Jet DB\0", "an Access database", EXPORT),
    (4, b"Standard ACE DB\0", "an Access database", EXPORT),
    (0, b"ARROW1\0", "an Arrow or Feather file", EXPORT),
    (0, b"Obj\x01", "an Avro file", EXPORT),
    (0, b"\x89HDF", "an HDF5 file", EXPORT),
    (0, b"$FL2@(#)", "an SPSS file", EXPORT),
    (0, b"<stata_dta>", "a Stata file", EXPORT),
    (12, b"\xc2\xea\x81\x60", "a SAS file", EXPORT),
    (0, b"PARE\x15", "an encrypted Parquet file", "Write it again without encryption."),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Gzip,
    Zip,
    Workbook(FileFormat),
    Parquet,
    Json,
    Text,
}

/// `head` is the start of the file. It cannot tell a zip archive from a workbook; [`of_package`] does.
pub(super) fn of_head(head: &[u8]) -> Result<Kind> {
    let has = |at: usize, mark: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    Ok(if has(0, b"\x1f\x8b") {
        Kind::Gzip
    } else if has(0, b"PK\x03\x04") || has(0, b"PK\x05\x06") {
        Kind::Zip
    } else if has(0, b"\xd0\xcf\x11\xe0") {
        Kind::Workbook(FileFormat::Xls)
    } else if has(0, b"PAR1") && (has(4, b"\x15") || head.contains(&0)) {
        Kind::Parquet
    } else if let Some((.., what, remedy)) = REFUSED.iter().find(|(at, mark, ..)| has(*at, mark)) {
        return Err(refusal(what, remedy));
    } else if json::is_json(&start_as_text(head)) {
        Kind::Json
    } else {
        Kind::Text
    })
}

/// `names` are those of a zip archive's members, in lower case.
pub(super) fn of_package(names: &[String]) -> Result<Kind> {
    let has = |name: &str| names.iter().any(|member| member.trim_start_matches('/') == name);
    Ok(if has("xl/workbook.bin") {
        Kind::Workbook(FileFormat::Xlsb)
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        return Err(refusal("a Word or PowerPoint document", EXPORT));
    } else if has("xl/workbook.xml") || has("[content_types].xml") {
        Kind::Workbook(FileFormat::Xlsx)
    } else if has("content.xml") && (has("mimetype") || has("meta-inf/manifest.xml")) {
        Kind::Workbook(FileFormat::Ods)
    } else if has("index/document.iwa") {
        return Err(refusal("a Numbers document", EXPORT));
    } else {
        Kind::Zip
    })
}

pub(super) fn may_be_table(head: &[u8]) -> bool {
    match of_head(head) {
        Ok(Kind::Text) => refuse_other_text(&start_as_text(head)).is_ok(),
        other => other.is_ok(),
    }
}

/// False when the start of a file shows that it holds one table.
pub(super) fn may_hold_several(head: &[u8]) -> bool {
    match of_head(head) {
        Ok(Kind::Gzip | Kind::Zip | Kind::Workbook(_)) => true,
        Ok(Kind::Json) => json::may_wrap_tables(&start_as_text(head)),
        Ok(Kind::Parquet | Kind::Text) | Err(_) => false,
    }
}

/// UTF-16 is told by its BOM, or by the zero beside a first character in ASCII.
pub(super) fn unicode_encoding(head: &[u8]) -> &'static encoding_rs::Encoding {
    match head {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => encoding_rs::UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => encoding_rs::UTF_16BE,
        _ => encoding_rs::UTF_8,
    }
}

fn start_as_text(head: &[u8]) -> std::borrow::Cow<'_, str> {
    unicode_encoding(head).decode(head).0
}

/// `text` is the start of the file, decoded.
pub(super) fn refuse_other_text(text: &str) -> Result<()> {
    static MARKUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*<(?i-u:\?xml|!doctype|html|table)").expect("the pattern is valid"));
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=25)).count();
    if controls * 50 > text.len() {
        Err(unusable(format!("holds binary data, not a table. {EXPORT}")))
    } else if MARKUP.is_match(text) {
        Err(refusal("HTML or XML", "If a spreadsheet opens it, save it from there as CSV or xlsx."))
    } else {
        Ok(())
    }
}

fn refusal(what: &str, remedy: &str) -> Error {
    unusable(format!("is {what}, which Assay does not read. {remedy}"))
}
