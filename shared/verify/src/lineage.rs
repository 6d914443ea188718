//! The manifest's graph is exactly the one that the journals, the request and people's decisions make.
//!
//! That rules out a cycle that anyone added. Equal bytes are one artifact, so a true graph can have one: two steps may
//! both write `{}`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use assay_contracts::Digest;
use assay_contracts::journal::Journal;
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::llm::LlmOutcome;
use assay_contracts::oversight::Pause;
use assay_contracts::stage::{Outcome, Stage};
use assay_contracts::wording::counted;
use serde::Deserialize;

use crate::Verification;
use crate::record::{Record, name_of};

/// The part of a request that every version has.
#[derive(Deserialize)]
struct Requested {
    dataset: Digest,
    #[serde(default)]
    related: Vec<Requested>,
}

/// Each artifact's parents, and the kinds and labels that it was recorded under.
type Graph = BTreeMap<Digest, (BTreeSet<Digest>, BTreeSet<(ArtifactKind, String)>)>;

pub async fn check(record: &Record<'_>, found: &mut Verification) -> Result<String> {
    let entries = &record.manifest.artifacts;
    let edges = counted(entries.iter().map(|entry| entry.parents.len() as u64).sum(), "edge");
    let summary = format!("{edges}, from {}", counted(record.attempts.len() as u64, "attempt"));
    if !found.differences.is_empty() {
        return Ok(summary);
    }
    let mut listed = Graph::new();
    entries.iter().for_each(|entry| add(&mut listed, entry.clone()));
    for attempt in &record.attempts {
        for digest in named_by(&attempt.journal).into_iter().filter(|digest| !listed.contains_key(digest)) {
            found.differs(name_of(attempt.summary), format!("the artifact {}", digest.short()), "no such artifact");
        }
    }

    let expected = expected(record, found).await?;
    let name = |digest: &Digest| {
        let label = listed.get(digest).or(expected.get(digest)).and_then(|(_, labels)| labels.first());
        format!("{} ({})", digest.short(), label.map_or("unknown", |(_, label)| label))
    };
    for (digest, (parents, labels)) in &expected {
        let place = format!("the lineage of {}", name(digest));
        let Some((listed_parents, listed_labels)) = listed.get(digest) else {
            found.differs(place, "an artifact", "none in the manifest");
            continue;
        };
        for parent in parents.difference(listed_parents) {
            found.differs(&place, format!("an edge from {}", name(parent)), "none");
        }
        if !labels.is_superset(listed_labels) && !record.is_fork {
            found.compare(&place, &labels.first(), &listed_labels.difference(labels).next());
        }
    }
    // A fork also lists what its parent made in the attempts that it did not inherit.
    let (is_whole, decided) = (!record.is_fork, decisions(record));
    for (digest, (parents, _)) in &listed {
        let (place, known) = (format!("the lineage of {}", name(digest)), expected.get(digest));
        let is_decision = |parent: &Digest| decided.may_be_about(digest, parent, known.is_none());
        if known.is_none() && is_whole && !parents.iter().any(is_decision) {
            found.differs(&place, "nothing", "an artifact that no attempt made");
        }
        for parent in parents {
            if !listed.contains_key(parent) {
                found.differs(&place, format!("an edge from {}", name(parent)), "no such artifact");
            } else if is_whole && known.is_some_and(|(known, _)| !known.contains(parent)) && !is_decision(parent) {
                found.differs(&place, "no edge", format!("one from {}", name(parent)));
            }
        }
    }
    for digest in decided.used.iter().filter(|_| is_whole) {
        if listed.get(*digest).is_some_and(|(parents, _)| parents.is_empty()) {
            found.differs(format!("the lineage of {}", name(digest)), "an edge from what was decided on", "none");
        }
    }
    Ok(summary)
}

fn add(graph: &mut Graph, entry: LineageEntry) {
    let (parents, labels) = graph.entry(entry.digest).or_default();
    parents.extend(entry.parents);
    labels.insert((entry.kind, entry.label));
}

async fn expected(record: &Record<'_>, found: &mut Verification) -> Result<Graph> {
    let mut graph = Graph::new();
    for attempt in &record.attempts {
        let own = attempt.journal.entry(attempt.digest.clone());
        attempt.journal.lineage.iter().cloned().chain([own]).for_each(|entry| add(&mut graph, entry));
    }
    for spec in BTreeSet::from_iter(record.attempts.iter().map(|attempt| &attempt.journal.task.spec)) {
        let Some(Requested { dataset, related }) = record.read("the run's request", spec, found).await? else {
            continue;
        };
        let datasets = Vec::from_iter(related.into_iter().map(|file| file.dataset).chain([dataset]));
        let entry = |digest: &Digest, kind, label: &str, parents| LineageEntry {
            digest: digest.clone(),
            kind,
            label: label.to_owned(),
            parents,
        };
        datasets.iter().for_each(|dataset| add(&mut graph, entry(dataset, ArtifactKind::Dataset, "dataset", vec![])));
        add(&mut graph, entry(spec, ArtifactKind::Document, "run spec", datasets));
    }
    Ok(graph)
}

/// What people were shown, and the answers and notes of theirs that an attempt used.
struct Decisions<'a> {
    shown: BTreeSet<&'a Digest>,
    used: BTreeSet<&'a Digest>,
    draft: Option<&'a Digest>,
}

fn decisions<'a>(record: &'a Record<'_>) -> Decisions<'a> {
    let stage = Stage::Interpret;
    let shown = record.manifest.history.iter().filter_map(|done| match &done.outcome {
        Outcome::Asked { question } => Some(question),
        Outcome::Passed { output } if Pause::after(done.stage).is_some() => Some(output),
        _ => None,
    });
    let tasks = record.attempts.iter().map(|attempt| &attempt.journal.task);
    let used = tasks.flat_map(|task| task.answers.iter().chain(&task.feedback));
    Decisions { shown: shown.collect(), used: used.collect(), draft: record.manifest.outputs.get(&stage) }
}

impl Decisions<'_> {
    /// The reason for a rejection is about the last draft, and no attempt uses it.
    fn may_be_about(&self, decision: &Digest, subject: &Digest, is_unknown: bool) -> bool {
        self.shown.contains(subject) && (self.used.contains(decision) || (is_unknown && self.draft == Some(subject)))
    }
}

fn named_by(journal: &Journal) -> BTreeSet<&Digest> {
    let task = &journal.task;
    let mut named = BTreeSet::from_iter(task.inputs.values().chain(&task.feedback).chain(&task.answers));
    named.extend([&task.spec].into_iter().chain(&task.previous).chain(&journal.toolkit).chain(&journal.record));
    for job in &journal.jobs {
        named.extend(job.request.inputs.values().chain(job.result.outputs.values()));
        named.extend([&job.request.code, &job.result.log]);
    }
    named.extend(journal.lookups.iter().flat_map(|call| [&call.request.lookup, &call.result.found]));
    for call in &journal.model_calls {
        named.insert(&call.request.prompt);
        if let LlmOutcome::Replied { text, .. } = &call.result.outcome {
            named.insert(text);
        }
    }
    named
}
