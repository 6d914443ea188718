//! What agents ask of the library, which holds a tenant's memories and tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Digest;
use crate::budget::Budget;
use crate::memory::{ColumnCorrection, Recalled};
use crate::record::Usage;
use crate::spec::Privacy;
use crate::tool::ToolCard;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LookupRequest {
    /// A [`Lookup`].
    pub lookup: Digest,
    pub asker: Asker,
}

/// Whose memories may answer, and the terms on which their texts may be embedded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Asker {
    pub user: Option<String>,
    /// The run's. Without one nothing leaves the machine, and only corrections are recalled.
    pub model: Option<String>,
    pub budget: Budget,
    pub privacy: Privacy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LookupResult {
    /// A [`Recollection`], a [`ToolsFound`] or a [`ToolOutcome`], as the lookup calls for.
    pub found: Digest,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Lookup {
    ForRun {
        goal: String,
        columns: Vec<String>,
        /// What the run's options say already.
        target: Option<String>,
        given: Vec<ColumnCorrection>,
    },
    ForQuestion {
        /// The question and the few before it, since a follow-up names little.
        words: String,
        tables: Vec<String>,
    },
    /// Keeps a person's corrections to a run. An empty one is taken back. It finds nothing.
    Learn {
        columns: Vec<String>,
        corrections: Vec<ColumnCorrection>,
    },
    FindTools {
        words: String,
    },
    CallTool {
        name: String,
        arguments: Value,
        /// Parquet.
        table: Option<Digest>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recollection {
    /// For the language model, the likeliest to matter first.
    pub memories: Vec<Recalled>,
    /// Corrections to tables with these columns, which the options leave room for.
    pub offers: Vec<Recalled>,
    /// Some memories could not be decrypted.
    pub is_incomplete: bool,
}

impl Recollection {
    pub fn caveat(&self) -> Option<&'static str> {
        self.is_incomplete.then_some(
            "Some remembered definitions or corrections could not be decrypted, so none of those was used. The \
             operator should check ASSAY_SECRET_KEY.",
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolsFound {
    pub tools: Vec<ToolCard>,
    /// How many the tenant has that can be called now.
    pub in_all: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ToolOutcome {
    /// `output` fits the tool's schema, and is otherwise unchecked.
    Returned {
        tool: String,
        /// As the audit trail has it. It tells the code apart if a removed version's name is used again.
        package: String,
        output: Value,
        read_table: bool,
    },
    /// The reason holds nothing that the tool or the table put there.
    Failed { reason: String },
}
