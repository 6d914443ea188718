//! A tenant's audit trail: a chain of entries, each with the hash of the one before.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Millis, RunId, TenantId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub tenant: TenantId,
    /// From 1, with no gap.
    pub sequence: u64,
    pub at: Millis,
    /// Such as `opened`, `claimed`, `approved`, `expired`, `published` or `policy_set`.
    pub action: String,
    pub run: Option<RunId>,
    /// The digest or id of what was acted on.
    pub subject: Option<String>,
    /// A fixed word, such as the pause.
    pub detail: Option<String>,
    /// The hash of `salt` and `by`.
    pub actor: Option<String>,
    pub automatic: bool,
    /// The hash of the entry before; empty for the first.
    pub previous: String,
    /// Of all the fields above.
    pub hash: String,
    /// The actor's name. It and `salt` are kept apart from the chain, and are null once erased.
    pub by: Option<String>,
    pub salt: Option<String>,
}

/// The last entry of a trail. Kept elsewhere, it shows later that nothing up to it has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditHead {
    pub sequence: u64,
    pub hash: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditCheck {
    pub intact: bool,
    /// How many entries were found sound.
    pub entries: u64,
    /// The last of them.
    pub head: Option<AuditHead>,
    /// The first thing that is wrong.
    pub fault: Option<String>,
}
