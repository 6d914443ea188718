//! Markers that are values, numbers that are codes, and hints.

use super::ColumnType::*;
use super::*;

/// Sixty rows under the header `a`, `b`.
fn pair(row: impl Fn(usize) -> String) -> Vec<ColumnProfile> {
    import(format!("a,b\n{}\n", cells(60, row).join("\n"))).unwrap().0.columns
}

#[test]
fn na_is_a_value_only_with_evidence() {
    let finish = |row: usize| ["NA", "tiled", "lined", "painted"][row % 4];
    let has_none = pair(|row| format!("{},{}", finish(row), row % 4 * 10));
    assert!(has_none[0].missing == 0 && has_none[0].assumptions[0].contains("\"b\" is zero"));
    let other_gaps = pair(|row| format!("{},{}", finish(row), if row % 7 == 3 { "" } else { "5" }));
    assert!(other_gaps[0].missing == 0 && other_gaps[0].assumptions[0].contains("--missing \"a=NA\""));
    let same_gaps = pair(|row| format!("{},{}", finish(row), if row % 7 == 3 { "NA" } else { "5" }));
    assert_eq!((same_gaps[0].missing, same_gaps[0].assumptions.len()), (15, 0));
}

#[test]
fn none_is_missing_only_where_the_numbers_use_it_too() {
    let missing = |gap: &str| {
        pair(|row| format!("{},{}", ["oak", "None", "elm"][row % 3], if row % 7 == 3 { gap } else { "5" }))[0].missing
    };
    assert_eq!([missing("None"), missing("")], [20, 0]);
}

#[test]
fn codes_are_categories_and_amounts_are_not() {
    let (column, values) = one_column("Postal Code", &["2139.0", "94110.0"]);
    assert_eq!((column.kind, values.join("|").as_str()), (Category, "2139|94110"));
    assert!(column.assumptions[0].contains("leading zero"));
    let kind = |name, values: usize| one_column(name, &cells(40, |row| (row % values).to_string())).0.kind;
    assert_eq!([kind("dwellingType", 5), kind("reason code", 5)], [Category; 2]);
    assert_eq!([kind("rating", 5), kind("pupils per class", 5), kind("status", 2)], [Integer; 3]);
}

#[test]
fn a_typo_among_codes_is_kept() {
    let with_typo = |name, first: usize| {
        one_column(name, &cells(200, |row| if row == 9 { "1x9".into() } else { (first + row % 30).to_string() })).0
    };
    assert_eq!([with_typo("branch number", 100).missing, with_typo("x", 10_000).missing], [0, 0]);
    assert_eq!(with_typo("x", 100).unreadable, 1);
}

#[test]
fn counters_and_ids_with_few_repeats_are_identifiers() {
    let is_identifier = |name, value: fn(usize) -> usize| {
        one_column(name, &cells(90, |row| value(row).to_string())).0.has(Hint::Identifier)
    };
    assert!(is_identifier("Unnamed: 0", |row| row * 37 % 1000));
    assert!(is_identifier("Sample Number", |row| row % 30));
    assert!(is_identifier("tag id", |row| row / 2));
    assert!(!is_identifier("week number", |row| row % 30));
    assert!(!is_identifier("shop id", |row| row % 22));
    assert!(one_column("x", &["a", "a"]).0.has(Hint::Constant));
}
