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
use assay_contracts::outputs::Built;
use assay_contracts::plan::{Plan, Task};

pub use crate::predict::{Predictions, predict, predict_segments};

pub struct Modeler;

impl Agent for Modeler {
    type Output = Built;

    const PROMPTS: &'static [&'static str] = &proposed::PROMPTS;

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Built>, StageError> {
        Ok(Conclusion::Passed(match attempt.input::<Plan>().await?.task {
            Task::Binary | Task::Multiclass | Task::Regression => {
                Built::Predictor(Box::new(predictor::run(attempt).await?))
            }
            Task::Forecast => Built::Forecast(Box::new(forecast::run(attempt).await?)),
            Task::Segmentation => Built::Segments(Box::new(segments::run(attempt).await?)),
            Task::Explain => Built::Nothing,
        }))
    }
}
