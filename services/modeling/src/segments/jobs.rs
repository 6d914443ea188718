//! The sandbox jobs of a segmentation. They hand back assignments, numbered from 0.

use assay_agent::{Attempt, Job, JobError, Outputs, StageError, Workbench};
use assay_contracts::Digest;
use assay_contracts::breakdown::Unused;
use assay_contracts::modeling::Input;
use assay_contracts::record::{Proposer, StepRecord};
use assay_contracts::segmentation::Method;
use serde::Deserialize;
use serde_json::{Value, json};

const RESULT: &str = "result.json";
const MODEL: &str = "model.json";

#[derive(Deserialize)]
pub struct Search {
    /// How each column is scaled.
    axes: Value,
    pub unused: Vec<Unused>,
    pub candidates: Vec<Tried>,
}

#[derive(Deserialize)]
pub struct Tried {
    pub method: Method,
    pub count: usize,
    pub columns: Vec<String>,
    pub centres: Value,
    pub separation: f64,
    /// The separation of each null table.
    pub by_chance: Vec<f64>,
    pub labels: Vec<usize>,
    /// The same rows, as each fit on a resample assigns them.
    pub refits: Vec<Vec<usize>>,
}

#[derive(Deserialize)]
pub struct Settled {
    pub count: usize,
    /// The rows that the saved model was fitted on, assigned before it was saved.
    pub everyone: Vec<usize>,
    pub labels: Vec<usize>,
    pub refits: Vec<Vec<usize>>,
    /// The held-back rows, by a fit on the training rows and by a fit on themselves.
    pub replica: Option<[Vec<usize>; 2]>,
}

pub async fn search(
    attempt: &Attempt,
    rows: &Digest,
    inputs: &[Input],
    counts: &[usize],
) -> Result<Search, StageError> {
    let task = json!({"inputs": inputs, "counts": counts, "seed": attempt.spec.options.seed});
    let job = Job::new(include_str!("../../jobs/segment_search.py"), Proposer::Playbook);
    let outputs =
        run(attempt, "search for segments", job.input("train.parquet", rows).json("task.json", &task)).await?;
    Ok(attempt.artifacts.get_json(&outputs[RESULT]).await?)
}

/// Returns the saved model too.
pub async fn settle(
    attempt: &Attempt,
    search: &Search,
    chosen: usize,
    [train, held_back, everyone]: [&Digest; 3],
) -> Result<(Digest, Settled), StageError> {
    let Tried { method, columns, centres, .. } = &search.candidates[chosen];
    let seed = attempt.spec.options.seed;
    let choice = json!({"axes": search.axes, "method": method, "columns": columns, "centres": centres, "seed": seed});
    let job = Job::new(include_str!("../../jobs/segment_settle.py"), Proposer::Playbook)
        .json("choice.json", &choice)
        .input("train.parquet", train)
        .input("held_back.parquet", held_back)
        .input("everyone.parquet", everyone)
        .output(MODEL);
    let outputs = run(attempt, "fit the segments", job).await?;
    Ok((outputs[MODEL].clone(), attempt.artifacts.get_json(&outputs[RESULT]).await?))
}

/// Each row's segment, of `count`, from a fresh job that loads the saved model.
pub async fn assign(bench: &Workbench, model: &Digest, rows: &Digest, count: usize) -> Result<Vec<usize>, StageError> {
    let job = Job::new(include_str!("../../jobs/segment_assign.py"), Proposer::Playbook);
    let job = job.input(MODEL, model).input("inputs.parquet", rows).output(RESULT);
    let outputs = bench.run_job("assign segments", job).await?.map_err(JobError::fatal)?;
    let labels: Vec<usize> = bench.artifacts.get_json(&outputs[RESULT]).await?;
    if labels.iter().any(|label| *label >= count) {
        return Err(StageError::Rejected("the saved model names a segment that the run does not have".to_owned()));
    }
    Ok(labels)
}

async fn run(attempt: &Attempt, step: &str, job: Job) -> Result<Outputs, StageError> {
    let ran = attempt.run_job(step, job.output(RESULT)).await?;
    let (code, rejection) = match &ran {
        Ok(outputs) => (outputs.code.clone(), None),
        Err(error) => (error.code.clone(), Some(error.failure.to_string())),
    };
    attempt.record_step(StepRecord { name: step.into(), proposer: Proposer::Playbook, code: Some(code), rejection });
    ran.map_err(JobError::fatal)
}
