//! An answer's chart, as shapes whose places are percentages: it fits any width, and needs no script or inline style.

use askama::Template;
use askama::filters::HtmlSafe;
use assay_contracts::answer::{Chart, ChartKind, ChartPoint, amount};

use super::words::clipped;

const TICKS: f64 = 4.0;
const LONGEST_LABEL: usize = 60;
const LONGEST_NAME: usize = 10;
/// With more points than this, a line has no marks.
const MOST_MARKS: usize = 40;
/// The least distance between two lines' names, as a percentage of the height.
const NAME_GAP: f64 = 7.0;

#[derive(Template)]
#[template(path = "web/figure.html")]
pub struct Figure {
    title: String,
    caption: String,
    bars: Vec<Bar>,
    plot: Option<Plot>,
}

impl HtmlSafe for Figure {}

struct Bar {
    label: String,
    value: String,
    start: f64,
    length: f64,
    is_leader: bool,
}

struct Plot {
    /// Each a place and its words.
    heights: Vec<(f64, String)>,
    positions: Vec<(f64, String, &'static str)>,
    lines: Vec<Line>,
    has_names: bool,
}

struct Line {
    name: String,
    name_at: f64,
    /// Empty for dots alone.
    path: String,
    marks: Vec<(f64, f64, String)>,
}

/// From one round number to another.
struct Scale {
    least: f64,
    step: f64,
    steps: usize,
}

impl Scale {
    fn over(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (least, greatest) = bounds(values);
        let rough = if greatest > least { (greatest - least) / TICKS } else { least.abs().max(1.0) };
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|times| unit * times >= rough).unwrap_or(10.0);
        let least = (least / step).floor() * step;
        Self { least, step, steps: (((greatest - least) / step).ceil() as usize).clamp(1, 10) }
    }

    fn place(&self, value: f64) -> f64 {
        percent(value - self.least, self.step * self.steps as f64)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let values = (0..=self.steps).map(|at| self.least + self.step * at as f64);
        values.map(|value| (self.place(value), self.words(value)))
    }

    /// Short, but with as many digits as tell one tick from the next.
    fn words(&self, value: f64) -> String {
        let units = [(1e9, "B"), (1e6, "M"), (1e3, "k")];
        let is_apt =
            |size: f64| self.step >= size / 10.0 && (self.least.abs() + self.step * self.steps as f64) >= size.max(1e4);
        let (size, unit) = units.into_iter().find(|(size, _)| is_apt(*size)).unwrap_or((1.0, ""));
        let places = (-(self.step / size).log10().floor()).clamp(0.0, 12.0) as usize;
        if value.abs() < self.step / 1e6 { "0".to_owned() } else { format!("{:.places$}{unit}", value / size) }
    }
}

fn bounds(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max))
}

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 10_000.0).round() / 100.0 } else { 0.0 }
}

impl Figure {
    pub fn of(chart: &Chart) -> Self {
        let points = Vec::from_iter(chart.series.iter().flat_map(|series| &series.points));
        let joint = if chart.kind == ChartKind::Dots { "against" } else { "by" };
        let caption = format!("{} {joint} {}. {}", chart.measure, chart.by, chart.note.as_deref().unwrap_or_default());
        let (bars, plot) = match chart.kind {
            ChartKind::Bars => (bars(&points, &chart.title), None),
            ChartKind::Lines | ChartKind::Dots => (Vec::new(), Some(plot(chart, &points))),
        };
        Self { title: chart.title.clone(), caption: super::words::capital(caption.trim_end()), bars, plot }
    }
}

/// The bar that the title speaks of has the accent.
fn bars(points: &[&ChartPoint], title: &str) -> Vec<Bar> {
    let (least, greatest) = bounds(points.iter().map(|point| point.y));
    let (start, span) = (least.min(0.0), greatest.max(0.0) - least.min(0.0));
    let leading = if title.contains(" lowest ") && !title.contains(" highest ") { least } else { greatest };
    let bar = |point: &&ChartPoint| Bar {
        label: clipped(&point.label, LONGEST_LABEL),
        value: amount(point.y),
        start: percent(point.y.min(0.0) - start, span),
        length: percent(point.y.abs(), span),
        is_leader: point.y == leading,
    };
    points.iter().map(bar).collect()
}

fn plot(chart: &Chart, points: &[&ChartPoint]) -> Plot {
    let (is_dots, xs, ys) =
        (chart.kind == ChartKind::Dots, points.iter().map(|point| point.x), points.iter().map(|point| point.y));
    let ((first, last), (least, greatest)) = (bounds(xs.clone()), bounds(ys.clone()));
    // Zero is shown unless that would flatten the line.
    let zero = (!is_dots && least > 0.0 && least < greatest / 2.0).then_some(0.0);
    let (up, along) = (Scale::over(ys.chain(zero)), Scale::over(xs));
    let across = |x: f64| if is_dots { along.place(x) } else { percent(x - first, last - first) };
    let down = |y: f64| percent(100.0 - up.place(y), 100.0);

    let positions = if is_dots {
        along.ticks().map(|(place, words)| (place, words, "middle")).collect()
    } else {
        let nearest = |x: f64| points.iter().min_by(|one, other| (one.x - x).abs().total_cmp(&(other.x - x).abs()));
        let ends = [(first, "start"), ((first + last) / 2.0, "middle"), (last, "end")];
        let labelled = ends
            .into_iter()
            .filter_map(|(x, side)| nearest(x).map(|point| (across(point.x), point.label.clone(), side)));
        labelled
            .filter(|(place, label, side)| *side != "middle" || (40.0..=60.0).contains(place) && label.len() <= 10)
            .collect()
    };
    let mut lines = Vec::from_iter(chart.series.iter().map(|series| {
        let places = series.points.iter().map(|point| format!("{},{}", across(point.x), down(point.y)));
        let marked = series.points.iter().filter(|_| is_dots || series.points.len() <= MOST_MARKS);
        Line {
            name: clipped(&series.name, LONGEST_NAME),
            name_at: series.points.last().map_or(0.0, |point| down(point.y)),
            path: if is_dots { String::new() } else { Vec::from_iter(places).join(" ") },
            marks: marked
                .map(|point| (across(point.x), down(point.y), format!("{}: {}", point.label, amount(point.y))))
                .collect(),
        }
    }));
    let mut from_the_top = Vec::from_iter(lines.iter_mut().map(|line| &mut line.name_at));
    from_the_top.sort_by(|one, other| one.total_cmp(other));
    let mut free = f64::MIN;
    for place in from_the_top {
        *place = place.max(free);
        free = *place + NAME_GAP;
    }
    let heights = up.ticks().map(|(place, words)| (percent(100.0 - place, 100.0), words)).collect();
    Plot { heights, positions, has_names: lines.len() > 1, lines }
}

#[cfg(test)]
mod tests {
    use assay_contracts::answer::ChartSeries;

    use super::*;

    #[test]
    fn ticks_are_round_and_differ() {
        let words = |values: [f64; 2]| Vec::from_iter(Scale::over(values.into_iter()).ticks().map(|(_, words)| words));
        assert_eq!(words([0.0, 37_000.0]), ["0", "10k", "20k", "30k", "40k"]);
        assert_eq!(words([-0.13, 0.21]), ["-0.2", "-0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(words([2021.0, 2024.0]), ["2021", "2022", "2023", "2024"]);
    }

    #[test]
    fn bars_start_at_zero_and_labels_stay_text() {
        let points =
            [("<script>", 30.0), ("b", -10.0)].map(|(label, y)| ChartPoint { label: label.to_owned(), x: 0.0, y });
        let series = vec![ChartSeries { name: String::new(), points: points.into() }];
        let (title, by, measure) = Default::default();
        let figure = Figure::of(&Chart { kind: ChartKind::Bars, title, by, measure, series, note: None });
        assert_eq!(Vec::from_iter(figure.bars.iter().map(|bar| (bar.start, bar.length))), [(25.0, 75.0), (0.0, 25.0)]);
        assert!(!figure.render().unwrap().contains("<script"));
    }
}
