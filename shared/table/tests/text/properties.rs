//! Generated tables come back as they were written, and no bytes break the reader.

use assay_contracts::profile::{ColumnProfile, Profile};
use assay_contracts::reading::{Escape, ReadOptions};
use assay_table::{Error, Frame, convert};
use encoding_rs::{GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{Table, encode, import, read, read_with};

const DELIMITERS: [&str; 10] = [",", ";", "\t", "|", ":", "^", "~", "\x1f", "||", "~|~"];
const PLACES: [(&str, &str); 8] = [
    ("utf-8", "Łódź 北"),
    ("utf-16le", "Łódź 北"),
    ("utf-16be", "Łódź 北"),
    ("utf-32le", "Łódź 北"),
    ("utf-32be", "Łódź 北"),
    ("windows-1252", "Crème brûlée"),
    ("gbk", "北京市"),
    ("shift_jis", "東京の表"),
];

fn write(rows: &[Vec<String>], delimiter: &str, quote: char, escape: Escape, line_end: &str) -> String {
    let cell = |cell: &String| {
        let inner = match escape {
            Escape::Doubled => cell.replace(quote, &format!("{quote}{quote}")),
            Escape::Backslash => cell.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")),
        };
        let is_plain = cell.chars().all(|c| c.is_alphanumeric() || c == '.');
        if is_plain { inner } else { format!("{quote}{inner}{quote}") }
    };
    rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(delimiter) + line_end).collect()
}

fn with_header(rows: &[(u32, String)], place: &str) -> Vec<Vec<String>> {
    let rows = rows.iter().map(|(amount, remark)| vec![format!("{amount}.5"), remark.clone(), place.to_owned()]);
    [["amount", "remark", "place"].map(String::from).to_vec()].into_iter().chain(rows).collect()
}

/// The rows, and the lines that the notes say were passed over or made the header.
fn accounted_lines(table: &Table) -> usize {
    let skipped = table.profile.notes.iter().filter(|note| !note.contains("with no name") && !note.contains("units"));
    let counts = skipped.filter_map(|note| note.strip_prefix("Skipped ")?.split(' ').next()?.parse::<usize>().ok());
    table.rows.len() + table.profile.dialect.header_lines as usize + counts.sum::<usize>()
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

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

        let (profile, raw) = import(encode(&text, encoding.name(), mark), &Default::default()).unwrap();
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
    fn a_table_comes_back_exactly_when_its_dialect_is_given(
        rows in prop::collection::vec((0..999_u32, "[a-z ,;|:^~#\t\"'\\\\\r\n]{0,10}"), 1..12),
        delimiter in select(DELIMITERS.to_vec()),
        quote in select(vec!['"', '\'']),
        escape in select(vec![Escape::Doubled, Escape::Backslash]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        (encoding, place) in select(PLACES.to_vec()),
        mark in any::<bool>(),
    ) {
        let rows = with_header(&rows, place);
        let options = ReadOptions {
            delimiter: Some(delimiter.into()),
            quote: Some(quote.into()),
            escape: Some(escape),
            encoding: Some(encoding.into()),
            skip_lines: Some(0),
            header_lines: Some(1),
            footer_lines: Some(0),
            ..ReadOptions::default()
        };
        let table = read_with(encode(&write(&rows, delimiter, quote, escape, line_end), encoding, mark), &options);
        prop_assert_eq!((&table.names, &table.rows[..]), (&rows[0], &rows[1..]));
    }

    #[test]
    fn an_unambiguous_dialect_is_found(
        rows in prop::collection::vec((0..999_u32, "[a-z]{1,6}"), 3..12),
        delimiter in select(DELIMITERS.to_vec()),
        quote in select(vec!['"', '\'']),
        escape in select(vec![Escape::Doubled, Escape::Backslash]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        (encoding, place) in select(PLACES.to_vec()),
        mark in any::<bool>(),
    ) {
        let mut rows = with_header(&rows, place);
        rows[2][1] = format!("a {quote}big{quote} one{delimiter} boxed");
        let table = read(encode(&write(&rows, delimiter, quote, escape, line_end), encoding, mark));
        prop_assert_eq!((&table.names, &table.rows[..]), (&rows[0], &rows[1..]));
        let dialect = table.profile.dialect;
        prop_assert_eq!((&*dialect.delimiter, dialect.escape, &*dialect.encoding), (delimiter, Some(escape), encoding));
    }

    #[test]
    fn every_line_is_a_row_or_counted(
        lines in prop::collection::vec(prop::collection::vec(select(vec!["", "1", "2", "3", "a", "b c", "Total", "# x"]), 0..5), 0..14),
    ) {
        let text: String = lines.iter().map(|cells| cells.join(",") + "\n").collect();
        let table = read(format!("id,kind,size\n7,a,5\n8,b,6\n{text}"));
        prop_assert_eq!(accounted_lines(&table), lines.len() + 3, "{}", table.notes);
    }

    #[test]
    fn any_bytes_are_read_or_refused_in_words(
        text in "[0-9a,;:|#=.\"'\\\\ \t\r\n/+%$()é年T-]{0,120}",
        noise in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        bytes in prop::collection::vec(any::<u8>(), 0..60),
    ) {
        let mut text = text.into_bytes();
        for (place, byte) in noise {
            text.insert(place.index(text.len() + 1), byte);
        }
        for bytes in [text, bytes] {
            match import(bytes, &Default::default()) {
                Ok((profile, raw)) => prop_assert!(typed(&profile, &raw).iter().all(|cells| cells.len() as u64 == profile.rows)),
                Err(error) => prop_assert!(matches!(error, Error::Unusable(_)), "{error:?}"),
            }
        }
    }
}
