//! Wording that claims more than the evidence holds: a cause, a promise, a driver or skill.

use assay_agent::{asserted, asserted_certainty, check_claims};

use super::words::Sentence;
use crate::story::Story;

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
    "lowest", "strongest", "also matter", "varies with", "varies most",
];
/// These speak of the order of the ranked list, and claim no pattern.
const RANKS: &[&str] = &["ranked highest", "ranks highest", "highest ranked", "highest scores", "highest scoring"];

/// For a name that a writer typed.
pub fn speaks_of_evidence(text: &str) -> bool {
    asserted(text, SKILL).or_else(|| asserted(text, LINKS)).or_else(|| asserted_certainty(text)).is_some()
}

pub fn check(sentence: &Sentence, story: &Story) -> Result<(), String> {
    let text = sentence.text();
    check_claims(&text)?;
    if !story.has_skill()
        && let Some(phrase) = asserted(&text, SKILL)
    {
        return Err(format!("{phrase:?} claims skill, but no model beat the baseline on the held-back rows"));
    }
    let supports = |key: &str| {
        ["answer.", "finding.", "input."].iter().any(|prefix| key.starts_with(prefix))
            || key.starts_with("model.") && story.skilled().is_some()
    };
    let ranks = if story.skilled().is_some() { RANKS } else { &[] };
    let text = ranks.iter().fold(text, |text, phrase| text.replace(phrase, "first"));
    if !sentence.grounds().any(supports)
        && let Some(phrase) = asserted(&text, LINKS).or_else(|| asserted_certainty(&text))
    {
        return Err(format!(
            "{phrase:?} claims a pattern in a sentence that cites no finding or model input; cite it, or drop the claim"
        ));
    }
    Ok(())
}

/// For a finding that did not pass its test.
pub fn check_hedged(sentence: &Sentence) -> Result<(), String> {
    match asserted_certainty(&sentence.text()) {
        Some(phrase) => Err(format!("{phrase:?} overstates a finding that is not confirmed")),
        None => Ok(()),
    }
}
