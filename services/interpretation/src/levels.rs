//! The levels of a model's inputs, in words.

use assay_contracts::appraisal::Level;

use crate::format::{amount_apart, significant};
use crate::wording;

/// A whole number is exact, and has no separator where it may be a year.
fn number(value: f64, gap: f64) -> String {
    match value {
        0.0..10_000.0 if value.fract() == 0.0 => format!("{}", value.abs()),
        _ if value.fract() == 0.0 && value.abs() < 1e15 => significant(value, 15),
        _ => amount_apart(value, gap),
    }
}

/// For a chart or a table.
pub fn label(level: &Level) -> String {
    let range = |[from, to]: [String; 2]| if from == to { from } else { format!("{from} to {to}") };
    match level {
        Level::Numbers { from, to } => range([from, to].map(|end| number(*end, to - from))),
        Level::Moments { from, to } => {
            let day = |moment: &str| moment.split(' ').next().unwrap_or_default().to_owned();
            let is_by_day = day(from) != day(to);
            range([from, to].map(|end| if is_by_day { day(end) } else { end.trim_end_matches(" 00:00:00").to_owned() }))
        }
        Level::Category { label } => label.clone(),
        Level::Other => "all others".to_owned(),
        Level::Missing => "missing".to_owned(),
    }
}

/// To follow the row noun: `with plan “Basic”`.
pub fn trait_of(column: &str, level: &Level) -> String {
    let name = wording::column(column);
    match level {
        Level::Numbers { from, to } if from == to => format!("with {name} {}", label(level)),
        Level::Numbers { .. } | Level::Moments { .. } => format!("with {name} of {}", label(level)),
        Level::Category { label } => format!("with {name} {}", wording::quoted(label)),
        Level::Other => format!("with a rare or new value of {name}"),
        Level::Missing => format!("with no {name} recorded"),
    }
}

/// To follow a number, where the column has just been named: `for “Basic”`, "at 5".
pub fn place(level: &Level) -> String {
    match level {
        Level::Category { label } => format!("for {}", wording::quoted(label)),
        _ => format!("at {}", label(level)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_keeps_its_ends_apart_and_a_year_has_no_separator() {
        let ranges = [(1990.0, 2004.0), (1013.21, 1013.74), (12_345.0, 12_345.0)];
        let labels = ranges.map(|(from, to)| label(&Level::Numbers { from, to }));
        assert_eq!(labels, ["1990 to 2004", "1,013.21 to 1,013.74", "12,345"]);
    }
}
