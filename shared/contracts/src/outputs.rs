//! What the exploration and modeling stages leave. It depends on the task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::breakdown::Breakdown;
use crate::exploration::Exploration;
use crate::forecasting::{Forecast, History};
use crate::inquiry::Figure;
use crate::modeling::Modeled;
use crate::segmentation::Segments;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Examined {
    pub explored: Explored,
    /// What a language model worked out to answer the goal as it was asked, for any task.
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Explored {
    /// For a class or a number.
    Drivers(Box<Exploration>),
    History(Box<History>),
    Breakdown(Box<Breakdown>),
    /// Segmentation has no target to explore.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Built {
    /// Of a class or a number.
    Predictor(Box<Modeled>),
    Forecast(Box<Forecast>),
    Segments(Box<Segments>),
    /// A breakdown needs no model.
    Nothing,
}

macro_rules! unwrapping {
    ($($output:ident :: $variant:ident => $method:ident -> $inner:ty),+ $(,)?) => {$(
        impl $output {
            pub fn $method(self) -> Option<$inner> {
                if let Self::$variant(inner) = self { Some(*inner) } else { None }
            }
        }
    )+};
}

unwrapping! {
    Explored::Drivers => drivers -> Exploration,
    Explored::History => history -> History,
    Explored::Breakdown => breakdown -> Breakdown,
    Built::Predictor => predictor -> Modeled,
    Built::Forecast => forecast -> Forecast,
    Built::Segments => segments -> Segments,
}
