//! A series' trend, seasons and breaks.

use assay_agent::{Attempt, StageError};
use assay_contracts::forecasting::History;

pub async fn run(_attempt: &Attempt) -> Result<History, StageError> {
    Err(StageError::Rejected("this task is not supported".to_owned()))
}
