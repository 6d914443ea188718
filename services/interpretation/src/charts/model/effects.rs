//! The leading inputs' effect curves, one under another on one scale.

use assay_contracts::appraisal::{Curve, Point};

use crate::charts::spec::Tip;
use crate::charts::spec::canvas::{Canvas, RIGHT, Tone};
use crate::document::{Figure, Heading, Row, Table, Text};
use crate::evidence::{Origin, curves};
use crate::story::Story;
use crate::{evidence, levels, wording};

const PANEL: usize = 108;
/// Where the highest and the lowest value are drawn, from a panel's top.
const PLOT: [f64; 2] = [37.0, 75.0];
const INSET: f64 = 6.0;
/// More categories than this have no room for their names, so the middle ones are left to the table.
const MOST_CATEGORIES: usize = 4;
/// A peak or a dip is labelled only this far from the ends' labels.
const LABEL_ROOM: f64 = 70.0;

pub fn effects(story: &Story) -> Option<Figure> {
    let curves = Vec::from_iter(curves(story.skilled()?).map(|(_, input, curve)| (&input.column, curve)));
    let (_, first) = curves.first()?;
    let values = || curves.iter().flat_map(|(_, curve)| &curve.points).map(|point| point.value);
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let has_many_classes = story.sources.cleaned.classes.len() > 2;

    let (mut canvas, mut rows) = (Canvas::new(curves.len() * PANEL - 8), Vec::new());
    for (panel, (column, curve)) in curves.iter().enumerate() {
        let name = match curve.class.as_ref().filter(|_| has_many_classes) {
            Some(class) => format!("{column}: chance of {}", wording::quoted(class)),
            None => (*column).clone(),
        };
        let top = (panel * PANEL) as f64;
        let y = |value: f64| top + PLOT[1] - (PLOT[1] - PLOT[0]) * (value - low) / (high - low).max(f64::MIN_POSITIVE);
        canvas.text(&name, [0.0, top + 8.0], "left", Tone::Ink, RIGHT * 0.85);
        canvas.line(&[0.0, RIGHT].map(|x| [x, top + PLOT[1] + 6.0]), Tone::Grid, false);
        let draw = if curve.points.iter().all(|point| point.position.is_some()) { draw_line } else { draw_categories };
        draw(&mut canvas, curve, &y, top + PLOT[1] + 16.0);
        let row = |point: &Point| {
            let row = Row::named(&name).cell(Text::name(levels::label(&point.level)));
            row.number(point.value, |value| evidence::on_curve(curve, value).text)
        };
        rows.extend(curve.points.iter().map(row));
    }
    let what = if first.class.is_some() { "predicted chance" } else { "estimate" };
    Some(Figure::new(
        Origin::Reliance,
        format!("How the {what} moves with each leading input"),
        "The average prediction when one column is set to each value and the rest stay as they are. All share one scale.",
        Table::new([Heading::text("Column"), Heading::text("Value"), Heading::number("Prediction")], rows),
        canvas.spec(),
    ))
}

fn mark(canvas: &mut Canvas, curve: &Curve, point: &Point, [x, y]: [f64; 2]) {
    let tip = Tip::new(&levels::label(&point.level)).line(&evidence::on_curve(curve, point.value).text);
    canvas.zone([x - INSET, y - INSET, x + INSET, y + INSET], tip.value("Exactly", point.value));
}

fn draw_line(canvas: &mut Canvas, curve: &Curve, y: &dyn Fn(f64) -> f64, foot: f64) {
    let [first, .., last] = curve.points.as_slice() else { return };
    let position = |point: &Point| point.position.unwrap_or_default() - first.position.unwrap_or_default();
    let place = |point: &Point| [INSET + (RIGHT - 2.0 * INSET) * position(point) / position(last), y(point.value)];
    let places = Vec::from_iter(curve.points.iter().map(place));
    canvas.line(&places, Tone::Accent, false);
    canvas.dots(&places, 22);
    curve.points.iter().for_each(|point| mark(canvas, curve, point, place(point)));

    let outside =
        |point: &Point| (point.value - first.value.max(last.value)).max(first.value.min(last.value) - point.value);
    let has_room = |point: &&Point| (LABEL_ROOM..RIGHT - LABEL_ROOM).contains(&place(point)[0]) && outside(point) > 0.0;
    let turn = curve.points.iter().filter(has_room).max_by(|left, right| outside(left).total_cmp(&outside(right)));
    let labels = [(first, 0.0, "left"), (last, RIGHT, "right")].into_iter();
    for (point, x, align) in labels.chain(turn.map(|point| (point, place(point)[0], "center"))) {
        let value = evidence::on_curve(curve, point.value).text;
        canvas.text(&value, [x, y(point.value) - 12.0], align, Tone::Accent, RIGHT / 3.0);
        canvas.text(&levels::label(&point.level), [x, foot], align, Tone::Muted, RIGHT / 3.0);
    }
}

fn draw_categories(canvas: &mut Canvas, curve: &Curve, y: &dyn Fn(f64) -> f64, foot: f64) {
    let mut points = Vec::from_iter(&curve.points);
    if points.len() > MOST_CATEGORIES {
        points.drain(MOST_CATEGORIES / 2..points.len() - MOST_CATEGORIES / 2);
    }
    let room = RIGHT / points.len() as f64;
    for (slot, point) in points.into_iter().enumerate() {
        let (x, value) = (room * (slot as f64 + 0.5), evidence::on_curve(curve, point.value).text);
        canvas.dots(&[[x, y(point.value)]], 60);
        mark(canvas, curve, point, [x, y(point.value)]);
        canvas.text(&value, [x, y(point.value) - 13.0], "center", Tone::Accent, room);
        canvas.text(&levels::label(&point.level), [x, foot], "center", Tone::Muted, room - 4.0);
    }
}
