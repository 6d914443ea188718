//! PostgreSQL's text for each type, to its JSON form.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

use crate::Kind;
use crate::rows::float;

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Single(Kind),
    Array { of: Kind, delimiter: char },
}

impl Form {
    /// From the type's output function, and its element's, with the element's delimiter. A domain shares its base's.
    pub fn new(facts: &[Option<String>]) -> Self {
        match facts {
            [Some(output), Some(element), Some(delimiter), ..] if output == "array_out" => {
                Self::Array { of: kind(element), delimiter: delimiter.chars().next().unwrap_or(',') }
            }
            [Some(output), ..] => Self::Single(kind(output)),
            _ => Self::Single(Kind::Text),
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Single(kind) => kind,
            Self::Array { .. } => Kind::Nested,
        }
    }

    pub fn of(self, text: Option<&str>) -> Value {
        match (self, text) {
            (_, None) => Value::Null,
            (Self::Single(kind), Some(text)) => single(kind, text),
            (Self::Array { of, delimiter }, Some(text)) => {
                // Bounds, as in `[0:1]={a,b}`, are left behind.
                let mut letters = text[text.find('{').map_or(0, |at| at + 1)..].chars().peekable();
                array(&mut letters, of, delimiter, 0)
            }
        }
    }
}

fn kind(output_function: &str) -> Kind {
    match output_function {
        "boolout" => Kind::Boolean,
        "int2out" | "int4out" | "int8out" | "oidout" => Kind::Integer,
        "numeric_out" => Kind::Decimal,
        "float4out" | "float8out" => Kind::Float,
        "byteaout" => Kind::Bytes,
        "date_out" => Kind::Date,
        "time_out" => Kind::Time,
        "timestamp_out" => Kind::Timestamp,
        "timestamptz_out" => Kind::Instant,
        "interval_out" => Kind::Interval,
        "json_out" | "jsonb_out" => Kind::Json,
        _ => Kind::Text,
    }
}

fn single(kind: Kind, text: &str) -> Value {
    let typed = match kind {
        Kind::Boolean => Some((text == "t").into()),
        Kind::Integer => text.parse::<i64>().ok().map(Value::from),
        Kind::Float => text.parse().ok().map(float),
        Kind::Timestamp if !text.ends_with("BC") => Some(text.replacen(' ', "T", 1).into()),
        Kind::Instant => text.strip_suffix("+00").map(|utc| format!("{}Z", utc.replacen(' ', "T", 1)).into()),
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}

/// Reads from after an opening brace to its closing one. PostgreSQL allows six dimensions.
fn array(letters: &mut Peekable<Chars<'_>>, of: Kind, delimiter: char, depth: u8) -> Value {
    let mut items = Vec::new();
    while let Some(letter) = letters.next().filter(|letter| *letter != '}') {
        match letter {
            '{' if depth < 6 => items.push(array(letters, of, delimiter, depth + 1)),
            '"' => {
                let mut text = String::new();
                while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
                    text.extend(if letter == '\\' { letters.next() } else { Some(letter) });
                }
                items.push(single(of, &text));
            }
            _ if letter == delimiter => {}
            _ => {
                let rest = std::iter::from_fn(|| letters.next_if(|letter| *letter != delimiter && *letter != '}'));
                let text: String = std::iter::once(letter).chain(rest).collect();
                items.push(if text == "NULL" { Value::Null } else { single(of, &text) });
            }
        }
    }
    items.into()
}
