//! Forecasts, chosen by rolling backtests.

use assay_agent::{Attempt, StageError};
use assay_contracts::forecasting::Forecast;

pub async fn run(_attempt: &Attempt) -> Result<Forecast, StageError> {
    Err(StageError::Rejected("this task is not supported".to_owned()))
}
