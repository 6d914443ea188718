//! The stage's sandbox jobs, each with the checks on what it hands back.

use assay_agent::{Job, JobError, Outputs, StageError, Workbench, blocking};
use assay_contracts::Digest;
use assay_contracts::job::{JobFailure, JobLimits};
use assay_contracts::journal::FIT_STEP;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::profile::ROW_ID;
use assay_contracts::record::Proposer;
use assay_table::Frame;
use futures::future::{try_join, try_join_all};
use serde_json::json;

use crate::blend::Calibration;
use crate::scores::Scores;
use crate::study::Study;
use crate::units::Units;

pub const PREDICT_SOURCE: &str = include_str!("../jobs/predict.py");
const PREDICTIONS: &str = "predictions.parquet";
const MODEL: &str = "model.bin";

/// The inner error is the candidate's own; the outer one is trouble with the service.
pub type Tried<T> = Result<Result<T, Failure>, StageError>;

#[derive(Clone, Debug)]
pub enum Failure {
    Job(JobError),
    /// The job finished, but what it wrote failed a check.
    Invalid(String),
}

/// A candidate's Python.
#[derive(Clone)]
pub struct Script {
    pub source: String,
    pub author: Proposer,
}

/// A stored table of rows to predict.
pub struct Rows {
    pub file: Digest,
    pub ids: Vec<i64>,
}

pub struct Fitted {
    pub model: Digest,
    pub scores: Scores,
}

/// A blend of fitted candidates in one file.
pub struct Saved {
    pub file: Digest,
    /// `Model` if opening the file runs code that a model wrote.
    pub author: Proposer,
}

impl Failure {
    /// For the report: it holds nothing that the job printed.
    pub fn summary(&self) -> String {
        match self {
            Self::Job(error) => error.failure.to_string(),
            Self::Invalid(reason) => reason.clone(),
        }
    }

    /// For the author of the code.
    pub fn detail(&self) -> String {
        match self {
            Self::Job(error) => error.to_string(),
            Self::Invalid(reason) => reason.clone(),
        }
    }

    pub fn fatal(self) -> StageError {
        match self {
            Self::Job(error) => error.fatal(),
            Self::Invalid(reason) => StageError::Rejected(reason),
        }
    }

    /// Another machine might not have failed.
    pub fn depends_on_machine(&self) -> bool {
        self.is_overrun()
            || matches!(self, Self::Job(JobError { failure: JobFailure::Memory | JobFailure::Crashed, .. }))
    }

    pub fn is_overrun(&self) -> bool {
        matches!(self, Self::Job(JobError { failure: JobFailure::WallTime | JobFailure::Cpu, .. }))
    }
}

impl Rows {
    pub async fn store(bench: &Workbench, table: &Frame, parent: &Digest) -> Result<Self, StageError> {
        Ok(Self { ids: table.row_ids()?, file: write_table(bench, "rows to predict", table, parent).await? })
    }
}

impl Saved {
    pub async fn join(bench: &Workbench, members: &[(f64, &Digest)], author: Proposer) -> Result<Self, StageError> {
        Self::calibrated(bench, members, None, author).await
    }

    /// Joins the members' files without opening them: a line of JSON with their weights and sizes, then their bytes.
    pub async fn calibrated(
        bench: &Workbench,
        members: &[(f64, &Digest)],
        calibration: Option<&Calibration>,
        author: Proposer,
    ) -> Result<Self, StageError> {
        let (mut index, mut bodies) = (Vec::new(), Vec::new());
        for (weight, file) in members {
            let body = bench.artifacts.get(file).await?;
            index.push(json!({"weight": weight, "bytes": body.len()}));
            bodies.extend(body);
        }
        let index = json!({"members": index, "calibration": calibration});
        let bytes = [serde_json::to_vec(&index)?, b"\n".to_vec(), bodies].concat();
        let parents: Vec<_> = members.iter().map(|(_, file)| *file).collect();
        Ok(Self { file: bench.recorder.bytes(ArtifactKind::Output, "saved model", bytes, &parents).await?, author })
    }

    pub fn holds_model_code(&self) -> bool {
        !self.author.is_built_in()
    }

    /// In a fresh job that mounts no label.
    pub async fn predict(&self, bench: &Workbench, rows: &Rows, classes: usize, limits: JobLimits) -> Tried<Scores> {
        let job = Job::new(PREDICT_SOURCE, self.author).input(MODEL, &self.file).input("inputs.parquet", &rows.file);
        match bench.run_job("predict", job.output(PREDICTIONS).limits(limits)).await? {
            Ok(outputs) => read_scores(bench, &outputs, &rows.ids, classes).await,
            Err(error) => Ok(Err(Failure::Job(error))),
        }
    }
}

impl Study<'_> {
    /// A job for each fold: it has none of that fold's labels to copy, and a crash costs little.
    pub async fn cross_validate(&self, script: &Script) -> Tried<Fitted> {
        let (earlier, last) = try_join(self.fit_earlier_folds(script), self.fit_last_fold(script)).await?;
        Ok(earlier.and_then(|earlier| Ok(last?.after(earlier))))
    }

    /// Its model is kept, to measure what each input is worth.
    pub async fn fit_last_fold(&self, script: &Script) -> Tried<Fitted> {
        let (known, rows) = self.fold_tables.last().expect("there is a fold");
        self.fit(script, known, rows).await
    }

    pub async fn fit_earlier_folds(&self, script: &Script) -> Tried<Vec<Scores>> {
        let earlier = self.fold_tables[..self.fold_tables.len() - 1].iter().map(|(known, rows)| async {
            Ok::<_, StageError>(
                self.run_training(self.training(script, known, rows), rows).await?.map(|(scores, _)| scores),
            )
        });
        Ok(try_join_all(earlier).await?.into_iter().collect())
    }

    pub async fn fit(&self, script: &Script, table: &Digest, rows: &Rows) -> Tried<Fitted> {
        let trained = self.run_training(self.training(script, table, rows).output(MODEL), rows).await?;
        Ok(trained.map(|(scores, outputs)| Fitted { model: outputs[MODEL].clone(), scores }))
    }

    pub async fn predict(&self, model: &Saved, rows: &Rows) -> Tried<Scores> {
        model.predict(self.attempt, rows, self.problem.classes.len(), self.limits()).await
    }

    fn training(&self, script: &Script, table: &Digest, rows: &Rows) -> Job {
        let job =
            Job::new(&script.source, script.author).input("train.parquet", table).input("inputs.parquet", &rows.file);
        job.json("problem.json", &self.problem).output(PREDICTIONS).limits(self.limits())
    }

    async fn run_training(&self, job: Job, rows: &Rows) -> Tried<(Scores, Outputs)> {
        let outputs = match self.attempt.run_job(FIT_STEP, job).await? {
            Ok(outputs) => outputs,
            Err(error) => return Ok(Err(Failure::Job(error))),
        };
        let scores = read_scores(self.attempt, &outputs, &rows.ids, self.problem.classes.len()).await?;
        Ok(scores.map(|scores| (scores, outputs)))
    }
}

impl Fitted {
    /// The last fold's fit, with the earlier folds' predictions put before its own.
    pub fn after(self, mut earlier: Vec<Scores>) -> Self {
        earlier.push(self.scores);
        Self { model: self.model, scores: Scores::concat(earlier) }
    }
}

pub async fn held_back_units(study: &Study<'_>) -> Result<Units, StageError> {
    let job = Job::new(include_str!("../jobs/units.py"), Proposer::Playbook)
        .json("problem.json", &study.problem)
        .input("inputs.parquet", &study.held_back.file)
        .input("labels.parquet", &study.cleaned.tables.holdout_labels)
        .output("units.parquet");
    let outputs = study.attempt.run_job("find dependent rows", job).await?.map_err(JobError::fatal)?;
    let table = read_table(study.attempt, &outputs["units.parquet"]).await?;
    let mut kinds = Vec::new();
    for name in table.names().into_iter().filter(|name| *name != ROW_ID) {
        kinds.push(table.numbers(name)?.into_iter().map(|unit| unit.unwrap_or_default() as i64).collect());
    }
    Ok(Units(kinds))
}

async fn read_scores(bench: &Workbench, outputs: &Outputs, ids: &[i64], classes: usize) -> Tried<Scores> {
    let (file, ids) = (bench.artifacts.file(&outputs[PREDICTIONS]).await?, ids.to_vec());
    let read = move || {
        let table = Frame::read(&file).map_err(|_| "the predictions are not a Parquet table".to_owned())?;
        Scores::read(&table, &ids, classes)
    };
    // The file may be anything, and the Parquet reader can panic on a malformed one.
    let checked = tokio::task::spawn_blocking(read).await;
    Ok(checked.unwrap_or_else(|_| Err("the predictions cannot be read".to_owned())).map_err(Failure::Invalid))
}

pub async fn read_table(bench: &Workbench, table: &Digest) -> Result<Frame, StageError> {
    let file = bench.artifacts.file(table).await?;
    blocking(move || Ok(Frame::read(&file)?)).await
}

pub async fn write_table(bench: &Workbench, label: &str, table: &Frame, parent: &Digest) -> Result<Digest, StageError> {
    let table = table.clone();
    let bytes = blocking(move || Ok(table.to_parquet()?)).await?;
    Ok(bench.recorder.bytes(ArtifactKind::Table, label, bytes, &[parent]).await?)
}
