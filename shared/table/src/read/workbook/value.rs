//! Spells a cell's stored value, whatever its display format rounds or hides.

use std::borrow::Cow;

use calamine::{DataRef, ExcelDateTime};
use chrono::NaiveTime;

use crate::read::spelling::{self, clock};

const DAY_SECONDS: f64 = 86_400.0;
/// The serial number of the year 10000.
const LAST_SERIAL: f64 = 2_958_466.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value<'a> {
    Number(f64),
    /// Also dates, times, booleans and padded codes, once they are spelled.
    Text(Cow<'a, str>),
    /// `#DIV/0!` or the like.
    Error,
}

/// What a number format says about the meaning of a value.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Look {
    #[default]
    Plain,
    /// Zeros with dashes or spaces, as for a postcode: `00000`.
    Code(String),
    /// Hours, minutes or seconds, and no date.
    Clock,
}

impl Look {
    pub fn of(format: &str) -> Self {
        let mask = format.split(';').next().unwrap_or_default().replace(['\\', '"'], "").to_lowercase();
        if mask.starts_with("00") && mask.chars().all(|character| "0- ".contains(character)) {
            Self::Code(mask.trim_end().to_owned())
        } else if mask.contains(':') && mask.chars().all(|character| "hms:.0 ap/".contains(character)) {
            Self::Clock
        } else {
            Self::Plain
        }
    }
}

impl<'a> Value<'a> {
    /// None for a blank cell.
    pub fn of(data: &'a DataRef, look: &Look) -> Option<Self> {
        let number = |value: f64| match look {
            Look::Code(mask) if value.fract() == 0.0 && (0.0..1e15).contains(&value) => {
                Self::Text(code(value as u64, mask).into())
            }
            _ => Self::Number(value),
        };
        match data {
            DataRef::Empty => None,
            DataRef::Int(value) => Some(number(*value as f64)),
            DataRef::Float(value) => Some(number(*value)),
            DataRef::SharedString(text) => Self::text(*text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Self::text(text),
            DataRef::Bool(value) => Self::text(if *value { "true" } else { "false" }),
            DataRef::DateTime(serial) => moment(serial, look).map_or(Some(Self::Number(serial.as_f64())), Self::text),
            DataRef::Error(_) => Some(Self::Error),
        }
    }

    pub fn text(text: impl Into<Cow<'a, str>>) -> Option<Self> {
        Some(text.into()).filter(|text| !text.trim().is_empty()).map(Self::Text)
    }
}

fn code(value: u64, mask: &str) -> String {
    let mut digits = value.to_string();
    let mut spelled: Vec<char> =
        mask.chars().rev().map(|place| if place == '0' { digits.pop().unwrap_or('0') } else { place }).collect();
    spelled.reverse();
    digits.extend(spelled);
    digits
}

/// None when the number is no date that a spreadsheet can show.
fn moment(serial: &ExcelDateTime, look: &Look) -> Option<String> {
    let days = serial.as_f64();
    if days.is_nan() || days.abs() >= LAST_SERIAL {
        return None;
    }
    // A timestamp may be shown as a time alone; a sum of hours is never years long.
    if serial.is_duration() || (0.0..1.0).contains(&days) || (*look == Look::Clock && days < 366.0) {
        return Some(clock(days * DAY_SECONDS));
    }
    let moment = serial.as_datetime().filter(|_| days > 0.0)?;
    Some(if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() })
}

/// The shortest spelling, without the noise that arithmetic leaves past a spreadsheet's 15 digits.
pub(super) fn spell(value: f64) -> String {
    let exact = spelling::number(value).unwrap_or_default();
    if exact.len() > 16 && value.fract() != 0.0 {
        let shown = format!("{value:.14e}");
        if shown.contains("0000e")
            && let Ok(rounded) = shown.parse::<f64>()
        {
            return spelling::number(rounded).unwrap_or(exact);
        }
    }
    exact
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_lose_their_noise_and_keep_their_digits() {
        let spelled = [0.1 + 0.2, 1.0 / 3.0, 4_111_111_111_111_111.0, 1e-7, -0.0, 2.5e300].map(spell);
        assert_eq!(spelled, ["0.3", "0.3333333333333333", "4111111111111111", "0.0000001", "0", "2.5e300"]);
    }

    #[test]
    fn codes_are_padded_and_never_cut() {
        assert_eq!([code(870, "00000"), code(1234, "000-00"), code(1234, "00")], ["00870", "012-34", "1234"]);
    }
}
