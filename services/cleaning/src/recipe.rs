//! Runs a recipe in the sandbox, and reads its table back.

use assay_agent::{Job, JobError, StageError, Workbench, blocking};
use assay_contracts::Digest;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::record::Proposer;
use assay_table::Frame;

use crate::gates;

const TABLE: &str = "table.parquet";
const STATE: &str = "state.json";

/// A table that a job can mount.
#[derive(Clone)]
pub(crate) struct Stored {
    pub frame: Frame,
    pub digest: Digest,
}

pub(crate) async fn store(
    bench: &Workbench,
    label: &str,
    frame: Frame,
    parents: &[&Digest],
) -> Result<Stored, StageError> {
    let copy = frame.clone();
    let bytes = blocking(move || Ok(copy.to_parquet()?)).await?;
    Ok(Stored { frame, digest: bench.recorder.bytes(ArtifactKind::Table, label, bytes, parents).await? })
}

pub(crate) struct Ran {
    pub code: Digest,
    pub state: Digest,
    /// The job's own output.
    pub output: Digest,
    /// The same rows, columns and types as went in.
    pub table: Frame,
}

pub(crate) enum Fault {
    Job(JobError),
    /// The table that came back failed a gate. The text holds no cell.
    Shape(String),
}

impl Fault {
    /// For a recipe that there is no alternative to.
    pub fn fatal(self) -> StageError {
        match self {
            Self::Job(error) => error.fatal(),
            Self::Shape(reason) => StageError::Rejected(format!("the cleaning recipe failed: {reason}")),
        }
    }
}

/// Applies the recipe to `table`, after fitting it there if there is no `state` yet.
pub(crate) async fn run(
    bench: &Workbench,
    code: &str,
    author: Proposer,
    table: &Stored,
    state: Option<&Digest>,
) -> Result<Result<Ran, Fault>, StageError> {
    let job = Job::new(code, author).input(TABLE, &table.digest).output(TABLE);
    let outcome = match state {
        Some(state) => bench.run_job("apply the recipe", job.input(STATE, state)).await?,
        None => bench.run_job("fit the recipe", job.output(STATE)).await?,
    };
    let outputs = match outcome {
        Ok(outputs) => outputs,
        Err(error) => return Ok(Err(Fault::Job(error))),
    };
    let (file, before) = (bench.artifacts.file(&outputs[TABLE]).await?, table.frame.clone());
    let restored = blocking(move || match Frame::read(&file) {
        Ok(after) => Ok(gates::same_shape(&before, &after)),
        Err(_) => Ok(Err("the output is not a readable table".to_owned())),
    });
    Ok(restored.await?.map_err(Fault::Shape).map(|table| Ran {
        state: state.unwrap_or_else(|| &outputs[STATE]).clone(),
        output: outputs[TABLE].clone(),
        code: outputs.code.clone(),
        table,
    }))
}
