//! Horizontal bars from zero, labelled directly.

use assay_contracts::exploration::Interval;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{ACCENT, CONTEXT, INK, MUTED, PIXELS_A_LETTER, Tip, WIDTH, frame, shortened, zones};

/// From this many bars, each shares a line with its text if that leaves it this many pixels.
const MANY_BARS: usize = 7;
const SHORTEST_TRACK: usize = 110;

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
    pub(super) fn tip(&self) -> Tip {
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

/// The least and the greatest value to draw. Zero is between them.
pub(super) fn extent(bars: &[Bar], baseline: Option<&Baseline>) -> (f64, f64) {
    let ends = bars.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
    let ends = ends.chain(baseline.map(|baseline| baseline.value)).filter(|end| end.is_finite());
    let (low, high) = ends.fold((0f64, 0f64), |(low, high), end| (low.min(end), high.max(end)));
    (low, if high > low { high } else { 1.0 })
}

/// Where a row's parts go, in pixels.
struct Layout {
    row_height: usize,
    /// The ends of the bars' axis.
    track: [usize; 2],
    /// From the middle of the row.
    text_offset: i32,
    bar_offset: i32,
    /// Where the grey text ends.
    detail_end: usize,
    is_inline: bool,
}

impl Layout {
    fn of(bars: &[Bar], width: usize) -> Self {
        let widest = |text: fn(&Bar) -> &String| bars.iter().map(|bar| text(bar).width()).max().unwrap_or_default();
        let detail_end = width.saturating_sub((widest(|bar| &bar.shown) + 2) * (PIXELS_A_LETTER + 1));
        let start = (widest(|bar| &bar.label) + 2) * PIXELS_A_LETTER;
        let end = detail_end.saturating_sub((widest(|bar| &bar.detail) + 2) * PIXELS_A_LETTER);
        if bars.len() >= MANY_BARS && start + SHORTEST_TRACK <= end {
            Self { row_height: 25, track: [start, end], text_offset: 0, bar_offset: 0, detail_end, is_inline: true }
        } else {
            Self { row_height: 39, track: [0, width], text_offset: -9, bar_offset: 7, detail_end, is_inline: false }
        }
    }
}

pub fn bars(bars: &[Bar], baseline: Option<Baseline>) -> Value {
    let ((low, high), width) = (extent(bars, baseline.as_ref()), WIDTH - 2);
    let Layout { row_height, track, text_offset, bar_offset, detail_end, is_inline } = Layout::of(bars, width);

    let rows = bars.iter().enumerate().map(|(row, bar)| {
        let room = (detail_end / PIXELS_A_LETTER).saturating_sub(bar.detail.width() + 3).max(8);
        let [from, to] = bar.interval.map_or([None; 2], |interval| interval.map(Some));
        json!({
            "row": row, "label": shortened(&bar.label, if is_inline { WIDTH } else { room }), "value": bar.value,
            "shown": bar.shown, "detail": bar.detail, "from": from, "to": to,
            "colour": if bar.accent { ACCENT } else { CONTEXT },
        })
    });
    let scale = json!({"domain": [low, high], "range": track, "nice": false});
    let x = |field: &str| json!({"field": field, "type": "quantitative", "axis": null, "scale": scale});
    let y = json!({"field": "row", "type": "ordinal", "axis": null, "scale": {"paddingInner": 0, "paddingOuter": 0}});
    let text = |field: &str, at: usize, align: &str, colour: &str, weight: &str| {
        json!({
            "mark": {"type": "text", "align": align, "dy": text_offset, "color": colour, "fontWeight": weight},
            "encoding": {"x": {"value": at}, "y": y, "text": {"field": field}},
        })
    };
    let mut layers = vec![
        json!({
            "mark": {"type": "bar", "size": 11, "yOffset": bar_offset},
            "encoding": {"x": x("value"), "y": y, "color": {"field": "colour", "type": "nominal", "scale": null}},
        }),
        json!({
            "mark": {"type": "rule", "yOffset": bar_offset, "color": INK, "strokeWidth": 1.25},
            "encoding": {"x": x("from"), "x2": {"field": "to"}, "y": y},
        }),
        text("label", 0, "left", INK, "normal"),
        text("detail", detail_end, "right", MUTED, "normal"),
        text("shown", width, "right", INK, "bold"),
    ];
    let height = bars.len() * row_height;
    if let Some(Baseline { value, label }) = &baseline {
        let at = json!({"datum": value, "type": "quantitative"});
        layers.push(json!({
            "mark": {"type": "tick", "yOffset": bar_offset, "size": 15, "thickness": 1.5, "color": INK, "opacity": 1},
            "encoding": {"x": at, "y": y},
        }));
        let place = track[0] as f64 + (track[1] - track[0]) as f64 * (value - low) / (high - low);
        let (align, dx, label) = if place < width as f64 / 2.0 {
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
    let edge = |row: usize| (row * row_height) as f64;
    let zone = |(row, bar): (usize, &Bar)| ([0.0, edge(row), width as f64, edge(row + 1)], bar.tip());
    layers.push(zones(bars.iter().enumerate().map(zone)));
    let mut spec = frame(height, [1, 0, 1, if baseline.is_some() { 18 } else { 0 }], layers);
    spec["data"] = json!({"values": Vec::from_iter(rows)});
    spec
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_bars_share_lines_with_short_labels_and_always_start_at_zero() {
        let drawn = |label: &str| {
            let bar =
                |at| Bar { label: label.into(), value: 90.0 + f64::from(at), shown: "95".into(), ..Bar::default() };
            bars(&Vec::from_iter((0..10).map(bar)), None)
        };
        let (short, long) = (drawn("North"), drawn("A label that leaves no room for a bar"));
        assert!(short["height"].as_u64() < long["height"].as_u64());
        for spec in [short, long] {
            assert_eq!(spec["layer"][0]["encoding"]["x"]["scale"]["domain"], json!([0.0, 99.0]));
        }
    }
}
