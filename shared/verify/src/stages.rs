//! Each stage's own code, run again against its journal, leaves what it left then.
//!
//! That recomputes every number which Rust computed, from the raw file and the jobs' recorded outputs. It also shows
//! that the recorded jobs and prompts are the ones that the stage asks for.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use assay_agent::Rerun;
use assay_artifacts::Artifacts;
use assay_contracts::Digest;
use assay_contracts::journal::Journal;
use assay_contracts::llm::LlmOutcome;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::wording::counted;
use serde_json::json;

use crate::difference::drop_additions;
use crate::record::{Record, bytes, document, explain, name_of};
use crate::{Difference, Engine, Verification, differences};

/// For a stage's own code, with no job to wait for.
const LONGEST_STAGE: Duration = Duration::from_secs(3600);
/// Another system's logarithm can differ in its last digit.
const ROUNDING: f64 = 1e-12;

/// Also returns the positions, in the run's history, of the attempts that were recomputed.
pub async fn check(
    record: &Record<'_>,
    engine: &impl Engine,
    found: &mut Verification,
) -> Result<(String, BTreeSet<usize>)> {
    let mut recomputed = BTreeSet::new();
    for attempt in record.attempts.iter().filter(|attempt| attempt.summary.stage != Stage::Publish) {
        let (journal, name) = (&attempt.journal, name_of(attempt.summary));
        if matches!(&journal.outcome, Outcome::Failed { failure } if failure.code.is_retryable()) {
            continue;
        }
        let is_own = journal.assay == assay_agent::version();
        let differing = match tokio::time::timeout(LONGEST_STAGE, engine.rerun(journal)).await {
            Ok(Ok(Rerun::Finished(again))) => compare(record.artifacts, &name, journal, &again, is_own).await?,
            Ok(Ok(Rerun::Strayed { step })) => {
                vec![Difference::new(format!("{name}, step \"{step}\""), "no such request", "that the stage makes it")]
            }
            Ok(Err(error)) if error.chain().any(|cause| cause.is::<std::io::Error>()) => return Err(error),
            Ok(Err(error)) => vec![Difference::new(&name, "an attempt", format!("that it cannot run: {error:#}"))],
            Err(_) => vec![Difference::new(&name, "an attempt", "that it does not end within an hour")],
        };
        match differing.first() {
            None => drop(recomputed.insert(attempt.position)),
            Some(_) if is_own => {
                // Later stages read this one's output, and would only differ in its wake.
                found.differences.extend(differing);
                break;
            }
            Some(first) => found.not_recomputed.push(format!(
                "The folder says that Assay {} ran {name}. This is {}, which does not compute the same, so that stage's \
                 numbers are unchecked. The first difference is in {first}.",
                journal.assay,
                assay_agent::version(),
            )),
        }
    }
    for done in &record.manifest.history {
        if let Outcome::Failed { failure } = &done.outcome
            && failure.code.is_retryable()
        {
            found.notes.push(format!("Taken as recorded: {} failed because {}.", name_of(done), failure.code));
        }
    }
    Ok((format!("{} recomputed from the raw file", counted(recomputed.len() as u64, "attempt")), recomputed))
}

async fn compare(
    artifacts: &Artifacts,
    name: &str,
    recorded: &Journal,
    again: &Journal,
    is_own: bool,
) -> Result<Vec<Difference>> {
    let is_exact = recorded.outcome == again.outcome;
    if !is_exact && !is_equivalent(artifacts, recorded, &again.outcome, is_own).await? {
        return outcomes(artifacts, name, &recorded.outcome, &again.outcome).await;
    }
    if !recorded.is_complete() {
        return Ok(Vec::new());
    }
    let mut again = Journal { assay: recorded.assay.clone(), outcome: recorded.outcome.clone(), ..again.clone() };
    if !is_own || !is_exact {
        // The check of the jobs looks at the toolkit.
        (again.toolkit, again.lineage) = (recorded.toolkit.clone(), recorded.lineage.clone());
    }
    Ok(differences(&format!("the journal of {name}"), &json!(recorded), &json!(again), 0.0))
}

async fn is_equivalent(artifacts: &Artifacts, recorded: &Journal, again: &Outcome, is_own: bool) -> Result<bool> {
    Ok(match (&recorded.outcome, again) {
        // Of several calls that met a spent budget, whichever came first worded the question.
        (Outcome::Asked { .. }, Outcome::Asked { .. }) => {
            recorded.model_calls.iter().any(|call| matches!(call.result.outcome, LlmOutcome::OverBudget { .. }))
        }
        (Outcome::Passed { output: was }, Outcome::Passed { output: now }) => {
            let (Ok(was), Ok(mut now)) = (document(artifacts, was).await?, document(artifacts, now).await?) else {
                return Ok(false);
            };
            if !is_own {
                drop_additions(&mut now, &was);
            }
            differences("", &was, &now, ROUNDING).is_empty()
        }
        _ => false,
    })
}

async fn outcomes(artifacts: &Artifacts, name: &str, recorded: &Outcome, again: &Outcome) -> Result<Vec<Difference>> {
    let documents = document_of(recorded).zip(document_of(again));
    let Some((was, now)) = documents.filter(|(was, now)| was != now && recorded.name() == again.name()) else {
        let told = [told(artifacts, recorded).await?, told(artifacts, again).await?];
        return Ok(vec![Difference::new(format!("the outcome of {name}"), &told[0], &told[1])]);
    };
    // A page or a table is named by its digest, which says nothing of what changed in it.
    let mut all = Vec::new();
    for difference in explain(artifacts, &format!("the output of {name}"), was, now).await? {
        let digest = |quoted: &str| serde_json::from_str::<Digest>(quoted).ok();
        match digest(&difference.recorded).zip(digest(&difference.found)) {
            Some((was, now)) => {
                all.extend(explain(artifacts, &difference.place, &was, &now).await?.into_iter().take(1))
            }
            None => all.push(difference),
        }
    }
    Ok(all)
}

fn document_of(outcome: &Outcome) -> Option<&Digest> {
    match outcome {
        Outcome::Passed { output } => Some(output),
        Outcome::Asked { question } => Some(question),
        Outcome::SentBack { feedback, .. } => Some(feedback),
        Outcome::Failed { failure } => failure.detail.as_ref(),
    }
}

async fn told(artifacts: &Artifacts, outcome: &Outcome) -> Result<String> {
    let (Outcome::Failed { .. }, Some(detail)) = (outcome, document_of(outcome)) else {
        return Ok(outcome.name().to_owned());
    };
    let detail = bytes(artifacts, detail).await?.unwrap_or_default();
    Ok(format!("failed ({:.300})", String::from_utf8_lossy(&detail)))
}
