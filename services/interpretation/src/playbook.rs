//! The built-in writer. It chooses among sentence patterns; the evidence supplies every name and number.

mod findings;
mod steps;

use assay_contracts::plan::Task;

pub use self::findings::{adjustment, finding};
pub use self::steps::is_well_ahead;
use crate::evidence::{Evidence, is_concentrated};
use crate::format::list;
use crate::narrative::Narrative;
use crate::story::{Numbered, Story};

/// Besides the leading finding.
const OTHER_SIGNS: usize = 2;

pub fn narrative(story: &Story, evidence: &Evidence) -> Narrative {
    if let Some(telling) = &story.telling {
        return telling.narrative(evidence);
    }
    Narrative {
        headline: about(1, &headline(story, evidence)),
        summary: about(1, &summary(story, evidence)),
        next_steps: steps::next_steps(story, evidence),
        findings: story.shown.iter().map(|shown| finding(shown, evidence)).collect(),
    }
}

/// In `pattern`, `{.name}` is short for `{finding.N.name}`.
pub fn about(number: usize, pattern: &str) -> String {
    pattern.replace("{.", &format!("{{finding.{number}."))
}

fn other_signs<'a>(story: &'a Story) -> Vec<&'a Numbered<'a>> {
    story
        .signs()
        .into_iter()
        .filter(|sign| sign.number != 1 && !sign.finding.held_back_only)
        .take(OTHER_SIGNS)
        .collect()
}

fn each(signs: &[&Numbered], pattern: &str) -> String {
    list(signs.iter().map(|sign| about(sign.number, pattern)))
}

fn headline(story: &Story, evidence: &Evidence) -> String {
    let (is_binary, others) = (story.sources.plan.task == Task::Binary, other_signs(story));
    // The second part of a goal such as "How much, and what matters most?".
    let strongest = match story.signs().first() {
        Some(sign) if story.asks_why() => Some(about(sign.number, "{.column}")),
        None if story.asks_why() && evidence.has("input.1.column") => Some("{input.1.column}".to_owned()),
        _ => None,
    };
    let also = match others.len() {
        1.. if story.asks_why() => {
            format!("; {} also {}", each(&others, "{.column}"), if others.len() > 1 { "matter" } else { "matters" })
        }
        _ => String::new(),
    };
    match (story.skilled(), story.lead(), strongest) {
        (Some(_), _, Some(column)) if evidence.has("model.miss") => {
            format!(
                "The model estimates {{data.target}} to within {{model.miss}} on average, and {column} matters most"
            )
        }
        (Some(_), _, Some(column)) if evidence.has("model.accuracy") => format!(
            "The model names the right {{data.target}} for {{model.accuracy}} of {{data.noun}}, and {column} matters most"
        ),
        (Some(_), ..) if evidence.has("model.miss") => {
            "The model estimates {data.target} to within {model.miss} on average; a plain guess misses by \
            {model.baseline_miss}"
                .to_owned()
        }
        (Some(_), ..) if evidence.has("model.accuracy") => {
            "The model names the right {data.target} for {model.accuracy} of {data.noun}; a plain guess gets \
            {model.baseline_accuracy}"
                .to_owned()
        }
        (_, Some(lead), _) if is_concentrated(lead) => format!(
            "{{.highest.who}} are {{.highest.share_of_rows}} of the total, but {{.highest.share_of_cases}} of {{.those}}{also}"
        ),
        (_, Some(lead), _) if lead.class.is_some() && is_binary => {
            format!("Among {{.highest.who}}, {{.highest.rate}} {{.did}}, against {{overall.rate}} overall{also}")
        }
        (_, Some(_), _) => format!("The {{.measure}} is highest among {{.highest.who}}{also}"),
        (Some(_), None, _) if evidence.has("model.top.rate") => {
            "The {model.top.part} of {data.noun} that the model ranks highest holds {model.top.share_of_cases} of \
            {event.cases}"
                .to_owned()
        }
        _ => denial(story).to_owned(),
    }
}

fn denial(story: &Story) -> &'static str {
    let sources = story.sources;
    match (&sources.exploration, &sources.modeled) {
        (Some(_), Some(_)) if sources.plan.task == Task::Binary => {
            "Nothing here predicts which {data.noun} {event.did}"
        }
        (Some(_), Some(_)) => "Nothing here predicts {data.target}",
        (Some(_), None) => "No pattern in {data.target} passed its test, and no model was built",
        (None, Some(_)) => "No model told {data.target} better than a plain guess",
        (None, None) => "The data was cleaned, but the analysis of {data.target} did not finish",
    }
}

fn summary(story: &Story, evidence: &Evidence) -> String {
    let sources = story.sources;
    let whole = match (evidence.has("overall.rate"), evidence.has("overall.average")) {
        (true, _) if evidence.has("event.definition") => {
            "Of {overall.rows} {data.noun}, {overall.rate} {event.did} ({event.definition})."
        }
        (true, _) => "Of {overall.rows} {data.noun}, {overall.rate} {event.did}.",
        (_, true)
            if evidence.get("overall.rows").map(|all| &all.value.text)
                != evidence.get("data.rows").map(|all| &all.value.text) =>
        {
            "Across the {overall.rows} {data.noun} that record it, the average {data.target} is {overall.average}."
        }
        (_, true) => "Across {overall.rows} {data.noun}, the average {data.target} is {overall.average}.",
        _ => "The file holds {data.rows} {data.noun} and {data.columns} columns.",
    };
    let Some(lead) = story.lead() else {
        let mut sentences = vec![whole];
        if story.skilled().is_some() {
            sentences.extend(sources.exploration.is_some().then_some("No single column stands out on its own."));
            sentences.extend(evidence.has("input.1.column").then_some("The model relies most on {input.1.column}."));
        } else if sources.exploration.as_ref().is_some_and(|exploration| !exploration.tests.is_empty()) {
            sentences.push("No pattern stood out from chance, among {overall.tests} tested.");
        }
        return sentences.join(" ");
    };

    let (task, others) = (sources.plan.task, other_signs(story));
    let comparison = match (&lead.class, task) {
        (Some(_), Task::Binary) => {
            "The rate is {.highest.rate} for those {.highest.trait}, against {.lowest.rate} for those {.lowest.trait}."
        }
        (Some(_), _) => {
            "Among {.highest.who}, {.highest.rate} {.did}, against {.lowest.rate} of those {.lowest.trait}."
        }
        (None, _) => {
            "It is {.highest.average} for those {.highest.trait}, against {.lowest.average} for those {.lowest.trait}."
        }
    };
    // With several classes, the share of one of them is no summary of the whole.
    let mut sentences = Vec::from_iter((task != Task::Multiclass).then(|| whole.to_owned()));
    // A code such as "qty" would leave the reader to guess what is estimated.
    if task == Task::Regression && !story.goal_names_the_target() {
        sentences.insert(0, "The amount that you asked about is the column {data.target}.".to_owned());
    }
    sentences.push(match lead.held_back_only {
        true => format!("{}, among the {{.rows}} held back for testing.", comparison.trim_end_matches('.')),
        false => comparison.to_owned(),
    });
    sentences.extend(evidence.has("finding.1.sources").then(|| findings::DERIVED.to_owned()));
    if !others.is_empty() && !lead.held_back_only {
        sentences.push(match task {
            Task::Binary => {
                format!("It is also high {}.", each(&others, "for those {.highest.trait} ({.highest.rate})"))
            }
            Task::Multiclass => format!("{{data.target}} also goes with {}.", each(&others, "{.column}")),
            _ => format!("It also varies with {}.", each(&others, "{.column}")),
        });
    }
    sentences.join(" ")
}
