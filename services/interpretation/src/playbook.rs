//! The built-in writer. It chooses among sentence patterns; the evidence supplies every name and number.

use assay_contracts::exploration::FindingStatus;
use assay_contracts::plan::Task;

use crate::evidence::{Evidence, is_concentrated};
use crate::format::list;
use crate::narrative::{FindingText, Narrative};
use crate::story::{Numbered, Story};

pub fn narrative(story: &Story, evidence: &Evidence) -> Narrative {
    if let Some(telling) = &story.telling {
        return telling.narrative(evidence);
    }
    Narrative {
        headline: headline(story, evidence),
        summary: summary(story, evidence),
        next_steps: next_steps(story, evidence),
        findings: story.shown.iter().map(|shown| finding(shown, evidence)).collect(),
    }
}

/// In `pattern`, `{.name}` is short for `{finding.N.name}`.
pub fn about(number: usize, pattern: &str) -> String {
    pattern.replace("{.", &format!("{{finding.{number}."))
}

fn headline(story: &Story, evidence: &Evidence) -> String {
    let sources = story.sources;
    let pattern = match (story.skilled(), story.lead()) {
        (Some(_), _) if evidence.has("model.miss") => {
            "The model estimates {data.target} to within {model.miss} on average; a plain guess misses by \
            {model.baseline_miss}"
        }
        (Some(_), _) if evidence.has("model.accuracy") => {
            "The model names the right {data.target} for {model.accuracy} of {data.noun}; a plain guess gets \
            {model.baseline_accuracy}"
        }
        (_, Some(lead)) if is_concentrated(lead) => {
            "{.highest.who} are {.highest.share_of_rows} of the total, but {.highest.share_of_cases} of {.those}"
        }
        (_, Some(lead)) if lead.class.is_some() && sources.plan.task == Task::Binary => {
            "Among {.highest.who}, {.highest.rate} {.did}, against {overall.rate} overall"
        }
        (_, Some(_)) => "The {.measure} is highest among {.highest.who}",
        (Some(_), None) if evidence.has("model.top.rate") => {
            "The {model.top.part} of {data.noun} that the model ranks highest holds {model.top.share_of_cases} of \
            {event.cases}"
        }
        _ => match (&sources.exploration, &sources.modeled) {
            (Some(_), Some(_)) if sources.plan.task == Task::Binary => {
                "Nothing here predicts which {data.noun} {event.did}"
            }
            (Some(_), Some(_)) => "Nothing here predicts {data.target}",
            (Some(_), None) => "No pattern in {data.target} passed its test, and no model was built",
            (None, Some(_)) => "No model told {data.target} better than a plain guess",
            (None, None) => "The data was cleaned, but the analysis of {data.target} did not finish",
        },
    };
    about(1, pattern)
}

fn summary(story: &Story, evidence: &Evidence) -> String {
    let sources = story.sources;
    let mut sentences = vec![
        match (evidence.has("overall.rate"), evidence.has("overall.average")) {
            (true, _) => "Of {overall.rows} {data.noun}, {overall.rate} {event.did}.",
            (_, true) => "Across {overall.rows} {data.noun}, the average {data.target} is {overall.average}.",
            _ => "The file holds {data.rows} {data.noun} and {data.columns} columns.",
        }
        .to_owned(),
    ];
    if let Some(lead) = story.lead() {
        let pattern = match (&lead.class, sources.plan.task) {
            (Some(_), Task::Binary) => {
                "The rate is {.highest.rate} among those {.highest.trait}, against {.lowest.rate} {.lowest.short}."
            }
            (Some(_), _) => {
                sentences.clear();
                "The clearest sign is {.column}. Among {.highest.who}, {.highest.rate} {.did}, against \
                {.lowest.rate} {.lowest.short}."
            }
            (None, _) => {
                "It is {.highest.average} among those {.highest.trait}, against {.lowest.average} {.lowest.short}."
            }
        };
        sentences.push(about(1, pattern));
        let confirmed = story.shown.iter().skip(1).filter(|shown| shown.is_a_sign());
        let columns: Vec<String> = confirmed.take(2).map(|shown| about(shown.number, "{.column}")).collect();
        if !columns.is_empty() {
            sentences.push(format!(
                "The next clearest {} {}.",
                if columns.len() > 1 { "signs are" } else { "sign is" },
                list(&columns)
            ));
        }
    } else if story.skilled().is_some() {
        if sources.exploration.is_some() {
            sentences.push("No single column passed its test alone.".to_owned());
        }
        if evidence.has("input.1.column") {
            sentences.push("The model relies most on {input.1.column}.".to_owned());
        }
    } else if sources.exploration.as_ref().is_some_and(|exploration| !exploration.tests.is_empty()) {
        sentences.push("No pattern stood out from chance, among {overall.tests} tested.".to_owned());
    }
    sentences.join(" ")
}

fn next_steps(story: &Story, evidence: &Evidence) -> Vec<String> {
    let sources = story.sources;
    let mut steps = Vec::new();
    if sources.exploration.is_none() || sources.modeled.is_none() {
        steps.push("Run the analysis again before acting on it: a part of it did not finish.");
    }
    if let Some(modeled) = story.skilled() {
        let (unbeaten, has_policy) = (modeled.evaluation.unbeaten(), sources.plan.policy.is_some());
        steps.push(match (evidence.has("model.top.rate"), sources.scored().is_some(), sources.plan.task) {
            (_, true, _) if has_policy && evidence.has("model.flag.precision") => {
                "Start with the {data.noun} flagged in scored.csv. In testing, {model.flag.precision} of those flagged \
                {event.did}."
            }
            (_, false, _) if unbeaten.is_some_and(|rival| rival.method.column().is_some()) => {
                "Try {model.rule.how} first: the model did not clearly beat that on {model.rows} {data.noun}."
            }
            (_, false, _) if unbeaten.is_some() => {
                "Try {model.recent.how} first: the model did not clearly beat that on {model.rows} {data.noun}."
            }
            (true, true, _) => {
                "Start at the top of the ranked list, scored.csv. In testing, the top {model.top.part} held \
                {model.top.share_of_cases} of all {event.cases}."
            }
            (true, false, _) => {
                "Rank new {data.noun} with the model and start at the top. In testing, the top {model.top.part} held \
                {model.top.share_of_cases} of all {event.cases}."
            }
            (.., Task::Regression) => {
                "Try the model beside your current method on new {data.noun}. Switch if that method misses by more \
                than {model.miss} on average."
            }
            _ if evidence.has("model.confused.rows") => {
                "Try the model on new {data.noun}, and check by hand those it names {model.confused.named}. \
                That was its commonest mistake in testing ({model.confused.rows} of {model.rows} {data.noun})."
            }
            _ => "Try the model on new {data.noun} and check a sample by hand: the test had only {model.rows} of them.",
        });
    }
    match (story.lead(), sources.plan.task) {
        (Some(_), Task::Binary) => steps.push(
            "Look into the {.highest.rows} {.highest.who}. Try any change on a random part of them first, and compare \
            with the rest.",
        ),
        (Some(_), Task::Regression) => steps.push(
            "Look at {.column} first when comparing {data.noun}: its groups are up to {.gap} apart. Try any change \
            on a random part before counting on it.",
        ),
        (Some(_), Task::Multiclass) => {
            steps.push(
                "Keep recording {.column}: across {.rows} {data.noun}, it is the clearest single sign of \
            {data.target}.",
            );
        }
        _ => {}
    }
    if story.found_nothing() && sources.modeled.is_some() {
        steps.push("Do not rank or select {data.noun} by these columns: they did not clearly beat a plain guess.");
    }
    if story.skilled().is_none() && sources.modeled.is_some() {
        steps.push(
            "Gather other information, or more {data.noun}, and run this again. A faint pattern can hide among \
            {data.rows} {data.noun}.",
        );
    }
    if evidence.has("leak.columns") {
        steps.push("Check that no other forecast of yours relies on {leak.columns}.");
    }
    steps.into_iter().take(3).map(|step| about(1, step)).collect()
}

pub fn finding(&Numbered { number, finding, .. }: &Numbered, evidence: &Evidence) -> FindingText {
    use assay_contracts::exploration::{Pattern, Shape, Standing};

    let is_exploratory = finding.status == FindingStatus::Exploratory;
    if evidence.has(&format!("finding.{number}.difference")) {
        let depends = if is_exploratory { "may depend" } else { "depends" };
        let claim = format!("How the {{.measure}} goes with {{.varied}} {depends} on {{.fixed}}");
        let text = "Among {data.noun} {.within}, the {.measure} is {.within_gap} {.within_way} for those {.raised} \
            than for those {.base}. Among those {.elsewhere}, it is {.elsewhere_gap} {.elsewhere_way}. The gaps differ \
            by {.difference} ({.difference_interval}).";
        return FindingText { claim: about(number, &claim), text: about(number, text) };
    }
    let claim = match (finding.adjusted.as_ref().map(|adjusted| adjusted.standing), finding.pattern, finding.shape) {
        _ if is_exploratory => "The {.measure} may be higher among {.highest.who}",
        (Some(Standing::Reverses), ..) => "The gap by {.column} reverses among {data.noun} alike in {.adjusted.by}",
        (Some(Standing::Vanishes), ..) => "The gap by {.column} mostly goes among {data.noun} alike in {.adjusted.by}",
        (_, Pattern::Trend, Some(Shape::Rises)) => "The {.measure} rose over time",
        (_, Pattern::Trend, Some(Shape::Falls)) => "The {.measure} fell over time",
        (_, Pattern::Break, _) if finding.highest > finding.lowest => "The {.measure} stepped up part-way through",
        (_, Pattern::Break, _) => "The {.measure} stepped down part-way through",
        (.., Some(Shape::Rises)) => "The {.measure} rises with {.column}",
        (.., Some(Shape::Falls)) => "The {.measure} falls as {.column} rises",
        (.., Some(Shape::Peaks)) => "The {.measure} peaks part-way along {.column}, {.highest.short}",
        (.., Some(Shape::Dips)) => "The {.measure} dips part-way along {.column}, {.lowest.short}",
        (.., None) => "The {.measure} is highest among {.highest.who}",
    };
    let comparison = if finding.groups[finding.highest].events.is_some() && finding.class.is_some() {
        "Among {.highest.who}, {.highest.rate} {.did} ({.highest.events} of {.highest.rows}), against {.lowest.rate} \
        {.lowest.short} ({.lowest.events} of {.lowest.rows})."
    } else {
        "The average is {.highest.average} for the {.highest.rows} {.highest.who}, against {.lowest.average} \
        {.lowest.short} ({.lowest.rows} {data.noun})."
    };
    let gap = if finding.stands() { "The gap" } else { "Taken alone, the gap" };
    let text = format!("{comparison} {gap} is {{.gap}} ({{.gap_interval}}).");
    FindingText { claim: about(number, claim), text: about(number, &text) }
}

/// What is left of a finding's gap within the groups of another column. No writer can drop it.
pub fn adjustment(&Numbered { number, finding, .. }: &Numbered) -> Option<String> {
    use assay_contracts::exploration::Standing;

    let pattern = match finding.adjusted.as_ref()?.standing {
        Standing::Reverses => {
            "Among {data.noun} alike in {.adjusted.by}, the gap runs the other way: the {.measure} is {.adjusted.gap} \
            lower {.highest.short} than {.lowest.short} ({.adjusted.gap_interval}). The overall gap misleads."
        }
        Standing::Vanishes => {
            "Among {data.noun} alike in {.adjusted.by}, the gap is only {.adjusted.gap} ({.adjusted.gap_interval}), so \
            the rest may reflect {.adjusted.by}."
        }
        Standing::Holds => {
            "Among {data.noun} alike in {.adjusted.by}, the gap is {.adjusted.gap} ({.adjusted.gap_interval})."
        }
    };
    Some(about(number, pattern))
}

pub fn figure(number: usize) -> String {
    format!("{{figure.{number}.label}}: {{figure.{number}.value}}")
}
