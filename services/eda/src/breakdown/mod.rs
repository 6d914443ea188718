//! Breaks a measure down by segment and period.

use assay_agent::{Attempt, StageError};
use assay_contracts::breakdown::Breakdown;

pub async fn run(_attempt: &Attempt) -> Result<Breakdown, StageError> {
    Err(StageError::Rejected("this task is not supported".to_owned()))
}
