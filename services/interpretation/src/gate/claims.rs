//! Wording that claims more than the evidence holds: a cause, a promise, a driver or skill.

use super::words::Sentence;
use crate::story::Story;

#[rustfmt::skip]
const CAUSAL: &[&str] = &[
    "cause", "causes", "caused", "causing", "because", "due to", "owing to", "thanks to", "responsible for",
    "drive", "drives", "driven", "driving", "drove", "driver", "drivers", "lead to", "leads to", "led to",
    "leading to", "result in", "results in", "resulted in", "resulting in", "as a result", "results from",
    "effect of", "effect on", "affect", "affects", "affected", "impact", "impacts", "influence", "influences",
    "determines", "explains", "triggers", "boost", "boosts", "raises", "lowers", "reduces", "cuts", "improves",
    "prevents", "protects", "pushes", "hurts", "makes them", "keeps them", "contributes to", "increases the",
    "decreases the", "the reason",
];
const MODALS: &[&str] = &["will", "would", "should", "can"];
#[rustfmt::skip]
const EFFECTS: &[&str] = &[
    "cut", "decrease", "eliminate", "improve", "increase", "lift", "lower", "prevent", "raise", "reduce", "retain",
    "save", "stop",
];
const PROMISES: &[&str] = &["guarantee", "guarantees", "guaranteed", "ensures", "prove", "proves", "proven"];
#[rustfmt::skip]
const SKILL: &[&str] = &[
    "predicts", "predictable", "predictive", "accurate", "accurately", "reliable", "reliably", "identifies",
    "beats", "outperforms", "can predict", "can be predicted", "can identify", "can tell", "can estimate",
    "can be estimated", "works well", "performs well", "good enough",
];
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "linked", "associated", "correlated", "correlates", "related to", "tied to", "predictor", "predictors",
    "more likely", "less likely", "most likely", "more often", "less often", "matters", "matter most", "factor",
    "factors", "goes with", "go with", "depends on", "rises with", "falls with", "higher", "highest", "lower",
    "lowest", "strongest",
];
const CERTAINTY: &[&str] = &["confirmed", "confirms", "significant", "significantly", "clearly", "certainly"];
/// The report states these itself, or keeps them from the reader's first screen.
const RESERVED: &[&str] = &["draft", "unsigned", "signed by", "auc", "rmse", "log loss", "p value", "p values"];

pub fn check(sentence: &Sentence, story: &Story) -> Result<(), String> {
    if let Some(phrase) = sentence.asserts(CAUSAL) {
        return Err(format!("{phrase:?} claims a cause; the evidence shows only what goes together"));
    }
    let promises: Vec<String> =
        MODALS.iter().flat_map(|modal| EFFECTS.iter().map(move |effect| format!("{modal} {effect}"))).collect();
    let promises: Vec<&str> = promises.iter().map(String::as_str).chain(PROMISES.iter().copied()).collect();
    if let Some(phrase) = sentence.asserts(&promises) {
        return Err(format!("{phrase:?} promises an effect; propose a trial to see whether it happens"));
    }
    if let Some((_, phrase)) = sentence.find(RESERVED) {
        return Err(format!("{phrase:?} does not belong in the prose; the report covers scores and sign-off itself"));
    }
    if story.skilled().is_none()
        && let Some(phrase) = sentence.asserts(SKILL)
    {
        return Err(format!("{phrase:?} claims skill, but no model beat the baseline on the held-back rows"));
    }
    let supports = |key: &str| {
        ["finding.", "input.", "figure."].iter().any(|prefix| key.starts_with(prefix))
            || key.starts_with("model.") && story.skilled().is_some()
    };
    if !sentence.facts().any(|fact| supports(&fact.key))
        && let Some(phrase) = sentence.asserts(LINKS)
    {
        return Err(format!(
            "{phrase:?} claims a pattern in a sentence that cites no finding or model input; cite it, or drop the claim"
        ));
    }
    Ok(())
}

/// For a finding that did not pass its test.
pub fn check_hedged(sentences: &[Sentence]) -> Result<(), String> {
    match sentences.iter().find_map(|sentence| sentence.asserts(CERTAINTY)) {
        Some(phrase) => Err(format!("{phrase:?} overstates a finding that is not confirmed")),
        None => Ok(()),
    }
}
