//! The plain cases of each type.

use assay_contracts::profile::Personal;

use super::*;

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
        assert_eq!(column.assumptions.is_empty(), !["$1", "EU"].contains(&cells[0]), "{cells:?}");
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
