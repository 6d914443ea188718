//! Asking the library for memories and tools. What it gave is in the journal, so a stage stays deterministic.

use assay_contracts::Digest;
use assay_contracts::library::{Asker, Lookup, LookupRequest, Recollection, ToolOutcome, ToolsFound};
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::memory::{ColumnCorrection, Recalled};
use assay_contracts::plan::Plan;
use assay_contracts::record::{Proposer, StepRecord};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Attempt, StageError, Workbench, keep_ends};

pub const MEMORY_PROMPT: &str = include_str!("../prompts/memory.md");
pub(crate) const TOOLS_PROMPT: &str = include_str!("../prompts/tools.md");
const SHOWN_CHARACTERS: usize = 4000;
const LONGEST_SEARCH: usize = 4000;

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolUse {
    pub name: String,
    /// A JSON object that fits the tool's `input_schema`, written as a string.
    // Providers refuse open maps. A model that is held to no schema may send the object itself.
    #[schemars(with = "String")]
    pub arguments: Value,
}

impl ToolUse {
    pub fn arguments(&self) -> Value {
        let parsed = self.arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        parsed.unwrap_or_else(|| self.arguments.clone())
    }

    /// The call and its outcome, for a model to read.
    pub fn seen(&self, outcome: &ToolOutcome) -> Value {
        let mut seen = json!({"name": self.name, "arguments": self.arguments()});
        match outcome {
            ToolOutcome::Returned { output, .. } => {
                seen["untrusted_output"] = keep_ends(&output.to_string(), SHOWN_CHARACTERS).into();
            }
            ToolOutcome::Failed { reason } => seen["failed"] = json!(reason),
        }
        seen
    }
}

/// Memories, as a prompt holds them. Null if there are none.
pub fn told(memories: &[Recalled]) -> Value {
    let one = |memory: &Recalled| match &memory.sql {
        Some(sql) => json!({"question": memory.text, "approved_sql": sql}),
        None => json!(memory.words()),
    };
    if memories.is_empty() { Value::Null } else { memories.iter().map(one).collect() }
}

impl Workbench {
    /// `step` is fixed words.
    pub async fn look_up<T: DeserializeOwned>(
        &self,
        step: &str,
        asker: Asker,
        lookup: &Lookup,
    ) -> Result<T, StageError> {
        let table = if let Lookup::CallTool { table, .. } = lookup { table.as_ref() } else { None };
        let request = LookupRequest { lookup: self.recorder.json(step, lookup, table.as_slice()).await?, asker };
        let found = self.call_library(step, &request).await?.found;
        let found = self.recorder.note(found, ArtifactKind::Output, &format!("{step}: found"), &[&request.lookup]);
        Ok(self.artifacts.get_json(&found).await?)
    }

    pub async fn find_tools(&self, asker: Asker, words: &str) -> Result<ToolsFound, StageError> {
        self.look_up("find tools", asker, &Lookup::FindTools { words: keep_ends(words, LONGEST_SEARCH) }).await
    }

    pub async fn call_tool(
        &self,
        step: &str,
        asker: Asker,
        wanted: &ToolUse,
        table: Option<&Digest>,
    ) -> Result<ToolOutcome, StageError> {
        let lookup =
            Lookup::CallTool { name: wanted.name.clone(), arguments: wanted.arguments(), table: table.cloned() };
        self.look_up(step, asker, &lookup).await
    }
}

impl Attempt {
    pub(crate) async fn asker(&self) -> Result<Asker, StageError> {
        let (spec, answers) = (&self.spec, self.answers().await?);
        let (budget, privacy) = (spec.options.budget().after(&answers), spec.options.privacy);
        Ok(Asker { user: spec.user.clone(), model: spec.model.clone(), budget, privacy })
    }

    /// For planning, whose prompts then hold the memories. Later stages find them in the plan.
    pub async fn recall(&self, columns: Vec<String>) -> Result<Recollection, StageError> {
        let (target, given) = (self.spec.options.target.clone(), ColumnCorrection::all_in(&self.spec.options));
        let lookup = Lookup::ForRun { goal: self.spec.goal.clone(), columns, target, given };
        let found: Recollection = self.look_up("recall", self.asker().await?, &lookup).await?;
        let _ = self.remembered.set(found.memories.clone());
        Ok(found)
    }

    /// Remembers how a person corrected the run that this one supersedes. Nothing that a model says can get here.
    pub async fn learn(&self, columns: Vec<String>) -> Result<(), StageError> {
        let corrections = self.spec.supersedes.as_ref().map(|parent| parent.corrections.clone()).unwrap_or_default();
        if !corrections.is_empty() {
            let lookup = Lookup::Learn { columns, corrections };
            self.look_up::<Recollection>("remember corrections", self.asker().await?, &lookup).await?;
        }
        Ok(())
    }

    pub(crate) async fn remembered(&self) -> Result<&[Recalled], StageError> {
        let in_plan = async || Ok(self.optional_input::<Plan>().await?.map(|plan| plan.remembered).unwrap_or_default());
        self.remembered.get_or_try_init(in_plan).await.map(Vec::as_slice)
    }

    /// Those that the goal's words find.
    pub(crate) async fn tools(&self) -> Result<&ToolsFound, StageError> {
        self.tools.get_or_try_init(async || self.find_tools(self.asker().await?, &self.spec.goal).await).await
    }

    pub(crate) async fn try_tool(
        &self,
        step: &str,
        wanted: &ToolUse,
        table: Option<&Digest>,
    ) -> Result<Value, StageError> {
        let outcome = self.call_tool(step, self.asker().await?, wanted, table).await?;
        if let ToolOutcome::Failed { reason } = &outcome {
            let rejection = Some(reason.clone());
            self.record_step(StepRecord { name: step.to_owned(), proposer: Proposer::Model, code: None, rejection });
        }
        Ok(wanted.seen(&outcome))
    }
}
