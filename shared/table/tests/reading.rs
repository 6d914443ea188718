//! Files as people have them, through the public API.

use assay_contracts::profile::{ColumnProfile, ColumnType, Hint, Personal, Profile};
use assay_table::{Error, Frame, Import, convert, profile_file};

fn import(bytes: impl AsRef<[u8]>) -> Result<(Profile, Frame), Error> {
    let folder = tempfile::tempdir()?;
    let (file, raw) = (folder.path().join("in"), folder.path().join("raw"));
    std::fs::write(&file, bytes)?;
    let profile = Import { path: &file, name: "in.csv", options: &Default::default(), known: &Default::default() }
        .write_raw(&raw)?;
    assert_eq!(profile, profile_file(&file, &Default::default())?);
    Ok((profile, Frame::read(raw)?))
}

/// Each column's cells as typed, with `-` for a missing one.
fn typed(profile: &Profile, raw: &Frame) -> Vec<Vec<String>> {
    let cells = |column: &ColumnProfile| {
        let converted = convert(raw.column(&column.name).unwrap(), column.kind, &column.format).unwrap().column;
        assert_eq!(converted.missing() as u64, column.missing);
        converted.texts().unwrap().into_iter().map(|cell| cell.unwrap_or("-".into())).collect()
    };
    profile.columns.iter().map(cells).collect()
}

fn one_column(name: &str, cells: &[&str]) -> (ColumnProfile, Vec<String>) {
    let rows: String = cells.iter().map(|cell| format!("1\t{cell}\n")).collect();
    let (mut profile, raw) = import(format!("n\t{name}\n{rows}")).unwrap();
    let values = typed(&profile, &raw).remove(1);
    (profile.columns.remove(1), values)
}

#[test]
fn a_type_is_decided_from_every_cell() {
    use ColumnType::*;
    let cases: [(&[&str], _, &[&str]); 16] = [
        (&["1", " ", "N/A", "-3"], Integer, &["1", "-", "-", "-3"]),
        (&["1,234", "2,5"], Float, &["1.234", "2.5"]),
        (&["1,234", "2.5"], Float, &["1234", "2.5"]),
        (&["1.234", "1.234.567"], Integer, &["1234", "1234567"]),
        (&["$1,200.50", "($3.00)"], Float, &["1200.5", "-3"]),
        (&["$1", "€1"], Text, &["$1", "€1"]),
        (&["12%", "0.5 %"], Float, &["12", "0.5"]),
        (&["12", "-inf"], Float, &["12", "-inf"]),
        (&["0870", "1234"], Text, &["0870", "1234"]),
        (&["9007199254740993", "1"], Text, &["9007199254740993", "1"]),
        (&["Yes", "n", "?"], Boolean, &["true", "false", "-"]),
        (&["F", "F"], Category, &["F", "F"]),
        (&["EU", "NA", "EU"], Category, &["EU", "NA", "EU"]),
        (&["None", "NA", "Brick", "Brick"], Category, &["None", "-", "Brick", "Brick"]),
        (&["04/07/2024", "28/01/2023"], Date, &["2024-07-04", "2023-01-28"]),
        (&["2024-07-04", "2024-07-04 18:30"], Datetime, &["2024-07-04 00:00:00", "2024-07-04 18:30:00"]),
    ];
    for (cells, kind, expected) in cases {
        let (column, values) = one_column("x", cells);
        assert_eq!((column.kind, values), (kind, expected.iter().map(|cell| cell.to_string()).collect()), "{cells:?}");
        assert_eq!(column.assumptions.is_empty(), cells[0] != "$1", "{cells:?}");
    }
}

#[test]
fn what_cannot_be_told_is_stated() {
    assert!(one_column("x", &["01/02/2024", "03/04/2024"]).0.assumptions[0].contains("month was assumed"));
    assert!(one_column("x", &["1,234", "5"]).0.assumptions[0].contains("point was assumed"));
}

#[test]
fn another_column_settles_what_one_leaves_open() {
    let (profile, raw) = import("a|b|c|d\n1.234|2,5|01/02/2024|28/02/2024\n").unwrap();
    assert_eq!(typed(&profile, &raw).concat(), ["1234", "2.5", "2024-02-01", "2024-02-28"]);
}

#[test]
fn a_few_stray_words_are_missing_and_many_keep_the_column_text() {
    let with_strays = |every: usize| {
        let cells: Vec<_> = (1..=100).map(|n| if n % every == 0 { "tbc".into() } else { format!("{n}.5") }).collect();
        one_column("x", &cells.iter().map(String::as_str).collect::<Vec<_>>()).0
    };
    assert_eq!((with_strays(25).kind, with_strays(25).unreadable), (ColumnType::Float, 4));
    assert_eq!((with_strays(20).kind, with_strays(20).hints), (ColumnType::Text, vec![Hint::MostlyNumbers]));
}

#[test]
fn personal_values_are_never_in_the_profile() {
    let (column, _) = one_column("note", &["fine", "fine", "fine", "ring 020 7946 0958"]);
    assert_eq!((column.personal, column.levels, column.range), (Some(Personal::Phone), vec![], None));
    let (column, _) = one_column("phone", &["5550100200", "5550100201"]);
    assert_eq!((column.kind, column.range), (ColumnType::Text, None));
}

#[test]
fn parquet_is_read_like_any_other_file() {
    let frame = Frame::new().with("x", vec![Some(1.234), None]).unwrap().with("y", vec!["2,5", "3"]).unwrap();
    let (profile, raw) = import(frame.to_parquet().unwrap()).unwrap();
    assert_eq!(typed(&profile, &raw), [["1.234", "-"], ["2.5", "3"]]);
}

#[test]
fn each_unusable_file_gets_its_own_message() {
    let message = |result: Result<Profile, Error>| match result {
        Err(Error::Unusable(text)) => text,
        other => panic!("{other:?}"),
    };
    let noise: Vec<u8> = (0..4000_u32).map(|n| (n * n / 7) as u8).collect();
    let cases: [(&[u8], _); 9] = [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n,,\n", "is empty"),
        (b"a,b\n\n", "no rows"),
        (&noise, "binary"),
        (b"PK\x03\x04..xl/workbook.xml", "sheet as CSV"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"[{\"a\": 1},\n{\"a\": 2}]", "JSON"),
        (b"<!DOCTYPE html>\n<p>", "HTML"),
        (b"PAR1\0cut short", "Parquet"),
    ];
    for (bytes, expected) in cases {
        let text = message(import(bytes).map(|(profile, _)| profile));
        assert!(text.starts_with("in.csv ") && text.contains(expected), "{text}");
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(message(profile_file(folder.path(), &Default::default())).contains("is a folder"));
    assert!(message(profile_file(folder.path().join("absent"), &Default::default())).contains("does not exist"));
}
