//! Turns a goal into a typed plan, or a question.

mod calendar;
mod cast;
mod count;
mod design;
mod disclosure;
mod estimate;
mod goal;
mod horizon;
mod inputs;
mod intent;
mod measure;
mod memory;
mod mention;
mod numbers;
mod outcome;
mod overrides;
mod plan;
mod playbook;
mod policy;
mod questions;
mod roles;
mod scope;
mod tables;
mod target;
mod task;
#[cfg(test)]
mod tests;
mod timing;
mod vocabulary;

use assay_agent::{Agent, Attempt, Conclusion, StageError};
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::joining::Profiled;
use assay_contracts::plan::{Plan, Task, Topic};
use assay_contracts::profile::Profile;

use crate::goal::Goal;
use crate::overrides::Overrides;
use crate::plan::Outcome;
use crate::tables::{Chosen, Tables};

const PROMPT: &str = include_str!("../prompts/plan.md");

const RISKS: &str = include_str!("../prompts/risks.md");

pub struct Planner;

/// Everything that a plan is made from.
struct Situation<'a> {
    profile: &'a Profile,
    goal: Goal,
    fixed: Overrides<'a>,
    /// Complaints about an earlier plan.
    feedback: Vec<Feedback>,
    tables: Tables<'a>,
}

impl Agent for Planner {
    type Output = Plan;

    const PROMPTS: &'static [&'static str] = &[PROMPT, RISKS];

    async fn run(&self, attempt: &Attempt) -> Result<Conclusion<Plan>, StageError> {
        let (Profiled { main, others }, spec) = (attempt.input().await?, &attempt.spec);
        let views: Vec<_> = [&main].into_iter().chain(&others).collect();
        let Chosen { view, tables, options, answers } =
            tables::choose(&views, &spec.goal, &spec.options, &attempt.answers().await?);
        let mut feedback = attempt.feedback().await?;
        feedback.retain(|feedback| feedback.kind == FeedbackKind::Redesign);
        let fixed = Overrides::resolve(&view.profile, &options, &answers).map_err(StageError::BadInput)?;
        let situation = Situation { profile: &view.profile, goal: Goal::read(&spec.goal), fixed, feedback, tables };
        // What the playbook cannot plan is a fault of the input, and no model call should be spent on it.
        situation.by_playbook().map_err(StageError::BadInput)?;
        let recalled = attempt.recall(view.profile.columns.iter().map(|column| column.name.clone()).collect()).await?;
        Ok(match attempt.propose(&situation).await?.product {
            Outcome::Planned(mut plan) => {
                plan.caveats.extend(tables::caveats(view, &plan));
                memory::disclose(&mut plan, recalled);
                let most_calls = spec.options.max_calls;
                plan.estimate = spec.model.as_ref().map(|_| estimate::of(&plan, attempt.price(), most_calls));
                let verb = match plan.task {
                    Task::Binary | Task::Multiclass => "predict",
                    Task::Regression => "estimate",
                    Task::Forecast => "forecast",
                    Task::Segmentation => "segment",
                    Task::Explain => "break down",
                };
                attempt.progress(format!("{verb} {}", plan.subject())).await;
                Conclusion::Passed(*plan)
            }
            Outcome::Unsure(question) => {
                let topic = match question.topic {
                    Topic::Target => "target",
                    Topic::Task => "task",
                    Topic::Time => "time column",
                    Topic::Budget => "budget",
                };
                attempt.progress(format!("the {topic} is not clear")).await;
                Conclusion::Ask(question)
            }
        })
    }
}
