//! Each run's graph of artifacts.

use std::collections::BTreeMap;

use anyhow::Result;
use assay_contracts::approval::Ruling;
use assay_contracts::control::{Signal, Submission};
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::{Digest, RunId};
use assay_db::Database;
use assay_db::entities::{artifact, edge};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Set};

use crate::machine::{Event, Run};

/// Rows for each statement and each reply, to stay under the database's and the broker's limits.
const PAGE: usize = 200;

fn entry(digest: &Digest, kind: ArtifactKind, label: &str, parent: Option<&Digest>) -> LineageEntry {
    LineageEntry {
        digest: digest.clone(),
        kind,
        label: label.to_owned(),
        parents: parent.into_iter().cloned().collect(),
    }
}

pub fn roots(submission: &Submission) -> Vec<LineageEntry> {
    let spec = entry(&submission.spec, ArtifactKind::Document, "run spec", None);
    let datasets = submission.datasets.iter().map(|dataset| entry(dataset, ArtifactKind::Dataset, "dataset", None));
    datasets.chain([LineageEntry { parents: submission.datasets.clone(), ..spec }]).collect()
}

/// What a fork's history and split name, with all that those derive from.
pub async fn inherited(database: &Database, parent: &RunId, fork: &Run) -> Result<Vec<LineageEntry>> {
    let mut all: BTreeMap<Digest, LineageEntry> = BTreeMap::new();
    loop {
        let entries = page(database, parent, all.keys().next_back()).await?;
        if entries.is_empty() {
            break;
        }
        all.extend(entries.into_iter().map(|entry| (entry.digest.clone(), entry)));
    }
    let named = serde_json::to_string(&(&fork.history, &fork.superseded))?;
    let mut wanted: Vec<Digest> = named.split('"').filter_map(|text| text.parse().ok()).collect();
    // An answer stands on its own, or next month's run would have to carry this month's file.
    let answer = |answer| entry(answer, ArtifactKind::Document, "answer", Some(&fork.spec));
    let mut kept = Vec::from_iter(fork.answers.iter().map(answer));
    while let Some(digest) = wanted.pop() {
        if let Some(entry) = all.remove(&digest) {
            wanted.extend(entry.parents.iter().cloned());
            kept.push(entry);
        }
    }
    Ok(kept)
}

pub fn brought_by(event: &Event) -> Vec<LineageEntry> {
    match event {
        Event::Signal(Signal::Finished { report }) => report.lineage.clone(),
        Event::Signal(Signal::Decided { subject, ruling, .. }) => match ruling {
            Ruling::Answered { answer } => vec![entry(answer, ArtifactKind::Document, "answer", Some(subject))],
            Ruling::ChangesRequested { feedback, .. } => {
                vec![entry(feedback, ArtifactKind::Document, "feedback", Some(subject))]
            }
            Ruling::Rejected { reason: Some(reason) } => {
                vec![entry(reason, ArtifactKind::Log, "reason", Some(subject))]
            }
            Ruling::Rejected { reason: None } | Ruling::Approved | Ruling::Edited { .. } | Ruling::Expired => {
                Vec::new()
            }
        },
        _ => Vec::new(),
    }
}

pub async fn record(transaction: &DatabaseTransaction, run: &RunId, entries: &[LineageEntry]) -> Result<()> {
    let (mut artifacts, mut edges) = (Vec::new(), Vec::new());
    for entry in entries {
        let (run, digest) = (Set(run.to_string()), Set(entry.digest.to_string()));
        let parents = entry.parents.iter().map(|parent| Set(parent.to_string()));
        edges.extend(parents.map(|parent| edge::ActiveModel { run: run.clone(), child: digest.clone(), parent }));
        artifacts.push(artifact::ActiveModel {
            run,
            digest,
            kind: Set(serde_json::to_string(&entry.kind)?),
            label: Set(entry.label.clone()),
        });
    }
    for rows in artifacts.chunks(PAGE) {
        artifact::Entity::insert_many(rows.to_vec())
            .on_conflict_do_nothing()
            .exec_without_returning(transaction)
            .await?;
    }
    for rows in edges.chunks(PAGE) {
        edge::Entity::insert_many(rows.to_vec()).on_conflict_do_nothing().exec_without_returning(transaction).await?;
    }
    Ok(())
}

pub async fn page(database: &Database, run: &RunId, after: Option<&Digest>) -> Result<Vec<LineageEntry>> {
    let artifacts = artifact::Entity::find()
        .filter(artifact::Column::Run.eq(run.as_str()))
        .apply_if(after, |query, after| query.filter(artifact::Column::Digest.gt(after.as_str())))
        .order_by_asc(artifact::Column::Digest)
        .limit(PAGE as u64)
        .all(&**database)
        .await?;
    let edges = edge::Entity::find()
        .filter(edge::Column::Run.eq(run.as_str()))
        .filter(edge::Column::Child.is_in(artifacts.iter().map(|row| row.digest.as_str())))
        .order_by_asc(edge::Column::Parent)
        .all(&**database)
        .await?;
    let mut parents: BTreeMap<String, Vec<Digest>> = BTreeMap::new();
    for edge in edges {
        parents.entry(edge.child).or_default().push(edge.parent.parse()?);
    }
    let entry = |row: artifact::Model| {
        let parents = parents.remove(&row.digest).unwrap_or_default();
        Ok(LineageEntry {
            digest: row.digest.parse()?,
            kind: serde_json::from_str(&row.kind)?,
            label: row.label,
            parents,
        })
    };
    artifacts.into_iter().map(entry).collect()
}
