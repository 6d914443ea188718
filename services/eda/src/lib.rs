//! The exploration stage: what the data says before any model is built.

mod branches;
mod breakdown;
mod caveats;
mod drivers;
mod findings;
mod gates;
mod goal;
mod history;
mod hypothesis;
mod inquiry;
mod leaks;
mod relations;
mod wrong_type;

use assay_agent::{Agent, Attempt, Conclusion, Job, JobError, StageError};
use assay_contracts::cleaning::Cleaned;
use assay_contracts::modeling::Problem;
use assay_contracts::outputs::{Examined, Explored};
use assay_contracts::plan::{Plan, Task};
use assay_contracts::record::{Proposer, StepRecord};
use assay_contracts::wording::counted;
use serde::de::DeserializeOwned;

const RESULT: &str = "result.json";
/// The most rows that the gates, the choice of interactions and the check for confounding read.
const SAMPLE_ROWS: u64 = 50_000;

pub struct Explorer;

impl Agent for Explorer {
    type Output = Examined;

    const PROMPTS: &'static [&'static str] = &inquiry::PROMPTS;

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Examined>, StageError> {
        let plan: Plan = attempt.input().await?;
        let explored = match plan.task {
            Task::Binary | Task::Multiclass | Task::Regression => return drivers::run(attempt).await,
            Task::Forecast => Explored::History(Box::new(history::run(attempt).await?)),
            Task::Explain => Explored::Breakdown(Box::new(breakdown::run(attempt).await?)),
            Task::Segmentation => Explored::Nothing,
        };
        let cleaned: Cleaned = attempt.input().await?;
        let problem = Problem::new(&plan, &cleaned, attempt.spec.options.seed);
        let figures = inquiry::run(attempt, &plan, &cleaned, &problem, Some(&explored)).await?.figures();
        if attempt.spec.model.is_some() {
            attempt.progress(format!("{} worked out for the goal", counted(figures.len() as u64, "figure"))).await;
        }
        Ok(Conclusion::Passed(Examined { explored, figures }))
    }
}

fn built_in(source: &str, problem: &Problem) -> Job {
    Job::new(source, Proposer::Playbook).json("problem.json", problem).output(RESULT)
}

/// Runs a built-in job that the stage cannot do without, and reads its result.
async fn run_step<T: DeserializeOwned>(attempt: &Attempt, step: &str, job: Job) -> Result<T, StageError> {
    try_step(attempt, step, job).await?.map_err(JobError::fatal)
}

async fn try_step<T: DeserializeOwned>(
    attempt: &Attempt,
    step: &str,
    job: Job,
) -> Result<Result<T, JobError>, StageError> {
    let ran = attempt.run_job(step, job).await?;
    let (code, rejection) = match &ran {
        Ok(outputs) => (outputs.code.clone(), None),
        Err(error) => (error.code.clone(), Some(error.failure.to_string())),
    };
    attempt.record_step(StepRecord {
        name: step.to_owned(),
        proposer: Proposer::Playbook,
        code: Some(code),
        rejection,
    });
    Ok(match ran {
        Ok(outputs) => Ok(attempt.artifacts.get_json(&outputs[RESULT]).await?),
        Err(error) => Err(error),
    })
}
