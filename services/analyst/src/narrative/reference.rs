//! References to a result's cells, such as `{revenue[2]:,.0f}`: reading them, and filling them in.

use std::ops::Range;
use std::sync::LazyLock;

use assay_contracts::answer::{amount, cell_text, grouped};
use assay_sources::Rows;
use assay_table::words;
use regex::Regex;
use serde_json::Value;

/// Stands for a reference in the prose that the gate reads.
pub const MARK: char = '\u{1}';
const ROW_COUNT: &str = "row_count";
const MOST_LISTED: usize = 100;
/// Whole numbers below this may be years or codes, and get no separator.
const LEAST_GROUPED: f64 = 10_000.0;
const CODE_WORDS: [&str; 9] = ["id", "code", "key", "zip", "postcode", "phone", "no", "year", "date"];

/// Braces around a quotation mark belong to a JSON template.
static BRACES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\{([^{}"'\s][^{}]*)\}"#).expect("a valid pattern"));
static FORMAT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(,)?(?:(d)|\.(\d{1,2})([fe%]))?$").expect("a valid pattern"));
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+)\[(?:(\*)|(\d{1,7})(?:\.\.(\d{1,7}))?)\]$").expect("a valid pattern"));

pub enum Piece<'a> {
    Text(&'a str),
    Reference(Reference),
}

pub struct Reference {
    /// None for the number of rows.
    pub column: Option<usize>,
    pub rows: Range<usize>,
    pub is_absolute: bool,
    format: Option<Format>,
}

#[derive(Clone, Copy)]
struct Format {
    is_grouped: bool,
    /// The decimal places, and `f`, `e` or `%`.
    style: Option<(usize, char)>,
}

impl Piece<'_> {
    pub fn reference(&self) -> Option<&Reference> {
        if let Self::Reference(reference) = self { Some(reference) } else { None }
    }

    pub fn prose(&self) -> String {
        if let Self::Text(text) = self { (*text).to_owned() } else { MARK.to_string() }
    }
}

/// `unit price` for `unit_price`. An expression stays as it is, but for DuckDB's name for `count(*)`.
pub fn spoken(name: &str) -> String {
    name.replace("count_star()", "count").replace('_', " ").trim().to_owned()
}

pub fn parse<'a>(text: &'a str, rows: &Rows) -> Result<Vec<Piece<'a>>, String> {
    let (names, mut pieces, mut at) = (rows.unique_names(), Vec::new(), 0);
    for found in BRACES.captures_iter(text) {
        let whole = found.get_match();
        let reference =
            Reference::parse(found[1].trim(), &names, rows).map_err(|why| format!("{}: {why}", whole.as_str()))?;
        pieces.extend([Piece::Text(&text[at..whole.start()]), Piece::Reference(reference)]);
        at = whole.end();
    }
    pieces.push(Piece::Text(&text[at..]));
    Ok(pieces)
}

impl Reference {
    pub fn cell(column: usize, row: usize) -> Self {
        Self { column: Some(column), rows: row..row + 1, is_absolute: false, format: None }
    }

    fn parse(text: &str, names: &[String], rows: &Rows) -> Result<Self, String> {
        let position = |name: &str| names.iter().position(|own| own == name.trim());
        let formatted = text.rsplit_once(':').filter(|_| position(text).is_none());
        let (text, format) = match formatted.and_then(|(text, format)| Some((text, FORMAT.captures(format)?))) {
            Some((text, parts)) => {
                let places = parts.get(3).and_then(|places| places.as_str().parse().ok());
                let style = places.zip(parts.get(4).and_then(|style| style.as_str().chars().next()));
                (
                    text,
                    Some(Format {
                        is_grouped: parts.get(1).is_some(),
                        style: style.or(parts.get(2).map(|_| (0, 'f'))),
                    }),
                )
            }
            None => (text, None),
        };
        let inner =
            text.strip_prefix("abs(").and_then(|text| text.strip_suffix(')')).filter(|_| position(text).is_none());
        let (text, is_absolute, count) = (inner.unwrap_or(text), inner.is_some(), rows.rows.len());
        if text == ROW_COUNT && position(text).is_none() {
            return Ok(Self { column: None, rows: 0..0, is_absolute, format });
        }
        let place = PLACE.captures(text).filter(|_| position(text).is_none());
        let unknown = "there is no such column in result.columns, or the format is none of .2f ,.2f .1% .2e d";
        let column = position(place.as_ref().map_or(text, |place| &place[1])).ok_or(unknown)?;
        let number = |at| place.as_ref()?.get(at)?.as_str().parse::<usize>().ok();
        let span = match (&place, number(3)) {
            (None, _) if count == 1 => 0..1,
            (None, _) => return Err(format!("the result has {count} rows, so name one, as in {{column[1]}}")),
            (Some(_), None) => 0..count,
            (Some(_), Some(0)) => return Err("rows count from 1".to_owned()),
            (Some(_), Some(first)) => first - 1..number(4).unwrap_or(first),
        };
        if span.end > count || span.start > span.end || span.len() > MOST_LISTED {
            return Err(format!("the result has {count} rows, and a list can hold at most {MOST_LISTED}"));
        }
        Ok(Self { column: Some(column), rows: span, is_absolute, format })
    }

    pub fn is_number(&self, rows: &Rows) -> bool {
        self.column.is_none_or(|column| rows.columns[column].kind.is_number())
    }

    /// In a template, numbers are for a program to read, and get no separators unless the format asks.
    pub fn text(&self, rows: &Rows, in_template: bool) -> String {
        let Some(column) = self.column else {
            return self.spell(&rows.rows.len().into(), true, !in_template);
        };
        let field = &rows.columns[column];
        let is_code = words(&field.name).last().is_some_and(|word| CODE_WORDS.contains(&word.as_str()));
        let spell = |row: usize| self.spell(&rows.rows[row][column], field.kind.is_number(), !in_template && !is_code);
        Vec::from_iter(self.rows.clone().map(spell)).join(", ")
    }

    fn spell(&self, cell: &Value, is_number: bool, may_group: bool) -> String {
        let exact = cell_text(cell);
        let number = exact.parse::<f64>().ok().filter(|number| number.is_finite());
        let is_numeric = is_number || cell.is_number() || self.format.is_some_and(|format| format.style.is_some());
        let Some(number) = number.filter(|_| is_numeric) else {
            return match cell {
                Value::Null => "missing".to_owned(),
                Value::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
                Value::Array(items) => {
                    Vec::from_iter(items.iter().map(|item| self.spell(item, false, false))).join(", ")
                }
                _ => exact,
            };
        };
        let text = match self.format.and_then(|format| format.style) {
            Some((places, 'f')) => fixed(&exact, number, places),
            Some((places, '%')) => format!("{:.places$}%", number * 100.0),
            Some((places, _)) => format!("{number:.places$e}"),
            // Whole numbers and money keep every digit, also beyond a float's.
            None if !cell.is_f64() && exact.split_once('.').is_none_or(|(_, fraction)| fraction.len() <= 2) => exact,
            None => amount(number).replace(',', ""),
        };
        let is_zero = !text.contains(|digit: char| ('1'..='9').contains(&digit));
        let text = if self.is_absolute || is_zero { text.trim_start_matches('-') } else { &text };
        let is_long = number.abs() >= LEAST_GROUPED || number.fract() != 0.0 || cell.is_f64();
        if self.format.map_or(may_group && is_long, |format| format.is_grouped) {
            grouped(text)
        } else {
            text.to_owned()
        }
    }
}

/// A number as a sentence gives it.
pub fn readable(rows: &Rows, row: usize, column: usize) -> String {
    Reference::cell(column, row).text(rows, false)
}

fn fixed(exact: &str, number: f64, places: usize) -> String {
    let (whole, fraction) = exact.split_once('.').unwrap_or((exact, ""));
    match places {
        _ if fraction.len() > places || exact.contains(['e', 'E']) => format!("{number:.places$}"),
        0 => whole.to_owned(),
        _ => format!("{whole}.{fraction:0<places$}"),
    }
}

fn is_in_brackets(before: &str) -> bool {
    before.rfind(['[', '{']) > before.rfind([']', '}']) || before.ends_with('=')
}

pub fn fill(pieces: &[Piece], rows: &Rows) -> String {
    let (mut prose, mut filled) = (String::new(), String::new());
    for piece in pieces {
        filled +=
            &piece.reference().map_or_else(|| piece.prose(), |reference| reference.text(rows, is_in_brackets(&prose)));
        prose += &piece.prose();
    }
    filled
}

/// Each reads as a minus sign before a number.
const DASHES: [char; 9] = ['-', '−', '‐', '‑', '‒', '–', '—', '﹣', '－'];

/// Refuses whatever, written against a number, would make it another: a sign, a digit, a scale or a second number.
pub fn check_neighbours(pieces: &[Piece], rows: &Rows, speaks_of_percent: bool) -> Result<(), String> {
    let joined = |pieces: &[Piece]| String::from_iter(pieces.iter().map(Piece::prose));
    for (at, piece) in pieces.iter().enumerate() {
        let Some(reference) = piece.reference().filter(|reference| reference.is_number(rows)) else { continue };
        let (before, after) = (joined(&pieces[..at]), joined(&pieces[at + 1..]));
        let is_range = before.strip_suffix(DASHES).is_some_and(|rest| rest.ends_with(MARK));
        let is_signed = before.ends_with(DASHES) && !is_range || before.to_lowercase().ends_with("minus ");
        let is_digit = |letter: char| letter == MARK || letter.is_numeric();
        let is_spliced = |rest: &str| rest.starts_with(is_digit);
        let continues = after.strip_prefix('.').is_some_and(is_spliced)
            || after.strip_prefix(',').is_some_and(is_spliced) && !is_in_brackets(&before);
        if is_signed
            || continues
            || before.ends_with(|letter| is_digit(letter) || letter == '.')
            || after.starts_with(|letter: char| letter.is_alphanumeric() || letter == MARK)
        {
            return Err(
                "a number's reference must stand apart: put no sign, digit, letter or other reference against it"
                    .into(),
            );
        }
        if after.trim_start().starts_with('%') {
            let name = reference.column.map(|column| rows.columns[column].name.to_lowercase()).unwrap_or_default();
            let is_named = ["pct", "percent", "%"].iter().any(|sign| name.contains(sign));
            if reference.format.is_some_and(|format| matches!(format.style, Some((_, '%'))))
                || !(is_named || speaks_of_percent)
            {
                return Err("for a percentage write {column:.1%} alone, which multiplies a fraction and adds the sign"
                    .to_owned());
            }
        }
    }
    Ok(())
}
