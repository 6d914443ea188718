//! What the pages call stages, states, types and roles.

use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::oversight::{Pause, RetractionKind};
use assay_contracts::plan::{Plan, Role, SplitKind, Task};
use assay_contracts::profile::ColumnType;
use assay_contracts::record::Proposer;
use assay_contracts::stage::Stage;

use super::words::{Markup, badge};

pub fn stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Profile => "Read",
        Stage::Plan => "Plan",
        Stage::Clean => "Clean",
        Stage::Explore => "Explore",
        Stage::Model => "Model",
        Stage::Interpret => "Write",
        Stage::Publish => "Publish",
    }
}

pub fn activity(stage: Stage) -> &'static str {
    match stage {
        Stage::Profile => "Reading the file",
        Stage::Plan => "Planning the analysis",
        Stage::Clean => "Cleaning the data",
        Stage::Explore => "Looking for patterns",
        Stage::Model => "Building a model",
        Stage::Interpret => "Writing the report",
        Stage::Publish => "Publishing the report",
    }
}

/// `Clean`, then `Clean, attempt 2`.
pub fn attempt(of: Stage, number: u32) -> String {
    if number > 1 { format!("{}, attempt {number}", stage(of)) } else { stage(of).to_owned() }
}

pub fn status(run: &RunView) -> Markup {
    match (run.status, run.retraction.as_ref().map(|retraction| retraction.kind)) {
        (_, Some(RetractionKind::Withdrawn)) => badge("Withdrawn", "bad"),
        (_, Some(RetractionKind::Superseded)) => badge("Superseded", ""),
        (RunStatus::Running, _) => badge("Running", "busy"),
        (RunStatus::AwaitingAnswer, _) => badge("Has a question", "waiting"),
        (RunStatus::AwaitingApproval, _) => badge("Needs approval", "waiting"),
        (RunStatus::Published, _) => badge("Published", "good"),
        (RunStatus::Completed, _) => badge("Stopped as asked", ""),
        (RunStatus::Rejected, _) => badge("Rejected", ""),
        (RunStatus::Replaced, _) => badge("Replaced", ""),
        (RunStatus::Expired, _) => badge("Expired", ""),
        (RunStatus::Cancelled, _) => badge("Cancelled", ""),
        (RunStatus::Failed, _) => badge("Failed", "bad"),
    }
}

/// What a person is asked to do.
pub fn request(pause: Option<Pause>) -> &'static str {
    match pause {
        None => "Answer a question",
        Some(Pause::Plan) => "Approve the plan",
        Some(Pause::Cleaning) => "Approve the cleaning",
        Some(Pause::Model) => "Approve the model",
        Some(Pause::Overspend) => "Decide on more spending",
        Some(Pause::Report) => "Sign the report",
    }
}

pub fn column_type(kind: ColumnType) -> &'static str {
    match kind {
        ColumnType::Integer => "Whole numbers",
        ColumnType::Float => "Numbers",
        ColumnType::Boolean => "Yes or no",
        ColumnType::Category => "Categories",
        ColumnType::Text => "Text",
        ColumnType::Date => "Dates",
        ColumnType::Datetime => "Dates and times",
        ColumnType::Time => "Times of day",
    }
}

pub fn role(role: Role) -> Markup {
    match role {
        Role::Feature => badge("Used", ""),
        Role::Target => badge("Outcome", "good"),
        Role::Time => badge("Orders the rows", "good"),
        Role::Group => badge("Groups the rows", "good"),
        Role::Identifier => badge("Left out: identifier", ""),
        Role::Personal => badge("Left out: personal", ""),
        Role::Leak => badge("Left out: leak", "waiting"),
        Role::Constant => badge("Left out: constant", ""),
        Role::Excluded => badge("Left out", ""),
    }
}

pub fn proposer(proposer: Proposer) -> &'static str {
    match proposer {
        Proposer::Playbook => "Built-in playbook",
        Proposer::Model => "Language model",
        Proposer::Person => "Edited by a person",
    }
}

pub fn artifact_kind(kind: ArtifactKind) -> &'static str {
    match kind {
        ArtifactKind::Dataset => "Uploaded file",
        ArtifactKind::Document => "Record",
        ArtifactKind::Table => "Table",
        ArtifactKind::Code => "Code",
        ArtifactKind::Output => "Result",
        ArtifactKind::Log => "Log",
        ArtifactKind::Prompt => "Prompt",
        ArtifactKind::Reply => "Reply",
        ArtifactKind::Report => "Report file",
    }
}

pub fn aim(plan: &Plan) -> String {
    let subject = plan.subject();
    match (plan.task, &plan.positive) {
        (Task::Binary, Some(event)) => format!("Predict whether “{subject}” is “{event}”"),
        (Task::Binary | Task::Multiclass | Task::Regression, _) => format!("Predict “{subject}”"),
        (Task::Forecast, _) => format!("Forecast “{subject}”"),
        (Task::Segmentation, _) => format!("Sort the {} into groups", plan.row_noun),
        (Task::Explain, _) => format!("Break “{subject}” down"),
    }
}

pub fn held_back(split: SplitKind) -> &'static str {
    match split {
        SplitKind::Stratified => "at random, keeping each outcome's share",
        SplitKind::Random => "at random",
        SplitKind::Group => "whole groups at a time",
        SplitKind::Time => "the latest ones",
    }
}
