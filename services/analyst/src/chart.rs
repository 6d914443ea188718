//! Chooses a chart from the shape of a result. Its title is worked out from the points, so no model writes it.

use std::collections::BTreeSet;

use assay_contracts::answer::{Chart, ChartKind, ChartPoint, ChartSeries, amount, cell_text};
use assay_contracts::wording::thousands;
use assay_sources::Rows;
use assay_table::words;
use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};

use crate::narrative::{readable, spoken};

/// A wider result lists records, and has no one message.
const MOST_COLUMNS: usize = 7;
const MOST_BARS: usize = 15;
const MOST_LINES: usize = 4;
const MOST_POINTS: usize = 1000;
const FEWEST_DOTS: usize = 8;
const PERIODS: [&str; 7] = ["year", "quarter", "month", "week", "day", "hour", "decade"];
const CODES: [&str; 7] = ["id", "code", "key", "zip", "phone", "rank", "index"];
const CALENDAR: &str = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Time,
    Label,
    Code,
    Measure,
}

/// `cited` are the columns that the narrative quotes; the first measure among them is drawn.
pub fn of(rows: &Rows, cited: &[usize]) -> Option<Chart> {
    if rows.rows.len() < 2 || rows.columns.len() > MOST_COLUMNS || rows.truncated.is_some() {
        return None;
    }
    let parts = Vec::from_iter((0..rows.columns.len()).map(|column| part(rows, column)));
    let all = |wanted| Vec::from_iter((0..parts.len()).filter(|column| parts[*column] == wanted));
    let (labels, mut measures) = (all(Part::Label), all(Part::Measure));
    // Whole numbers that lead a grouped result, such as a class or a rating, name its rows.
    let is_grouping = |first| first == 0 && rows.rows.iter().all(|row| row[0].is_i64()) && rows.rows.len() <= MOST_BARS;
    let grouping = (labels.is_empty() && measures.len() > 1 && is_grouping(measures[0])).then(|| measures.remove(0));
    let measure = *cited.iter().find(|column| measures.contains(column)).or(measures.first())?;
    let drawing = Drawing { rows, measure };

    let lines = all(Part::Time).into_iter().find_map(|time| {
        drawing
            .lines(time, None)
            .filter(|_| labels.iter().all(|label| drawing.distinct(&[*label]) == 1))
            .or_else(|| drawing.lines(time, Some(*labels.first()?)))
    });
    let singly = [labels.clone(), all(Part::Time), Vec::from_iter(grouping), all(Part::Code)].concat();
    let together = [labels, all(Part::Time)].concat();
    let namings =
        singly.into_iter().map(|column| vec![column]).chain((2..=3).contains(&together.len()).then_some(together));
    let mut bars = namings.filter(|naming| drawing.distinct(naming) == rows.rows.len());
    lines
        .or_else(|| bars.find_map(|naming| drawing.bars(&naming)))
        .or_else(|| drawing.dots(*measures.iter().find(|other| **other != measure)?))
}

fn part(rows: &Rows, column: usize) -> Part {
    let field = &rows.columns[column];
    let named = |list: &[&str]| words(&field.name).last().is_some_and(|word| list.contains(&word.as_str()));
    let is_of_period = named(&PERIODS) && !words(&field.name).iter().any(|word| word == "per" || word == "by");
    let cells = || rows.rows.iter().map(|row| &row[column]).filter(|cell| !cell.is_null());
    match field.kind.is_number() {
        true if is_of_period
            && (0..rows.rows.len()).all(|row| rows.number(row, column).is_none_or(|cell| cell.fract() == 0.0)) =>
        {
            Part::Time
        }
        true if named(&CODES) => Part::Code,
        true => Part::Measure,
        false if cells().all(|cell| moment(&cell_text(cell)).is_some()) => Part::Time,
        false => Part::Label,
    }
}

/// In days, of `2024`, `2024-03`, `2024-Q1`, a date or a timestamp.
fn moment(text: &str) -> Option<f64> {
    let (year, rest) = (text.get(..4)?.parse().ok().filter(|year| (1000..=2999).contains(year))?, &text[4..]);
    let quarter = rest.trim_start_matches(['-', ' ']).strip_prefix('Q').and_then(|quarter| quarter.parse::<u32>().ok());
    let date = match (rest.len(), quarter) {
        (_, Some(quarter @ 1..=4)) => NaiveDate::from_ymd_opt(year, quarter * 3 - 2, 1)?,
        (0, _) => NaiveDate::from_ymd_opt(year, 1, 1)?,
        (3, _) => NaiveDate::from_ymd_opt(year, rest.strip_prefix('-')?.parse().ok()?, 1)?,
        _ => text.get(..10)?.parse().ok()?,
    };
    let time = text.get(11..19).and_then(|time| time.parse::<NaiveTime>().ok()).unwrap_or_default();
    Some(f64::from(date.num_days_from_ce()) + f64::from(time.num_seconds_from_midnight()) / 86_400.0)
}

struct Drawing<'a> {
    rows: &'a Rows,
    measure: usize,
}

impl Drawing<'_> {
    fn name(&self, column: usize) -> String {
        spoken(&self.rows.columns[column].name)
    }

    fn label(&self, row: usize, columns: &[usize]) -> String {
        let text = |column: &usize| match cell_text(&self.rows.rows[row][*column]) {
            text if text.is_empty() => "(missing)".to_owned(),
            text => text.trim_end_matches("T00:00:00").trim_end_matches(" 00:00:00").to_owned(),
        };
        Vec::from_iter(columns.iter().map(text)).join(" · ")
    }

    fn distinct(&self, columns: &[usize]) -> usize {
        BTreeSet::from_iter((0..self.rows.rows.len()).map(|row| self.label(row, columns))).len()
    }

    fn value(&self, row: usize, column: usize) -> Option<f64> {
        self.rows.number(row, column).filter(|value| value.is_finite())
    }

    fn points(&self, naming: &[usize], x: impl Fn(usize) -> Option<f64>) -> Vec<(usize, ChartPoint)> {
        let point = |row| {
            Some((row, ChartPoint { label: self.label(row, naming), x: x(row)?, y: self.value(row, self.measure)? }))
        };
        (0..self.rows.rows.len()).filter_map(point).collect()
    }

    fn chart(&self, kind: ChartKind, title: String, by: &[usize], series: Vec<ChartSeries>) -> Chart {
        let (shown, all) = (series.iter().map(|series| series.points.len()).sum::<usize>(), self.rows.rows.len());
        let note = (shown < all)
            .then(|| format!("It shows {} of the {} rows.", thousands(shown as u64), thousands(all as u64)));
        let by = Vec::from_iter(by.iter().map(|column| self.name(*column))).join(" and ");
        Chart { kind, title, by, measure: self.name(self.measure), series, note }
    }

    fn lone(&self, points: impl IntoIterator<Item = (usize, ChartPoint)>) -> Vec<ChartSeries> {
        vec![ChartSeries {
            name: self.name(self.measure),
            points: points.into_iter().map(|(_, point)| point).collect(),
        }]
    }

    fn bars(&self, naming: &[usize]) -> Option<Chart> {
        let mut points = self.points(naming, |row| Some(row as f64));
        let is_ordered = |label: &str| {
            let start = label.get(..3).unwrap_or_default().to_lowercase();
            label.contains(|letter: char| letter.is_ascii_digit()) || CALENDAR.split(' ').any(|word| word == start)
        };
        let rises = points.is_sorted_by(|one, other| one.1.y <= other.1.y);
        // A result that is sorted upwards was asked for its lowest.
        let sign = if rises && !points.iter().all(|(_, point)| is_ordered(&point.label)) { -1.0 } else { 1.0 };
        if points.len() > MOST_BARS || !points.iter().all(|(_, point)| is_ordered(&point.label)) {
            points.sort_by(|one, other| (sign * other.1.y).total_cmp(&(sign * one.1.y)));
        }
        let best = points.iter().map(|(_, point)| sign * point.y).reduce(f64::max)?;
        let leaders = Vec::from_iter(points.iter().filter(|(_, point)| sign * point.y == best));
        let (end, measure) = (if sign > 0.0 { "highest" } else { "lowest" }, self.name(self.measure));
        let (value, first) = (readable(self.rows, leaders[0].0, self.measure), &leaders[0].1.label);
        let title = match leaders.len() {
            all if all == points.len() => return None,
            1 if self.rows.columns[naming[0]].kind.is_number() => {
                format!("The {end} {measure}, {value}, is at {} {first}", self.name(naming[0]))
            }
            1 => format!("{first} has the {end} {measure}, {value}"),
            tied => format!("The {end} {measure}, {value}, is shared by {tied} rows"),
        };
        Some(self.chart(ChartKind::Bars, title, naming, self.lone(points.into_iter().take(MOST_BARS))))
    }

    fn lines(&self, time: usize, split: Option<usize>) -> Option<Chart> {
        let (count, split) = (self.rows.rows.len(), Vec::from_iter(split));
        let is_one_each = self.distinct(&[&[time], &split[..]].concat()) == count;
        if !is_one_each || self.distinct(&[time]) < 3 || self.distinct(&split) > MOST_LINES || count > MOST_POINTS {
            return None;
        }
        let is_counted = self.rows.columns[time].kind.is_number();
        let when = |row: usize| {
            if is_counted { self.value(row, time) } else { moment(&cell_text(&self.rows.rows[row][time])) }
        };
        let mut points = self.points(&[time], when);
        points.sort_by(|one, other| one.1.x.total_cmp(&other.1.x));
        let mut series: Vec<ChartSeries> = Vec::new();
        for (row, point) in points {
            let name = if split.is_empty() { self.name(self.measure) } else { self.label(row, &split) };
            match series.iter_mut().find(|series| series.name == name) {
                Some(series) => series.points.push(point),
                None => series.push(ChartSeries { name, points: vec![point] }),
            }
        }
        let peak = |series: &ChartSeries| series.points.iter().map(|point| point.y).fold(f64::MIN, f64::max);
        series.sort_by(|one, other| peak(other).total_cmp(&peak(one)));
        let leader = series.first().filter(|_| series.iter().all(|series| series.points.len() > 1))?;
        let top = leader.points.iter().find(|point| point.y == peak(leader))?;
        let whose = if split.is_empty() { String::new() } else { format!("for {} ", leader.name) };
        let period = if is_counted && top.x < 1000.0 { format!("{} ", self.name(time)) } else { String::new() };
        let title =
            format!("The highest {}, {}, was {whose}in {period}{}", self.name(self.measure), amount(top.y), top.label);
        Some(self.chart(ChartKind::Lines, title, &[time], series))
    }

    fn dots(&self, across: usize) -> Option<Chart> {
        let points =
            Some(self.points(&[across], |row| self.value(row, across))).filter(|all| all.len() >= FEWEST_DOTS)?;
        let mean =
            |of: fn(&ChartPoint) -> f64| points.iter().map(|(_, point)| of(point)).sum::<f64>() / points.len() as f64;
        let (x, y) = (mean(|point| point.x), mean(|point| point.y));
        let sum =
            |of: &dyn Fn(f64, f64) -> f64| points.iter().map(|(_, point)| of(point.x - x, point.y - y)).sum::<f64>();
        let correlation =
            Some(sum(&|x, y| x * y) / (sum(&|x, _| x * x) * sum(&|_, y| y * y)).sqrt()).filter(|r| r.is_finite())?;
        let title = format!(
            "In these rows, {} and {} have a correlation of {correlation:.2}",
            self.name(self.measure),
            self.name(across)
        );
        let step = points.len().div_ceil(MOST_POINTS);
        Some(self.chart(ChartKind::Dots, title, &[across], self.lone(points.into_iter().step_by(step))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::result::rows_for_test;

    fn drawn(names: &[&str], rows: Value) -> Option<Chart> {
        of(&rows_for_test(names, rows), &[])
    }

    fn labels(chart: &Chart) -> Vec<&str> {
        chart.series[0].points.iter().map(|point| point.label.as_str()).collect()
    }

    #[test]
    fn bars_are_sorted_unless_their_labels_have_an_order() {
        let chart =
            drawn(&["shop_id", "town", "net_sales"], json!([[1, "York", 5], [2, "Leeds", 9], [3, "Hull", 7]])).unwrap();
        assert_eq!((chart.kind, chart.title.as_str()), (ChartKind::Bars, "Leeds has the highest net sales, 9"));
        assert_eq!(labels(&chart), ["Leeds", "Hull", "York"]);
        let bands = drawn(&["age", "n"], json!([["18-25", 5], ["26-40", 9], ["41+", 7]])).unwrap();
        assert_eq!(labels(&bands), ["18-25", "26-40", "41+"]);
        let many = drawn(&["town", "n"], (0..40).map(|at| json!([format!("t{at}"), at % 37])).collect()).unwrap();
        assert_eq!((labels(&many)[0], many.note.as_deref()), ("t36", Some("It shows 15 of the 40 rows.")));
    }

    #[test]
    fn time_gives_lines_and_two_measures_give_dots() {
        let months = drawn(&["month", "sales"], json!([["2024-03", 4], ["2024-01", 5], ["2024-02", 9]])).unwrap();
        assert_eq!((months.kind, labels(&months)), (ChartKind::Lines, vec!["2024-01", "2024-02", "2024-03"]));
        let split = drawn(
            &["year", "town", "n"],
            (0..6).map(|at| json!([2020 + at / 2, if at % 2 == 0 { "a" } else { "b" }, at])).collect(),
        );
        assert_eq!(split.unwrap().title, "The highest n, 5, was for b in 2022");
        let dots =
            drawn(&["height", "weight"], (0..20).map(|at| json!([f64::from(at) + 0.5, 2 * at])).collect()).unwrap();
        assert!(dots.kind == ChartKind::Dots && dots.title.ends_with("1.00"));
    }

    #[test]
    fn one_row_a_list_of_names_or_equal_values_get_no_chart() {
        assert_eq!(drawn(&["n"], json!([[3]])), None);
        assert_eq!(drawn(&["name", "id"], json!([["a", 1], ["b", 2]])), None);
        assert_eq!(drawn(&["name", "n"], json!([["a", 1], ["b", 1]])), None);
    }
}
