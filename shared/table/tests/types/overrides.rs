//! The reading options, and what is known from another file.

use assay_contracts::profile::Personal;
use assay_contracts::reading::{ColumnOptions, DateOrder, DecimalMark};

use super::*;

fn with_own(own: ColumnOptions) -> ReadOptions {
    ReadOptions { columns: [("x".to_owned(), own)].into(), ..layout() }
}

#[test]
fn an_option_settles_the_question_and_a_columns_own_wins() {
    let read = |cell: &str, options: &ReadOptions| {
        let (column, values) = column_with("x", &[cell, cell], options, None);
        assert_eq!(column.assumptions, [""; 0]);
        values[0].clone()
    };
    let (decimal, date_order) = (Some(DecimalMark::Comma), Some(DateOrder::Ymd));
    let (missing, not_missing) = (vec!["-9".to_owned()], vec!["NA".to_owned()]);
    let mut options = ReadOptions { decimal, date_order, missing, not_missing, ..layout() };
    assert_eq!(["1,234", "01/02/03", "-9", "NA"].map(|cell| read(cell, &options)), ["1.234", "2001-02-03", "-", "NA"]);
    let (decimal, date_order) = (Some(DecimalMark::Point), Some(DateOrder::Dmy));
    let own = ColumnOptions { decimal, date_order, not_missing: vec!["-9".into()], ..ColumnOptions::default() };
    options.columns.insert("x".into(), own);
    assert_eq!(["1,234", "01/02/03", "-9"].map(|cell| read(cell, &options)), ["1234", "2003-02-01", "-9"]);
}

#[test]
fn a_type_can_be_ordered() {
    let read = |kind, cells: &[&str]| {
        column_with("x", cells, &with_own(ColumnOptions { kind: Some(kind), ..ColumnOptions::default() }), None).1
    };
    assert_eq!(read(ColumnType::Integer, &["0870", "x"]), ["870", "-"]);
    assert_eq!(read(ColumnType::Integer, &["1.5", "2"]), ["1.5", "2"]);
    assert_eq!(read(ColumnType::Text, &["5 kg", "5 kg"]), ["5 kg", "5 kg"]);
    assert_eq!(read(ColumnType::Date, &["45356", "2020"]), ["2024-03-05", "2020-01-01"]);
}

#[test]
fn personal_data_can_be_declared_and_cleared() {
    let read = |personal, cell| {
        column_with("x", &[cell, cell], &with_own(ColumnOptions { personal, ..ColumnOptions::default() }), None).0
    };
    let declared = read(Some(true), "12 Larkspur");
    assert_eq!(declared.personal, Some(Personal::Other));
    assert!(!format!("{declared:?}").contains("Larkspur"));
    assert_eq!(read(Some(false), "kim@mail.example").personal, None);
}

#[test]
fn a_new_file_is_read_as_the_first_was() {
    let again =
        |first: &[&str], new: &[&str]| column_with("x", new, &layout(), Some(one_column("x", first).0.format)).1;
    assert_eq!(again(&["28/01/2024"], &["01/02/2024"]), ["2024-02-01"]);
    assert_eq!(again(&["2 kg"], &["500 g"]), ["0.5"]);
    assert_eq!(again(&["0.05", "9%"], &["0.07"]), ["7"]);
    assert_eq!(again(&["EU", "NA"], &["NA"]), ["NA"]);
}

#[test]
fn an_option_for_an_unknown_column_names_the_nearest() {
    let options = ReadOptions { columns: [("Prise".to_owned(), ColumnOptions::default())].into(), ..layout() };
    let error = assay_table::check_columns(&options, ["shop", "price"]).unwrap_err();
    assert!(error.to_string().contains("nearest name is \"price\""));
    assert!(assay_table::check_columns(&options, ["Prise"]).is_ok());
}
