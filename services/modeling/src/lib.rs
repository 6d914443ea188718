//! The modeling stage: a predictor, a forecast or segments.
//!
//! Jobs only ever hand back predictions. Every score, interval and choice is computed here.

mod blend;
mod effects;
mod evaluation;
mod finalist;
mod forecast;
mod importance;
mod jobs;
mod learners;
mod levels;
mod margins;
mod playbook;
mod predict;
mod predictor;
mod proposed;
mod ranking;
mod scores;
mod search;
mod segments;
mod study;
mod units;

use assay_agent::{Agent, Attempt, Conclusion, StageError};
use assay_contracts::fork::{Edit, METHOD_STEP};
use assay_contracts::outputs::Built;
use assay_contracts::plan::{Plan, Task};
use assay_contracts::stage::Stage;

pub use crate::predict::{Predictions, predict, predict_segments};

pub struct Modeler;

impl Agent for Modeler {
    type Output = Built;

    const PROMPTS: &'static [&'static str] = &{
        let ([portfolio, candidate, code, risks], [method, method_code]) = (proposed::PROMPTS, forecast::PROMPTS);
        [portfolio, candidate, code, risks, method, method_code]
    };

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Built>, StageError> {
        let task = attempt.input::<Plan>().await?.task;
        let fits = |edit: &&Edit| if edit.step == METHOD_STEP { task == Task::Forecast } else { task.is_supervised() };
        if let Some(Edit { step, .. }) = attempt.spec.edits_of(Stage::Model).into_iter().find(|edit| !fits(edit)) {
            return Err(StageError::BadInput(format!(
                "this task has no step {step:?}; drop that code with --code '{step}='"
            )));
        }
        Ok(Conclusion::Passed(match task {
            Task::Binary | Task::Multiclass | Task::Regression => {
                Built::Predictor(Box::new(predictor::run(attempt).await?))
            }
            Task::Forecast => Built::Forecast(Box::new(forecast::run(attempt).await?)),
            Task::Segmentation => Built::Segments(Box::new(segments::run(attempt).await?)),
            Task::Explain => Built::Nothing,
        }))
    }
}
