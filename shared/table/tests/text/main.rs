//! Delimited text in every dialect and layout, through the public API.

use assay_contracts::profile::{ColumnProfile, ColumnType, Profile, ROW_ID};
use assay_table::{Error, Frame, Import, convert, profile_file};
use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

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

#[test]
fn every_line_is_a_row_or_in_a_note() {
    let text = "sep=;\nSales report;;\n\nshop;units;price\nA;1;2\n;;\nB;2\nshop;units;price\nC;3;4;late\n\"D;4;5\nTotal;10;11\n";
    let (profile, raw) = import(text).unwrap();
    assert_eq!(raw.names(), [ROW_ID, "shop", "units", "price", "column_4"]);
    assert_eq!(typed(&profile, &raw)[1], ["1", "2", "3", "4"]);
    let notes = profile.notes.join(" ");
    for part in ["1 line above", "1 empty row", "1 repeat", "totals", "fewer cells", "more cells", "never closes"] {
        assert!(notes.contains(part), "{part}: {notes}");
    }
}

#[test]
fn a_line_of_units_is_not_a_row() {
    let (profile, _) = import(format!("part,mass,length\n,kg,m\n{}```\n", "bolt,1.5,2\n".repeat(6))).unwrap();
    assert_eq!((profile.rows, profile.columns[1].kind, profile.notes.len()), (6, ColumnType::Float, 2));
    let rows_after = |first: &str| import(format!("a,b,c\n{first}\n{}", "bolt,1.5,2\n".repeat(6))).unwrap().0.rows;
    assert_eq!([rows_after(",$,"), rows_after("nut,unknown,unknown")], [6, 7]);
}

#[test]
fn a_header_is_told_from_data() {
    let names = |text: &str| import(text).unwrap().0.columns.into_iter().map(|column| column.name).collect::<Vec<_>>();
    assert_eq!(names("a,7.5\nb,2\n"), ["column_1", "column_2"]);
    assert_eq!(names("land,2023,2024\nb,2,9\n"), ["land", "2023", "2024"]);
    assert_eq!(names("x,y\nr1,5,6\nr2,7,8\n"), ["column_1", "x", "y"]);
    assert_eq!(names("size\n1,5\n2,25\n"), ["size"]);
    assert_eq!(names("a,b\n1,2,\n3,4,\n"), ["a", "b"]);
}

#[test]
fn a_file_of_many_chunks_with_one_late_accent_loses_nothing() {
    let rows: String = (0..3000).map(|n| format!("{n},\"{}\r\n\"\r\n", "x".repeat(100))).collect();
    let (profile, raw) = import([b"n,text\r\n", rows.as_bytes(), b"3000,caf\xe9"].concat()).unwrap();
    assert_eq!((profile.rows, profile.notes), (3001, vec![]));
    assert_eq!(raw.texts("text").unwrap()[3000].as_deref(), Some("café"));
}

fn encode(text: &str, encoding: &'static Encoding, mark: bool) -> Vec<u8> {
    let unicode = [UTF_8, UTF_16LE, UTF_16BE].contains(&encoding);
    let text = if mark && unicode { format!("\u{feff}{text}") } else { text.to_owned() };
    if encoding == UTF_16LE || encoding == UTF_16BE {
        text.encode_utf16().flat_map(if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes }).collect()
    } else {
        encoding.encode(&text).0.into_owned()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_survives_every_dialect_and_encoding(
        rows in prop::collection::vec((-99_999..99_999_i32, "w[a-z ,;|\t\"'\n]{0,12}w", 13..29_u32), 3..25),
        delimiter in prop::sample::select(vec![",", ";", "\t", "|"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        (encoding, place) in prop::sample::select(vec![
            (UTF_8, "Łódź 北"), (UTF_16LE, "Łódź 北"), (UTF_16BE, "Łódź 北"), (WINDOWS_1252, "Crème brûlée"),
            (GBK, "北京市海淀区的商店"), (SHIFT_JIS, "東京都のお店です"),
        ]),
        [mark, quote_all, decimal_comma, day_first, title] in any::<[bool; 5]>(),
    ) {
        let quote = |cell: &String| {
            let needed = quote_all || cell.contains(delimiter) || cell.contains(['"', '\n']);
            if needed { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() }
        };
        let mut lines = vec![["amount", "remark", "day", "place"].map(String::from)];
        for (cents, remark, day) in &rows {
            let amount = format!("{:.2}", f64::from(*cents) / 100.0).replace('.', if decimal_comma { "," } else { "." });
            let day = if day_first { format!("{day}/03/2024") } else { format!("3/{day}/2024") };
            lines.push([amount, remark.clone(), day, place.to_owned()]);
        }
        let lines: Vec<String> = lines.iter().map(|cells| cells.each_ref().map(quote).join(delimiter)).collect();
        let text = if title { format!("Monthly export{line_end}{line_end}") } else { String::new() } + &lines.join(line_end);

        let (profile, raw) = import(encode(&text, encoding, mark)).unwrap();
        let expected: Vec<Vec<String>> = vec![
            rows.iter().map(|row| (f64::from(row.0) / 100.0).to_string()).collect(),
            rows.iter().map(|row| row.1.clone()).collect(),
            rows.iter().map(|row| format!("2024-03-{}", row.2)).collect(),
            vec![place.to_owned(); rows.len()],
        ];
        prop_assert_eq!(typed(&profile, &raw), expected);
        prop_assert_eq!(profile.dialect.delimiter, delimiter);
    }

    #[test]
    fn any_text_is_read_or_refused_in_words(text in "[0-9a,;:.\"'\\\\ \t\r\n/+%$()é年T-]{0,120}") {
        match import(&text) {
            Ok((profile, raw)) => prop_assert!(typed(&profile, &raw).iter().all(|cells| cells.len() as u64 == profile.rows)),
            Err(error) => prop_assert!(matches!(error, Error::Unusable(_)), "{error:?}"),
        }
    }
}
