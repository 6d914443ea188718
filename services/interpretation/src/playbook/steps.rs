//! The playbook's next steps, for the tasks that predict a class or a number.

use assay_contracts::appraisal::Rival;
use assay_contracts::modeling::{Evaluation, EvaluationDetail, Modeled};
use assay_contracts::plan::Task;

use super::about;
use crate::evidence::Evidence;
use crate::story::Story;

/// A model is well ahead of a rule when its average miss is at most this part of the rule's.
const WELL_AHEAD: f64 = 0.8;
/// Misses that differ by this factor call for different margins.
const UNEVEN_MISSES: f64 = 1.5;

/// Against a rule that it did not clearly beat. To offer that rule instead would contradict the figures beside it.
pub fn is_well_ahead(evaluation: &Evaluation, rival: &Rival) -> bool {
    let misses_less = matches!(evaluation.detail, EvaluationDetail::Regression { typical_miss, .. } if typical_miss <= WELL_AHEAD * rival.score);
    misses_less && evaluation.holdout < rival.holdout
}

pub fn next_steps(story: &Story, evidence: &Evidence) -> Vec<String> {
    let sources = story.sources;
    let mut steps = Vec::new();
    if sources.exploration.is_none() || sources.modeled.is_none() {
        steps.push("Run the analysis again before acting on it: a part of it did not finish.");
    }
    steps.extend(story.skilled().map(|modeled| using_the_model(story, modeled, evidence)));
    steps.extend(following_up(story, evidence));
    if story.found_nothing() && sources.modeled.is_some() {
        steps.push("Do not rank or select {data.noun} by these columns: they did not clearly beat a plain guess.");
    }
    if story.skilled().is_none() && sources.modeled.is_some() {
        steps.push(match story.lead() {
            Some(_) => {
                "If you need predictions, add other columns or more than {data.rows} {data.noun}, and run this again."
            }
            None => {
                "Gather other information, or more {data.noun}, and run this again. A faint pattern can hide among \
                {data.rows} {data.noun}."
            }
        });
    }
    if evidence.has("leak.columns") {
        steps.push("Check that none of your other predictions uses {leak.columns}.");
    }
    steps.into_iter().take(3).map(|step| about(1, step)).collect()
}

fn using_the_model(story: &Story, modeled: &Modeled, evidence: &Evidence) -> &'static str {
    let (sources, evaluation) = (story.sources, &modeled.evaluation);
    let unbeaten = evaluation.unbeaten().filter(|rival| !is_well_ahead(evaluation, rival));
    match (evidence.has("model.top.rate"), sources.scored().is_some(), sources.plan.task) {
        (_, true, _) if sources.plan.policy.is_some() && evidence.has("model.flag.precision") => {
            "Start with the {data.noun} flagged in scored.csv. In testing, {model.flag.precision} of those flagged \
            {event.did}."
        }
        (_, false, _) if unbeaten.is_some_and(|rival| rival.method.column().is_some()) => {
            "Try {model.rule.how} first: it is simpler, and the model did not clearly beat it."
        }
        (_, false, _) if unbeaten.is_some() => {
            "Try {model.recent.how} first: it is simpler, and the model did not clearly beat it."
        }
        (true, true, _) => {
            "Work down scored.csv, skipping those that already {event.did}. In testing, its top {model.top.part} \
            held {model.top.share_of_cases} of all {event.cases}."
        }
        (true, false, _) => {
            "Rank new {data.noun} with the model and start at the top. In testing, the top {model.top.part} held \
            {model.top.share_of_cases} of all {event.cases}."
        }
        (.., Task::Regression) => {
            "Score new {data.noun} with the command assay predict. If your current method misses by more than \
            {model.miss} on average, switch to the model."
        }
        _ if evidence.has("model.confused.rows") => {
            "Try the model on new {data.noun}, and check by hand those it calls {model.confused.named}. In testing it \
            gave that name to {model.confused.rows} that really belonged under {model.confused.actual}."
        }
        _ => "Try the model on new {data.noun} and check a sample by hand: the test had only {model.rows} of them.",
    }
}

/// For a class, the group to look into. For an estimate, where it needs a wider margin.
fn following_up(story: &Story, evidence: &Evidence) -> Option<&'static str> {
    let number = |key| evidence.get(key).map(|fact| fact.value.numbers[0]);
    let misses = number("model.miss_when_high").zip(number("model.miss_when_low"));
    let has_weak_spot = evidence.has("model.weak.1.who");
    Some(match (story.sources.plan.task, story.lead()) {
        // Its counts are of the held-back rows only, and would understate the group.
        (Task::Binary, Some(lead)) if lead.held_back_only => {
            "If you plan to act, start with {.highest.who}. Try your action on a random half, and compare with the rest."
        }
        (Task::Binary, Some(_)) => {
            "If you plan to act, start with {.highest.who} ({.highest.rows} in all). Try your action on a random half, \
            and compare with the rest."
        }
        (Task::Regression, _) if misses.is_some_and(|(high, low)| high >= UNEVEN_MISSES * low) => {
            "Leave a wider margin on high estimates: they missed by {model.miss_when_high} on average, against \
            {model.miss_when_low} for low estimates."
        }
        (Task::Regression, _) if has_weak_spot => {
            "Leave a wider margin for {model.weak.1.who}: the model missed by {model.weak.1.error} there, against \
            {model.weak.1.elsewhere} elsewhere."
        }
        (Task::Regression, Some(_)) => {
            "Allow for {.column} whenever you compare {data.noun}: averages differ by up to {.gap} across it."
        }
        (Task::Multiclass, _) if has_weak_spot => {
            "Take extra care with {model.weak.1.who}: the model was wrong for {model.weak.1.error} of them, against \
            {model.weak.1.elsewhere} of the rest."
        }
        (Task::Multiclass, _) if evidence.has("input.1.column") => {
            "Make sure that new {data.noun} have {input.1.column} recorded: the model relies on it most."
        }
        (Task::Multiclass, Some(_)) => "Find out what sets {.highest.who} apart: {.highest.rate} of them {.did}.",
        _ => return None,
    })
}
