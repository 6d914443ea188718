//! Works out what a corrected run can inherit from the one that it supersedes.

use std::collections::BTreeSet;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::control::{RunStatus, RunView};
use assay_contracts::fork::{Ancestor, CANDIDATE_STEP, Edit, INQUIRY_STEP, Inheritance, METHOD_STEP, RECIPE_STEP};
use assay_contracts::joining::Profiled;
use assay_contracts::lineage::ArtifactKind;
use assay_contracts::memory::{ColumnCorrection, MemoryScope};
use assay_contracts::outputs::Built;
use assay_contracts::plan::{Answer, Plan, Topic};
use assay_contracts::record::AttemptRecord;
use assay_contracts::spec::RunSpec;
use assay_contracts::stage::Stage;
use serde_json::{Value, json};

use crate::{Client, Refusal};

/// Each option that first matters before or after planning. Any other is planning's.
const FIRST_READ_BY: [(&str, Stage); 7] = [
    ("reading", Stage::Profile),
    ("joining", Stage::Profile),
    ("keep", Stage::Clean),
    ("seed", Stage::Clean),
    ("privacy", Stage::Clean),
    ("time_budget_seconds", Stage::Model),
    ("pauses", Stage::Interpret),
];

/// Fills in the spec's ancestor. None for a run that supersedes nothing.
pub(crate) async fn prepare(client: &dyn Client, spec: &mut RunSpec) -> Result<Option<Inheritance>> {
    let Some(Ancestor { run, .. }) = spec.supersedes.clone() else { return Ok(None) };
    let parent = client.run(&run).await?;
    if parent.status == RunStatus::Running {
        return Err(Refusal::Conflict(format!("run {run} is still running; wait for it, or cancel it")).into());
    }
    let before: RunSpec = client.document(&parent.spec).await?;
    let has_several = client
        .output::<Profiled>(&parent)
        .await?
        .is_some_and(|found| found.main.joining.is_some() || !found.others.is_empty());
    let changes = changes(&before, spec, has_several);
    let unfinished =
        Stage::ALL.into_iter().find(|stage| *stage < Stage::Publish && !parent.outputs.contains_key(stage));
    // A draft that expired unsigned is written again, for a new request.
    let unfinished = unfinished.or((parent.status == RunStatus::Expired).then_some(Stage::Interpret));
    let Some(mut from) = changes.iter().map(|(_, stage)| *stage).chain(unfinished).min() else {
        return Err(Refusal::Invalid(format!("nothing differs from run {run}; say what to correct")).into());
    };
    // One person's memories must not reach the prompts of another's run.
    let plan = client.output::<Plan>(&parent).await?;
    let (remembered, offers) = plan.map(|plan| (plan.remembered, plan.offers)).unwrap_or_default();
    let is_private = before.user != spec.user && remembered.iter().any(|memory| memory.scope == MemoryScope::Personal);
    // The plan has a caveat for each offer that was not taken.
    let is_settled = offers.iter().flat_map(|offer| &offer.correction).any(|offered| !offered.fits(&spec.options));
    if is_private || is_settled {
        from = from.min(Stage::Plan);
    }
    for edit in spec.edits.iter().filter(|edit| !before.edits.iter().any(|earlier| earlier.step == edit.step)) {
        check_step(client, &parent, edit).await?;
    }

    let keeps_split = !changes.iter().any(|(name, _)| name == "data");
    let scored = client
        .output::<Built>(&parent)
        .await?
        .is_some_and(|built| matches!(built, Built::Predictor(_) | Built::Forecast(_)));
    let earlier = before.supersedes.as_ref().map_or(0, |ancestor| ancestor.models_scored);
    let models_scored = if keeps_split { earlier + u32::from(scored && from <= Stage::Model) } else { 0 };
    let asks_the_same = before.goal == spec.goal && before.options.target == spec.options.target;
    let answers = if asks_the_same { answers(client, &parent, &spec.options.exclude).await? } else { Vec::new() };
    let changed = changes.into_iter().map(|(name, _)| name).collect();
    let authors = Vec::from_iter(BTreeSet::from_iter(before.authors().filter(|_| keeps_split).cloned()));
    let corrections = ColumnCorrection::between(&before.options, &spec.options);
    spec.supersedes = Some(Ancestor { run: run.clone(), changed, models_scored, authors, corrections });
    Ok(Some(Inheritance { run, from, keeps_split, answers }))
}

/// What differs, each with the first stage that it touches. With several tables, the target chooses among them.
pub(crate) fn changes(before: &RunSpec, after: &RunSpec, has_several_tables: bool) -> Vec<(String, Stage)> {
    let datasets = |spec: &RunSpec| Vec::from_iter(spec.files().into_iter().map(|file| file.dataset));
    let edited = |one: &RunSpec, other: &RunSpec| {
        one.edits.iter().filter(|edit| !other.edits.contains(edit)).map(Edit::stage).min()
    };
    let whole = [
        ("data", (datasets(before) != datasets(after)).then_some(Stage::Profile)),
        ("goal", (before.goal != after.goal).then_some(Stage::Plan)),
        ("model", (before.model != after.model).then_some(Stage::Plan)),
        ("prompts", (before.prompts != after.prompts).then_some(Stage::Plan)),
        ("code", edited(before, after).into_iter().chain(edited(after, before)).min()),
    ];
    let mut changes = Vec::from_iter(whole.into_iter().filter_map(|(name, stage)| Some((name.to_owned(), stage?))));
    let (old, new) = (json!(before.options), json!(after.options));
    let differs = |(name, value): &(&String, &Value)| *name != "replay" && old[name.as_str()] != **value;
    for (name, _) in new.as_object().into_iter().flatten().filter(differs) {
        let stage = match FIRST_READ_BY.iter().find(|(option, _)| option == name) {
            Some((_, stage)) => *stage,
            None if name == "target" && has_several_tables => Stage::Profile,
            None => Stage::Plan,
        };
        changes.push((name.clone(), stage));
    }
    changes
}

async fn check_step(client: &dyn Client, parent: &RunView, edit: &Edit) -> Result<()> {
    let predicts = client.output::<Plan>(parent).await?.is_some_and(|plan| plan.task.is_supervised());
    let mut built_in = Vec::new();
    let searches = parent.history.iter().filter(|done| predicts && done.stage == Stage::Model);
    for record in searches.filter_map(|done| done.record.as_ref()) {
        let steps = client.document::<AttemptRecord>(record).await?.steps.into_iter();
        built_in.extend(steps.filter(|step| step.proposer.is_built_in()).map(|step| step.name));
    }
    let is_numbered = |stem| {
        edit.step.strip_prefix(stem).is_some_and(|rest: &str| {
            rest.len() <= 3 && rest.trim().chars().all(|letter| letter.is_ascii_alphanumeric())
        })
    };
    if [RECIPE_STEP, METHOD_STEP].contains(&edit.step.as_str())
        || [INQUIRY_STEP, CANDIDATE_STEP].into_iter().any(is_numbered)
        || built_in.contains(&edit.step)
    {
        return Ok(());
    }
    Err(Refusal::Invalid(format!(
        "the code of {:?} cannot be replaced. Name {RECIPE_STEP:?}, {INQUIRY_STEP:?}, {CANDIDATE_STEP:?}, \
         {METHOD_STEP:?}, or an inquiry or a candidate that `assay steps` lists; the gates' own steps are fixed",
        edit.step
    ))
    .into())
}

/// Those about the plan, unless they name a column that is now excluded. Each run has a budget of its own.
async fn answers(client: &dyn Client, parent: &RunView, excluded: &[String]) -> Result<Vec<Digest>> {
    let mut answers = Vec::new();
    for entry in client.lineage(&parent.id).await? {
        if (entry.kind, entry.label.as_str()) == (ArtifactKind::Document, "answer")
            && let Answer { topic, choice, .. } = client.document(&entry.digest).await?
            && topic != Topic::Budget
            && !excluded.iter().any(|name| name.trim().to_lowercase() == choice.to_lowercase())
        {
            answers.push(entry.digest);
        }
    }
    Ok(answers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(more: Value) -> RunSpec {
        let mut spec = json!({"dataset": Digest::of("a"), "dataset_name": "a.csv", "goal": "Why?", "options": {}});
        spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        serde_json::from_value(spec).unwrap()
    }

    #[test]
    fn a_correction_starts_at_the_first_stage_that_reads_it() {
        let edit = |step: &str| json!({"edits": [{"step": step, "code": "run()"}]});
        for (more, expected) in [
            (json!({"dataset_name": "renamed.csv"}), None),
            (json!({"dataset": Digest::of("b")}), Some(Stage::Profile)),
            (json!({"options": {"reading": {"columns": {"zip": {"type": "category"}}}}}), Some(Stage::Profile)),
            (json!({"options": {"exclude": ["zip"], "time_budget_seconds": 5}}), Some(Stage::Plan)),
            (json!({"goal": "Who?"}), Some(Stage::Plan)),
            (edit(RECIPE_STEP), Some(Stage::Clean)),
            (edit("inquiry 1a"), Some(Stage::Explore)),
            (edit("boosted trees"), Some(Stage::Model)),
        ] {
            let first = |one, other| changes(one, other, false).into_iter().map(|(_, stage)| stage).min();
            let (plain, changed) = (spec(json!({})), spec(more.clone()));
            assert_eq!((first(&plain, &changed), first(&changed, &plain)), (expected, expected), "{more}");
        }
        let targeted = spec(json!({"options": {"target": "paid"}}));
        assert_eq!(changes(&spec(json!({})), &targeted, true), [("target".to_owned(), Stage::Profile)]);
    }
}
