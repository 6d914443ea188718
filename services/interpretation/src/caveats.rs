//! Every stage's caveats in one list. No writer has a say in it.

mod model;

use assay_agent::BUDGET_SPENT;
use assay_contracts::budget::FINISH;
use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::plan::Topic;
use assay_contracts::stage::Stage;

use crate::story::Story;
use crate::wording;

/// Gravest first, without repeats.
pub fn gather(story: &Story) -> Vec<Caveat> {
    let sources = story.sources;
    let raised = sources.plan.caveats.iter().chain(&sources.cleaned.caveats);
    let raised = raised.chain(sources.exploration.iter().flat_map(|exploration| &exploration.caveats));
    let raised = raised.chain(sources.modeled.iter().flat_map(|modeled| &modeled.caveats));

    let own = story.telling.as_ref().map(|telling| telling.caveats());
    let mut caveats = if own.is_some() { Vec::new() } else { missing_stages(story) };
    for caveat in raised.chain(own.iter().flatten()) {
        match caveats.iter_mut().find(|kept| kept.kind == caveat.kind && kept.text == caveat.text) {
            Some(kept) => {
                let new: Vec<_> = caveat.columns.iter().filter(|name| !kept.columns.contains(name)).cloned().collect();
                kept.columns.extend(new);
            }
            None => caveats.push(caveat.clone()),
        }
    }
    for caveat in &mut caveats {
        caveat.text = wording::without_codes(&caveat.text, sources.plan.target_name(), &sources.cleaned.classes);
    }
    caveats.extend(sources.modeled.iter().flat_map(|modeled| model::gather(modeled, &sources.plan.row_noun)));
    caveats.extend(no_cause(story));
    caveats.extend(budget_spent(story));
    caveats.sort_by_key(|caveat| caveat.kind);
    caveats
}

pub fn no_cause(story: &Story) -> Option<Caveat> {
    let text = "These patterns show what goes together, not what causes what; only a trial can tell that.";
    (!story.found_nothing() && story.telling.is_none()).then(|| Caveat::general(CaveatKind::Assumption, text))
}

fn budget_spent(story: &Story) -> Option<Caveat> {
    let sources = story.sources;
    let was_finished = sources.answers.iter().any(|answer| answer.topic == Topic::Budget && answer.choice == FINISH);
    let was_cut = sources.steps.iter().any(|(_, step)| step.rejection.as_deref() == Some(BUDGET_SPENT));
    let text = "The language model's budget ran out, so the built-in playbooks finished the analysis. Their work passed \
        the same checks, but a run with a larger budget may find more.";
    (was_finished || was_cut).then(|| Caveat::general(CaveatKind::Assumption, text))
}

fn missing_stages(story: &Story) -> Vec<Caveat> {
    let sources = story.sources;
    let stages = [
        (
            Stage::Explore,
            sources.exploration.is_none(),
            "The search for patterns",
            "no tested findings, and the inputs were not checked for leaks",
        ),
        (Stage::Model, sources.modeled.is_none(), "Model building", "no model and no predictions"),
    ];
    let missing = stages.into_iter().filter(|(_, is_missing, ..)| *is_missing);
    missing
        .map(|(stage, _, work, lack)| {
            let detail = sources.why_no_model.clone().filter(|_| stage == Stage::Model);
            let why = detail.or_else(|| sources.last_failure(stage).map(|code| code.to_string()));
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            Caveat::general(CaveatKind::Incomplete, format!("{work} did not finish{why}. This report has {lack}."))
        })
        .collect()
}

pub fn charts_failed() -> Caveat {
    let text = "The charts could not be drawn, so their numbers are shown as tables. No result is affected.";
    Caveat::general(CaveatKind::Incomplete, text)
}

pub fn title(kind: CaveatKind) -> &'static str {
    match kind {
        CaveatKind::Incomplete => "Incomplete",
        CaveatKind::Leakage => "Leak",
        CaveatKind::NoSkill => "No skill",
        CaveatKind::SimpleRule => "Simple rule",
        CaveatKind::SmallSample => "Small sample",
        CaveatKind::Confounding => "Tangled patterns",
        CaveatKind::HoldoutReused => "Test rows reused",
        CaveatKind::Drift => "Drift",
        CaveatKind::Imbalance => "Uneven classes",
        CaveatKind::Calibration => "Calibration",
        CaveatKind::Duplicates => "Duplicates",
        CaveatKind::MissingValues => "Missing values",
        CaveatKind::DataQuality => "Data quality",
        CaveatKind::PersonalData => "Personal data",
        CaveatKind::Sampling => "Sampling",
        CaveatKind::Assumption => "Assumption",
    }
}
