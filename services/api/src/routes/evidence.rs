//! How a run got to its answer: steps, logs, lineage and decisions.

use assay_contracts::api::{Log, Page, Step};
use assay_contracts::approval::AuditEntry;
use assay_contracts::lineage::{ArtifactKind, LineageEntry};
use assay_contracts::record::AttemptRecord;
use assay_contracts::{Digest, RunId};
use axum::Json;

use crate::auth::Caller;
use crate::extract::{Ids, Paging, Parameters};
use crate::problem::Reply;

type Listed<T> = Reply<Json<Page<T>>>;

/// For a list that only ever grows at its end.
fn by_position<T>(items: Vec<T>, paging: &Paging<usize>) -> Page<T> {
    let rest = items.into_iter().zip(1_usize..).skip(paging.cursor.unwrap_or_default());
    let Page { items, next_cursor } = paging.limit.page(rest, |(_, position)| position.to_string());
    Page { items: items.into_iter().map(|(item, _)| item).collect(), next_cursor }
}

fn by_digest(entries: impl IntoIterator<Item = LineageEntry>, paging: &Paging<Digest>) -> Page<LineageEntry> {
    let rest = entries.into_iter().filter(|entry| Some(&entry.digest) > paging.cursor.as_ref());
    paging.limit.page(rest, |entry| entry.digest.to_string())
}

pub async fn steps(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Parameters(paging): Parameters<Paging<usize>>,
) -> Listed<Step> {
    let Page { items: attempts, next_cursor } = by_position(caller.client().run(&run).await?.history, &paging);
    let mut items = Vec::new();
    for attempt in attempts {
        let record = match &attempt.record {
            Some(record) => caller.client().document(record).await?,
            None => AttemptRecord::default(),
        };
        items.push(Step { attempt, proposals: record.steps });
    }
    Ok(Json(Page { items, next_cursor }))
}

pub async fn logs(caller: Caller, Ids(run): Ids<RunId>, Parameters(paging): Parameters<Paging<Digest>>) -> Listed<Log> {
    let (entries, empty) = (caller.client().lineage(&run).await?, Digest::of(""));
    let logs = entries.into_iter().filter(|entry| entry.kind == ArtifactKind::Log && entry.digest != empty);
    let Page { items: logs, next_cursor } = by_digest(logs, &paging);
    let mut items = Vec::new();
    for LineageEntry { label, digest, .. } in logs {
        items.push(Log { step: label, text: caller.artifacts.get_text(&digest).await?, digest });
    }
    Ok(Json(Page { items, next_cursor }))
}

pub async fn lineage(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Parameters(paging): Parameters<Paging<Digest>>,
) -> Listed<LineageEntry> {
    Ok(Json(by_digest(caller.client().lineage(&run).await?, &paging)))
}

pub async fn audit(
    caller: Caller,
    Ids(run): Ids<RunId>,
    Parameters(paging): Parameters<Paging<usize>>,
) -> Listed<AuditEntry> {
    // An unknown run is not found, rather than one with an empty trail.
    caller.client().run(&run).await?;
    Ok(Json(by_position(caller.client().audit(&run).await?, &paging)))
}
