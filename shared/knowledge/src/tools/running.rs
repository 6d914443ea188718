//! Running a tool in the sandbox, as untrusted code.

use anyhow::{Result, anyhow};
use assay_agent::{Job, JobError, StageError, Workbench, keep_ends};
use assay_artifacts::Artifacts;
use assay_bus::Bus;
use assay_contracts::envelope::Context;
use assay_contracts::job::JobLimits;
use assay_contracts::record::Proposer;
use assay_contracts::tool::{NewTool, ToolExample};
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::checks;
use crate::invalid;

const RETURNED: &str = "returned.json";
const JOBS_AT_ONCE: u32 = 2;
const TOLERANCE: f64 = 1e-6;
const LONGEST_QUOTE: usize = 600;

pub enum Fault {
    Job(JobError),
    /// The reason may quote the output.
    Output(String),
}

pub fn bench(bus: &Bus, artifacts: &Artifacts, context: Context) -> Workbench {
    Workbench::for_tools(bus.clone(), artifacts.clone(), context, JOBS_AT_ONCE)
}

/// `with_table` mounts the table, if the tool takes one.
pub async fn run(
    bench: &Workbench,
    step: &str,
    NewTool { manifest, code }: &NewTool,
    arguments: &Value,
    with_table: impl FnOnce(Job) -> Job,
) -> Result<Result<Value, Fault>> {
    let seconds = manifest.timeout_seconds;
    let limits = JobLimits { wall_seconds: seconds, cpu_seconds: seconds, output_mb: 1, ..JobLimits::default() };
    let job = Job::new(include_str!("../../jobs/call_tool.py"), Proposer::Person)
        .input("tool.py", &bench.artifacts.put(code.clone()).await?)
        .json("arguments.json", arguments)
        .output(RETURNED)
        .limits(limits);
    let ran = bench.run_job(step, if manifest.takes_table { with_table(job) } else { job }).await;
    let outputs = match ran {
        Ok(Ok(outputs)) => outputs,
        Ok(Err(error)) => return Ok(Err(Fault::Job(error))),
        Err(StageError::Trouble(error)) => return Err(error),
        Err(other) => return Err(anyhow!("{other}")),
    };
    // The tool could have written anything in this file.
    let returned = serde_json::from_slice::<Value>(&bench.artifacts.get(&outputs[RETURNED]).await?);
    let fitting = |value| checks::fits(&manifest.output_schema, &value).map(|()| value);
    Ok(returned.map_err(|error| error.to_string()).and_then(fitting).map_err(Fault::Output))
}

pub async fn verify(bench: &Workbench, new: &NewTool) -> Result<()> {
    let faults = try_join_all(new.manifest.examples.iter().map(|example| fault_of(bench, new, example))).await?;
    match faults.into_iter().zip(1..).find_map(|(fault, number)| Some((fault?, number))) {
        Some((fault, number)) => {
            Err(invalid(format!("example {number} does not hold, so nothing was published: {fault}")))
        }
        None => Ok(()),
    }
}

async fn fault_of(bench: &Workbench, new: &NewTool, example: &ToolExample) -> Result<Option<String>> {
    let (arguments, quote) = (json!(example.arguments), |value: &Value| keep_ends(&value.to_string(), LONGEST_QUOTE));
    Ok(match run(bench, "example", new, &arguments, |job| job.json("table.json", &example.table)).await? {
        Ok(returned) if agree(&returned, &example.returns) => None,
        Ok(returned) => Some(format!("the tool returned {}, not {}", quote(&returned), quote(&example.returns))),
        Err(Fault::Output(why)) => Some(format!("what the tool returned does not fit output_schema: {why}")),
        Err(Fault::Job(error)) => Some(error.to_string().trim_end().to_owned()),
    })
}

fn agree(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => {
            let is_near = |(one, other): (f64, f64)| (one - other).abs() <= TOLERANCE * one.abs().max(other.abs());
            one.as_f64().zip(other.as_f64()).is_some_and(is_near)
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(name, one)| other.get(name).is_some_and(|other| agree(one, other)))
        }
        _ => one == other,
    }
}
