//! Several tables made into one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::plan::Plan;
use crate::profile::Profile;

/// Overrides of how tables are joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JoinOptions {
    /// The table whose rows are analysed.
    pub rows_of: Option<String>,
    /// Each is `TABLE.COLUMN=TABLE.COLUMN`. Several between the same two tables make one key.
    pub on: Vec<String>,
}

/// The profile stage's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profiled {
    /// Parquet: [`crate::profile::ROW_ID`], then every cell as the text that the file holds.
    pub raw: Digest,
    pub profile: Profile,
}

impl Profiled {
    /// The raw table that `plan` analyses, and its profile.
    pub fn into_table(self, _plan: &Plan) -> (Digest, Profile) {
        (self.raw, self.profile)
    }
}
