//! How a file was read, and what each column holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reading::Dialect;

/// The column that gives each row its identity in every stored table: its position among the file's data rows.
pub const ROW_ID: &str = "__row__";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub rows: u64,
    pub dialect: Dialect,
    pub columns: Vec<ColumnProfile>,
    /// Every line that did not become a row, and every other liberty that the reader took, as sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnProfile {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// Blanks, markers such as `N/A`, and `unreadable` cells.
    pub missing: u64,
    /// Spellings of one value count once. An estimate when there are very many.
    pub distinct: u64,
    /// Cells that do not fit the type.
    pub unreadable: u64,
    pub format: Format,
    /// The currency, the unit or the `%` that the numbers carry.
    pub unit: Option<String>,
    /// None for text and for personal data.
    pub range: Option<Range>,
    /// The commonest values, commonest first, when the column has few. Empty for personal data.
    pub levels: Vec<Level>,
    pub hints: Vec<Hint>,
    pub personal: Option<Personal>,
    /// What was assumed where the cells can be read in two ways, as sentences that name the flag to change it.
    pub assumptions: Vec<String>,
}

impl ColumnProfile {
    pub fn has(&self, hint: Hint) -> bool {
        self.hints.contains(&hint)
    }
}

/// How to read a column's text. With the type, it is all that converting another file needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Format {
    /// `1.234,5` rather than `1,234.5`.
    pub decimal_comma: bool,
    /// Numbers in a related unit are converted to it, and those in any other do not fit.
    pub unit: Option<String>,
    /// `k`, `M` and `B` after a number multiply it.
    pub multiples: bool,
    /// Among percentages, `0.05` with no sign is 5.
    pub bare_fractions: bool,
    /// `03/04/2024` is in April.
    pub day_first: bool,
    /// `24/03/05` is in 2024.
    pub year_first: bool,
    /// Two-digit years from 35 are in the 1900s, not only those from 69.
    pub past_years: bool,
    /// Numbers are dates: spreadsheet serial numbers, `20240305` or Unix times.
    pub numeric_dates: bool,
    /// The categories are whole numbers, so `60.0` is `60`, and markers are missing as among numbers.
    pub numeric_codes: bool,
    /// Cells that are missing, beside the usual markers.
    pub missing: Vec<String>,
    /// Usual markers, such as `NA`, that are values in this text.
    pub not_missing: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Range {
    /// The least and the greatest finite value, as text.
    pub min: String,
    pub max: String,
    /// For numbers.
    pub mean: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    /// In its commonest spelling.
    pub value: String,
    pub rows: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// It names rows rather than describing them.
    Identifier,
    /// It names things that each have several rows.
    Entity,
    /// The rows are in its order, rising or falling.
    Sorted,
    /// Whole numbers or days with no repeat and no gap.
    Consecutive,
    /// Text in which most cells are numbers.
    MostlyNumbers,
    /// Free text that mentions personal data, rather than being it. Masked, it can be analysed.
    MentionsPeople,
    /// Every row has the same value, or none has any.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Personal {
    Email,
    Phone,
    Name,
    Address,
    Card,
    NationalId,
    /// The user said so.
    Other,
}

impl Personal {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Email => "e-mail addresses",
            Self::Phone => "phone numbers",
            Self::Name => "people's names",
            Self::Address => "street addresses",
            Self::Card => "card numbers",
            Self::NationalId => "national identity numbers",
            Self::Other => "personal data",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Integer,
    Float,
    Boolean,
    Category,
    #[default]
    Text,
    Date,
    Datetime,
    Time,
}

impl ColumnType {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Category | Self::Text)
    }

    /// A date, with or without a time of day.
    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Datetime)
    }
}
