//! Warnings raised by gates. They travel beside the prose, so no writer can drop them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Caveat {
    pub kind: CaveatKind,
    pub columns: Vec<String>,
    /// What was seen, then its consequence, in the reader's words.
    pub text: String,
}

/// Declared gravest first: the report sorts by this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaveatKind {
    /// A stage or a part of one did not finish.
    Incomplete,
    Leakage,
    NoSkill,
    /// The model did not clearly beat a rule that needs no model.
    SimpleRule,
    SmallSample,
    Confounding,
    HoldoutReused,
    Drift,
    Imbalance,
    Calibration,
    Duplicates,
    MissingValues,
    DataQuality,
    PersonalData,
    Sampling,
    Assumption,
}

impl Caveat {
    pub fn new<C: Into<String>>(
        kind: CaveatKind,
        columns: impl IntoIterator<Item = C>,
        text: impl Into<String>,
    ) -> Self {
        Self { kind, columns: columns.into_iter().map(Into::into).collect(), text: text.into() }
    }

    /// A caveat about the analysis as a whole.
    pub fn general(kind: CaveatKind, text: impl Into<String>) -> Self {
        Self { kind, columns: Vec::new(), text: text.into() }
    }
}
