//! How a file is read: what the user fixes, and what the reader found.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::profile::ColumnType;

/// Overrides of the reader's decisions. What is left unset is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The one table to read from a file that holds several: a sheet, an archive's member or a JSON key.
    pub sheet: Option<String>,
    pub delimiter: Option<String>,
    /// One character, or empty if cells are never quoted.
    pub quote: Option<String>,
    pub escape: Option<Escape>,
    /// A label from the WHATWG Encoding Standard, such as `windows-1252`.
    pub encoding: Option<String>,
    /// Lines above the header, blank ones included.
    pub skip_lines: Option<u32>,
    /// Lines of column names; 0 if there are none.
    pub header_lines: Option<u32>,
    /// Lines with text below the last data row.
    pub footer_lines: Option<u32>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    /// Cells that mean "missing" in every column, beside the usual ones.
    pub missing: Vec<String>,
    /// Usual markers, such as `NA`, that are values in every column of text.
    pub not_missing: Vec<String>,
    /// By column name. They win over the settings above.
    pub columns: BTreeMap<String, ColumnOptions>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnOptions {
    #[serde(rename = "type")]
    pub kind: Option<ColumnType>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    pub missing: Vec<String>,
    pub not_missing: Vec<String>,
    /// Whether it holds personal data.
    pub personal: Option<bool>,
}

/// How a quote is written inside a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Escape {
    Doubled,
    Backslash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    #[default]
    Delimited,
    Parquet,
    Xlsx,
    Xls,
    Xlsb,
    Ods,
    Json,
    JsonLines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Packing {
    Gzip,
    Zip,
}

/// The reader's decisions. [`ReadOptions`] has an override for each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dialect {
    pub format: FileFormat,
    pub packing: Option<Packing>,
    /// The table that was read, in a file that can hold several.
    pub sheet: Option<String>,
    pub other_sheets: Vec<String>,
    /// Empty unless the file is delimited text.
    pub delimiter: String,
    pub quote: Option<String>,
    pub escape: Option<Escape>,
    pub encoding: String,
    pub skip_lines: u32,
    pub header_lines: u32,
    pub footer_lines: u32,
}
