//! What the writer is told. A list is cut from its end to fit a small model, so the most important facts come first.

use serde_json::{Value, json};

use super::Narrative;
use crate::caveats;
use crate::evidence::{Evidence, Fact, Unit};
use crate::gate::may_be_cited;
use crate::story::Story;

const GRAVEST_CAVEATS: usize = 4;

pub fn context(story: &Story, evidence: &Evidence, playbook: &Narrative) -> Value {
    let sources = story.sources;
    let is_shown =
        |fact: &Fact| !story.others.iter().any(|other| fact.key.starts_with(&format!("finding.{}.", other.number)));
    let mut facts = Vec::from_iter(evidence.facts.iter().filter(|fact| may_be_cited(fact) && is_shown(fact)));
    let first_screen = [&playbook.headline, &playbook.summary].into_iter().chain(&playbook.next_steps);
    let first_screen = String::from_iter(first_screen.map(String::as_str));
    let findings = String::from_iter(playbook.findings.iter().flat_map(|own| [own.claim.as_str(), own.text.as_str()]));
    facts.sort_by_cached_key(|fact| {
        let reference = format!("{{{}}}", fact.key);
        [first_screen.contains(&reference), is_central(&fact.key), findings.contains(&reference), is_near(&fact.key)]
            .iter()
            .position(|holds| *holds)
            .unwrap_or(usize::MAX)
    });
    let findings = story.shown.iter().map(|shown| {
        json!({"facts": format!("finding.{}", shown.number), "columns": shown.finding.columns,
        "status": shown.finding.status, "counts_held_back_rows_only": shown.finding.held_back_only, "within_other_columns": shown.finding.adjusted.as_ref().map(|adjusted| adjusted.standing)})
    });
    json!({
        "goal": sources.spec.goal,
        "approver_notes": Vec::from_iter(sources.approver_notes()),
        "task": sources.plan.task,
        "unanswered": sources.plan.unanswered,
        "model_has_skill": story.has_skill(),
        "found_nothing": story.found_nothing(),
        "ranked_list": sources.scored().is_some(),
        "findings": Vec::from_iter(findings),
        "evidence": Vec::from_iter(facts.into_iter().map(|fact| json!([fact.key, text(fact), meaning(fact)]))),
        "caveats": Vec::from_iter(caveats::gather(story).into_iter().take(GRAVEST_CAVEATS).map(|caveat| caveat.text)),
    })
}

/// What an answer may well be made of, though the playbook's is not.
fn is_central(key: &str) -> bool {
    let (group, name) = key.rsplit_once('.').unwrap_or_default();
    matches!(group, "event" | "overall" | "answer" | "model.rule" | "model.recent")
        || group.starts_with("finding.") && name == "column"
        || group == "model" && !name.contains("interval")
}

fn is_near(key: &str) -> bool {
    ["answer.", "model.top.", "input.", "finding.1."].iter().any(|prefix| key.starts_with(prefix))
}

pub fn text(fact: &Fact) -> String {
    fact.value.text.replace('\u{2060}', "")
}

pub fn meaning(fact: &Fact) -> String {
    match fact.value.trend.filter(|_| fact.value.unit == Unit::Words) {
        Some(trend) => {
            format!("{}; the outcome {} as it rises", fact.label, if trend.is_gt() { "rises" } else { "falls" })
        }
        None => fact.label.clone(),
    }
}
