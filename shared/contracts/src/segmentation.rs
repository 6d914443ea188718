//! Groups of similar rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::Caveat;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Segments {
    pub caveats: Vec<Caveat>,
}
