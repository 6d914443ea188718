//! Limits on what a client may send.

use assay_contracts::plan::Question;
use assay_contracts::spec::RunSpec;

use crate::Refusal;

const LONGEST_TEXT: usize = 4000;
const LONGEST_NAME: usize = 255;
const MOST_COLUMNS: usize = 10_000;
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
    Ok(())
}

/// The option that `choice` names: by its text, in any case, or by its number from 1.
pub fn option<'a>(question: &'a Question, choice: &str) -> Result<&'a String, Refusal> {
    let (options, choice) = (&question.options, choice.trim());
    let named = options.iter().find(|option| *option == choice);
    named
        .or_else(|| options.iter().find(|option| option.to_lowercase() == choice.to_lowercase()))
        .or_else(|| options.get(choice.parse::<usize>().ok()?.checked_sub(1)?))
        .ok_or_else(|| Refusal::Invalid(format!("{choice:?} is not one of the options: {}", options.join(", "))))
}

#[cfg(test)]
mod tests {
    use assay_contracts::plan::Topic;

    use super::*;

    #[test]
    fn an_option_is_found_by_name_before_number() {
        let question = Question {
            topic: Topic::Target,
            text: String::new(),
            options: ["Sales", "1", "cost"].map(String::from).into(),
        };
        let chosen = |choice| option(&question, choice).ok().map(String::as_str);
        assert_eq!(
            ["sales", "1", "3", "0", "4", "x"].map(chosen),
            [Some("Sales"), Some("1"), Some("cost"), None, None, None]
        );
    }
}
