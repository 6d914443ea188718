//! A chart that is laid out here, in pixels from the top left, for labels that sit beside their marks.

use serde_json::{Value, json};

use super::{ACCENT, GRID, INK, MUTED, Tip, WIDTH, frame, shortened, zones};

/// The right edge.
pub const RIGHT: f64 = WIDTH as f64;
const PIXELS_A_LETTER: f64 = 6.3;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Ink,
    Muted,
    Grid,
    Accent,
}

impl Tone {
    fn colour(self) -> &'static str {
        match self {
            Self::Ink => INK,
            Self::Muted => MUTED,
            Self::Grid => GRID,
            Self::Accent => ACCENT,
        }
    }
}

pub struct Canvas {
    height: usize,
    layers: Vec<Value>,
    zones: Vec<([f64; 4], Tip)>,
}

impl Canvas {
    pub fn new(height: usize) -> Self {
        Self { height, layers: Vec::new(), zones: Vec::new() }
    }

    fn add(&mut self, mark: Value, points: &[[f64; 2]], label: Option<String>) {
        let axis = |field: &str, domain: [usize; 2]| json!({"field": field, "type": "quantitative", "axis": null, "scale": {"domain": domain, "nice": false}});
        let mut encoding = json!({"x": axis("x", [0, WIDTH]), "y": axis("y", [self.height, 0])});
        if label.is_some() {
            encoding["text"] = json!({"field": "label"});
        }
        let values = Vec::from_iter(points.iter().map(|[x, y]| json!({"x": x, "y": y, "label": label})));
        self.layers.push(json!({"data": {"values": values}, "mark": mark, "encoding": encoding}));
    }

    pub fn line(&mut self, points: &[[f64; 2]], tone: Tone, dashed: bool) {
        let (width, dash) = (if tone == Tone::Accent { 2.25 } else { 1.25 }, if dashed { [4, 3] } else { [1, 0] });
        self.add(
            json!({"type": "line", "color": tone.colour(), "strokeWidth": width, "strokeDash": dash}),
            points,
            None,
        );
    }

    pub fn dots(&mut self, points: &[[f64; 2]], size: usize) {
        self.add(json!({"type": "circle", "color": ACCENT, "size": size, "opacity": 1}), points, None);
    }

    /// `align` is "left", "center" or "right". The text is cut to `room` pixels, and is bold unless it is muted.
    pub fn text(&mut self, text: &str, at: [f64; 2], align: &str, tone: Tone, room: f64) {
        let weight = if tone == Tone::Muted { "normal" } else { "bold" };
        let mark =
            json!({"type": "text", "align": align, "color": tone.colour(), "fontSize": 12, "fontWeight": weight});
        self.add(mark, &[at], Some(shortened(text, (room / PIXELS_A_LETTER) as usize)));
    }

    /// An area to point at, by its left, top, right and bottom.
    pub fn zone(&mut self, edges: [f64; 4], tip: Tip) {
        self.zones.push((edges, tip));
    }

    pub fn spec(mut self) -> Value {
        self.layers.push(zones(self.zones));
        frame(self.height, [0; 4], self.layers)
    }
}
