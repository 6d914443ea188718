//! A tenant's whole audit trail.

use assay_contracts::Digest;
use assay_contracts::api::Page;
use assay_contracts::audit::{AuditCheck, AuditEntry, AuditHead};
use assay_db::audit;
use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::auth::Caller;
use crate::extract::{Paging, Parameters};
use crate::problem::{Kind, Reply};

/// A head that an earlier check gave.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recorded {
    /// The sequence of a head that an earlier check gave.
    sequence: Option<u64>,
    /// Its hash.
    hash: Option<Digest>,
}

pub async fn export(
    caller: Caller,
    Parameters(Paging { cursor, limit }): Parameters<Paging<u64>>,
) -> Reply<Json<Page<AuditEntry>>> {
    let (database, after) = (&**caller.database(), cursor.unwrap_or_default());
    let entries = audit::page(database, caller.tenant(), None, after, limit.to_fetch().into()).await?;
    Ok(Json(limit.page(entries, |entry| entry.sequence.to_string())))
}

pub async fn check(caller: Caller, Parameters(recorded): Parameters<Recorded>) -> Reply<Json<AuditCheck>> {
    let head = match (recorded.sequence, recorded.hash) {
        (Some(sequence @ 1..), Some(hash)) => Some(AuditHead { sequence, hash }),
        (None, None) => None,
        _ => return Err(Kind::Malformed.because("a head needs both its sequence, from 1, and its hash")),
    };
    Ok(Json(audit::check(&**caller.database(), caller.tenant(), head).await?))
}
