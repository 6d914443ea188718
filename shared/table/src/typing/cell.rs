//! Reads one cell as a given type.

use std::borrow::Cow;

use assay_contracts::profile::{ColumnType, Format};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use unicode_normalization::UnicodeNormalization;

use super::markers::is_text_marker;
pub(crate) use super::markers::is_typed_marker;
use super::moment::{self, Order};
use super::number::{self, Multiple, Number};
use super::truth;
use super::units::{Relation, Unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    /// `altered`: it was rescaled, or lost a remark.
    Number {
        value: f64,
        whole: Option<i64>,
        altered: bool,
    },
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

/// Holds only what matters to its type, so that two readers are equal when they read every cell alike.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reader {
    missing: Vec<String>,
    reads: Reads,
}

#[derive(Clone, Debug, PartialEq)]
enum Reads {
    Text { not_missing: Vec<String>, numeric_codes: bool },
    Numbers(Amounts),
    Booleans,
    Dates { order: Order, numeric: bool, with_time: bool },
    Times,
}

#[derive(Clone, Debug, PartialEq)]
struct Amounts {
    decimal_comma: bool,
    unit: Option<Unit>,
    multiples: bool,
    bare_fractions: bool,
    /// `-999` also stands for `-999.0`.
    missing: Vec<f64>,
}

impl Reader {
    pub fn new(kind: ColumnType, format: &Format) -> Self {
        let &Format { decimal_comma, multiples, bare_fractions, day_first, year_first, past_years, .. } = format;
        let reads = match kind {
            ColumnType::Category | ColumnType::Text => {
                Reads::Text { not_missing: format.not_missing.clone(), numeric_codes: format.numeric_codes }
            }
            ColumnType::Integer | ColumnType::Float => {
                let missing = format.missing.iter().filter_map(|text| Some(number::read(text)?.value(decimal_comma)));
                let unit = format.unit.as_deref().map(Unit::named);
                Reads::Numbers(Amounts { decimal_comma, unit, multiples, bare_fractions, missing: missing.collect() })
            }
            ColumnType::Boolean => Reads::Booleans,
            ColumnType::Date | ColumnType::Datetime => Reads::Dates {
                order: Order { day_first, year_first, past_years },
                numeric: format.numeric_dates,
                with_time: kind == ColumnType::Datetime,
            },
            ColumnType::Time => Reads::Times,
        };
        Self { missing: format.missing.clone(), reads }
    }

    /// Whether its values have a [`Value::position`].
    pub fn has_order(&self) -> bool {
        !matches!(self.reads, Reads::Text { .. } | Reads::Booleans)
    }

    /// A short cut for a cell that is parsed already. None if [`Self::read`] must decide.
    #[inline(always)]
    pub fn read_parsed(&self, number: &Number) -> Option<Value<'static>> {
        match &self.reads {
            Reads::Numbers(amounts) if self.missing.is_empty() => amounts.value(number),
            _ => None,
        }
    }

    #[inline]
    pub fn read<'a>(&self, cell: &'a str) -> Result<Value<'a>, Absence> {
        let text = trim(cell);
        if text.is_empty() {
            return Err(Absence::Blank);
        }
        if self.missing.iter().any(|marker| marker == text) {
            return Err(Absence::Marker);
        }
        let value = match &self.reads {
            Reads::Text { not_missing, numeric_codes } => {
                let marked = if *numeric_codes { is_typed_marker(text) } else { is_text_marker(text) };
                if marked && !not_missing.iter().any(|value| value == text) {
                    return Err(Absence::Marker);
                }
                Some(Value::Text(if *numeric_codes { text.strip_suffix(".0").unwrap_or(text) } else { cell }))
            }
            Reads::Numbers(amounts) => match number::read(text) {
                Some(number) if amounts.missing.contains(&number.value(amounts.decimal_comma)) => {
                    return Err(Absence::Marker);
                }
                number => number.and_then(|number| amounts.value(&number)),
            },
            Reads::Booleans => {
                let digit = || Some(number::read(text).filter(Number::is_bare)?.value(false));
                let bit = || digit().filter(|value| [0.0, 1.0].contains(value)).map(|value| value == 1.0);
                truth::read(text).or_else(bit).map(Value::Boolean)
            }
            Reads::Dates { order, numeric, with_time } => {
                let written = moment::read(text).and_then(|moment| moment.resolve(*order));
                let moment = written.or_else(|| numeric.then(|| numeric_date(text))?);
                moment.map(|moment| if *with_time { Value::Datetime(moment) } else { Value::Date(moment.date()) })
            }
            Reads::Times => moment::time(text).map(Value::Time),
        };
        value.ok_or_else(|| if is_typed_marker(text) { Absence::Marker } else { Absence::Unreadable })
    }
}

fn numeric_date(text: &str) -> Option<NaiveDateTime> {
    let number = number::read(text).filter(Number::is_bare)?;
    let year = || NaiveDate::from_yo_opt(number.whole.filter(|year| (1800..2200).contains(year))? as i32, 1);
    moment::counted(number.value(false)).map(|(_, moment)| moment).or_else(|| Some(year()?.into()))
}

impl Amounts {
    #[inline(always)]
    fn value(&self, number: &Number) -> Option<Value<'static>> {
        if matches!(number.multiple, Some(Multiple::Letter(_))) && !self.multiples {
            return None;
        }
        let factor = match (&number.unit, &self.unit) {
            (None, _) => self.bare_fractions.then_some(100.0),
            (Some(unit), None) if unit.is_word() => return None,
            (Some(_), None) => None,
            (Some(unit), Some(target)) => match unit.relation(target)? {
                Relation::Scaled(factor) => Some(factor),
                Relation::Same | Relation::Misspelt => None,
            },
        };
        let value = number.value(self.decimal_comma);
        Some(match factor {
            Some(factor) => Value::Number { value: number::product(value, factor), whole: None, altered: true },
            None => Value::Number { value, whole: number.whole, altered: number.remark },
        })
    }
}

/// As `str::trim`, but quick when there is nothing to do.
#[inline]
pub(crate) fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => cell,
        _ => cell.trim(),
    }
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
            Self::Number { whole: Some(whole), .. } => whole.to_string(),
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
    #[inline(always)]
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
    let mut key = String::with_capacity(text.len());
    write_text_key(text, &mut key);
    key
}

/// As [`text_key`], in place of what `key` holds.
pub(crate) fn write_text_key(text: &str, key: &mut String) {
    key.clear();
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        key.push_str(text);
    } else {
        for word in plain_form(text).split_whitespace() {
            key.extend([if key.is_empty() { "" } else { " " }, word]);
        }
    }
    if key.len() > 2 || key.eq_ignore_ascii_case("no") {
        if key.is_ascii() { key.make_ascii_lowercase() } else { *key = key.to_lowercase() }
    }
}

/// For a single cell; a [`Reader`] is quicker for many.
pub(crate) fn read<'a>(cell: &'a str, kind: ColumnType, format: &Format) -> Result<Value<'a>, Absence> {
    Reader::new(kind, format).read(cell)
}
