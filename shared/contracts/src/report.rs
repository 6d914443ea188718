//! The report before and after sign-off.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::result::{Analysis, Signature};

/// Stands exactly once in each of a draft's [`Draft::pages`], where the signature goes. Users' text cannot forge it,
/// because both formats escape `<`.
pub const SIGNATURE_SLOT: &str = "<!--signature-->Draft: not signed.<!--/signature-->";

/// The interpretation stage's output. A sign-off names this document's digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub analysis: Analysis,
    /// The report in both forms, and any model card. Publishing changes nothing in them but the [`SIGNATURE_SLOT`].
    pub pages: BTreeMap<String, Digest>,
    /// The other files of the run folder, by name.
    pub attachments: BTreeMap<String, Digest>,
    /// The [`crate::journal::Journal`] of each earlier attempt, so that a signature covers how the draft was made.
    #[serde(default)]
    pub journals: Vec<Digest>,
}

/// An immutable, signed version of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Publication {
    pub draft: Digest,
    pub signature: Signature,
    /// Every file of the run folder, `result.json` included, by name.
    pub files: BTreeMap<String, Digest>,
}
