//! Scoring new rows with a published run's model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Digest;
use crate::reading::ReadOptions;

/// Give either `rows` or `dataset`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PredictRequest {
    /// One or more rows, with the columns and spellings of the run's file. Null is a missing value.
    pub rows: Vec<Map<String, Value>>,
    /// An uploaded dataset's id.
    pub dataset: Option<Digest>,
    /// The uploaded tables that the run joined to its rows.
    pub related: Vec<Digest>,
    /// How to read the datasets.
    pub reading: ReadOptions,
}

/// A row for each row that was given, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Predictions {
    /// The identifier if there is one, `prediction`, and `p_LABEL` for each class or `lower` and `upper`.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// Such as values that the model never saw.
    pub warnings: Vec<String>,
}
