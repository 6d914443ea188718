//! Vega-Lite specs. Users' text enters them only as data values, never as a field name or an expression.
//!
//! Every size is fixed and narrow enough for a phone, so a drawing does not depend on the fonts in the sandbox.

pub mod canvas;
mod marks;
mod timeline;

use assay_contracts::exploration::{Bucket, Interval};
use serde_json::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use marks::{Tip, strips, zones};
pub use timeline::{FEWEST_POINTS, timeline};

/// `report.css` swaps each of these for its dark-mode twin.
pub const INK: &str = "#1b1f24";
pub const MUTED: &str = "#59636e";
pub const CONTEXT: &str = "#848f9b";
const GRID: &str = "#dde2e7";
pub const ACCENT: &str = "#1a5fb4";

pub const WIDTH: usize = 360;
const ROW_HEIGHT: usize = 39;
/// Generous, since the reader's font is unknown.
pub const PIXELS_A_LETTER: usize = 7;

#[derive(Default)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// The value as the reader sees it.
    pub shown: String,
    /// Grey text before it, such as the counts.
    pub detail: String,
    pub interval: Option<Interval>,
    pub accent: bool,
    /// The rows that it rests on.
    pub rows: Option<u64>,
    /// What `shown` was rounded from, if that is not `value`.
    pub exact: Option<f64>,
}

impl Bar {
    fn tip(&self) -> Tip {
        let shown =
            if self.detail.is_empty() { self.shown.clone() } else { format!("{} ({})", self.shown, self.detail) };
        let tip = Tip::new(&self.label).line(&shown).value("Exactly", self.exact.unwrap_or(self.value));
        tip.interval("Interval", self.interval).rows(self.rows)
    }
}

pub struct Baseline {
    pub value: f64,
    pub label: String,
}

pub fn frame(height: usize, [left, top, right, bottom]: [usize; 4], layers: Vec<Value>) -> Value {
    let axis = json!({
        "labelColor": MUTED, "titleColor": MUTED, "labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal",
        "gridColor": GRID, "domain": false, "ticks": false, "labelPadding": 6, "tickCount": 4, "labelFlush": true,
    });
    json!({
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "width": WIDTH - left - right,
        "height": height,
        "autosize": "none",
        "padding": {"left": left, "top": top, "right": right, "bottom": bottom},
        "background": null,
        "config": {"aria": false, "view": {"stroke": null}, "text": {"fontSize": 13, "color": INK}, "axis": axis},
        "layer": layers,
    })
}

/// On one line, and no wider than `letters` Latin letters.
pub fn shortened(label: &str, letters: usize) -> String {
    let clean = label
        .chars()
        .map(|letter| if letter.is_control() || letter > '\u{fffd}' && letter <= '\u{ffff}' { ' ' } else { letter });
    if label.width() <= letters {
        return clean.collect();
    }
    let mut used = 1;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(1);
        used <= letters
    };
    clean.take_while(fits).chain(['…']).collect()
}

/// The least and the greatest value to draw. Zero is between them.
fn extent(bars: &[Bar], baseline: Option<&Baseline>) -> (f64, f64) {
    let ends = bars.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
    let ends = ends.chain(baseline.map(|baseline| baseline.value)).filter(|end| end.is_finite());
    let (low, high) = ends.fold((0f64, 0f64), |(low, high), end| (low.min(end), high.max(end)));
    (low, if high > low { high } else { 1.0 })
}

/// Horizontal bars from zero, each under a line that holds its label and value.
pub fn bars(bars: &[Bar], baseline: Option<Baseline>) -> Value {
    let (low, high) = extent(bars, baseline.as_ref());
    let value_letters = bars.iter().map(|bar| bar.shown.width()).max().unwrap_or_default() + 2;

    let rows = bars.iter().enumerate().map(|(row, bar)| {
        let room = (WIDTH / PIXELS_A_LETTER).saturating_sub(value_letters + bar.detail.width() + 2);
        let [from, to] = bar.interval.map_or([None; 2], |interval| interval.map(Some));
        json!({
            "row": row, "label": shortened(&bar.label, room.max(8)), "value": bar.value, "shown": bar.shown,
            "detail": bar.detail, "from": from, "to": to, "colour": if bar.accent { ACCENT } else { CONTEXT },
        })
    });
    let x = |field: &str| {
        json!({"field": field, "type": "quantitative", "axis": null, "scale": {"domain": [low,
    high], "nice": false}})
    };
    let y = json!({"field": "row", "type": "ordinal", "axis": null});
    let text = |field: &str, at: usize, align: &str, colour: &str, weight: &str| {
        json!({
            "mark": {"type": "text", "align": align, "dy": -9, "color": colour, "fontWeight": weight},
            "encoding": {"x": {"value": at}, "y": y, "text": {"field": field}},
        })
    };
    let width = WIDTH - 2;
    let mut layers = vec![
        json!({
            "mark": {"type": "bar", "size": 11, "yOffset": 7},
            "encoding": {"x": x("value"), "y": y, "color": {"field": "colour", "type": "nominal", "scale": null}},
        }),
        json!({
            "mark": {"type": "rule", "yOffset": 7, "color": INK, "strokeWidth": 1.25},
            "encoding": {"x": x("from"), "x2": {"field": "to"}, "y": y},
        }),
        text("label", 0, "left", INK, "normal"),
        text("detail", width.saturating_sub(value_letters * (PIXELS_A_LETTER + 1)), "right", MUTED, "normal"),
        text("shown", width, "right", INK, "bold"),
    ];
    let height = bars.len() * ROW_HEIGHT;
    if let Some(Baseline { value, label }) = &baseline {
        let at = json!({"datum": value, "type": "quantitative"});
        layers.push(json!({
            "mark": {"type": "tick", "yOffset": 8, "size": 15, "thickness": 2, "color": INK, "opacity": 1},
            "encoding": {"x": at, "y": y},
        }));
        let (align, dx, label) = if (value - low) / (high - low) < 0.5 {
            ("left", -3, format!("↑ {label}"))
        } else {
            ("right", 3, format!("{label} ↑"))
        };
        layers.push(json!({
            "data": {"values": [{"label": label}]},
            "mark": {"type": "text", "align": align, "dx": dx, "color": MUTED, "fontSize": 12},
            "encoding": {"x": at, "y": {"value": height + 8}, "text": {"field": "label"}},
        }));
    }
    let edge = |row: usize| (row * ROW_HEIGHT) as f64;
    layers.push(zones(
        bars.iter().enumerate().map(|(row, bar)| ([0.0, edge(row), width as f64, edge(row + 1)], bar.tip())),
    ));
    let mut spec = frame(height, [1, 0, 1, if baseline.is_some() { 18 } else { 0 }], layers);
    spec["data"] = json!({"values": Vec::from_iter(rows)});
    spec
}

/// Counts in bins that are in order; only the outer bins' far ends are labelled.
pub fn histogram(buckets: &[&Bucket]) -> Value {
    const HEIGHT: usize = 140;
    const LEFT: usize = 52;
    let bins = buckets.iter().enumerate().map(|(bin, bucket)| json!({"bin": bin, "rows": bucket.rows}));
    let end = |bucket: Option<&&Bucket>, at: usize, align: &str| {
        let label = bucket.map_or("", |bucket| &bucket.label);
        json!({
            "data": {"values": [{"label": shortened(label, 22)}]},
            "mark": {"type": "text", "align": align, "color": MUTED, "fontSize": 12},
            "encoding": {"x": {"value": at}, "y": {"value": HEIGHT + 12}, "text": {"field": "label"}},
        })
    };
    let columns = json!({
        "data": {"values": Vec::from_iter(bins)},
        "mark": {"type": "bar", "color": ACCENT},
        "encoding": {
            "x": {"field": "bin", "type": "ordinal", "axis": null, "scale": {"paddingInner": 0.06, "paddingOuter": 0}},
            "y": {"field": "rows", "type": "quantitative", "axis": {"title": null, "format": ",d", "tickMinStep": 1}},
        },
    });
    let (width, tips) =
        (WIDTH - LEFT - 1, buckets.iter().map(|bucket| Tip::new(&bucket.label).rows(Some(bucket.rows))));
    let marks = strips(tips.collect(), [width as f64, HEIGHT as f64]);
    frame(
        HEIGHT,
        [LEFT, 8, 1, 22],
        vec![columns, end(buckets.first(), 0, "left"), end(buckets.last(), width, "right"), marks],
    )
}

/// The first line and the rest, broken at a space or an underscore where one is near.
pub fn two_lines(label: &str, letters: usize) -> [String; 2] {
    let breaks = label.match_indices([' ', '_']).map(|(at, _)| at).filter(|at| label[..*at].width() <= letters);
    match breaks.max().filter(|_| label.width() > letters) {
        Some(at) => [shortened(&label[..at], letters), shortened(&label[at + 1..], letters)],
        None => [String::new(), shortened(label, letters)],
    }
}

/// Estimates against actual values on equal scales, with the line where they agree.
pub fn scatter(points: &[[f64; 2]]) -> Value {
    let values = points.iter().flatten().copied().filter(|value| value.is_finite());
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let format = if low.abs().max(high.abs()) >= 1e6 { "~s" } else { ",~f" };
    let axis = |field: &str, mut axis: Value| {
        axis["format"] = json!(format);
        json!({"field": field, "type": "quantitative", "scale": {"domain": [low, high], "zero": false,
        "nice": true}, "axis": axis})
    };
    let upright = json!({"title": "Actual", "titleAngle": 0, "titleAlign": "right", "titleX": -6, "titleY": -12});
    let encoding =
        json!({"x": axis("estimate", json!({"title": "The model's estimate"})), "y": axis("actual", upright)});
    let rows = |points: &[[f64; 2]]| {
        let row = |&[estimate, actual]: &[f64; 2]| {
            let tip = Tip::new("A held-back row").value("Estimate", estimate).value("Actual", actual);
            json!({"estimate": estimate, "actual": actual, "tip": tip.text()})
        };
        // In order, so that the arrow keys go from left to right.
        let mut points = points.to_vec();
        points.sort_by(|left, right| left[0].total_cmp(&right[0]));
        Vec::from_iter(points.iter().map(row))
    };
    let mut described = encoding.clone();
    (described["description"], described["tooltip"]) = (json!({"field": "tip"}), json!({"field": "tip"}));
    let layers = vec![
        json!({
            "data": {"values": rows(&[[low, low], [high, high]])},
            "mark": {"type": "line", "color": MUTED, "strokeWidth": 1, "strokeDash": [4, 3]},
            "encoding": encoding,
        }),
        json!({
            "data": {"values": rows(points)},
            "mark": {"type": "circle", "color": ACCENT, "size": 20, "opacity": 0.5, "aria": true},
            "encoding": described,
        }),
    ];
    frame(260, [58, 26, 8, 42], layers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_cut_by_its_width_on_screen() {
        assert_eq!(shortened("short", 8), "short");
        assert_eq!(shortened("a rather long label", 8), "a rathe…");
        assert_eq!(shortened("一个很长的标签", 8), "一个很…");
        assert_eq!(shortened("a\u{0}b\nc", 8), "a b c");
    }

    #[test]
    fn a_long_heading_takes_two_lines() {
        assert_eq!(two_lines("Shoe size (adult)", 10), ["Shoe size", "(adult)"]);
        assert_eq!(two_lines("Age", 10), ["", "Age"]);
    }
}
