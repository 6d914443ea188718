//! Vega-Lite specs. Users' text enters them only as data values, never as a field name or an expression.
//!
//! Every size is fixed and narrow enough for a phone, so a drawing does not depend on the fonts in the sandbox.

mod bars;
pub mod canvas;
mod marks;
mod timeline;

use assay_contracts::exploration::Bucket;
use serde_json::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use bars::{Bar, Baseline, bars};
pub use marks::{Tip, strips, zones};
pub use timeline::{FEWEST_POINTS, timeline};

/// `report.css` swaps each of these for its dark-mode twin.
pub const INK: &str = "#1b1f24";
pub const MUTED: &str = "#59636e";
pub const CONTEXT: &str = "#848f9b";
const GRID: &str = "#dde2e7";
pub const ACCENT: &str = "#1a5fb4";

pub const WIDTH: usize = 360;
/// Generous, since the reader's font is unknown.
pub const PIXELS_A_LETTER: usize = 7;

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
