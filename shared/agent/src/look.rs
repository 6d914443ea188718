//! What a model may ask to see before it commits to a design: columns in detail, or what a probe or a tool gives.

use assay_contracts::Digest;
use assay_contracts::job::JobLimits;
use assay_contracts::record::Proposer;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::message::keep_ends;
use crate::{Attempt, Job, StageError, ToolUse};

const MOST_COLUMNS: usize = 30;
const PRINTED_CHARACTERS: usize = 4000;
const PROBE_SECONDS: u32 = 30;
const PROBE_OPENING: &str = include_str!("../jobs/probe.py");

/// Either a look, or the design.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Turn<D> {
    /// Columns whose whole summary you want to see first.
    #[serde(default)]
    pub show_columns: Vec<String>,
    /// Python whose printed output you want to see first.
    #[serde(default)]
    pub probe: Option<String>,
    /// Words to search the team's tools for. Null unless `context.tools_in_all` is given.
    #[serde(default)]
    pub find_tools: Option<String>,
    /// A tool whose output you want to see first.
    #[serde(default)]
    pub call_tool: Option<ToolUse>,
    /// Null when you look first.
    pub design: Option<D>,
}

impl Attempt {
    /// Only what comes from the sandbox or from `columns` is shown as seen; a model cannot write a result of its own.
    pub(crate) async fn look<D>(
        &self,
        step: impl Fn(&str) -> String,
        turn: &Turn<D>,
        columns: &[Value],
        table: Option<&Digest>,
    ) -> Result<Value, StageError> {
        let summary = |name: &String| {
            let found = columns.iter().find(|column| column["name"] == **name).cloned();
            found.unwrap_or_else(|| json!({"name": name, "error": "there is no such column"}))
        };
        let mut seen = json!({});
        if !turn.show_columns.is_empty() {
            seen["columns"] = turn.show_columns.iter().take(MOST_COLUMNS).map(summary).collect();
        }
        if let Some(probe) = turn.probe.as_ref().filter(|probe| !probe.trim().is_empty()) {
            seen["probe"] = json!(probe);
            seen["printed"] = match table {
                Some(table) => self.probe(&step("probe"), probe, table).await?.into(),
                None => "This step runs no probes.".into(),
            };
        }
        if let Some(words) = turn.find_tools.as_ref().filter(|words| !words.trim().is_empty()) {
            seen["tools_found"] = json!(self.find_tools(self.asker().await?, words).await?.tools);
        }
        if let Some(wanted) = &turn.call_tool {
            seen["tool"] = self.try_tool(&step("tool"), wanted, table).await?;
        }
        Ok(seen)
    }

    async fn probe(&self, step: &str, probe: &str, table: &Digest) -> Result<String, StageError> {
        let limits = JobLimits { wall_seconds: PROBE_SECONDS, cpu_seconds: PROBE_SECONDS, ..JobLimits::default() };
        let job = Job::new(format!("{PROBE_OPENING}{probe}\n"), Proposer::Model).input("table.parquet", table);
        Ok(match self.run_job(step, job.limits(limits)).await? {
            Ok(outputs) => self.printed(&outputs).await?.unwrap_or_else(|| "Nothing was printed.".to_owned()),
            Err(error) => error.to_string(),
        })
    }

    /// What a job printed, if the run's privacy level lets a model read it.
    pub async fn printed(&self, outputs: &crate::Outputs) -> Result<Option<String>, StageError> {
        if !self.shows_values() {
            return Ok(None);
        }
        let log = self.artifacts.get_text(&outputs.log).await?;
        Ok(Some(keep_ends(log.trim(), PRINTED_CHARACTERS)).filter(|log| !log.is_empty()))
    }
}
