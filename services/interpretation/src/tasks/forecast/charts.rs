//! A forecast's charts.

use anyhow::Result;
use assay_contracts::forecasting::{Estimate, Forecast, Level, Moment, Past, Shape, Trial};
use serde_json::{Value, json};

use super::Told;
use super::facts::{change, shown, stretch};
use crate::charts::spec::{self, ACCENT, Bar, CONTEXT, INK, MUTED, Tip, WIDTH};
use crate::document::{Figure, Heading, Row, Table};
use crate::evidence::{Evidence, Origin};
use crate::format::{amount, amount_apart, capitalised, count, share};

const LEFT: usize = 52;
const RIGHT: usize = 6;
/// `forecast.csv` has the rest.
pub const MOST_ROWS: usize = 62;
const TESTS_DRAWN: usize = 5;

pub enum Chart<'a> {
    Path(&'a Past),
    Parts(&'a Forecast),
    Tests(&'a Trial),
    /// With the prefix of its facts.
    Season(String, &'a [Level]),
}

impl Told<'_> {
    /// In the order of their figures.
    pub(super) fn charts(&self) -> Vec<Chart<'_>> {
        let mut charts = Vec::from_iter(self.past().map(Chart::Path));
        charts.extend(self.forecast.filter(|forecast| !forecast.parts.is_empty()).map(Chart::Parts));
        charts.extend(self.trial().map(Chart::Tests));
        for (prefix, pattern) in self.patterns() {
            if let Shape::Season { levels, .. } = &pattern.shape {
                charts.push(Chart::Season(prefix, levels));
            }
        }
        charts
    }

    pub(super) fn figure(&self, chart: &Chart, evidence: &Evidence) -> Result<Figure> {
        let (title, key, table, spec) = match (chart, self.forecast) {
            (Chart::Path(past), Some(forecast)) => (
                if evidence.has("answer.peak") {
                    "The forecast peaks at {answer.peak} ({answer.peak.when})".to_owned()
                } else {
                    "The forecast is about {answer.first} each {answer.unit}".to_owned()
                },
                "The band is each period's 90% range.",
                periods_table(forecast),
                path(past, &forecast.ahead, &forecast.total.points),
            ),
            (Chart::Path(past), None) => {
                let rows = past.recent.iter().map(|at| Row::named(&at.moment.label).number_or(at.value, amount, ""));
                let table = Table::new([Heading::text(capitalised(&past.unit)), Heading::number("Actual")], rows);
                ("{data.target} each {answer.unit}".to_owned(), "Gaps are unknown values.", table, path(past, &[], &[]))
            }
            (Chart::Parts(forecast), _) => (
                "{answer.part.name} has the largest forecast, at {answer.part}".to_owned(),
                "Lines are 90% ranges.",
                parts_table(forecast),
                parts(forecast),
            ),
            (Chart::Tests(trial), _) => (
                "The typical miss in the latest tests, beside that of {answer.baseline}".to_owned(),
                "Root mean squared error; shorter is better.",
                tests_table(trial),
                tests(trial),
            ),
            (Chart::Season(prefix, levels), _) => {
                let rows = levels.iter().map(|level| Row::named(capitalised(&level.label)).number(level.value, amount));
                let table = Table::new([Heading::text("When"), Heading::number("Against the average")], rows);
                let title = format!("{{{prefix}.peak}} is {{{prefix}.size}} above {{{prefix}.low}}");
                (title, "Distance from the average at the time.", table, season(levels))
            }
        };
        let is_of_the_past = self.forecast.is_none() || matches!(chart, Chart::Season(..));
        let origin = if is_of_the_past { Origin::History } else { Origin::Forecast };
        Ok(Figure::new(origin, evidence.fill(&title)?, key, table, spec))
    }
}

fn estimated(name: &str, estimate: &Estimate) -> Row {
    let show = |value| amount_apart(value, estimate.range[1] - estimate.range[0]);
    Row::named(name).number(estimate.value, show).interval(estimate.range, show)
}

pub fn periods_table(forecast: &Forecast) -> Table {
    let rows = forecast
        .ahead
        .iter()
        .zip(&forecast.total.points)
        .take(MOST_ROWS)
        .map(|(moment, point)| estimated(&capitalised(&moment.label), point));
    let when = Heading::text(capitalised(&forecast.past.unit));
    Table::new([when, Heading::number("Forecast"), Heading::number("90% range")], rows)
}

pub fn parts_table(forecast: &Forecast) -> Table {
    let rows = forecast.parts.iter().map(|part| {
        let (overall, before) = (&part.outlook.overall, part.outlook.before);
        let signed = |change: f64| format!("{}{}", if change < 0.0 { "−" } else { "+" }, share(change.abs()));
        estimated(&part.name, overall)
            .number_or(before, |before| amount_apart(before, overall.range[1] - overall.range[0]), "")
            .number_or(change(before, overall.value), signed, "")
    });
    let [value, range, before, change] = ["Forecast", "90% range", "Before", "Change"].map(Heading::number);
    Table::new([Heading::text("Series"), value, range, before, change], rows)
}

pub fn tests_table(trial: &Trial) -> Table {
    let rows = trial.windows().enumerate().map(|(at, window)| {
        let held_back = if at == trial.backtests.len() { " (held back)" } else { "" };
        let result = match window.rmse - window.baseline_rmse {
            ..0.0 => "won",
            0.0 => "tied",
            _ => "lost",
        };
        Row::named(format!("{}{held_back}", stretch(&window.from, &window.to)))
            .number(window.rmse, amount)
            .number(window.baseline_rmse, amount)
            .cell(result)
            .cell(format!("{} of {}", count(window.covered), count(window.periods)))
    });
    let [ours, theirs, inside] = ["Forecast's miss", "Rule's miss", "In range"].map(Heading::number);
    Table::new([Heading::text("Periods"), ours, theirs, Heading::text("Result"), inside], rows)
}

fn parts(forecast: &Forecast) -> Value {
    let mut bars = Vec::from_iter(forecast.parts.iter().map(|part| Bar {
        label: part.name.clone(),
        value: part.outlook.overall.value,
        shown: shown(&part.outlook.overall).0,
        interval: Some(part.outlook.overall.range),
        ..Bar::default()
    }));
    bars.sort_by(|left, right| right.value.total_cmp(&left.value));
    bars[0].accent = true;
    spec::bars(&bars, None)
}

fn tests(trial: &Trial) -> Value {
    let latest = trial.windows().skip((trial.backtests.len() + 1).saturating_sub(TESTS_DRAWN));
    let bars = latest.flat_map(|window| {
        let bar = |label, value, accent| Bar { label, value, shown: amount(value), accent, ..Bar::default() };
        [
            bar(format!("Forecast from {}", window.from), window.rmse, true),
            bar("The simple rule".to_owned(), window.baseline_rmse, false),
        ]
    });
    spec::bars(&Vec::from_iter(bars), None)
}

fn label(text: &str, [x, y]: [f64; 2], align: &str, colour: &str) -> Value {
    json!({
        "data": {"values": [{"label": text}]},
        "mark": {"type": "text", "align": align, "color": colour, "fontSize": 12},
        "encoding": {"x": {"value": x}, "y": {"value": y}, "text": {"field": "label"}},
    })
}

fn upright(field: &str, values: impl Iterator<Item = f64>, from_zero: bool) -> Value {
    let format = if values.fold(0.0, |most: f64, value| most.max(value.abs())) >= 1e5 { "~s" } else { ",~f" };
    json!({"field": field, "type": "quantitative", "scale": {"zero": from_zero}, "axis": {"title": null, "format": format}})
}

/// The latest history, then the forecast in its band.
fn path(past: &Past, ahead: &[Moment], points: &[Estimate]) -> Value {
    const HEIGHT: usize = 230;
    let (now, width) = (past.recent.len() - 1, (WIDTH - LEFT - RIGHT) as f64);
    let end = (now + points.len()).max(1);
    let x = json!({"field": "at", "type": "quantitative", "axis": null, "scale": {"domain": [0, end], "nice": false}});
    let sizes = || past.recent.iter().filter_map(|at| at.value).chain(points.iter().flat_map(|point| point.range));
    let encoding = json!({"x": x, "y": upright("value", sizes(), false)});
    let history = Vec::from_iter(past.recent.iter().enumerate().map(|(at, one)| json!({"at": at, "value": one.value})));
    // The forecast starts from the last value, so that even one period has a line and a band.
    let joint = past.recent[now].value.map(|value| (now, Estimate { value, range: [value; 2] }));
    let future = Vec::from_iter(
        joint
            .into_iter()
            .chain((now + 1..).zip(points.iter().copied()))
            .map(|(at, point)| json!({"at": at, "value": point.value, "low": point.range[0], "high": point.range[1]})),
    );
    let line = |rows: &[Value], colour: &str, thickness: f64| {
        let mark = json!({"type": "line", "color": colour, "strokeWidth": thickness, "strokeJoin": "round"});
        json!({"data": {"values": rows}, "mark": mark, "encoding": encoding})
    };
    let below = HEIGHT as f64 + 14.0;
    let last = ahead.last().unwrap_or(&past.recent[now].moment);
    let mut layers = vec![
        line(&history, MUTED, 1.25),
        label(&past.recent[0].moment.label, [0.0, below], "left", MUTED),
        label(&last.label, [width, below], "right", MUTED),
        label("Actual", [0.0, -12.0], "left", MUTED),
    ];
    if !points.is_empty() {
        layers.extend([
            json!({
                "data": {"values": future},
                "mark": {"type": "area", "color": ACCENT, "opacity": 0.2},
                "encoding": {"x": x, "y": upright("low", sizes(), false), "y2": {"field": "high"}},
            }),
            json!({
                "data": {"values": [{"at": now}]},
                "mark": {"type": "rule", "color": MUTED, "strokeDash": [2, 3]},
                "encoding": {"x": x},
            }),
            line(&future, ACCENT, 2.0),
            label("Forecast", [width, -12.0], "right", ACCENT),
        ]);
    }
    let known = past.recent.iter().map(|at| match at.value {
        Some(value) => Tip::new(&at.moment.label).value("Actual", value),
        None => Tip::new(&at.moment.label).line("Unknown"),
    });
    let coming = ahead.iter().zip(points).map(|(moment, point)| {
        Tip::new(&moment.label).value("Forecast", point.value).interval("90% range", Some(point.range))
    });
    let edge = |at: f64| (at * width / end as f64).clamp(0.0, width);
    let strip = |(at, tip): (usize, Tip)| ([edge(at as f64 - 0.5), 0.0, edge(at as f64 + 0.5), HEIGHT as f64], tip);
    layers.push(spec::zones(known.chain(coming).enumerate().map(strip)));
    spec::frame(HEIGHT, [LEFT, 22, RIGHT, 24], layers)
}

/// Columns around zero, in the order of the cycle.
fn season(levels: &[Level]) -> Value {
    const HEIGHT: usize = 150;
    let top = levels.iter().map(|level| level.value).fold(f64::MIN, f64::max);
    let rows = levels.iter().enumerate().map(|(at, level)| {
        json!({"at": at, "value": level.value, "colour": if level.value == top { ACCENT } else { CONTEXT }})
    });
    let mut layers = vec![json!({
        "data": {"values": Vec::from_iter(rows)},
        "mark": {"type": "bar"},
        "encoding": {
            "x": {"field": "at", "type": "ordinal", "axis": null, "scale": {"paddingInner": 0.2, "paddingOuter": 0.1}},
            "y": upright("value", levels.iter().map(|level| level.value), true),
            "color": {"field": "colour", "type": "nominal", "scale": null},
        },
    })];
    let step = (WIDTH - LEFT - RIGHT) as f64 / levels.len() as f64;
    for (at, level) in levels.iter().enumerate().step_by(levels.len().div_ceil(12)) {
        let short = match level.label.strip_prefix("period ") {
            Some(_) => (at + 1).to_string(),
            None => level.label.chars().take_while(|letter| *letter != ':').take(3).collect(),
        };
        let mut name = label(&short, [step * (at as f64 + 0.5), HEIGHT as f64 + 12.0], "center", INK);
        name["mark"]["fontSize"] = json!(11);
        layers.push(name);
    }
    let tips =
        levels.iter().map(|level| Tip::new(&capitalised(&level.label)).value("Against the average", level.value));
    layers.push(spec::strips(tips.collect(), [(WIDTH - LEFT - RIGHT) as f64, HEIGHT as f64]));
    spec::frame(HEIGHT, [LEFT, 8, RIGHT, 22], layers)
}
