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
    "lowest", "strongest",
];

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
    if !sentence.facts().any(|fact| supports(&fact.key))
        && let Some(phrase) = asserted(&text, LINKS).or_else(|| asserted_certainty(&text))
    {
        return Err(format!(
            "{phrase:?} claims a pattern in a sentence that cites no finding or model input; cite it, or drop the claim"
        ));
    }
    Ok(())
}

/// For a finding that did not pass its test.
pub fn check_hedged(sentences: &[Sentence]) -> Result<(), String> {
    match sentences.iter().find_map(|sentence| asserted_certainty(&sentence.text())) {
        Some(phrase) => Err(format!("{phrase:?} overstates a finding that is not confirmed")),
        None => Ok(()),
    }
}
