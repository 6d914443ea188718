use assay_contracts::plan::{Period, TimePart};
use chrono::{Datelike, Days, Months, NaiveDate};

use super::*;

/// A Monday.
fn day(number: u64) -> NaiveDate {
    NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + Days::new(number)
}

fn make(times: impl Into<crate::Column>, names: Vec<&str>, period: Period, aggregate: Aggregate) -> Result<Series> {
    let frame = Frame::new().with("when", times)?.with("sold", vec![2.0; names.len()])?.with("shop", names)?;
    let horizon = Horizon { periods: 3, period };
    Series::new(&frame, &Layout { target: "sold", time: "when", group: Some("shop"), horizon, aggregate })
}

fn sums(dates: impl IntoIterator<Item = NaiveDate>, period: Period) -> Series {
    let dates: Vec<String> = dates.into_iter().map(|date| date.to_string()).collect();
    let names = vec!["a"; dates.len()];
    make(dates, names, period, Aggregate::Sum).unwrap()
}

fn next(series: &Series) -> String {
    series.moment(series.total.len()).time
}

fn says(series: &Series, words: &str) -> bool {
    series.caveats.iter().any(|caveat| caveat.text.contains(words))
}

#[test]
fn partial_months_at_both_ends_are_set_aside() {
    let series = sums((9..130).map(day), Period::Month);
    assert_eq!(series.total, [Some(58.0), Some(62.0), Some(60.0)]);
    assert_eq!(next(&series), "2024-05-01");
    assert!(says(&series, "last month (May 2024)") && says(&series, "first month (Jan 2024)"));
    assert!(sums((0..121).map(day), Period::Month).caveats.is_empty());
}

#[test]
fn a_gap_is_unknown_among_readings_and_zero_among_events() {
    let days = || (0..40).filter(|number| *number != 5);
    assert_eq!(sums(days().map(day), Period::Day).total[5], None);
    let events = sums(days().flat_map(|number| vec![day(number); 1 + number as usize % 3]), Period::Day);
    assert_eq!(events.total[4..7], [Some(4.0), Some(0.0), Some(2.0)]);
    assert!(says(&events, "count as zero"));
}

#[test]
fn the_periods_ahead_follow_the_files_own_calendar() {
    let business = sums((0..26).map(day).filter(|date| date.weekday().number_from_monday() < 6), Period::Day);
    assert_eq!((business.unit().as_str(), business.seasons()), ("business day", vec![5]));
    assert_eq!((business.total.len(), next(&business).as_str()), (20, "2024-01-29"));
    assert_eq!(next(&sums((0..5).map(|week| day(2 + 7 * week)), Period::Week)), "2024-02-07");
    let month_ends = (1..=13).map(|month| day(0) + Months::new(month) - Days::new(1));
    assert_eq!(next(&sums(month_ends, Period::Month)), "2025-02-28");
}

#[test]
fn periods_shorter_than_the_files_are_not_invented() {
    let series = sums((0..12).map(|month| day(0) + Months::new(month)), Period::Day);
    assert_eq!((series.unit().as_str(), series.horizon), ("month", 1));
    assert!(says(&series, "shorter periods cannot be forecast"));
}

#[test]
fn numbers_are_years_or_coded_months() {
    let of = |numbers: Vec<i64>| make(numbers, vec!["a"; 4], Period::Step, Aggregate::Mean).unwrap();
    let years = of(vec![2001, 2002, 2003, 2005]);
    assert_eq!((years.unit().as_str(), years.total[3], next(&years).as_str()), ("year", None, "2006"));
    assert_eq!(next(&of(vec![202311, 202312, 202401, 202402])), "2024-03-01");
    let weeks = of(vec![202351, 202352, 202401, 202402]);
    assert_eq!((weeks.total.len(), next(&weeks).as_str()), (4, "2024-01-15"));
}

#[test]
fn a_wrong_date_does_not_stretch_the_series() {
    let series = sums((0..60).map(day).chain([day(40_000)]), Period::Day);
    assert!(series.total.len() == 60 && says(&series, "far from all the others"));
}

#[test]
fn many_series_are_pooled_and_add_up() {
    let names: Vec<String> = (0..14).map(|shop| format!("shop {shop:02}")).collect();
    let is_open = |shop: usize, number: u64| (shop != 0 || number < 20) && (shop != 1 || number >= 10);
    let rows =
        (0..14).flat_map(|shop| (0..40).map(move |number| (shop, number))).filter(|(shop, at)| is_open(*shop, *at));
    let (dates, shops): (Vec<_>, Vec<_>) = rows.map(|(shop, at)| (day(at).to_string(), names[shop].as_str())).unzip();
    let series = make(dates, shops, Period::Day, Aggregate::Sum).unwrap();
    assert_eq!(series.parts.last().unwrap().name, "All 5 others");
    for (at, total) in series.total.iter().enumerate() {
        assert_eq!(*total, Some(series.parts.iter().filter_map(|part| part.values[at]).sum()));
    }
    assert!(says(&series, "stay at zero: shop 00") && says(&series, "start late (shop 01)"));
}

#[test]
fn two_periods_are_refused_with_a_remedy() {
    let made = make(vec!["2024-01-01", "2024-02-01"], vec!["a"; 2], Period::Month, Aggregate::Sum);
    assert!(matches!(made, Err(Error::Unusable(text)) if text.contains("only 2 whole months")));
}

#[test]
fn a_count_reads_no_column_and_silence_is_zero() {
    let dates = Vec::from_iter([0, 1, 1, 3, 4, 5].map(|number| day(number).to_string()));
    let horizon = Horizon { periods: 1, period: Period::Day };
    let layout = Layout { target: "calls", time: "when", group: None, horizon, aggregate: Aggregate::Count };
    let series = Series::new(&Frame::new().with("when", dates).unwrap(), &layout).unwrap();
    assert_eq!(series.total, [1.0, 2.0, 0.0, 1.0, 1.0, 1.0].map(Some));
}

#[test]
fn a_total_that_lacks_some_readings_is_pointed_out() {
    let series = sums((0..182).filter(|number| !(65..71).contains(number)).map(day), Period::Month);
    assert!(series.total[2] == Some(50.0) && says(&series, "missing in 1 month (first in Mar 2024)"));
}

#[test]
fn a_year_and_its_parts_make_a_date() {
    let joined = |parts: &[(Period, [&str; 2])]| {
        let (mut table, mut named) = (Frame::new().with("year", vec![2023_i64, 2024]).unwrap(), Vec::new());
        for (period, cells) in parts {
            table = table.with(&format!("{period:?}"), cells.to_vec()).unwrap();
            named.push(TimePart { column: format!("{period:?}"), period: *period });
        }
        let dates = with_whole_dates(table, "year", &named).unwrap().texts("year").unwrap();
        Vec::from_iter(dates.into_iter().map(|date| date.map_or(String::new(), |date| date[..13].to_owned())))
    };
    assert_eq!(joined(&[(Period::Month, ["Dec", "2"])]), ["2023-12-01 00", "2024-02-01 00"]);
    assert_eq!(joined(&[(Period::Quarter, ["Q4", "5"])]), ["2023-10-01 00", ""]);
    assert_eq!(joined(&[(Period::Week, ["52", "1"])]), ["2023-12-25 00", "2024-01-01 00"]);
    let to_the_hour = [(Period::Month, ["2", "2"]), (Period::Day, ["29", "29"]), (Period::Hour, ["1", "24"])];
    assert_eq!(joined(&to_the_hour), ["", "2024-02-29 23"]);
}
