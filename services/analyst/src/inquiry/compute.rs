//! Runs a model's code, and decides whether its result is evidence.

use assay_agent::Job;
use assay_contracts::record::Proposer;
use assay_sources::Rows;
use serde::Deserialize;

use super::{Inquiry, evidence, ties};
use crate::data::mount;
use crate::result::{Computed, code_of, has_word};
use crate::work::Outcome;

const OPENING: &str = "from assaykit.answering import load";
const CLOSING: &str = "from assaykit.answering import finish as _finish\n_finish(globals())\n";
const PROVENANCE_JOB: &str = include_str!("../../jobs/provenance.py");
/// What Python calls the result of the SQL beside it.
const QUERY: &str = "query";
const RESULT: &str = "result.json";
const FAULTS: &str = "faults.json";
const EMPTY: &str = "It is empty. Check the filters, their spelling and the joins.";

#[derive(Clone, Default, PartialEq)]
pub struct Code {
    pub sql: Option<String>,
    pub python: Option<String>,
}

impl Code {
    /// The script gets its import here, so that a reader and a traceback see the same lines.
    pub fn new(sql: Option<String>, python: Option<String>) -> Self {
        let whole = |script: String| if script.contains(OPENING) { script } else { format!("{OPENING}\n{script}") };
        Self { sql, python: python.map(whole) }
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
struct Written {
    rows: Rows,
    read: Vec<String>,
}

impl Inquiry<'_> {
    pub(super) async fn compute(&self, code: &Code) -> Outcome<Verdict> {
        let (said, mut rows, mut suspicions, mut is_empty) = (self.work.said(), None, Vec::new(), false);
        let mut warnings = Vec::new();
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
        if let Err(reason) = evidence::check_literals(&code.text(), &rows, &said) {
            return Ok(fault(reason));
        }
        if let Some(sql) = code.sql.as_deref().filter(|_| code.python.is_none())
            && let Some(probe) = ties::probe(sql, self.data.dialect(), rows.columns.len())
            && self.data.finds_a_row(&probe).await?
        {
            rows.warnings.push(ties::CAVEAT.to_owned());
        }
        is_empty |= rows.rows.iter().flatten().all(|cell| cell.is_null());

        let (caveats, reasons): (Vec<_>, Vec<_>) =
            suspicions.into_iter().map(|found| (found.for_reader, found.for_model)).unzip();
        let reasons = Vec::from_iter(is_empty.then(|| EMPTY.to_owned()).into_iter().chain(warnings).chain(reasons));
        let computed =
            Computed { sql: code.sql.clone(), python: code.python.clone(), rows, caveats, assumptions: Vec::new() };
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
            let warnings = rows.warnings.iter().map(|warning| format!("In the query that Python worked on: {warning}"));
            inherited = (rows.truncated, warnings.collect());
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
        // The script could have written anything in this file.
        let written = serde_json::from_slice::<Written>(&work.artifacts.get(&outputs[RESULT]).await?).ok();
        let is_table =
            |rows: &Rows| rows.rows.iter().all(|row| row.len() == rows.columns.len()) && rows.to_parquet().is_ok();
        Ok(match written.filter(|written| is_table(&written.rows)) {
            None => Err(fault("the script's `result` is not a table").into()),
            Some(Written { read, .. }) if read.is_empty() => {
                Err(fault("the script read no table, so its result is no evidence").into())
            }
            Some(Written { mut rows, .. }) => {
                let cut = rows.truncated.map(|_| format!("The result was cut to its first {} rows.", rows.rows.len()));
                rows.warnings = inherited.1.into_iter().chain(cut).collect();
                rows.truncated = rows.truncated.or(inherited.0);
                Ok(rows)
            }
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
