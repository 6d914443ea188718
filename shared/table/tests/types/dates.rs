//! Columns of dates and times.

use super::ColumnType::*;
use super::*;

#[test]
fn spellings_may_be_mixed() {
    check(
        "x",
        "2024-03-05|6 März 2024|25/03/2024|20240307",
        Date,
        "2024-03-05|2024-03-06|2024-03-25|2024-03-07",
        "a year",
    );
    check("x", "2024-Q1|Q3 2024", Date, "2024-01-01|2024-07-01", "first day");
    check("x", "Jan-24|Feb-24", Date, "2024-01-01|2024-02-01", "as a year");
    check("x", "2024-03-05 10:00 CET", Datetime, "2024-03-05 09:00:00", "UTC");
    check("x", "7:10 a.m.|18:05", Time, "07:10:00|18:05:00", "");
}

#[test]
fn a_column_that_proves_both_orders_says_so() {
    check(
        "x",
        "28/01/2023|29/01/2023|01/30/2023|04/07/2023",
        Date,
        "2023-01-28|2023-01-29|2023-01-30|2023-07-04",
        "both",
    );
}

#[test]
fn two_digit_years_are_placed_and_stated() {
    check("x", "99-03-25|01-04-05", Date, "1999-03-25|2001-04-05", "");
    check(
        "x",
        "24-03-28|24-03-29|24-03-30",
        Date,
        "2024-03-28|2024-03-29|2024-03-30",
        "year was assumed to come first",
    );
    check("born", "25/03/55|26/03/01", Date, "1955-03-25|2001-03-26", "1900s");
}

#[test]
fn numbers_are_dates_only_under_such_a_name_or_among_dates() {
    check("Order Date", "45356|45357", Date, "2024-03-05|2024-03-06", "spreadsheet");
    check("x", "2024-03-04|45356.5", Datetime, "2024-03-04 00:00:00|2024-03-05 12:00:00", "spreadsheet");
    check("day", "45356", Date, "2024-03-05", "spreadsheet");
    check("created_at", "1709661900", Datetime, "2024-03-05 18:05:00", "Unix");
    check("sales to date", "45356|45357", Integer, "45356|45357", "");
}

#[test]
fn lookalikes_stay_text() {
    for cells in ["2009-10|2010-11", "Jan-01|Jan-02|Jan-03", "12:30|45:10"] {
        check("x", cells, Text, cells, "");
    }
}

#[test]
fn numbers_that_may_be_serial_dates_say_so() {
    let read = |name, step: u32| {
        let cells: Vec<String> = (0..40).map(|row| (45_292 + row * step).to_string()).collect();
        let (profile, _) = column_with(name, &cells, &layout(), None);
        (profile.kind, profile.assumptions.concat().contains("=date"))
    };
    assert_eq!(
        [read("sent", 9), read("sent", 300), read("price", 9)],
        [(Integer, true), (Integer, false), (Integer, false)]
    );
}
