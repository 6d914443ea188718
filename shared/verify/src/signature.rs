//! The files are exactly the draft's, with the signature stamped if there is one.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::control::RunStatus;
use assay_contracts::report::Publication;
use assay_contracts::result::{Analysis, RESULT_FILE, RunResult, Signature};
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::difference::drop_additions;
use crate::record::{Record, bytes, explain};
use crate::{Verification, differences};

/// The fields of `result.json` that tell of the run and not of the analysis.
const OF_THE_RUN: [&str; 8] = ["format", "run_id", "status", "stages", "usage", "question", "error", "signature"];

/// With its analysis left as JSON, so that any version's can be read.
#[derive(Deserialize)]
struct Draft {
    analysis: Map<String, Value>,
    pages: BTreeMap<String, Digest>,
    attachments: BTreeMap<String, Digest>,
    journals: Vec<Digest>,
}

pub async fn check(record: &Record<'_>, found: &mut Verification) -> Result<String> {
    let (manifest, digest) = (record.manifest, found.draft.clone());
    let mut summary = format!("nobody has signed draft {}", digest.short());
    let Some(draft) = record.read::<Draft>("the draft", &digest, found).await? else { return Ok(summary) };
    let written = manifest.history.iter().rposition(|done| done.stage == Stage::Interpret).unwrap_or_default();
    let journals = Vec::from_iter(manifest.history[..written].iter().filter_map(|done| done.journal.clone()));
    found.compare("the journals that the draft names", &draft.journals, &journals);

    if let Some(publication) = manifest.outputs.get(&Stage::Publish) {
        let read = record.read::<Publication>("the publication", publication, found).await?;
        let Some(publication) = read else { return Ok(summary) };
        found.compare("the draft that was signed", &publication.signature.draft, &digest);
        found.compare("the draft that was published", &publication.draft, &digest);
        same_files(record, &publication.files, found).await?;
        let Signature { by, at, automatic, .. } = &publication.signature;
        let how = if *automatic { "signed unread (--yes) in the name of" } else { "signed by" };
        summary = format!("draft {} was {how} {by} at {at}", digest.short());
        found.signature = Some(publication.signature);
    }

    let mut files = draft.attachments;
    for (name, page) in draft.pages {
        let Some(signature) = &found.signature else {
            files.insert(name, page);
            continue;
        };
        let text = bytes(record.artifacts, &page).await?.ok().and_then(|page| String::from_utf8(page).ok());
        match text.and_then(|text| signature.stamp(&text)) {
            Some(stamped) => drop(files.insert(name, record.artifacts.put(stamped).await?)),
            None => found.differs(format!("the draft's {name}"), "a page with one place for the signature", "none"),
        }
    }
    let Some(result) = manifest.files.get(RESULT_FILE) else {
        found.differs(RESULT_FILE, "a file", "none in the manifest");
        return Ok(summary);
    };
    files.insert(RESULT_FILE.to_owned(), result.clone());
    if found.differences.is_empty() {
        same_files(record, &files, found).await?;
    }
    if let Some(result) = record.read(RESULT_FILE, result, found).await? {
        same_result(record, draft.analysis, result, found);
    }
    Ok(summary)
}

async fn same_files(record: &Record<'_>, expected: &BTreeMap<String, Digest>, found: &mut Verification) -> Result<()> {
    let files = &record.manifest.files;
    for (name, digest) in expected {
        match files.get(name) {
            Some(held) if held == digest => {}
            Some(held) => found.differences.extend(explain(record.artifacts, name, digest, held).await?),
            None => found.differs(name, "a file", "none in the manifest"),
        }
    }
    for name in files.keys().filter(|name| !expected.contains_key(*name)) {
        found.differs(name, "no such file", "one");
    }
    Ok(())
}

fn same_result(record: &Record<'_>, analysis: Map<String, Value>, result: Value, found: &mut Verification) {
    let manifest = record.manifest;
    let (status, history) = match (&found.signature, serde_json::from_value(result["status"].clone())) {
        (Some(_), _) => (RunStatus::Published, when_published(&manifest.history, &result)),
        (None, Ok(RunStatus::Published) | Err(_)) => (RunStatus::AwaitingApproval, manifest.history.clone()),
        (None, Ok(status)) => (status, manifest.history.clone()),
    };
    let mut of_the_run = RunResult::new(manifest.run_id.clone(), status, Analysis::default(), &history);
    of_the_run.signature = found.signature.clone();
    // Publishing can fail after the draft is written.
    of_the_run.error = result["error"].as_str().filter(|_| status == RunStatus::Failed).map(str::to_owned);
    let (of_the_run, mut expected) = (json!(of_the_run), analysis);
    expected.extend(OF_THE_RUN.map(|field| (field.to_owned(), of_the_run[field].clone())));
    let mut expected = Value::Object(expected);
    if record.attempts.last().is_some_and(|attempt| attempt.journal.assay != assay_agent::version()) {
        drop_additions(&mut expected, &result);
    }
    found.differences.extend(differences(RESULT_FILE, &expected, &result, 0.0));
}

/// The attempt that publishes may fail afterwards. Its result stands, and counts it as passed.
fn when_published(history: &[AttemptSummary], result: &Value) -> Vec<AttemptSummary> {
    let told = history.get(..result["stages"].as_array().map_or(0, Vec::len));
    match (told.and_then(<[_]>::split_last), history.last()) {
        (Some((then, before)), Some(last @ AttemptSummary { outcome: Outcome::Passed { .. }, .. }))
            if then.stage == Stage::Publish =>
        {
            [before, &[AttemptSummary { outcome: last.outcome.clone(), ..then.clone() }]].concat()
        }
        _ => history.to_vec(),
    }
}
