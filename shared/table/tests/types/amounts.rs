//! Numbers with units, signs and multiples.

use super::ColumnType::*;
use super::*;

#[test]
fn spellings_of_one_unit_are_one_unit() {
    check("x", "12.0 oz|16 oz.|8.0 ounce|24 OZ.|empty", Integer, "12|16|8|24|-", "");
    check("x", "33 guests|1 guest", Integer, "33|1", "");
    check("x", "$5|USD 7.5|2.50-", Float, "5|7.5|-2.5", "");
    check("x", "5 kg|6 kg|7 kg|8 kg net", Integer, "5|6|7|8", "words after the unit");
    assert_eq!(one_column("x", &["2 Kilos", "3kg"]).0.unit.as_deref(), Some("kg"));
}

#[test]
fn units_are_converted_only_where_the_factor_is_certain() {
    check("x", "1.1 kg|500 g|20 g", Float, "1100|500|20", "converted");
    check("x", "1 GB|512 MB", Text, "1 GB|512 MB", "mixes");
    check("x", "1 kg|500 g|3", Text, "1 kg|500 g|3", "mixes");
    let format = Format { unit: Some("g".into()), ..Format::default() };
    assert_eq!(convert(&vec!["5 g", "2 kg"].into(), Float, &format).unwrap().altered, [1]);
}

#[test]
fn multiples_count_only_where_they_cannot_be_codes() {
    check("x", "1.2k|3M|950", Integer, "1200|3000000|950", "thousands");
    check("x", "$1.5B|$20m", Integer, "1500000000|20000000", "");
    for codes in ["12B|14B|7", "4K|8K", "5th|6th", "12 Oak|14 Elm"] {
        check("x", codes, Text, codes, "");
    }
}

#[test]
fn numbers_beside_percentages_are_read_by_their_size() {
    check("x", "0.05|0.09%|0.07", Float, "0.05|0.09|0.07", "none was rescaled");
    check("x", "0.055|9%|0.07", Float, "5.5|9|7", "multiplied by 100");
    check("x", "5|9%|0.5", Float, "5|9|0.5", "none was rescaled");
}

#[test]
fn booleans_need_their_opposite_and_no_third_answer() {
    check("x", "Ja|nein|n/a", Boolean, "true|false|-", "");
    check("x", "TRUE|0|1|false", Boolean, "true|false|true|false", "");
    check("x", "yes|no|unknown", Text, "yes|no|unknown", "");
    check("x", "ON|ON", Category, "ON|ON", "");
}

#[test]
fn infinity_and_enormous_values_leave_the_summary_finite() {
    let range = one_column("x", &["1.5e308", "1.5e308", "inf", "0"]).0.range.unwrap();
    assert_eq!((range.min.as_str(), range.max.as_str()), ("0", "1.5e308"));
    assert!((range.mean.unwrap() / 1e308 - 1.0).abs() < 1e-9);
}

#[test]
fn a_late_cell_can_overturn_what_the_first_rows_suggested() {
    let spelled = |row| if row < 9000 { format!("{}.{:03}", 1 + row / 1000, row % 1000) } else { "0,5".into() };
    let (column, values) = one_column("x", &cells(9001, spelled));
    let range = column.range.unwrap();
    assert_eq!((values[1].as_str(), range.max.as_str(), column.distinct), ("1001", "9999", 9001));
    assert!(column.assumptions[0].contains("--decimal \"x=point\""));
}

#[test]
fn a_column_kept_as_text_by_a_few_cells_says_so() {
    let (column, _) = one_column("x", &cells(40, |row| if row == 9 { "3+".into() } else { row.to_string() }));
    assert!(column.kind == Text && column.assumptions[0].contains("1 cell with more than a number"));
}
