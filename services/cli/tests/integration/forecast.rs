//! Forecasts, through a whole run.
