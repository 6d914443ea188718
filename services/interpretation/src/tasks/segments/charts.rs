//! Profiles against the average: all segments at a glance, and each in full.

use anyhow::Result;
use assay_contracts::segmentation::{Segment, Trait};
use serde_json::{Value, json};

use super::facts::{subject, values};
use super::{NOTABLE, Portraits, ranked};
use crate::charts::spec::{
    self, ACCENT, Bar, Baseline, CONTEXT, INK, MUTED, PIXELS_A_LETTER, Tip, WIDTH, frame, shortened, two_lines, zones,
};
use crate::document::{Figure, Heading, Row, Table, Text};
use crate::evidence::{Evidence, Origin};
use crate::format::{capitalised, share};

const MOST_COLUMNS: usize = 3;
const MOST_TRAITS: usize = 6;
const HEADER: usize = 36;
const ROW_HEIGHT: usize = 62;

/// The column is named above it, so a category needs only its value.
fn cell(one: &Trait) -> String {
    let [own, _] = values(one);
    one.category.as_ref().map_or_else(|| own.text.clone(), |category| format!("{} {category}", own.text))
}

fn table_cell(one: &Trait) -> Text {
    let [own, _] = values(one);
    Text::number(own.numbers[0], |_| own.text.clone()).and(one.category.as_ref().map(Text::name).unwrap_or_default())
}

impl Portraits<'_> {
    /// A row for each segment and a column for each main trait. Marks are placed in pixels.
    pub(super) fn overview(&self, evidence: &Evidence) -> Result<Figure> {
        let columns = Vec::from_iter(self.telling_columns().into_iter().take(MOST_COLUMNS));
        let width = (WIDTH - 2) / columns.len().max(1);
        let (middle, letters) = (|at: usize| at * width + width / 2, width / PIXELS_A_LETTER);
        let shown =
            self.found.segments.iter().flat_map(|segment| &segment.traits).filter(|one| columns.contains(&&one.column));
        let reach = (width as f64 / 2.0 - 6.0) / shown.map(|one| one.distance.abs()).fold(1.0, f64::max);

        let header = |(at, name): (usize, &&String)| {
            let lines = two_lines(name, letters - 1).into_iter().zip([7, 21]);
            lines.map(move |(text, y)| json!({"x": middle(at), "y": y, "text": text}))
        };
        let (mut notes, mut names, mut sizes) =
            (Vec::from_iter(columns.iter().enumerate().flat_map(header)), Vec::new(), Vec::new());
        let (mut bars, mut lines, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        for (segment, number) in self.numbered() {
            let (top, size) = (HEADER + (number - 1) * ROW_HEIGHT, share(segment.rows as f64 / self.rows() as f64));
            let name = format!("{number}. {}", capitalised(&segment.name));
            names.push(json!({"x": 0, "y": top + 8, "text": shortened(&name, WIDTH / PIXELS_A_LETTER - 3)}));
            sizes.push(json!({"x": WIDTH - 2, "y": top + 8, "text": size}));
            let mut line = Row::named(&name).rows(segment.rows);
            for (at, column) in columns.iter().enumerate() {
                let one = segment.traits.iter().find(|one| one.column == **column && one.value.is_some());
                line = line.cell(one.map_or("–".into(), table_cell));
                let Some(one) = one else { continue };
                let tip = Tip::new(&name).line(&subject(one)).value("This segment", one.value.unwrap_or_default());
                let edges = [at * width, top + 16, (at + 1) * width, top + 52].map(|edge| edge as f64);
                marks.push((edges, tip.value("All", one.overall).rows(Some(segment.rows))));
                let colour = if one.distance.abs() >= NOTABLE { ACCENT } else { CONTEXT };
                bars.push(json!({"x": middle(at), "end": middle(at) as f64 + one.distance * reach, "y": top + 26, "colour": colour}));
                notes.push(json!({"x": middle(at), "y": top + 43, "text": shortened(&cell(one), letters)}));
            }
            lines.push(line);
        }
        let at = |field: &str| json!({"field": field, "type": "quantitative", "scale": null, "axis": null});
        let text = |rows: Vec<Value>, mark: Value| json!({"data": {"values": rows}, "mark": mark, "encoding": {"x": at("x"), "y": at("y"), "text": {"field": "text"}}});
        let colour = json!({"field": "colour", "type": "nominal", "scale": null});
        let layers = vec![
            json!({
                "data": {"values": bars},
                "mark": {"type": "rule", "strokeWidth": 10},
                "encoding": {"x": at("x"), "x2": {"field": "end"}, "y": at("y"), "color": colour},
            }),
            json!({
                "data": {"values": bars},
                "mark": {"type": "tick", "orient": "vertical", "size": 16, "thickness": 1.5, "color": MUTED, "opacity": 1},
                "encoding": {"x": at("x"), "y": at("y")},
            }),
            text(notes, json!({"type": "text", "color": MUTED, "fontSize": 12})),
            text(names, json!({"type": "text", "align": "left", "color": INK, "fontSize": 12})),
            text(sizes, json!({"type": "text", "align": "right", "color": INK, "fontWeight": "bold"})),
            zones(marks),
        ];
        let headings = [Heading::text("Segment"), Heading::number(capitalised(&self.sources.plan.row_noun))];
        let headings = headings.into_iter().chain(columns.iter().map(|name| Heading::number(name.as_str())));
        Ok(Figure::new(
            Origin::Segments,
            evidence.fill("How the {answer.count} segments differ from the average")?,
            "Bars to the right are above the average; figures are the segment's own.",
            Table::new(headings, lines),
            frame(HEADER + self.found.segments.len() * ROW_HEIGHT - 8, [1, 0, 1, 0], layers),
        ))
    }
}

pub fn profile(segment: &Segment, number: usize) -> Figure {
    let traits = ranked(segment);
    let bars = Vec::from_iter(traits.iter().take(MOST_TRAITS).map(|one| {
        let [own, overall] = values(one);
        Bar {
            label: subject(one),
            value: one.distance,
            shown: own.text,
            detail: format!("all: {}", overall.text),
            interval: None,
            accent: one.distance.abs() >= NOTABLE,
            rows: Some(segment.rows),
            exact: one.value,
        }
    }));
    let line = |one: &&Trait| {
        let [own, overall] = values(one).map(|value| Text::number(value.numbers[0], |_| value.text.clone()));
        Row::named(subject(one)).cell(own).cell(overall)
    };
    Figure::new(
        Origin::Segments,
        Text::name(format!("Segment {number}")).and("against the average"),
        "A longer bar is further from the average.",
        Table::new(
            [Heading::text("Trait"), Heading::number("Segment"), Heading::number("All")],
            traits.iter().map(line),
        ),
        spec::bars(&bars, Some(Baseline { value: 0.0, label: "average".to_owned() })),
    )
    .resting_on(segment.rows)
}
