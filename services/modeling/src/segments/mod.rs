//! Finds groups of similar rows, and checks that they are stable.

use assay_agent::{Attempt, StageError};
use assay_contracts::segmentation::Segments;

pub async fn run(_attempt: &Attempt) -> Result<Segments, StageError> {
    Err(StageError::Rejected("this task is not supported".to_owned()))
}
