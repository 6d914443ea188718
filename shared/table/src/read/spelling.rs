//! Spells the values that files with types of their own store.

use std::fmt::{Display, LowerExp};

/// The shortest spelling that reads back the same, with an exponent only at extreme sizes. None for NaN.
pub(super) fn number<F: Copy + Into<f64> + Display + LowerExp>(value: F) -> Option<String> {
    match value.into().abs() {
        0.0 => Some("0".to_owned()),
        1e-9..1e19 => Some(value.to_string()),
        size => (!size.is_nan()).then(|| format!("{value:e}")),
    }
}

/// A time of day or a duration, to the millisecond; the hours go past 24.
pub(super) fn clock(seconds: f64) -> String {
    let millis = (seconds * 1000.0).round();
    let (sign, millis) = (if millis < 0.0 { "-" } else { "" }, millis.abs() as u64);
    let fraction = if millis.is_multiple_of(1000) { String::new() } else { format!(".{:03}", millis % 1000) };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)
}
