//! A series' past, and its forecast.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::caveat::Caveat;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct History {
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    pub caveats: Vec<Caveat>,
}
