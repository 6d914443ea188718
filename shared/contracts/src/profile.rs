//! The profile stage's output: how the file was read, and what each column holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// The column that gives each row its identity in every stored table: its position among the file's data rows.
pub const ROW_ID: &str = "__row__";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profiled {
    /// Parquet: [`ROW_ID`], then every cell as the text that the file holds.
    pub raw: Digest,
    pub profile: Profile,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub rows: u64,
    pub dialect: Dialect,
    pub columns: Vec<ColumnProfile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dialect {
    pub delimiter: String,
    pub encoding: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnProfile {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    pub missing: u64,
    pub distinct: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Integer,
    Float,
    Boolean,
    Category,
    Text,
    Date,
    Datetime,
    Time,
}
