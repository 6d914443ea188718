//! One turn of a conversation: its words, a chart, the first rows, the code, and what to ask next.

use assay_contracts::answer::{Chart, ChartKind, ResultTable, Turn, TurnStatus, amount, cell_shown};
use assay_contracts::wording::{counted, thousands};
use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};

use super::plain;
use super::summary::wrap;

const SHOWN_ROWS: usize = 20;
const WIDEST_CELL: usize = 40;
const WIDEST_LABEL: usize = 24;
const WIDEST_BAR: usize = 40;
const WIDEST_LINE: usize = 60;
const USUAL_WIDTH: usize = 120;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// For standard error.
pub fn hint(text: &str) -> String {
    style(wrap(text, "")).for_stderr().dim().to_string()
}

pub fn heading(turn: &Turn) -> String {
    format!("{}\n", style(wrap(&format!("> {}", turn.asked.text()), "  ")).cyan())
}

/// What a number typed next stands for.
pub fn suggestions(turn: &Turn) -> &[String] {
    turn.answer.clarification.as_ref().map_or(&turn.answer.follow_ups, |asked| &asked.options)
}

pub fn render(turn: &Turn) -> String {
    let answer = &turn.answer;
    let text = if answer.status == TurnStatus::Working { "It has no answer yet." } else { &answer.text };
    let mut parts = vec![joined(text.lines().map(|line| style(wrap(line, "")).bold().to_string()))];
    let warn =
        |caveat: &String| wrap(&format!("! {caveat}"), "  ").replacen('!', &style('!').yellow().bold().to_string(), 1);
    parts.push(joined(answer.caveats.iter().map(warn)));
    parts.extend(answer.chart.as_ref().map(|drawn| chart(drawn, !text.contains(&drawn.title), width())));
    parts.extend(answer.table.name.as_ref().map(|name| table(&answer.table, name, width())));
    parts.push(joined(answer.assumptions.iter().map(|text| wrap(&format!("Assumed: {text}"), "  "))));
    parts.push(joined(answer.remembered.iter().map(|memory| wrap(&format!("Remembered: {}", memory.words()), "  "))));
    // A person's own SQL is on their screen already.
    if answer.code.trim() != turn.asked.text().trim() {
        parts.push(joined(answer.code.lines().map(|line| style(format!("  {}", inert(line))).dim().to_string())));
    }
    parts.push(joined(
        suggestions(turn).iter().zip(1..).map(|(text, number)| wrap(&format!("{number}. {text}"), "   ")),
    ));
    parts.retain(|part| !part.is_empty());
    format!("\n{}\n", parts.join("\n\n"))
}

fn joined(lines: impl Iterator<Item = String>) -> String {
    Vec::from_iter(lines).join("\n")
}

fn width() -> usize {
    Term::stdout().size_checked().map_or(USUAL_WIDTH, |(_, columns)| usize::from(columns))
}

/// On one line, and unable to turn the text after it around.
fn inert(text: &str) -> String {
    plain(text).replace(|letter| matches!(letter, '\n' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ")
}

fn clipped(text: &str, most: usize) -> String {
    let text = inert(text);
    if measure_text_width(&text) <= most { text } else { truncate_str(&text, most, "…").into_owned() }
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| measure_text_width(text)).max().unwrap_or(0)
}

fn table(table: &ResultTable, name: &str, width: usize) -> String {
    let cell = |cell: &serde_json::Value| if cell.is_null() { "·".to_owned() } else { cell_shown(cell) };
    let body = table.rows.iter().take(SHOWN_ROWS).map(|row| Vec::from_iter(row.iter().map(cell)));
    let most = WIDEST_CELL.max((width / table.columns.len().max(1)).saturating_sub(2));
    let clip = |row: Vec<String>| Vec::from_iter(row.iter().map(|text| clipped(text, most)));
    let rows = Vec::from_iter([table.columns.clone()].into_iter().chain(body).map(clip));
    let (mut widths, mut used) = (Vec::new(), 0);
    for column in 0..table.columns.len() {
        let own = widest(rows.iter().filter_map(|row| row.get(column)));
        used += own + 2;
        if used > width && column > 0 {
            break;
        }
        widths.push(own);
    }
    let line = |row: &Vec<String>| {
        let side = |column| if table.is_number(column) { Alignment::Right } else { Alignment::Left };
        let cells =
            row.iter().zip(&widths).enumerate().map(|(at, (text, width))| pad_str(text, *width, side(at), None));
        format!("  {}", Vec::from_iter(cells).join("  ").trim_end())
    };
    let rule = line(&widths.iter().map(|width| "─".repeat(*width)).collect());
    let mut lines = vec![style(line(&rows[0])).bold().to_string(), style(rule).dim().to_string()];
    lines.extend(rows[1..].iter().map(line));

    let mut size = counted(table.row_count, "row");
    let (hides_rows, hidden_columns) = ((rows.len() as u64) <= table.row_count, table.columns.len() - widths.len());
    if hides_rows {
        size = format!("{} of {size}", thousands(rows.len() as u64 - 1));
    }
    if hidden_columns > 0 {
        size += &format!(", {} of {} columns", widths.len(), table.columns.len());
    }
    let rest = if hides_rows || hidden_columns > 0 { "; --out FILE, or /save FILE, writes it all" } else { "" };
    lines.push(style(format!("  {name}: {size}{rest}")).dim().to_string());
    lines.join("\n")
}

fn chart(chart: &Chart, with_title: bool, width: usize) -> String {
    let rows = match chart.kind {
        ChartKind::Bars => bars(chart, width),
        ChartKind::Lines => lines(chart),
        // Characters are too coarse for it.
        ChartKind::Dots => return String::new(),
    };
    let note = chart.note.iter().map(|note| style(note).dim().to_string());
    joined(with_title.then(|| inert(&chart.title)).into_iter().chain(rows).chain(note).map(|line| format!("  {line}")))
}

fn bars(chart: &Chart, width: usize) -> Vec<String> {
    let points = Vec::from_iter(chart.series.iter().flat_map(|series| &series.points));
    let labels = Vec::from_iter(points.iter().map(|point| clipped(&point.label, WIDEST_LABEL)));
    let values = Vec::from_iter(points.iter().map(|point| amount(point.y)));
    let (label_width, value_width) = (widest(labels.iter()), widest(values.iter()));
    let room = width.saturating_sub(label_width + value_width + 8).clamp(4, WIDEST_BAR) as f64;
    let (least, greatest) =
        points.iter().fold((0.0f64, 0.0f64), |(least, most), point| (least.min(point.y), most.max(point.y)));
    let cells = |value: f64| value.abs() / (greatest - least).max(f64::MIN_POSITIVE) * room;
    let zero = cells(least).round() as usize;
    let bar = |value: f64| match (cells(value) * 8.0).round() as usize {
        _ if value < 0.0 => format!("{:>zero$}", "█".repeat(cells(value).round() as usize)),
        eighths => format!("{}{}{}", " ".repeat(zero), "█".repeat(eighths / 8), EIGHTHS[eighths % 8]),
    };
    let row = |at: usize| {
        let label = pad_str(&labels[at], label_width, Alignment::Left, None);
        format!("{label}  {:>value_width$}  {}", values[at], style(bar(points[at].y)).blue())
    };
    (0..points.len()).map(row).collect()
}

/// A strip for each series, all on one scale. Where there are more points than characters, a character is their highest.
fn lines(chart: &Chart) -> Vec<String> {
    let points = || chart.series.iter().flat_map(|series| &series.points);
    let (least, greatest) =
        points().fold((f64::MAX, f64::MIN), |(least, most), point| (least.min(point.y), most.max(point.y)));
    let names = Vec::from_iter(chart.series.iter().map(|series| clipped(&series.name, WIDEST_LABEL)));
    let strip = |at: usize| {
        let points = &chart.series[at].points;
        let level = |value: f64| {
            LEVELS[(((value - least) / (greatest - least).max(f64::MIN_POSITIVE) * 7.0).round() as usize).min(7)]
        };
        let groups = points.chunks(points.len().div_ceil(WIDEST_LINE).max(1));
        let repeats = (WIDEST_LINE / points.len().max(1)).clamp(1, 3);
        let marks = groups
            .map(|group| level(group.iter().map(|point| point.y).fold(f64::MIN, f64::max)).to_string().repeat(repeats));
        let [first, last] =
            [points.first(), points.last()].map(|end| end.map(|point| inert(&point.label)).unwrap_or_default());
        let name = pad_str(&names[at], widest(names.iter()), Alignment::Left, None);
        format!("{name}  {first} {} {last}", style(String::from_iter(marks)).blue())
    };
    let scale = style(format!("▁ is {}, █ is {}", amount(least), amount(greatest))).dim().to_string();
    (0..chart.series.len()).map(strip).chain([scale]).collect()
}

#[cfg(test)]
mod tests {
    use assay_contracts::answer::{ChartPoint, ChartSeries};
    use console::strip_ansi_codes;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_table_lines_up_says_what_it_hides_and_passes_no_control_character() {
        let result = ResultTable {
            columns: ["town", "n", "long"].map(String::from).into(),
            types: ["text", "integer", "text"].map(String::from).into(),
            rows: vec![
                vec![json!("北京\u{7}\n"), json!(7), json!("x".repeat(99))],
                vec![json!(null), json!(1200), json!("")],
            ],
            row_count: 900,
            ..ResultTable::default()
        };
        let text = strip_ansi_codes(&table(&result, "result_1", 30)).into_owned();
        let lines = Vec::from_iter(text.lines());
        assert_eq!(lines[..4], ["  town       n", "  ──────  ────", "  北京       7", "  ·       1200"]);
        assert!(lines[4].contains("2 of 900 rows, 2 of 3 columns"), "{text}");
    }

    #[test]
    fn bars_grow_from_zero_on_both_sides() {
        let points = [("a", 30.0), ("b", -10.0)].map(|(label, y)| ChartPoint { label: label.to_owned(), x: 0.0, y });
        let series = vec![ChartSeries { name: String::new(), points: points.into() }];
        let (title, by, measure) = Default::default();
        let drawn = bars(&Chart { kind: ChartKind::Bars, title, by, measure, series, note: None }, 16);
        assert_eq!(Vec::from_iter(drawn.iter().map(|line| strip_ansi_codes(line))), ["a   30   ███", "b  -10  █"]);
    }
}
