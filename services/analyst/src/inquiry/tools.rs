//! Calling the tenant's tools: to look something up, or to work on a query's result.

use assay_agent::{Job, ToolUse};
use assay_contracts::library::ToolOutcome;
use assay_contracts::record::Proposer;
use assay_sources::Rows;
use serde_json::{Value, json};

use super::compute::{CLOSING, RESULT, Written, inherit};
use super::{Inquiry, Move};
use crate::data::mount;
use crate::work::Outcome;

const OPENING: &str = "from assaykit.job import read_json\n\nresult = read_json(\"returned.json\")\n";

/// Stands where a script would, for the reader and for later turns.
pub fn as_code(tool: &str, wanted: &ToolUse) -> String {
    format!("# The query's result went to the tool {}, with the arguments {}", json!(tool), wanted.arguments())
}

pub fn caveat(tool: &str) -> String {
    format!("These figures come from your team's tool {tool}. Assay checked its examples, but not this result.")
}

impl Inquiry<'_> {
    pub(super) async fn look_at_tools(&self, chosen: &Move, seen: &mut Value) -> Outcome<()> {
        if let Some(words) = chosen.find_tools.as_ref().filter(|words| !words.trim().is_empty()) {
            seen["tools_found"] = json!(self.work.find_tools(self.terms.asker(), words).await?.tools);
        }
        // With no table, the output can hold no value that the model may not see.
        if let Some(wanted) = &chosen.tool {
            seen["tool"] = wanted.seen(&self.work.call_tool("tool", self.terms.asker(), wanted, None).await?);
        }
        Ok(())
    }

    /// The tool's name and version, and what it made of the rows. The error holds nothing from the data.
    pub(super) async fn run_tool(&self, wanted: &ToolUse, queried: Rows) -> Outcome<Result<(String, Rows), String>> {
        let (work, inherited) = (self.work, (queried.truncated, queried.warnings.clone()));
        let table = work.artifacts.put(assay_agent::blocking(move || Ok(queried.to_parquet()?)).await?).await?;
        let (tool, output) = match work.call_tool("tool", self.terms.asker(), wanted, Some(&table)).await? {
            ToolOutcome::Returned { tool, output, read_table: true, .. } => (tool, output),
            ToolOutcome::Returned { .. } => {
                return Ok(
                    Err("the tool takes no table, so its output is no evidence; call it with `look`".to_owned()),
                );
            }
            ToolOutcome::Failed { reason } => return Ok(Err(reason)),
        };
        let job = Job::new(format!("{OPENING}{CLOSING}"), Proposer::Playbook).json("returned.json", &output);
        let job = mount(job, &Default::default(), "", &work.limits()).output(RESULT);
        let written = match work.run_job("tool's output", job).await? {
            Ok(outputs) => Written::read(&work.artifacts.get(&outputs[RESULT]).await?),
            Err(_) => None,
        };
        let rows = written.map(|written| inherit(written.rows, "the tool", inherited));
        Ok(rows.map(|rows| (tool, rows)).ok_or_else(|| "the tool's output is not a table; go on without it".to_owned()))
    }
}
