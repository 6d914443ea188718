//! A tenant's own Python tools, which its agents can find and call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Millis;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolManifest {
    /// Up to 64 lowercase letters, digits, hyphens and underscores.
    pub name: String,
    /// Such as `1.2.0`. A published version never changes.
    pub version: String,
    /// What it does and when to use it. Agents find it by these words.
    pub description: String,
    /// A JSON Schema for the arguments, which are an object.
    pub input_schema: Map<String, Value>,
    /// A JSON Schema for what it returns.
    pub output_schema: Map<String, Value>,
    /// Whether it is also given a table, as a pandas DataFrame.
    #[serde(default)]
    pub takes_table: bool,
    /// From 1 to 20. Each must hold in the sandbox.
    pub examples: Vec<ToolExample>,
    /// For the whole tenant; from 1 to 600.
    #[serde(default = "usual_rate")]
    pub calls_per_minute: u32,
    /// From 1 to 60.
    #[serde(default = "usual_seconds")]
    pub timeout_seconds: u32,
}

fn usual_rate() -> u32 {
    60
}

fn usual_seconds() -> u32 {
    20
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolExample {
    pub arguments: Map<String, Value>,
    /// An object for each row, if the tool takes a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<Vec<Map<String, Value>>>,
    /// Numbers may differ by one part in a million.
    pub returns: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTool {
    pub manifest: ToolManifest,
    /// Python that defines `run(arguments)`, or `run(arguments, table)`.
    pub code: String,
}

/// One version of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    /// `NAME@VERSION`.
    pub id: String,
    pub state: ToolState,
    pub manifest: ToolManifest,
    pub code: String,
    pub published_by: String,
    pub published_at: Millis,
    /// In this calendar month, in UTC.
    pub meter: ToolMeter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolState {
    /// Its examples held. No agent sees it until an admin enables it.
    Verified,
    Enabled,
    /// Enabled, but its last calls failed, so agents go without it for a while.
    Bypassed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolMeter {
    /// Those that ran.
    pub calls: u64,
    pub failures: u64,
    /// Those that did not run: over a limit, bypassed, or with arguments that do not fit.
    pub refusals: u64,
    pub seconds: f64,
}

/// What an agent is told of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCard {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub output_schema: Map<String, Value>,
    pub takes_table: bool,
}

impl ToolManifest {
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }
}

impl From<ToolManifest> for ToolCard {
    fn from(ToolManifest { name, description, input_schema, output_schema, takes_table, .. }: ToolManifest) -> Self {
        Self { name, description, input_schema, output_schema, takes_table }
    }
}
