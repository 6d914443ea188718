//! A test on one column, from which segments and their rules are built.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub column: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Test {
    /// A category as in the file, or its token if it is personal.
    Is {
        value: String,
    },
    IsNot {
        value: String,
    },
    /// A period, such as `2024 Q1`.
    During {
        period: String,
    },
    Equals {
        value: f64,
    },
    AtLeast {
        value: f64,
    },
    AtMost {
        value: f64,
    },
    Under {
        value: f64,
    },
    Between {
        from: f64,
        under: f64,
    },
    Missing,
}

/// Without the column's name: the label of a bar.
impl fmt::Display for Test {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Is { value } | Self::During { period: value } => formatter.write_str(value),
            Self::IsNot { value } => write!(formatter, "not {value}"),
            Self::Equals { value } => formatter.write_str(&exact(*value)),
            Self::AtLeast { value } => write!(formatter, "{} or more", exact(*value)),
            Self::AtMost { value } => write!(formatter, "{} or less", exact(*value)),
            Self::Under { value } => write!(formatter, "under {}", exact(*value)),
            Self::Between { from, under } => write!(formatter, "{} to under {}", exact(*from), exact(*under)),
            Self::Missing => formatter.write_str("missing"),
        }
    }
}

/// A clause: `Discount is 0.3 or more`.
impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = &self.column;
        match &self.test {
            Test::Is { value } => write!(formatter, "{column} is “{value}”"),
            Test::IsNot { value } => write!(formatter, "{column} is not “{value}”"),
            Test::During { period } => write!(formatter, "{column} is in {period}"),
            test => write!(formatter, "{column} is {test}"),
        }
    }
}

/// The clauses, joined by "and".
pub fn all_of(conditions: &[Condition]) -> String {
    Vec::from_iter(conditions.iter().map(Condition::to_string)).join(" and ")
}

/// A number of four digits may be a year, so it gets no separator.
fn exact(value: f64) -> String {
    let size = value.abs();
    let is_long = (1e4..1e15).contains(&size) && size.fract() == 0.0;
    let digits = if is_long { crate::wording::thousands(size as u64) } else { size.to_string() };
    if value < 0.0 { format!("−{digits}") } else { digits }
}
