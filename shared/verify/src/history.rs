//! The attempts form one chain: each was given what the earlier ones left, and nothing else.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::record::Usage;
use assay_contracts::stage::{AttemptSummary, FailureCode, Outcome, Stage};
use serde_json::{Value, json};

use crate::Verification;
use crate::record::{Record, Recorded, name_of};

pub async fn check(record: &Record<'_>, found: &mut Verification) -> Result<()> {
    let manifest = record.manifest;
    for attempt in &record.attempts {
        agrees_with_summary(attempt, attempt.journal.task.spec != manifest.spec, found);
        was_given_what_was_left(record, attempt, found).await?;
    }
    for (stage, output) in &manifest.outputs {
        let place = format!("the output of the {stage} stage");
        found.compare(&place, &Some(output), &last_output(&manifest.history, *stage));
    }
    let Some(writing) = record.attempts.iter().rfind(|attempt| attempt.summary.stage == Stage::Interpret) else {
        found.differs("the run's attempts", "a draft", "no attempt that wrote it");
        return Ok(());
    };
    let task = &writing.journal.task;
    let sources = BTreeMap::from_iter(manifest.outputs.range(..Stage::Interpret).map(|(at, it)| (*at, it.clone())));
    found.compare("what the draft was written from", &task.inputs, &sources);
    found.compare("the request that the draft answers", &task.spec, &manifest.spec);
    found.compare("the attempts before the draft", task.history.as_slice(), &manifest.history[..writing.position]);
    if let Some(late) = manifest.history[writing.position + 1..].iter().find(|done| done.stage != Stage::Publish) {
        found.differs(name_of(late), "an attempt after the draft", "that only publishing follows a draft");
    }
    if record.is_fork {
        has_the_same_data(record, found).await?;
    }
    Ok(())
}

fn last_output(history: &[AttemptSummary], stage: Stage) -> Option<&Digest> {
    history.iter().rev().filter(|done| done.stage == stage).find_map(output_of)
}

fn output_of(done: &AttemptSummary) -> Option<&Digest> {
    if let Outcome::Passed { output } = &done.outcome { Some(output) } else { None }
}

fn agrees_with_summary(Recorded { summary, journal, .. }: &Recorded<'_>, is_inherited: bool, found: &mut Verification) {
    // The orchestrator turns a question or a re-route that is past its bound into a failure.
    let was_cut_off = matches!(journal.outcome, Outcome::Asked { .. } | Outcome::SentBack { .. })
        && matches!(&summary.outcome, Outcome::Failed { failure } if failure.code == FailureCode::BoundReached);
    let by_journal = AttemptSummary {
        stage: journal.task.stage,
        outcome: if was_cut_off { &summary.outcome } else { &journal.outcome }.clone(),
        proposer: journal.proposer,
        record: journal.record.clone(),
        usage: if is_inherited { Usage::default() } else { journal.usage() },
        ..AttemptSummary::clone(summary)
    };
    found.compare(&format!("manifest.json on {}", name_of(summary)), &by_journal, *summary);
}

async fn was_given_what_was_left(record: &Record<'_>, attempt: &Recorded<'_>, found: &mut Verification) -> Result<()> {
    let (task, name) = (&attempt.journal.task, name_of(attempt.summary));
    let earlier = &record.manifest.history[..attempt.position];
    for (stage, input) in &task.inputs {
        found.compare(&format!("what {name} had from the {stage} stage"), &Some(input), &last_output(earlier, *stage));
    }
    let mut from_elsewhere = Vec::new();
    if task.previous.is_some() && task.previous.as_ref() != last_output(earlier, task.stage) {
        from_elsewhere.push("an earlier output");
    }
    for digest in &task.feedback {
        let is_raised =
            |done: &AttemptSummary| matches!(&done.outcome, Outcome::SentBack { feedback, .. } if feedback == digest);
        if !earlier.iter().any(is_raised) {
            let feedback: Option<Feedback> = record.read(&format!("the feedback to {name}"), digest, found).await?;
            let is_a_persons = feedback.is_some_and(|feedback| feedback.kind == FeedbackKind::ChangesRequested);
            from_elsewhere.extend((!is_a_persons).then_some("feedback"));
        }
    }
    from_elsewhere.dedup();
    if !record.is_fork {
        found.compare(&format!("the request that {name} had"), &task.spec, &record.manifest.spec);
        found.compare(&format!("the attempts before {name}"), task.history.as_slice(), earlier);
        from_elsewhere.into_iter().for_each(|what| found.differs(&name, what, "no attempt that made it"));
    } else if !from_elsewhere.is_empty() {
        let what = from_elsewhere.join(" and ");
        found.notes.push(format!("Taken as recorded: {what} that {name} had from the run that this one forks."));
    }
    Ok(())
}

/// A fork may correct anything but the data behind what it inherits.
async fn has_the_same_data(record: &Record<'_>, found: &mut Verification) -> Result<()> {
    let Some(reading) = record.attempts.iter().rfind(|attempt| attempt.summary.stage == Stage::Profile) else {
        return Ok(());
    };
    let mut data = Vec::new();
    for spec in [&record.manifest.spec, &reading.journal.task.spec] {
        let spec: Value = record.read("the run's request", spec, found).await?.unwrap_or_default();
        data.push(json!({"dataset": spec["dataset"], "related": spec["related"]}));
    }
    found.compare("the data that was read", &data[0], &data[1]);
    let inherited = record.attempts.iter().filter(|attempt| attempt.journal.task.spec != record.manifest.spec);
    let names = Vec::from_iter(inherited.map(|attempt| name_of(attempt.summary))).join("; ");
    if !names.is_empty() {
        found.notes.push(format!("This run is a fork. Checked under the request of the run that it forks: {names}."));
    }
    Ok(())
}
