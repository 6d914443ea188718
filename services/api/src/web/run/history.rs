//! What has happened in a run: its stages' attempts and people's decisions, in order.

use std::collections::BTreeMap;

use assay_contracts::approval::AuditEntry;
use assay_contracts::cleaning::Cleaned;
use assay_contracts::exploration::FindingStatus;
use assay_contracts::feedback::{Feedback, FeedbackKind};
use assay_contracts::joining::Profiled;
use assay_contracts::lineage::LineageEntry;
use assay_contracts::outputs::{Built, Examined, Explored};
use assay_contracts::plan::{Answer, Plan, Question};
use assay_contracts::stage::{AttemptSummary, Outcome, Stage};
use assay_contracts::{Digest, Millis};

use super::Opened;
use crate::web::words::{self, Markup, badge, counted};
use crate::web::{Page, names};

pub struct Entry {
    pub title: String,
    pub address: Option<String>,
    pub alert: Option<Markup>,
    pub text: String,
    /// How long an attempt took, or when a person decided.
    pub timing: Markup,
    pub is_decision: bool,
}

pub async fn of(run: &Opened) -> Page<Vec<Entry>> {
    let (spans, mut entries) = (spans(run).await?, Vec::new());
    for (position, attempt) in run.view.history.iter().enumerate() {
        let span = spans.get(&(attempt.stage, attempt.attempt)).filter(|_| !attempt.inherited);
        let entry = Entry {
            title: names::attempt(attempt.stage, attempt.attempt),
            address: Some(format!("/runs/{}/steps/{}", run.view.id, position + 1)),
            alert: alert(attempt),
            text: words::clipped(&gist(run, attempt).await?, 400),
            timing: Markup(span.map(|(start, end)| words::duration(end - start)).unwrap_or_default()),
            is_decision: false,
        };
        entries.push((span.map_or(0, |(_, end)| *end), entry));
    }
    let (client, mut lineage) = (run.visitor.caller.client(), None);
    for entry in client.audit(&run.view.id).await? {
        let Some((did, artifact)) = deed(&entry) else { continue };
        let mut text = String::new();
        if let Some(label) = artifact {
            if lineage.is_none() {
                lineage = Some(client.lineage(&run.view.id).await?);
            }
            text = said(run, lineage.as_deref().unwrap_or_default(), &entry, label).await?;
        }
        let who = entry.by.as_deref().unwrap_or("Someone");
        let title = format!("{who} {did}{}", if entry.automatic { ", automatically" } else { "" });
        let timing = words::when(entry.at);
        entries.push((entry.at, Entry { title, address: None, alert: None, text, timing, is_decision: true }));
    }
    entries.sort_by_key(|(at, _)| *at);
    Ok(entries.into_iter().map(|(_, entry)| entry).collect())
}

/// When each attempt was picked up, and when it ended.
async fn spans(run: &Opened) -> Page<BTreeMap<(Stage, u32), (Millis, Millis)>> {
    let (mut spans, mut seen, mut start) = (BTreeMap::new(), None, run.view.created_at);
    while seen < Some(run.view.sequence) {
        let events = run.visitor.caller.nats.events(&run.view.id, seen).await?;
        seen = Some(events.last().map_or(run.view.sequence, |event| event.sequence));
        for event in events {
            if let Some(attempt) = &event.ended {
                spans.insert((attempt.stage, attempt.attempt), (start, event.at));
            }
            start = event.at;
        }
    }
    Ok(spans)
}

/// What a person did, and the label of the artifact that holds their words.
fn deed(entry: &AuditEntry) -> Option<(String, Option<&'static str>)> {
    let what = entry.detail.as_deref().unwrap_or("run");
    Some(match entry.action.as_str() {
        "answered" => ("answered".to_owned(), Some("answer")),
        "approved" if what == "report" => ("signed the report".to_owned(), None),
        "approved" => (format!("approved the {what}"), None),
        "rejected" => (format!("rejected the {what}"), Some("reason")),
        "changes_requested" => ("asked for changes".to_owned(), Some("feedback")),
        "edited" => (format!("corrected the {what}"), None),
        _ => return None,
    })
}

/// Empty until the run has taken the decision in.
async fn said(run: &Opened, lineage: &[LineageEntry], entry: &AuditEntry, label: &str) -> Page<String> {
    let is_about = |parent: &Digest| Some(parent.as_str()) == entry.subject.as_deref();
    let is_theirs = |found: &&LineageEntry| found.label == label && found.parents.iter().any(is_about);
    let mut texts = Vec::new();
    for LineageEntry { digest, .. } in lineage.iter().filter(is_theirs) {
        texts.extend(match label {
            "answer" => Some(run.document::<Answer>(digest).await?.choice),
            "reason" => Some(run.visitor.caller.artifacts.get_text(digest).await?),
            // A gate's feedback can have the same parent.
            _ => Some(run.document::<Feedback>(digest).await?)
                .filter(|feedback| feedback.kind == FeedbackKind::ChangesRequested)
                .map(|feedback| feedback.evidence),
        });
    }
    Ok(Vec::from_iter(texts.iter().map(|text| format!("“{text}”"))).join(" "))
}

/// Nothing for an attempt that simply passed.
pub fn alert(attempt: &AttemptSummary) -> Option<Markup> {
    match attempt.outcome {
        _ if attempt.inherited => Some(badge("Reused", "")),
        Outcome::Passed { .. } => None,
        Outcome::Asked { .. } => Some(badge("Asked", "waiting")),
        Outcome::SentBack { .. } => Some(badge("Sent back", "waiting")),
        Outcome::Failed { .. } => Some(badge("Failed", "bad")),
    }
}

/// How an attempt ended, in a sentence or two.
pub async fn gist(run: &Opened, attempt: &AttemptSummary) -> Page<String> {
    let text = match &attempt.outcome {
        Outcome::Passed { output } => made(run, attempt.stage, output).await?,
        Outcome::Asked { question } => run.document::<Question>(question).await?.text,
        Outcome::SentBack { kind, feedback } => {
            let evidence = words::sentence(&run.document::<Feedback>(feedback).await?.evidence);
            format!("{evidence} The run went back to {}", names::stage(kind.destination()))
        }
        Outcome::Failed { failure } => run.visitor.caller.client().explain(failure).await?,
    };
    Ok(words::sentence(&text))
}

async fn made(run: &Opened, stage: Stage, output: &Digest) -> Page<String> {
    Ok(match stage {
        Stage::Profile => {
            let profile = run.document::<Profiled>(output).await?.main.profile;
            format!("{} and {}", counted(profile.rows, "row"), counted(profile.columns.len() as u64, "column"))
        }
        Stage::Plan => names::aim(&run.document::<Plan>(output).await?),
        Stage::Clean => {
            let cleaned: Cleaned = run.document(output).await?;
            let repaired = counted(cleaned.repairs.iter().map(|repair| repair.cells).sum(), "cell");
            match cleaned.split.holdout_rows {
                0 => format!("{repaired} changed"),
                rows => format!("{repaired} changed, and {} held back for testing", counted(rows, "row")),
            }
        }
        Stage::Explore => match run.document::<Examined>(output).await?.explored {
            Explored::Drivers(found) => {
                let confirmed =
                    found.findings.iter().filter(|finding| finding.status == FindingStatus::Confirmed).count();
                format!(
                    "{} confirmed, from {}",
                    counted(confirmed as u64, "finding"),
                    counted(found.tests.len() as u64, "test")
                )
            }
            Explored::History(_) => "Described the history".to_owned(),
            Explored::Breakdown(_) => "Broke the total down".to_owned(),
            Explored::Nothing => "There was no outcome to explore".to_owned(),
        },
        Stage::Model => match run.document::<Built>(output).await? {
            Built::Predictor(model) => {
                format!("Tried {}, and chose “{}”", counted(model.candidates.len() as u64, "candidate"), model.chosen)
            }
            Built::Forecast(_) => "Tested methods on the past, and made the forecast".to_owned(),
            Built::Segments(_) => "Looked for groups".to_owned(),
            Built::Nothing => "No model was needed".to_owned(),
        },
        Stage::Interpret => "Wrote a draft of the report".to_owned(),
        Stage::Publish => "Published the signed report".to_owned(),
    })
}
