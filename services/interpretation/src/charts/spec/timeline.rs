//! Values in the order of time, as a line on an axis that includes zero.

use serde_json::Value;

use super::canvas::{Canvas, RIGHT, Tone};
use super::{Bar, Baseline};

const HEIGHT: usize = 196;
/// Where the highest and the lowest value are drawn.
const PLOT: [f64; 2] = [24.0, 152.0];
const LEFT: f64 = 14.0;
/// Fewer values than this make no line worth drawing.
pub const FEWEST_POINTS: usize = 4;

pub fn timeline(points: &[Bar], baseline: Option<Baseline>) -> Value {
    let (low, high) = super::bars::extent(points, baseline.as_ref());
    let y = |value: f64| PLOT[1] - (PLOT[1] - PLOT[0]) * (value - low) / (high - low);
    let step = (RIGHT - LEFT) / points.len() as f64;
    let x = |at: usize| LEFT + step * (at as f64 + 0.5);
    let mut canvas = Canvas::new(HEIGHT - if baseline.is_some() { 0 } else { 18 });

    canvas.line(&[[LEFT, y(0.0)], [RIGHT, y(0.0)]], Tone::Grid, false);
    canvas.text("0", [0.0, y(0.0)], "left", Tone::Muted, LEFT);
    if let Some(Baseline { value, label }) = &baseline {
        let foot = HEIGHT as f64 - 8.0;
        canvas.line(&[[LEFT, y(*value)], [RIGHT, y(*value)]], Tone::Muted, true);
        canvas.line(&[[LEFT, foot], [LEFT + 18.0, foot]], Tone::Muted, true);
        canvas.text(label, [LEFT + 24.0, foot], "left", Tone::Muted, RIGHT - 40.0);
    }
    for (at, point) in points.iter().enumerate() {
        point.interval.iter().for_each(|ends| canvas.line(&ends.map(|end| [x(at), y(end)]), Tone::Ink, false));
        canvas.zone([x(at) - step / 2.0, 0.0, x(at) + step / 2.0, PLOT[1] + 4.0], point.tip());
    }
    let places = Vec::from_iter(points.iter().enumerate().map(|(at, point)| [x(at), y(point.value)]));
    canvas.line(&places, Tone::Accent, false);
    canvas.dots(&places, 30);

    let by_value = |left: &usize, right: &usize| points[*left].value.total_cmp(&points[*right].value);
    for at in [(0..points.len()).max_by(by_value), (0..points.len()).min_by(by_value)].into_iter().flatten() {
        let top = points[at].interval.map_or(points[at].value, |[_, top]| top.max(points[at].value));
        let place = [x(at).clamp(30.0, RIGHT - 26.0), y(top) - 11.0];
        canvas.text(&points[at].shown, place, "center", Tone::Accent, RIGHT / 4.0);
    }
    if let [first, .., last] = points {
        let (foot, room) = (PLOT[1] + 16.0, (RIGHT - LEFT) / 2.0 - 4.0);
        // Of a range, only its outer end.
        let start = first.label.split(" to ").next().unwrap_or_default();
        let end = last.label.rsplit(" to ").next().unwrap_or_default();
        canvas.text(start, [LEFT, foot], "left", Tone::Muted, room);
        canvas.text(end, [RIGHT, foot], "right", Tone::Muted, room);
        let middle = points.len() / 2;
        if [first, &points[middle], last].iter().all(|point| point.label.len() <= 14) {
            canvas.text(&points[middle].label, [x(middle), foot], "center", Tone::Muted, room);
        }
    }
    canvas.spec()
}
