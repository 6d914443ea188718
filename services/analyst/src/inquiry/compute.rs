//! Runs a model's code, and decides whether its result is evidence.

use assay_agent::{Job, ToolUse};
use assay_contracts::record::Proposer;
use assay_contracts::wording::has_word;
use assay_sources::{Rows, Truncation};
use serde::Deserialize;

use super::{Inquiry, evidence, ties, tools};
use crate::data::mount;
use crate::result::{Computed, code_of};
use crate::work::Outcome;

const OPENING: &str = "from assaykit.answering import load";
pub const CLOSING: &str = "from assaykit.answering import finish as _finish\n_finish(globals())\n";
const PROVENANCE_JOB: &str = include_str!("../../jobs/provenance.py");
/// What Python calls the result of the SQL beside it.
const QUERY: &str = "query";
pub const RESULT: &str = "result.json";
const FAULTS: &str = "faults.json";
const EMPTY: &str = "It is empty. Check the filters, their spelling and the joins.";

#[derive(Clone, Default, PartialEq)]
pub struct Code {
    pub sql: Option<String>,
    pub python: Option<String>,
    pub tool: Option<ToolUse>,
}

impl Code {
    /// The script gets its import here, so that a reader and a traceback see the same lines.
    pub fn new(sql: Option<String>, python: Option<String>, tool: Option<ToolUse>) -> Self {
        let whole = |script: String| if script.contains(OPENING) { script } else { format!("{OPENING}\n{script}") };
        Self { sql, python: python.map(whole), tool }
    }

    pub fn tool_call(&self) -> Option<serde_json::Value> {
        self.tool.as_ref().map(|tool| serde_json::json!({"name": tool.name, "arguments": tool.arguments()}))
    }

    pub fn text(&self) -> String {
        code_of(self.sql.as_deref(), self.python.as_deref())
    }
}

pub enum Verdict {
    Sound(Computed),
    /// With the reason, for the model.
    Suspicious(Computed, String),
    Fault {
        for_model: String,
        for_reader: String,
    },
}

/// For a reason that holds nothing from the data.
fn fault(reason: impl Into<String>) -> Verdict {
    let for_model = reason.into();
    Verdict::Fault { for_reader: for_model.lines().next().unwrap_or_default().to_owned(), for_model }
}

#[derive(Deserialize)]
pub struct Written {
    pub rows: Rows,
    read: Vec<String>,
}

impl Written {
    /// None unless it is a table: a script could have written anything in the file.
    pub fn read(file: &[u8]) -> Option<Self> {
        let is_table =
            |rows: &Rows| rows.rows.iter().all(|row| row.len() == rows.columns.len()) && rows.to_parquet().is_ok();
        serde_json::from_slice::<Self>(file).ok().filter(|written| is_table(&written.rows))
    }
}

/// What was wrong with the query's result is wrong with what `worker` made of it.
pub fn inherit(mut rows: Rows, worker: &str, (truncated, warnings): (Option<Truncation>, Vec<String>)) -> Rows {
    let cut = rows.truncated.map(|_| format!("The result was cut to its first {} rows.", rows.rows.len()));
    let warnings = warnings.iter().map(|warning| format!("In the query that {worker} worked on: {warning}"));
    (rows.warnings, rows.truncated) = (warnings.chain(cut).collect(), rows.truncated.or(truncated));
    rows
}

impl Inquiry<'_> {
    pub(super) async fn compute(&self, code: &Code) -> Outcome<Verdict> {
        let (said, mut rows, mut suspicions, mut is_empty) = (self.work.said(), None, Vec::new(), false);
        let (mut warnings, mut python, mut from_tool) = (Vec::new(), code.python.clone(), None);
        if code.tool.is_some() && (code.sql.is_none() || python.is_some()) {
            return Ok(fault("a tool works on a query's result: give `sql` with it, and no `python`"));
        }
        if let Some(sql) = &code.sql {
            let queried = match self.data.query(sql, &self.work.limits()).await? {
                Ok(rows) => rows,
                Err(error) => {
                    let for_reader = error.message.lines().next().unwrap_or_default().to_owned();
                    return Ok(Verdict::Fault { for_model: self.veil.query_error(sql, &error), for_reader });
                }
            };
            if let Err(reason) = evidence::check_sql(sql, self.data.dialect(), &queried, &said) {
                return Ok(fault(reason));
            }
            suspicions = self.data.probe(self.index.join_probes(sql)).await?;
            if is_void(&queried) {
                suspicions.extend(self.data.probe(self.index.spelling_probes(sql)).await?);
            }
            is_empty = queried.rows.is_empty();
            // An engine's warnings hold no cell, and the reader gets them with the rows.
            warnings = queried.warnings.clone();
            rows = Some(queried);
        }
        if let Some(script) = &code.python {
            match self.run_python(code, script, rows.take()).await? {
                Ok(computed) => rows = Some(computed),
                Err(verdict) => return Ok(*verdict),
            }
        }
        let Some(mut rows) = rows else { return Ok(fault("to compute, give `sql` or `python`")) };
        if let Some(wanted) = &code.tool {
            let (tool, returned) = match self.run_tool(wanted, rows).await? {
                Ok(ran) => ran,
                Err(reason) => return Ok(fault(reason)),
            };
            if let Err(reason) = evidence::check_arguments(&wanted.arguments(), &returned, &said) {
                return Ok(fault(reason));
            }
            (rows, python, from_tool) = (returned, Some(tools::as_code(&tool, wanted)), Some(tools::caveat(&tool)));
        }
        if let Err(reason) = evidence::check_literals(&code_of(code.sql.as_deref(), python.as_deref()), &rows, &said) {
            return Ok(fault(reason));
        }
        if let Some(sql) = code.sql.as_deref().filter(|_| python.is_none())
            && let Some(probe) = ties::probe(sql, self.data.dialect(), rows.columns.len())
            && self.data.finds_a_row(&probe).await?
        {
            rows.warnings.push(ties::CAVEAT.to_owned());
        }
        is_empty |= rows.rows.iter().flatten().all(|cell| cell.is_null());

        let (mut caveats, reasons): (Vec<_>, Vec<_>) =
            suspicions.into_iter().map(|found| (found.for_reader, found.for_model)).unzip();
        let reasons = Vec::from_iter(is_empty.then(|| EMPTY.to_owned()).into_iter().chain(warnings).chain(reasons));
        caveats.extend(from_tool);
        let computed = Computed { sql: code.sql.clone(), python, rows, caveats, assumptions: Vec::new() };
        Ok(if reasons.is_empty() { Verdict::Sound(computed) } else { Verdict::Suspicious(computed, reasons.join(" ")) })
    }

    async fn run_python(
        &self,
        code: &Code,
        script: &str,
        queried: Option<Rows>,
    ) -> Outcome<Result<Rows, Box<Verdict>>> {
        let work = self.work;
        if let Err(reason) = self.check_script(script).await? {
            return Ok(Err(fault(reason).into()));
        }
        let (mut tables, mut inherited) = (self.data.stored(|name| has_word(script, name)), (None, Vec::new()));
        if let Some(rows) = queried {
            inherited = (rows.truncated, rows.warnings.clone());
            let parquet = assay_agent::blocking(move || Ok(rows.to_parquet()?)).await?;
            tables.insert(QUERY.to_owned(), work.artifacts.put(parquet).await?);
        }
        if tables.is_empty() {
            let remedy = match self.data.is_database() {
                true => {
                    "Python cannot reach the database: fetch the rows with `sql`, and read them with load(\"query\")"
                }
                false => "give `load` a table's name from context.tables, as a string",
            };
            return Ok(Err(fault(format!("the script loads no table that exists; {remedy}")).into()));
        }
        let job = mount(Job::new(format!("{script}\n\n{CLOSING}"), Proposer::Model), &tables, "", &work.limits());
        let outputs = match work.run_job("python", job.output(RESULT)).await? {
            Ok(outputs) => outputs,
            Err(error) => {
                let (for_model, for_reader) = (self.veil.script_error(&code.text(), &error), error.failure.to_string());
                return Ok(Err(Verdict::Fault { for_model, for_reader }.into()));
            }
        };
        Ok(match Written::read(&work.artifacts.get(&outputs[RESULT]).await?) {
            None => Err(fault("the script's `result` is not a table").into()),
            Some(Written { read, .. }) if read.is_empty() => {
                Err(fault("the script read no table, so its result is no evidence").into())
            }
            Some(Written { rows, .. }) => Ok(inherit(rows, "Python", inherited)),
        })
    }

    async fn check_script(&self, script: &str) -> Outcome<Result<(), String>> {
        if let Err(reason) = self.work.check_statically("static checks", script).await? {
            return Ok(Err(reason));
        }
        let job = Job::new(PROVENANCE_JOB, Proposer::Playbook).json("source.json", &script).output(FAULTS);
        let faults: Vec<String> = match self.work.run_job("provenance", job).await? {
            Ok(outputs) => self.work.artifacts.get_json(&outputs[FAULTS]).await?,
            Err(error) => vec![format!("the code could not be parsed: {}", error.failure)],
        };
        Ok(if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) })
    }
}

/// No rows, or the one row that an aggregate makes of none.
fn is_void(rows: &Rows) -> bool {
    let is_nothing = |column| {
        rows.rows[0].get(column).is_some_and(serde_json::Value::is_null) || rows.number(0, column) == Some(0.0)
    };
    rows.rows.is_empty() || rows.rows.len() == 1 && (0..rows.columns.len()).any(is_nothing)
}
