//! The marks that a reader can point at. Each becomes a link to the chart's evidence, and carries its own exact values.

use assay_contracts::exploration::Interval;
use serde_json::{Value, json};

use super::shortened;
use crate::format::{count, exact};

const LONGEST_LINE: usize = 120;

/// What one mark says of itself.
#[derive(Clone, Default)]
pub struct Tip {
    lines: Vec<String>,
}

impl Tip {
    pub fn new(label: &str) -> Self {
        Self::default().line(label)
    }

    pub fn line(mut self, text: &str) -> Self {
        self.lines.extend((!text.is_empty()).then(|| shortened(text, LONGEST_LINE)));
        self
    }

    pub fn value(self, name: &str, value: f64) -> Self {
        self.line(&format!("{name}: {}", exact(&[value])))
    }

    pub fn interval(self, name: &str, ends: Option<Interval>) -> Self {
        self.line(&ends.map(|ends| format!("{name}: {}", exact(&ends))).unwrap_or_default())
    }

    pub fn rows(self, rows: Option<u64>) -> Self {
        self.line(&rows.map(|rows| format!("Rows: {}", count(rows))).unwrap_or_default())
    }

    pub fn text(&self) -> String {
        self.lines.join("\n")
    }
}

/// A layer of unpainted rectangles, each given by its left, top, right and bottom in pixels.
pub fn zones(zones: impl IntoIterator<Item = ([f64; 4], Tip)>) -> Value {
    let rows = zones.into_iter().map(|([left, top, right, bottom], tip)| {
        json!({"left": left, "top": top, "right": right, "bottom": bottom, "tip": tip.text()})
    });
    let [x, y, x2, y2] = ["left", "top", "right", "bottom"].map(|edge| json!({"expr": format!("datum.{edge}")}));
    json!({
        "data": {"values": Vec::from_iter(rows)},
        "mark": {"type": "rect", "aria": true, "fill": "transparent", "x": x, "y": y, "x2": x2, "y2": y2},
        "encoding": {"description": {"field": "tip"}, "tooltip": {"field": "tip"}},
    })
}

/// Equal upright strips that fill a plot of this width and height.
pub fn strips(tips: Vec<Tip>, [width, height]: [f64; 2]) -> Value {
    let step = width / tips.len() as f64;
    zones(tips.into_iter().enumerate().map(|(at, tip)| ([step * at as f64, 0.0, step * (at + 1) as f64, height], tip)))
}
