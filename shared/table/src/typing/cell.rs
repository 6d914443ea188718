//! Reads one cell as a given type.

use std::borrow::Cow;

use assay_contracts::profile::{ColumnType, Format};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use unicode_normalization::UnicodeNormalization;

use super::moment;
use super::number::{self, Mark};

/// Missing in any column. The case matters: `Nan` and `Na` can be real.
const TEXT_MARKERS: [&str; 12] = ["NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", "\\N", "?"];
/// Missing, in any case, where a number, a date or a boolean is expected.
const TYPED_MARKERS: [&str; 25] = [
    "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "null", "(null)", "nan", "nat", "none", "nil", "missing", "\\n", "?",
    "-", "--", "–", "—", ".", "#div/0!", "#value!", "#ref!", "#num!", "#null!",
];
/// True, then false.
pub(crate) const BOOLEANS: [[&str; 2]; 4] = [["true", "false"], ["yes", "no"], ["y", "n"], ["t", "f"]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Number { value: f64, whole: Option<i64> },
    Boolean(bool),
    Date(NaiveDate),
    Datetime(NaiveDateTime),
    Time(NaiveTime),
    Text(&'a str),
}

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Blank,
    /// `N/A` or the like.
    Marker,
    /// It does not fit the column's type.
    Unreadable,
}

pub(crate) fn is_text_marker(text: &str) -> bool {
    TEXT_MARKERS.contains(&text)
}

pub(crate) fn is_typed_marker(text: &str) -> bool {
    !text.starts_with(|first: char| first.is_ascii_digit())
        && TYPED_MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// The pair in [`BOOLEANS`] that the word is from, and its value.
pub(crate) fn boolean(text: &str) -> Option<(usize, bool)> {
    let position = BOOLEANS.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text))?;
    Some((position / 2, position % 2 == 0))
}

pub(crate) fn read<'a>(cell: &'a str, kind: ColumnType, format: &Format) -> Result<Value<'a>, Absence> {
    let text = cell.trim();
    if text.is_empty() {
        return Err(Absence::Blank);
    }
    let moment = || {
        let compact = || Some(moment::compact(text)?.and_time(NaiveTime::MIN));
        moment::read(text).and_then(|moment| moment.resolve(format.day_first)).or_else(compact)
    };
    let truth = || boolean(text).map(|(_, value)| value);
    let value = match kind {
        ColumnType::Category | ColumnType::Text => {
            let missing = is_text_marker(text) && !(format.na_is_value && text == "NA");
            return if missing { Err(Absence::Marker) } else { Ok(Value::Text(cell)) };
        }
        ColumnType::Integer | ColumnType::Float => {
            let [usual, other] =
                if format.decimal_comma { [Mark::Comma, Mark::Point] } else { [Mark::Point, Mark::Comma] };
            let number = number::read(text, usual).or_else(|| number::read(text, other));
            number.map(|number| Value::Number { value: number.value, whole: number.whole })
        }
        ColumnType::Boolean => {
            let digit =
                || text.parse::<f64>().ok().filter(|value| [0.0, 1.0].contains(value)).map(|value| value == 1.0);
            truth().or_else(digit).map(Value::Boolean)
        }
        ColumnType::Date => moment().map(|moment| Value::Date(moment.date())),
        ColumnType::Datetime => moment().map(Value::Datetime),
        ColumnType::Time => moment::time(text).map(Value::Time),
    };
    value.ok_or_else(|| if is_typed_marker(text) { Absence::Marker } else { Absence::Unreadable })
}

impl Value<'_> {
    /// Equal for two spellings of one value: `1` and `1.0`, `Y` and `yes`, `North` and `north`.
    pub fn key(self) -> String {
        match self {
            Self::Text(text) => text_key(text),
            other => other.render(),
        }
    }

    pub fn render(self) -> String {
        match self {
            // Adding zero turns -0 into 0.
            Self::Number { value, .. } => crate::column::spell(value + 0.0).unwrap_or_default(),
            Self::Boolean(value) => value.to_string(),
            Self::Date(date) => date.to_string(),
            Self::Datetime(moment) => moment.to_string(),
            Self::Time(time) => time.to_string(),
            Self::Text(text) => text.to_owned(),
        }
    }

    /// Its place on a line: the number itself, or days for a date. None for what has no order.
    pub fn position(self) -> Option<f64> {
        let days = |moment: NaiveDateTime| moment.and_utc().timestamp_micros() as f64 / 86_400e6;
        match self {
            Self::Number { value, .. } => Some(value).filter(|value| value.is_finite()),
            Self::Date(date) => Some(days(date.and_time(NaiveTime::MIN))),
            Self::Datetime(moment) => Some(days(moment)),
            Self::Time(time) => Some(days(NaiveDate::default().and_time(time))),
            Self::Boolean(_) | Self::Text(_) => None,
        }
    }
}

/// One way to encode what looks the same (NFKC): accents are composed, and full-width letters are narrow.
pub fn plain_form(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// Ignores spacing and case. In a code of one or two letters (`Aa`, `AA`) case can carry meaning, so there it stays.
pub fn text_key(text: &str) -> String {
    let spaced = plain_form(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if spaced.len() > 2 || spaced.eq_ignore_ascii_case("no") { spaced.to_lowercase() } else { spaced }
}
