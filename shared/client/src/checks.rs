//! Limits on what a client may send.

use assay_contracts::budget::Limit;
use assay_contracts::plan::{Policy, Question, Topic};
use assay_contracts::spec::{HORIZONS, RunOptions, RunSpec, SEGMENTS};

use crate::Refusal;

const LONGEST_TEXT: usize = 4000;
const LONGEST_NAME: usize = 255;
const MOST_COLUMNS: usize = 10_000;
const LONGEST_CODE: usize = 60_000;
const MOST_EDITS: usize = 8;
const MOST_FILES: usize = 12;
const LONGEST_SEARCH_SECONDS: u32 = 86_400;

fn words(what: &str, text: &str, longest: usize) -> Result<(), Refusal> {
    match text.trim().chars().count() {
        0 => Err(Refusal::Invalid(format!("{what} is empty"))),
        _ if text.chars().count() > longest => {
            Err(Refusal::Invalid(format!("{what} is longer than {longest} characters; shorten it")))
        }
        _ => Ok(()),
    }
}

pub fn text(what: &str, text: &str) -> Result<(), Refusal> {
    words(what, text, LONGEST_TEXT)
}

pub fn name(what: &str, name: &str) -> Result<(), Refusal> {
    if name.chars().any(char::is_control) {
        return Err(Refusal::Invalid(format!("{what} holds a control character")));
    }
    words(what, name, LONGEST_NAME)
}

pub fn files(count: usize) -> Result<(), Refusal> {
    if count > MOST_FILES {
        return Err(Refusal::Invalid(format!("a run takes at most {MOST_FILES} files; join some of them first")));
    }
    Ok(())
}

pub fn spec(spec: &RunSpec) -> Result<(), Refusal> {
    text("the goal", &spec.goal)?;
    files(1 + spec.related.len())?;
    spec.files().iter().try_for_each(|file| name("the file's name", &file.name))?;
    if spec.options.exclude.len() + spec.options.include.len() > MOST_COLUMNS {
        return Err(Refusal::Invalid(format!("the options name more than {MOST_COLUMNS} columns")));
    }
    if !(1..=LONGEST_SEARCH_SECONDS).contains(&spec.options.time_budget_seconds) {
        return Err(Refusal::Invalid(format!("the time budget must be from 1 to {LONGEST_SEARCH_SECONDS} seconds")));
    }
    if spec.options.max_cost_usd.is_some_and(|cost| !cost.is_finite() || cost < 0.0) {
        return Err(Refusal::Invalid("the maximum cost must be a number of dollars, zero or more".to_owned()));
    }
    for (position, edit) in spec.edits.iter().enumerate() {
        name("a step's name", &edit.step)?;
        words("a step's code", &edit.code, LONGEST_CODE)?;
        if spec.supersedes.is_none()
            || position >= MOST_EDITS
            || spec.edits[..position].iter().any(|other| other.step == edit.step)
        {
            return Err(Refusal::Invalid(format!(
                "edits are for up to {MOST_EDITS} different steps of a run that this one supersedes"
            )));
        }
    }
    task_options(&spec.options).map_err(Refusal::Invalid)
}

fn task_options(options: &RunOptions) -> Result<(), String> {
    let counts = [("the horizon", options.horizon, HORIZONS), ("the number of segments", options.segments, SEGMENTS)];
    for (what, count, range) in counts {
        if count.is_some_and(|count| !range.contains(&count)) {
            return Err(format!("{what} must be from {} to {}", range.start(), range.end()));
        }
    }
    let is_positive = |number: f64| number.is_finite() && number > 0.0;
    let fault = match options.policy {
        Some(Policy::Capacity { rows: 0 }) => "the capacity must be at least one row",
        Some(Policy::Share { share }) if !is_positive(share) || share >= 1.0 => {
            "the capacity, as a share, must be above 0% and below 100%"
        }
        Some(Policy::Costs { miss, false_alarm }) if !is_positive(miss) || !is_positive(false_alarm) => {
            "the costs of a miss and of a false alarm must both be above zero"
        }
        _ => return Ok(()),
    };
    Err(fault.to_owned())
}

/// The option that `choice` names: by its text, in any case, or by its number from 1. A run's own budget may be
/// raised to any amount.
pub fn option(question: &Question, choice: &str) -> Result<String, Refusal> {
    let (options, choice) = (&question.options, choice.trim());
    let named = options.iter().find(|option| *option == choice);
    named
        .or_else(|| options.iter().find(|option| option.to_lowercase() == choice.to_lowercase()))
        .or_else(|| options.get(choice.parse::<usize>().ok()?.checked_sub(1)?))
        .cloned()
        .or_else(|| {
            let offered = Limit::parse(options.last()?).filter(|_| question.topic == Topic::Budget)?;
            Limit::parse(choice).filter(|limit| limit.unit == offered.unit).map(|limit| limit.to_string())
        })
        .ok_or_else(|| Refusal::Invalid(format!("{choice:?} is not one of the options: {}", options.join(", "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tasks_options_are_bounded() {
        let acting = |policy| RunOptions { policy: Some(policy), ..RunOptions::default() };
        for (options, expected) in [
            (RunOptions { horizon: Some(0), ..RunOptions::default() }, "from 1 to 1000"),
            (RunOptions { segments: Some(1), ..RunOptions::default() }, "from 2 to 20"),
            (acting(Policy::Capacity { rows: 0 }), "at least one row"),
            (acting(Policy::Share { share: f64::NAN }), "below 100%"),
            (acting(Policy::Costs { miss: 5.0, false_alarm: -1.0 }), "above zero"),
        ] {
            assert!(task_options(&options).unwrap_err().contains(expected), "{expected}");
        }
        assert_eq!(task_options(&acting(Policy::Share { share: 0.1 })), Ok(()));
    }

    #[test]
    fn an_option_is_found_by_name_before_number() {
        let question = Question {
            topic: Topic::Target,
            text: String::new(),
            options: ["Sales", "1", "cost"].map(String::from).into(),
        };
        let chosen = |choice| option(&question, choice).ok();
        assert_eq!(
            ["sales", "1", "3", "0", "4", "x"].map(chosen),
            [Some("Sales"), Some("1"), Some("cost"), None, None, None].map(|option| option.map(String::from))
        );
    }
}
